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

_DOWNLOADS, _UPLOADS = AllowList(DOWNLOAD_HOSTS), AllowList(HOSTS_THAT_TAKE_UPLOADS)


class Access(NamedTuple):
    is_opened: bool = False  # Its requests are read. Otherwise its bytes are passed on as they are.
    is_secure: bool = False  # If it is opened, it speaks TLS.
    reads_only: bool = False
    registries: Sequence[Registry] = ()  # those on this host, longest URL first


class Policy:
    def __init__(self, net: str, hosts: Iterable[str], registries: Iterable[Registry]) -> None:
        self._net = net
        self._registries: dict[Target, list[Registry]] = {}
        for registry in sorted(registries, key=lambda it: -len(it["url"])):
            for target in targets_of(registry["url"]):
                self._registries.setdefault(target, []).append(registry)
        self.admit(hosts)

    def admit(self, hosts: Iterable[str]) -> None:
        """Replace the hosts that are admitted by name."""
        self._named = AllowList(hosts := list(hosts))
        own = map(str, self._registries) if self._has_registries else ()
        self.listed = AllowList([*hosts, *own])

    def access(self, target: Target) -> Access | None:
        """None if `target` is blocked."""
        is_whole = self._net == "host" or self._named.lists(target) or self._is_open_to_all(target)
        if (registries := self._registries.get(target)) and (is_whole or self._has_registries):
            is_opened = not is_whole or any(it["authorization"] for it in registries)
            return Access(
                is_opened, registries[0]["url"].startswith("https:"), not is_whole, registries
            )
        if is_whole:
            return Access()
        if self._net != "standard" or target.port not in (80, 443):
            return None
        if _UPLOADS.lists(target) or (target.port == 80 and _DOWNLOADS.lists(target)):
            return Access(is_opened=True, is_secure=target.port == 443, reads_only=True)
        return Access(reads_only=True) if _DOWNLOADS.lists(target) else None

    def usable(self, target: Target, addresses: Iterable[Address]) -> list[Address]:
        """Those of an admitted name's addresses that may be connected to."""
        if self._net == "host" or target in self._registries:
            return list(addresses)  # A company's own registry often has a private address.
        return self._named.usable(addresses, target.port)

    @property
    def _has_registries(self) -> bool:
        return self._net in ("standard", "public")

    def _is_open_to_all(self, target: Target) -> bool:
        host = target.host
        is_remote = not loopback_addresses(host) and (isinstance(host, str) or is_public(host))
        return self._net == "public" and is_remote
