"""Opens the connection to a host that is admitted.

A name is resolved only then, since a query would carry data out. It is resolved once, and the
connection goes to an address that was checked.
"""

import asyncio
import os
import socket
import ssl
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property

import h11

from ..settings.allowed_hosts import Address, Target, loopback_addresses, parse_address
from ..settings.client_env import CA_NAMES
from .connections import READ_BYTES, TcpConnection
from .peer import Peer, Refusal
from .policy import Policy
from .reports import Notices
from .upstream import Upstream, Upstreams

CONNECT_SECONDS = 30
# The shorter wait applies where there is a fallback: another address to try, or the user's proxy.
ATTEMPT_SECONDS = 3


class Router:
    """Its methods raise `Refusal`."""

    def __init__(self, policy: Policy, env: Mapping[str, str], notices: Notices) -> None:
        self._policy = policy
        self._env = env
        self._upstreams = Upstreams(env)
        self._notices = notices

    def users_proxy(self, target: Target, *, secure: bool) -> Upstream | None:
        is_local = bool(loopback_addresses(target.host))
        return None if is_local else self._upstreams.choose(target, secure=secure)

    async def for_requests(self, target: Target, *, secure: bool) -> TcpConnection:
        """If the result has an `upstream`, requests must name their whole URL."""
        try:
            async with asyncio.timeout(CONNECT_SECONDS):
                if not secure:
                    return await self._open(target, self.users_proxy(target, secure=False))
                connection = await self.tunnel(target)
                await connection.writer.start_tls(self._trust, server_hostname=str(target.host))
                return connection
        except OSError as error:
            raise _unreachable(target, error) from None

    async def tunnel(self, target: Target, *, tries_direct: bool = False) -> TcpConnection:
        """A connection for any protocol. `tries_direct` is for those that use no web proxy."""
        upstream = self.users_proxy(target, secure=True)
        try:
            async with asyncio.timeout(CONNECT_SECONDS):
                if upstream and tries_direct:
                    with suppress(OSError):
                        return await asyncio.wait_for(self._open(target, None), ATTEMPT_SECONDS)
                connection = await self._open(target, upstream)
                return await _ask_for_tunnel(connection, target) if upstream else connection
        except OSError as error:
            raise _unreachable(target, error) from None

    async def _open(self, target: Target, upstream: Upstream | None) -> TcpConnection:
        if upstream is None:
            return await _connect(await self._resolve(target), target.port)
        # Behind a proxy, this machine often cannot resolve public names at all.
        with suppress(OSError):
            await asyncio.wait_for(self._resolve(target), ATTEMPT_SECONDS)
        tls = self._trust if upstream.tls else None
        try:
            streams = await asyncio.open_connection(upstream.host, upstream.port, ssl=tls)
        except OSError as error:
            raise Refusal(502, f"Could not reach your own proxy: {_reason(error)}.") from None
        return TcpConnection(*streams, upstream)

    async def _resolve(self, target: Target) -> Sequence[Address]:
        if not isinstance(target.host, str):
            return [target.host]
        loop = asyncio.get_running_loop()
        answers = await loop.getaddrinfo(target.host, None, type=socket.SOCK_STREAM)
        addresses = [parse_address(str(answer[4][0]).partition("%")[0]) for answer in answers]
        if usable := self._policy.usable(target, addresses):
            return usable
        raise self._notices.private_address(target, addresses[0])

    @cached_property
    def _trust(self) -> ssl.SSLContext:
        """The system's authorities, and those that the user's variables add."""
        context = ssl.create_default_context()
        # Many companies' own authorities fail the strict checks that Python 3.13 turned on.
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT
        for path in {path for name in CA_NAMES for path in self._env.get(name, "").split(":")}:
            with suppress(OSError):
                context.load_verify_locations(*((None, path) if os.path.isdir(path) else (path,)))
        return context


async def _ask_for_tunnel(connection: TcpConnection, target: Target) -> TcpConnection:
    assert connection.upstream
    authority = str(target).encode()
    headers = [(b"Host", authority), *connection.upstream.headers]
    proxy = Peer(connection, h11.CLIENT)
    await proxy.send(h11.Request(method="CONNECT", target=authority, headers=headers))
    # Only the head is read, because what follows it is the target's.
    answer = None
    with suppress(h11.ProtocolError, asyncio.IncompleteReadError, asyncio.LimitOverrunError):
        proxy.http.receive_data(await connection.reader.readuntil(b"\r\n\r\n"))
        answer = proxy.http.next_event()
    status = answer.status_code if isinstance(answer, h11.Response) else 0
    if status // 100 != 2:
        connection.writer.close()
        raise Refusal(502, f"Your own proxy refused {target} with status {status}.")
    return connection._replace(upstream=None)


async def _connect(addresses: Sequence[Address], port: int) -> TcpConnection:
    async def attempt(address: Address) -> TcpConnection:
        streams = await asyncio.open_connection(str(address), port, limit=READ_BYTES)
        return TcpConnection(*streams)

    for address in addresses[:-1]:
        with suppress(OSError):
            return await asyncio.wait_for(attempt(address), ATTEMPT_SECONDS)
    return await attempt(addresses[-1])


def _unreachable(target: Target, error: OSError) -> Refusal:
    return Refusal(502, f"Could not reach {target}: {_reason(error)}.")


def _reason(error: OSError) -> str:
    if isinstance(error, ConnectionRefusedError):
        return "connection refused"
    if isinstance(error, ssl.SSLCertVerificationError):
        return f"its certificate is not trusted ({error.verify_message})"
    return "timed out" if isinstance(error, TimeoutError) else error.strerror or "no connection"
