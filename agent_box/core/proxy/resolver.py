"""Answers a sandbox's DNS queries by itself, so that no query carries anything out. No I/O.

Each name gets a stand-in address, by which the proxy later knows what a connection is for. A name
that is not admitted gets one too, so that its refusal can name the port and say why.
"""

import socket
import struct
from contextlib import suppress
from ipaddress import IPv4Address, IPv4Network

from ..settings.allowed_hosts import Address, Host, parse_authority
from .routing import OWN_ADDRESS

# Agents' fetch tools refuse an address that looks private. This range does not, and serves nobody.
STAND_INS = IPv4Network("28.18.0.0/15")

_HEADER = struct.Struct("!HHHHHH")
_ADDRESS_QUESTION = struct.pack("!HH", 1, 1)
_REPLY, _NO_SUCH_NAME = 0x8580, 3
# The record points back at the question's name, and may be kept for an hour.
_RECORD = b"\xc0\x0c" + _ADDRESS_QUESTION + struct.pack("!IH", 3600, 4)


class Resolver:
    def __init__(self) -> None:
        self._addresses = {socket.gethostname().lower(): IPv4Address("127.0.0.1")}
        self._names: dict[Address, str] = {}

    def host_at(self, address: Address) -> Host:
        """The name that `address` stands in for, or else that address."""
        return self._names.get(address, address)

    def answer(self, query: bytes) -> bytes | None:
        """None for what is no query."""
        labels, at = [], _HEADER.size
        while at < len(query) and 0 < (size := query[at]) < 64:
            labels.append(query[at + 1 : at + 1 + size])
            at += 1 + size
        question = query[_HEADER.size : at + 5]
        if len(query) < at + 5 or query[at]:
            return None
        address = self._address_of(b".".join(labels))
        # A name has no record of any other type, so programs use IPv4.
        is_wanted = address and question.endswith(_ADDRESS_QUESTION)
        record = _RECORD + address.packed if address and is_wanted else b""
        flags = _REPLY if address else _REPLY | _NO_SUCH_NAME
        header = _HEADER.pack(int.from_bytes(query[:2]), flags, 1, bool(record), 0, 0)
        return header + question + record

    def _address_of(self, asked: bytes) -> IPv4Address | None:
        name = None
        with suppress(ValueError):
            name, _ = parse_authority(asked.decode())
        if not isinstance(name, str) or name.endswith((".invalid", ".in-addr.arpa", ".ip6.arpa")):
            return None
        if f".{name}".endswith(".localhost"):
            return IPv4Address("127.0.0.1")
        if name not in self._addresses:
            if (address := OWN_ADDRESS + len(self._addresses)) not in STAND_INS:
                return None
            self._addresses[name], self._names[address] = address, name
        return self._addresses[name]
