"""What a worker may do with each host. No I/O."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ..settings.allowed_hosts import (
    Address,
    AllowList,
    Target,
    is_public,
    loopback_addresses,
)
from ..settings.host_presets import DOWNLOAD_HOSTS, HOSTS_THAT_TAKE_UPLOADS
from ..settings.registry import Registry, targets_of
from .resolver import STAND_INS

_DOWNLOADS, _UPLOADS = AllowList(DOWNLOAD_HOSTS), AllowList(HOSTS_THAT_TAKE_UPLOADS)


class Access(NamedTuple):
    is_opened: bool = False  # Its requests are read. Otherwise its bytes are passed on as they are.
    is_secure: bool = False  # If it is opened, it speaks TLS.
    reads_only: bool = False
    registries: Sequence[Registry] = ()  # those on this host, longest URL first


class Policy:
    def __init__(self, net: str, hosts: Iterable[str], registries: Iterable[Registry]) -> None:
        self._net = net
        self.ways: dict[Target, list[Registry]] = {}  # what the user's settings say of each host
        for registry in sorted(registries, key=lambda it: -len(it["url"])):
            for target in targets_of(registry["url"]):
                self.ways.setdefault(target, []).append(registry)
        self._registries = {
            target: found
            for target, found in self.ways.items()
            if not _is_standard(target) or any(it["authorization"] for it in found)
        }
        self.admit(hosts)

    def admit(self, hosts: Iterable[str]) -> None:
        """Replace the hosts that are admitted by name."""
        self._named = AllowList(hosts := list(hosts))
        own = map(str, self._registries) if self._has_registries else ()
        self.listed = AllowList([*hosts, *own])

    def access(self, target: Target) -> Access | None:
        """None if `target` is blocked."""
        is_whole = self._is_named(target) or self.needs_public_address(target)
        if (registries := self._registries.get(target)) and (is_whole or self._has_registries):
            has_token = any(it["authorization"] for it in registries)
            is_secure = registries[0]["url"].startswith("https:")
            return Access(
                has_token or not self._is_named(target), is_secure, not is_whole, registries
            )
        if is_whole:
            return Access()
        if self._net != "standard" or not _is_standard(target):
            return None
        if _UPLOADS.lists(target) or target.port == 80:
            return Access(is_opened=True, is_secure=target.port == 443, reads_only=True)
        return Access(reads_only=True)

    def usable(self, target: Target, addresses: Iterable[Address]) -> list[Address]:
        """Those of an admitted name's addresses that may be connected to."""
        if self._net == "host" or target in self.ways:
            return list(addresses)  # A company's own registry often has a private address.
        return self._named.usable(addresses, target.port)

    def needs_public_address(self, target: Target) -> bool:
        """Whether `target` is admitted whole only for being public."""
        host = target.host
        is_remote = isinstance(host, str) or (
            host.is_global and is_public(host) and host not in STAND_INS
        )
        is_open = self._net == "public" and is_remote and not loopback_addresses(host)
        return is_open and not self._is_named(target)

    def may_hide_others(self, target: Target) -> bool:
        """Whether other sites may be served from the addresses of `target`, and be blocked."""
        is_web_name = isinstance(target.host, str) and target.port in (80, 443)
        return is_web_name and self._net not in ("host", "public")

    @property
    def _has_registries(self) -> bool:
        return self._net in ("standard", "public")

    def _is_named(self, target: Target) -> bool:
        return self._net == "host" or self._named.lists(target)


def _is_standard(target: Target) -> bool:
    return target.port in (80, 443) and (_UPLOADS.lists(target) or _DOWNLOADS.lists(target))
