"""Opens the connection for a request, or refuses it.

A name that is not listed is never resolved, since a query would carry data out. A listed one is
resolved once, and the connection goes to an address that was checked.
"""

import asyncio
import shlex
import socket
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

from agent_box.text.messages import Wording
from agent_box.text.messages.proxy import (
    HOST_BLOCKED,
    PRIVATE_ADDRESS_BLOCKED,
    TOO_MANY_HOSTS_BLOCKED,
)

from ..settings.allowed_hosts import Address, AllowList, Target, loopback_addresses, parse_address
from .namespace import Namespace, new_socket
from .reports import Report, text_report
from .upstream import Upstream, Upstreams

CONNECT_SECONDS = 30
# The shorter wait applies where there is a fallback: another address to try, or an upstream proxy
# that can resolve the name.
ATTEMPT_SECONDS = 3
MAX_NOTICES = 100


class Refusal(Exception):
    """What the worker is told in place of an answer."""

    def __init__(self, status: int, text: str) -> None:
        super().__init__(text)
        self.status = status


class TcpConnection(NamedTuple):
    reader: asyncio.StreamReader
    writer: asyncio.StreamWriter
    upstream: Upstream | None = None  # the proxy at the other end, if it is not the target


class Router:
    def __init__(
        self,
        allowed: AllowList,
        upstreams: Upstreams,
        inside: Namespace,
        report: Report,
    ) -> None:
        self._allowed = allowed
        self._upstreams = upstreams
        self._inside = inside
        self._report = report
        self._reported: set[str] = set()

    async def open(self, target: Target, *, secure: bool = False) -> TcpConnection:
        """Raises `Refusal`."""
        try:
            async with asyncio.timeout(CONNECT_SECONDS):
                if addresses := loopback_addresses(target.host):
                    return await self._open_loopback(target, addresses)
                return await self._open_remote(target, secure)
        except OSError as error:
            raise Refusal(502, f"Could not reach {target}: {_reason(error)}.") from None

    async def _open_loopback(self, target: Target, addresses: Sequence[Address]) -> TcpConnection:
        if listed := self._allowed.usable(addresses, target.port):
            return await _connect(listed, target.port, new_socket)
        # The worker's own servers, such as those of a test suite, need no permission.
        with suppress(OSError):
            return await _connect(addresses, target.port, self._inside.new_socket)
        raise self._blocked(HOST_BLOCKED, target, Target(addresses[0], target.port))

    async def _open_remote(self, target: Target, secure: bool) -> TcpConnection:
        if not self._allowed.lists(target):
            raise self._blocked(HOST_BLOCKED, target, target)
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
        return TcpConnection(*streams, upstream)

    async def _resolve(self, target: Target) -> list[Address]:
        if not isinstance(target.host, str):
            return [target.host]
        loop = asyncio.get_running_loop()
        answers = await loop.getaddrinfo(target.host, None, type=socket.SOCK_STREAM)
        addresses = [parse_address(str(answer[4][0]).partition("%")[0]) for answer in answers]
        if usable := self._allowed.usable(addresses, target.port):
            return usable
        raise self._blocked(PRIVATE_ADDRESS_BLOCKED, target, Target(addresses[0], target.port))

    def _blocked(self, wording: Wording, target: Target, to_allow: Target) -> Refusal:
        """Report the block once, with the pattern for `to_allow` that would lift it."""
        is_web_name = isinstance(to_allow.host, str) and to_allow.port in (80, 443)
        pattern = str(to_allow.host if is_web_name else to_allow)
        text = wording(target=str(target), pattern=pattern, quoted=shlex.quote(pattern))
        if text not in self._reported and len(self._reported) < MAX_NOTICES:
            self._reported.add(text)
            self._report(text_report("blocked", text))
            if len(self._reported) == MAX_NOTICES:
                self._report(text_report("blocked", TOO_MANY_HOSTS_BLOCKED(count=MAX_NOTICES)))
        return Refusal(403, text)


async def _connect(
    addresses: Sequence[Address], port: int, make: Callable[[Address], socket.socket]
) -> TcpConnection:
    async def attempt(address: Address) -> TcpConnection:
        made = make(address)
        try:
            await asyncio.get_running_loop().sock_connect(made, (str(address), port))
        except BaseException:
            made.close()
            raise
        return await wrap_socket(made)

    for address in addresses[:-1]:
        with suppress(OSError):
            return await asyncio.wait_for(attempt(address), ATTEMPT_SECONDS)
    return await attempt(addresses[-1])


async def wrap_socket(connected: socket.socket) -> TcpConnection:
    connected.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return TcpConnection(*await asyncio.open_connection(sock=connected))


def _reason(error: OSError) -> str:
    if isinstance(error, ConnectionRefusedError):
        return "connection refused"
    return "timed out" if isinstance(error, TimeoutError) else error.strerror or "no connection"
