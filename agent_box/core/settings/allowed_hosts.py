"""Which hosts and addresses a worker may reach. No I/O."""

import re
from collections.abc import Iterable
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from typing import NamedTuple
from urllib.parse import urlsplit

from agent_box.text.messages import host_patterns as messages
from agent_box_protocol.errors import BoxError

from .host_presets import expand

Address = IPv4Address | IPv6Address
Host = str | Address

LOOPBACK = (ip_address("127.0.0.1"), ip_address("::1"))

_AUTHORITY = re.compile(r"(?:\[(?P<six>[^]]+)\]|(?P<host>[^:]+))(?::(?P<port>[0-9]{1,5}))?")
# The last label is not a number: resolvers read 127.1 and 0x7f000001 as addresses.
_NAME = re.compile(r"([a-z0-9_-]{1,63}\.)*(?!(0x[0-9a-f]*|[0-9]+)$)[a-z0-9_-]{1,63}")
_NAT64 = ip_network("64:ff9b::/96")
# VPN clients in "fake IP" mode answer every name, public ones too, from this range.
_FAKE_IP_RANGE = ip_network("198.18.0.0/15")


class Target(NamedTuple):
    host: Host
    port: int

    def __str__(self) -> str:
        host = f"[{self.host}]" if isinstance(self.host, IPv6Address) else self.host
        return f"{host}:{self.port}"


class Rule(NamedTuple):
    host: Host
    port: int | None
    subdomains: bool

    def admits(self, target: Target) -> bool:
        if self.port not in (None, target.port):
            return False
        if self.subdomains:
            return isinstance(target.host, str) and target.host.endswith(f".{self.host}")
        return target.host == self.host


class AllowList:
    def __init__(self, patterns: Iterable[str]) -> None:
        self.rules = [parse_rule(pattern) for pattern in patterns]

    def lists(self, target: Target) -> bool:
        return any(rule.admits(target) for rule in self.rules)

    def usable(self, addresses: Iterable[Address], port: int) -> list[Address]:
        """Those of a listed name's addresses that may be connected to."""
        return [found for found in addresses if is_public(found) or self.lists(Target(found, port))]

    def loopback_ports(self) -> set[Target]:
        return {Target(host, port) for host, port, _ in self.rules if port and host in LOOPBACK}


def parse_rule(pattern: str) -> Rule:
    """Raises `BoxError`."""
    text = pattern.strip()
    subdomains = text.startswith("*.")
    with suppress(ValueError):
        host, port = parse_authority(text.removeprefix("*."))
        if isinstance(host, str) or not subdomains:
            return Rule(host, port, subdomains)
    if text == "*":
        advice = messages.HOW_TO_ADMIT_EVERY_HOST()
    elif "://" in text:
        advice = messages.GIVE_HOST_ALONE()
    else:
        advice = messages.HOST_PATTERN_FORMS()
    raise BoxError("invalid", messages.BAD_HOST_PATTERN(pattern=repr(pattern), advice=advice))


def parse_authority(text: str) -> tuple[Host, int | None]:
    """`host[:port]`, in the one spelling that rules are compared in. Raises `ValueError`."""
    if text.count(":") > 1 and not text.startswith("["):
        return parse_address(text), None
    if not (found := _AUTHORITY.fullmatch(text)):
        raise ValueError("not a host")
    port = int(found["port"]) if found["port"] else None
    if port is not None and not 0 < port < 65536:
        raise ValueError("not a port")
    if found["six"]:
        return parse_address(found["six"]), port
    with suppress(ValueError):
        return parse_address(found["host"]), port
    name = found["host"].encode("idna").decode().lower().removesuffix(".")
    if len(name) > 253 or not _NAME.fullmatch(name):
        raise ValueError("not a host name")
    return name, port


def check_base_url(url: str) -> str:
    """Raises `BoxError` unless `url` is a base URL. The error omits it: it may hold a password."""
    with suppress(ValueError):
        parts = urlsplit(url.strip())
        parse_authority(parts.netloc)
        plain = url.isascii() and url.strip().isprintable() and " " not in url.strip()
        if (
            "@" not in url
            and parts.scheme in ("http", "https")
            and plain
            and not (parts.query or parts.fragment)
        ):
            return url.strip().rstrip("/")
    raise BoxError("invalid", messages.ENDPOINT_NOT_BASE_URL())


def parse_address(text: str) -> Address:
    """An IPv4-mapped address is the IPv4 address. Raises `ValueError`."""
    if "%" in text:
        raise ValueError("an address with a zone")
    address = ip_address(text)
    return (address.ipv4_mapped or address) if isinstance(address, IPv6Address) else address


def is_public(address: Address) -> bool:
    if isinstance(address, IPv6Address):
        if address in _NAT64:
            return is_public(IPv4Address(address.packed[-4:]))
        if inner := address.ipv4_mapped or address.sixtofour:
            return is_public(inner)
        if address.is_site_local:
            return False
    if address in _FAKE_IP_RANGE:
        return True
    return address.is_global and not (address.is_multicast or address.is_reserved)


def loopback_addresses(host: Host) -> tuple[Address, ...]:
    """What `host` stands for if it means "this machine", known without asking a resolver."""
    if isinstance(host, str):
        return LOOPBACK if host == "localhost" else ()
    return (host,) if host.is_loopback or host.is_unspecified else ()


def check_hosts(patterns: Iterable[str]) -> None:
    """Raises `BoxError` for a pattern that `--allow-host` does not take."""
    for pattern in expand(patterns):
        parse_rule(pattern)
