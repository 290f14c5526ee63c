"""Turns a sandbox's empty network into one where every outgoing connection reaches one listener.

These calls speak netlink, and must run inside that network. They are the equivalent of:

    ip address add 28.18.0.1/32 dev lo
    ip route add default dev lo
    nft add rule ip box out ip daddr != { 127.0.0.0/8, 28.18.0.1 } redirect to :PORT

The libraries for netlink take longer to import than a whole sandbox takes to run.
"""

import os
import socket
import struct
from ipaddress import IPv4Address

# With no address but loopback's, `getaddrinfo` tells some programs that there is no IPv4 at all.
OWN_ADDRESS = IPv4Address("28.18.0.1")

_LOOPBACK_INDEX = 1
_REQUEST, _ACKNOWLEDGE, _CREATE = 0x1, 0x4, 0x400
_NEW_ADDRESS, _NEW_ROUTE = 20, 24
_NETLINK_NETFILTER, _NFTABLES = 12, 10
_BATCH_BEGIN, _BATCH_END = 16, 17
_NEW_TABLE, _NEW_CHAIN, _NEW_RULE = (_NFTABLES << 8 | number for number in (0, 3, 6))
_NESTED = 0x8000
_SO_ORIGINAL_DST = 80


def route_everything_to_loopback(*, is_redirected: bool) -> None:
    """Raises `OSError`."""
    address = struct.pack("BBBBI", socket.AF_INET, 32, 0, 0, _LOOPBACK_INDEX)
    # A route in the main table, for any destination. With no redirect it must be a local one, or
    # a connection to a port with no listener would hang in place of being refused.
    scope, kind = (253, 1) if is_redirected else (254, 2)
    route = struct.pack("BBBBBBBBI", socket.AF_INET, 0, 0, 0, 254, 3, scope, kind, 0)
    _send(
        socket.NETLINK_ROUTE,
        [
            (_NEW_ADDRESS, address + _fields({2: OWN_ADDRESS.packed})),
            (_NEW_ROUTE, route + _fields({4: struct.pack("I", _LOOPBACK_INDEX)})),
        ],
    )


def redirect_to(port: int) -> None:
    """Raises `OSError` if the kernel has no nftables, or does not let a user have them."""

    def load(offset: int, size: int) -> bytes:
        return _expression("payload", {1: 1, 2: 1, 3: offset, 4: size})  # from the IP header

    def compare(*, is_equal: bool, value: bytes) -> bytes:
        return _expression("cmp", {1: 1, 2: 0 if is_equal else 1, 3: {1: value}})

    protocol, destination = 9, 16
    rule = [
        load(protocol, 1) + compare(is_equal=True, value=bytes([socket.IPPROTO_TCP])),
        load(destination, 1) + compare(is_equal=False, value=bytes([127])),
        load(destination, 4) + compare(is_equal=False, value=OWN_ADDRESS.packed),
        _expression("immediate", {1: 1, 2: {1: struct.pack("!H", port)}}),
        _expression("redir", {1: 1}),
    ]
    ipv4, batch = bytes([socket.AF_INET, 0, 0, 0]), struct.pack("!BBH", 0, 0, _NFTABLES)
    output_hook: Fields = {1: 3, 2: 0}
    _send(
        _NETLINK_NETFILTER,
        [
            (_BATCH_BEGIN, batch),
            (_NEW_TABLE, ipv4 + _fields({1: "box"})),
            (_NEW_CHAIN, ipv4 + _fields({1: "box", 3: "out", 4: output_hook, 7: "nat"})),
            (_NEW_RULE, ipv4 + _fields({1: "box", 2: "out", 4 | _NESTED: b"".join(rule)})),
            (_BATCH_END, batch),
        ],
    )


def destination_of(redirected: socket.socket) -> tuple[IPv4Address, int]:
    """Where a connection was going before it was redirected. Raises `OSError`."""
    found = redirected.getsockopt(socket.SOL_IP, _SO_ORIGINAL_DST, 16)
    return IPv4Address(found[4:8]), int.from_bytes(found[2:4])


Fields = dict[int, "bytes | str | int | Fields"]


def _fields(fields: Fields) -> bytes:
    packed = b""
    for kind, value in fields.items():
        if isinstance(value, dict):
            kind, value = kind | _NESTED, _fields(value)
        elif not isinstance(value, bytes):
            value = value.to_bytes(4) if isinstance(value, int) else f"{value}\0".encode()
        packed += struct.pack("HH", len(value) + 4, kind) + value + bytes(-len(value) % 4)
    return packed


def _expression(name: str, fields: Fields) -> bytes:
    return _fields({1: {1: name, 2: fields}})


def _send(family: int, messages: list[tuple[int, bytes]]) -> None:
    packed, answers = b"", 0
    for kind, body in messages:
        is_change = kind not in (_BATCH_BEGIN, _BATCH_END)
        flags = _REQUEST | _ACKNOWLEDGE | _CREATE if is_change else _REQUEST
        packed += struct.pack("IHHII", len(body) + 16, kind, flags, 0, 0) + body
        answers += is_change
    with socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, family) as kernel:
        kernel.send(packed)
        for _ in range(answers):
            if error := -struct.unpack_from("i", kernel.recv(4096), 16)[0]:
                raise OSError(error, os.strerror(error))
