"""Serves one connection from a worker, as the policy says for its host."""

import asyncio
import re
import socket
import ssl
from contextlib import closing, suppress
from functools import partial

from ..settings.allowed_hosts import Target, loopback_addresses, parse_authority
from .authority import Authority
from .connections import hang_up, peek, reset, wrap_socket
from .exchange import HEAD_SECONDS, Exchange, Handler, serve_requests
from .handshakes import Contexts, read_hello
from .peer import Refusal, Unreachable
from .policy import Access, Policy
from .pumping import pass_bytes
from .registries import serve_registry
from .reports import Notices
from .router import Router

# How long to wait for first bytes that tell the protocol. In some, the server speaks first.
PEEK_SECONDS = 0.2

_TLS = b"\x16"
_SSH = b"SSH-2.0-"
_HTTP = re.compile(rb"[A-Z]+ /")


class Dispatcher:
    def __init__(
        self, policy: Policy, router: Router, notices: Notices, authority: Authority
    ) -> None:
        self._policy = policy
        self._router = router
        self._notices = notices
        self._contexts = Contexts(authority)

    async def serve(self, client: socket.socket, target: Target) -> None:
        access = self._policy.access(target)
        try:
            if access is None and loopback_addresses(target.host):
                reset(client)  # Without nftables, a listener for every address also gets these.
            elif access is None:
                await self._refuse(client, target, self._notices.blocked(target))
            elif access.is_opened:
                handle = partial(self._serve_registry, access=access)
                await self.open(client, target, handle, secure=access.is_secure)
            else:
                await self._pass_on(client, target, access)
        except Refusal as refusal:
            if isinstance(refusal, Unreachable):
                self._notices.unreachable(refusal)
            reset(client)

    async def open(
        self, client: socket.socket, target: Target, handle: Handler, *, secure: bool
    ) -> None:
        """Answer as `target`, and give each request to `handle`."""
        is_admitted = self._policy.access(target) is not None
        tls = await self._contexts.of(target.host, is_admitted=is_admitted) if secure else None
        try:
            connection = await wrap_socket(client, tls)
        except ssl.SSLError as error:
            if "ALERT" in (error.reason or "") and is_admitted:
                self._notices.distrusted(target)
            return
        with closing(connection.writer):
            await serve_requests(connection, target, self._router, handle, secure=secure)
            await hang_up(connection)

    async def _serve_registry(self, exchange: Exchange, access: Access) -> None:
        # The user may have admitted the host by name since this connection began.
        access = self._policy.access(target := exchange.target) or access
        if self._policy.needs_public_address(target) and await self._router.is_local(target):
            access = access._replace(reads_only=True)
        await self._naming_failure(
            partial(serve_registry, access=access, notices=self._notices), exchange
        )

    async def _naming_failure(self, handle: Handler, exchange: Exchange) -> None:
        try:
            await handle(exchange)
        except Unreachable as failure:
            self._notices.unreachable(failure)
            if exchange.status is None and not exchange.secure:
                # A health check must fail as it does outside, and an answer would pass for one.
                exchange.client.connection.writer.transport.abort()
            raise

    async def _pass_on(self, client: socket.socket, target: Target, access: Access) -> None:
        is_checked, first = self._policy.may_hide_others(target), b""
        # A web client would have used the user's proxy, and others, such as ssh, would not.
        if is_checked or any(self._router.users_proxy(target, secure=it) for it in (True, False)):
            first = await _first_bytes(client, target)
        if first.startswith(_TLS) and is_checked:
            hello, name = await asyncio.wait_for(read_hello(client), HEAD_SECONDS)
            self._refuse_other_site(name, target, access)
            await self._tunnel(client, target, hello, tries_direct=False)
        elif access.reads_only:
            raise self._notices.upload(target) if first else ConnectionError
        elif _HTTP.match(first) or (is_checked and not first.startswith(_SSH)):
            handle = partial(self._naming_failure, Exchange.forward)
            await self.open(client, target, handle, secure=False)
        else:
            await self._tunnel(client, target, b"", tries_direct=not first.startswith(_TLS))

    def _refuse_other_site(self, name: str | None, target: Target, access: Access) -> None:
        """One address may serve many sites, and the name in the handshake chooses among them."""
        with suppress(ValueError):
            other = Target(parse_authority(name or "")[0], target.port)
            if other == target or self._policy.access(other) == Access():
                return
            if not self._policy.access(other):
                raise self._notices.blocked(other)
            raise self._notices.upload(other)
        if access.reads_only or name:
            raise self._notices.upload(target)

    async def _tunnel(
        self, client: socket.socket, target: Target, first: bytes, *, tries_direct: bool
    ) -> None:
        try:
            server = await self._router.tunnel(target, tries_direct=tries_direct)
        except Refusal as refusal:
            if refusal.status != 403 or first:
                raise
            await self._refuse(client, target, refusal)
        else:
            await pass_bytes(client, server, first)

    async def _refuse(self, client: socket.socket, target: Target, refusal: Refusal) -> None:
        """A web client is told why, and nothing that it sends goes anywhere."""

        async def handle(_: Exchange) -> None:
            raise refusal

        first = await _first_bytes(client, target)
        if _HTTP.match(first) or (first.startswith(_TLS) and target.port == 443):
            await self.open(client, target, handle, secure=first.startswith(_TLS))
        else:
            reset(client)


async def _first_bytes(client: socket.socket, target: Target) -> bytes:
    return await peek(client, HEAD_SECONDS if target.port in (80, 443) else PEEK_SECONDS)
