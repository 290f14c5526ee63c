"""The system-call filter, as classic BPF. Every ABI that the machine can run is covered."""

import errno
import functools
import struct
from typing import NamedTuple

_AF_VSOCK = 40
_TIOCSTI, _TIOCLINUX = 0x5412, 0x541C
_CLONE_NEWUSER = 0x10000000
_SYS_SOCKET = 1  # socketcall's first argument
_X32_BIT = 0x40000000
_IO_URING = (425, 426, 427)  # calls this new have one number everywhere
_CLONE3 = 435

_LOAD, _IF_EQUAL, _IF_ANY_BIT, _RETURN = 0x20, 0x15, 0x45, 0x06
_NUMBER, _ARCH, _ARGUMENTS = 0, 4, 16  # offsets in struct seccomp_data
_ALLOW, _ERRNO, _KILL = 0x7FFF0000, 0x00050000, 0x80000000

Instruction = tuple[int, int, int, int]  # code, jump if true, jump if false, operand


class _Abi(NamedTuple):
    arch: int
    socket: int
    ioctl: int
    clone: int
    unshare: int
    add_key: int  # request_key and keyctl follow it
    socketcall: int | None = None


_ABIS = {
    "x86_64": (
        _Abi(0xC000003E, 41, 16, 56, 272, 248),
        _Abi(0x40000003, 359, 54, 120, 310, 286, 102),
    ),
    "aarch64": (_Abi(0xC00000B7, 198, 29, 220, 97, 217), _Abi(0x40000028, 281, 54, 120, 337, 309)),
}


@functools.cache
def build_filter(machine: str, user_namespaces: bool) -> bytes | None:
    """None for a machine whose call numbers are not known here."""
    if machine not in _ABIS:
        return None
    program: list[Instruction] = [(_LOAD, 0, 0, _ARCH)]
    for abi in _ABIS[machine]:
        program += _when(_IF_EQUAL, abi.arch, _rules(abi, user_namespaces))
    program.append((_RETURN, 0, 0, _KILL))
    return b"".join(struct.pack("<HBBI", *instruction) for instruction in program)


def _rules(abi: _Abi, user_namespaces: bool) -> list[Instruction]:
    # ENOSYS makes libraries fall back. Keyrings are not namespaced, and hold the user's tickets.
    absent = [*_IO_URING, abi.add_key, abi.add_key + 1, abi.add_key + 2]
    rules: list[Instruction] = [(_LOAD, 0, 0, _NUMBER)]
    rules += _when(_IF_ANY_BIT, _X32_BIT, _fail(errno.ENOSYS))
    rules += _refuse(abi.socket, 0, _IF_EQUAL, _AF_VSOCK)
    rules += _refuse(abi.ioctl, 1, _IF_EQUAL, _TIOCSTI, _TIOCLINUX)
    # socketcall and clone3 keep their arguments in memory, where a filter cannot look.
    if abi.socketcall:
        rules += _refuse(abi.socketcall, 0, _IF_EQUAL, _SYS_SOCKET)
    if not user_namespaces:
        absent.append(_CLONE3)
        rules += _refuse(abi.clone, 0, _IF_ANY_BIT, _CLONE_NEWUSER)
        rules += _refuse(abi.unshare, 0, _IF_ANY_BIT, _CLONE_NEWUSER)
    for number in absent:
        rules += _when(_IF_EQUAL, number, _fail(errno.ENOSYS))
    return [*rules, (_RETURN, 0, 0, _ALLOW)]


def _refuse(number: int, argument: int, test: int, *values: int) -> list[Instruction]:
    """Only an argument's low half is compared: the kernel ignores the rest of these."""
    body: list[Instruction] = [(_LOAD, 0, 0, _ARGUMENTS + 8 * argument)]
    for value in values:
        body += _when(test, value, _fail(errno.EPERM))
    return _when(_IF_EQUAL, number, [*body, (_RETURN, 0, 0, _ALLOW)])


def _when(test: int, value: int, body: list[Instruction]) -> list[Instruction]:
    return [(test, 0, len(body), value), *body]


def _fail(number: int) -> list[Instruction]:
    return [(_RETURN, 0, 0, _ERRNO | number)]
