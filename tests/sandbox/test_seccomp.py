"""The filter, run by a small BPF interpreter. libseccomp supplies every ABI's call numbers."""

import ctypes
import errno
import struct

import pytest

from agent_box.core.sandbox.seccomp import build_filter

ALLOW, KILL = 0x7FFF0000, 0x80000000
EPERM, ENOSYS = 0x50000 | errno.EPERM, 0x50000 | errno.ENOSYS
NEW_USER = 0x10000000
ABIS = [("x86_64", "x86_64"), ("x86_64", "x86"), ("aarch64", "aarch64"), ("aarch64", "arm")]
I386_SOCKET = 359  # libseccomp only names socketcall for it

library = ctypes.CDLL("libseccomp.so.2")
library.seccomp_arch_resolve_name.restype = ctypes.c_uint32


def run(program, arch, number, *arguments):
    data = struct.pack("<II8x6Q", number, arch, *arguments, *[0] * (6 - len(arguments)))
    instructions = list(struct.iter_unpack("<HBBI", program))
    at = value = 0
    while True:
        code, yes, no, operand = instructions[at]
        at += 1
        if code == 0x06:
            return operand
        if code == 0x20:
            (value,) = struct.unpack_from("<I", data, operand)
        else:
            at += yes if {0x15: value == operand, 0x45: value & operand}[code] else no


def verdict(machine, abi, name, *arguments, nesting=False):
    arch = library.seccomp_arch_resolve_name(abi.encode())
    number = library.seccomp_syscall_resolve_name_arch(ctypes.c_uint32(arch), name.encode())
    if (abi, name) == ("x86", "socket"):
        number = I386_SOCKET
    assert number >= 0
    return run(build_filter(machine, nesting), arch, number, *arguments)


@pytest.mark.parametrize(("machine", "abi"), ABIS)
def test_each_abi_refuses_the_same_things(machine, abi):
    high = 1 << 32  # the kernel drops these bits, so they must not get a call through
    expected = [
        (EPERM, "socket", 40),
        (EPERM, "socket", high | 40),
        (ALLOW, "socket", 1),
        (EPERM, "ioctl", 0, 0x5412),
        (EPERM, "ioctl", 0, high | 0x5412),
        (EPERM, "ioctl", 0, 0x541C),
        (ALLOW, "ioctl", 0, 0x5413),
        (EPERM, "unshare", NEW_USER),
        (EPERM, "clone", NEW_USER | 17),
        (ALLOW, "clone", 17),
        (ENOSYS, "clone3"),
        *((ENOSYS, f"io_uring_{name}") for name in ("setup", "enter", "register")),
        *((ENOSYS, name) for name in ("add_key", "request_key", "keyctl")),
        (ALLOW, "read", 40, 0x5412),
    ]
    assert [(verdict(machine, abi, *call), *call) for _, *call in expected] == expected


@pytest.mark.parametrize(("machine", "abi"), ABIS)
def test_user_namespaces_can_be_allowed(machine, abi):
    for name in ("unshare", "clone", "clone3"):
        assert verdict(machine, abi, name, NEW_USER, nesting=True) == ALLOW


def test_the_side_doors_of_x86_are_shut():
    assert verdict("x86_64", "x86", "socketcall", 1) == EPERM
    assert run(build_filter("x86_64", True), 0xC000003E, 0x40000000 | 41, 40) == ENOSYS  # x32
    assert run(build_filter("x86_64", True), 0xC00000B7, 0) == KILL
