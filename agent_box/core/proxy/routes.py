"""Opens the connection for a request, or refuses it.

A name that is not listed is never resolved, since a query would carry data out. A listed one is
resolved once, and the connection goes to an address that was checked.
"""

import asyncio
import socket
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

from ..settings.allowed_hosts import Address, AllowList, Target, loopback_addresses, parse_address
from .namespace import Namespace, new_socket
from .upstream import Upstream, Upstreams

CONNECT_SECONDS = 30
# For an address that has others behind it, and for a name that an upstream proxy can resolve.
ATTEMPT_SECONDS = 3
MAX_NOTICES = 100


class Refusal(Exception):
    """What the worker is told in place of an answer."""

    def __init__(self, status: int, text: str) -> None:
        super().__init__(text)
        self.status = status


class Link(NamedTuple):
    reader: asyncio.StreamReader
    writer: asyncio.StreamWriter
    upstream: Upstream | None = None  # the proxy at the other end, if it is not the target


class Router:
    def __init__(
        self,
        allowed: AllowList,
        upstreams: Upstreams,
        inside: Namespace,
        notify: Callable[[str], None],
    ) -> None:
        self._allowed = allowed
        self._upstreams = upstreams
        self._inside = inside
        self._notify = notify
        self._reported: set[str] = set()

    async def open(self, target: Target, *, secure: bool = False) -> Link:
        """Raises `Refusal`."""
        try:
            async with asyncio.timeout(CONNECT_SECONDS):
                if addresses := loopback_addresses(target.host):
                    return await self._open_loopback(target, addresses)
                return await self._open_remote(target, secure)
        except OSError as error:
            raise Refusal(502, f"Could not reach {target}: {_reason(error)}.") from None

    async def _open_loopback(self, target: Target, addresses: Sequence[Address]) -> Link:
        if listed := self._allowed.usable(addresses, target.port):
            return await _connect(listed, target.port, new_socket)
        # The worker's own servers, such as those of a test suite, need no permission.
        with suppress(OSError):
            return await _connect(addresses, target.port, self._inside.new_socket)
        flag = Target(addresses[0], target.port).flag
        raise self._blocked(f"Blocked {target}. To admit it, add {flag}")

    async def _open_remote(self, target: Target, secure: bool) -> Link:
        if not self._allowed.lists(target):
            raise self._blocked(f"Blocked {target}. To admit it, add {target.flag}")
        upstream = self._upstreams.choose(target, secure=secure)
        if upstream is None:
            return await _connect(await self._resolve(target), target.port, new_socket)
        # Behind a proxy, this machine often cannot resolve public names at all.
        with suppress(OSError):
            await asyncio.wait_for(self._resolve(target), ATTEMPT_SECONDS)
        try:
            streams = await asyncio.open_connection(upstream.host, upstream.port, ssl=upstream.tls)
        except OSError as error:
            raise Refusal(502, f"Could not reach your own proxy: {_reason(error)}.") from None
        return Link(*streams, upstream)

    async def _resolve(self, target: Target) -> list[Address]:
        if not isinstance(target.host, str):
            return [target.host]
        loop = asyncio.get_running_loop()
        answers = await loop.getaddrinfo(target.host, None, type=socket.SOCK_STREAM)
        addresses = [parse_address(str(answer[4][0]).partition("%")[0]) for answer in answers]
        if usable := self._allowed.usable(addresses, target.port):
            return usable
        raise self._blocked(
            f"Blocked {target}, which resolves to a local or private address. "
            f"To admit it, also add {Target(addresses[0], target.port).flag}"
        )

    def _blocked(self, text: str) -> Refusal:
        if text not in self._reported and len(self._reported) < MAX_NOTICES:
            self._reported.add(text)
            self._notify(text)
            if len(self._reported) == MAX_NOTICES:
                self._notify(f"{MAX_NOTICES} hosts were blocked. Any more will not be listed.")
        return Refusal(403, text)


async def _connect(
    addresses: Sequence[Address], port: int, make: Callable[[Address], socket.socket]
) -> Link:
    async def attempt(address: Address) -> Link:
        made = make(address)
        try:
            await asyncio.get_running_loop().sock_connect(made, (str(address), port))
        except BaseException:
            made.close()
            raise
        return await adopt(made)

    for address in addresses[:-1]:
        with suppress(OSError):
            return await asyncio.wait_for(attempt(address), ATTEMPT_SECONDS)
    return await attempt(addresses[-1])


async def adopt(connected: socket.socket) -> Link:
    connected.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return Link(*await asyncio.open_connection(sock=connected))


def _reason(error: OSError) -> str:
    if isinstance(error, ConnectionRefusedError):
        return "connection refused"
    return "timed out" if isinstance(error, TimeoutError) else error.strerror or "no connection"
