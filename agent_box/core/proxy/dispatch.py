"""Serves one connection from a worker, as the policy says for its host."""

import asyncio
import re
import socket
import ssl
from contextlib import closing
from functools import lru_cache, partial

from ..settings.allowed_hosts import Host, Target
from .connections import READ_BYTES, hang_up, peek, reset, splice, wrap_socket
from .exchange import HEAD_SECONDS, Exchange, Handler, serve_requests
from .peer import Refusal
from .policy import Access, Policy
from .process import Authority
from .registries import serve_registry
from .reports import Notices
from .router import Router

# How long to wait for first bytes that tell the protocol. In some, the server speaks first.
PEEK_SECONDS = 0.2
MAX_HELLO_BYTES = 64 * 1024

_TLS = b"\x16\x03"
_HTTP = re.compile(rb"[A-Z]+ /")


class Dispatcher:
    def __init__(
        self, policy: Policy, router: Router, notices: Notices, authority: Authority
    ) -> None:
        self._policy = policy
        self._router = router
        self._notices = notices
        self._context_for = lru_cache(100)(partial(_context_for, authority=authority))

    async def serve(self, client: socket.socket, target: Target) -> None:
        access = self._policy.access(target)
        if access is None:
            await self._refuse(client, target, self._notices.blocked(target))
        elif access.is_opened:
            handle = partial(self._serve_registry, access=access)
            await self.open(client, target, handle, secure=access.is_secure)
        elif access.reads_only:
            await self._pass_download(client, target)
        else:
            await self._pass_on(client, target)

    async def open(
        self, client: socket.socket, target: Target, handle: Handler, *, secure: bool
    ) -> None:
        """Answer as `target`, and give each request to `handle`."""
        try:
            connection = await wrap_socket(
                client, self._context_for(target.host) if secure else None
            )
        except ssl.SSLError as error:
            if "ALERT" in (error.reason or "") and self._policy.access(target):
                self._notices.distrusted(target)
            return
        with closing(connection.writer):
            await serve_requests(connection, target, self._router, handle, secure=secure)
            await hang_up(connection)

    async def _serve_registry(self, exchange: Exchange, access: Access) -> None:
        # The user may have admitted the host by name since this connection began.
        await serve_registry(
            exchange, self._policy.access(exchange.target) or access, self._notices
        )

    async def _pass_on(self, client: socket.socket, target: Target) -> None:
        router, first = self._router, b""
        if any(router.users_proxy(target, secure=it) for it in (True, False)):
            # A web client would have used the user's proxy, and others, such as ssh, would not.
            first = await peek(client, HEAD_SECONDS if target.port in (80, 443) else PEEK_SECONDS)
        if _HTTP.match(first):
            await self.open(client, target, Exchange.forward, secure=False)
        else:
            await self._tunnel(client, target, b"", tries_direct=not first.startswith(_TLS))

    async def _pass_download(self, client: socket.socket, target: Target) -> None:
        """A download host shares its addresses with sites that take uploads."""
        hello, name = await asyncio.wait_for(_read_hello(client), HEAD_SECONDS)
        if name == target.host:
            await self._tunnel(client, target, hello, tries_direct=False)
        else:
            self._notices.upload(target)
            reset(client)

    async def _tunnel(
        self, client: socket.socket, target: Target, first: bytes, *, tries_direct: bool
    ) -> None:
        try:
            server = await self._router.tunnel(target, tries_direct=tries_direct)
        except Refusal as refusal:
            if refusal.status == 403 and not first:
                await self._refuse(client, target, refusal)
            else:
                reset(client)
            return
        with closing(server.writer):
            server.writer.write(first)
            connection = await wrap_socket(client)
            with closing(connection.writer):
                await splice(connection, server)

    async def _refuse(self, client: socket.socket, target: Target, refusal: Refusal) -> None:
        """A web client is told why, and nothing that it sends goes anywhere."""

        async def handle(_: Exchange) -> None:
            raise refusal

        first = await peek(client, HEAD_SECONDS if target.port in (80, 443) else PEEK_SECONDS)
        if _HTTP.match(first) or (first.startswith(_TLS) and target.port == 443):
            await self.open(client, target, handle, secure=first.startswith(_TLS))
        else:
            reset(client)


def _context_for(host: Host, authority: Authority) -> ssl.SSLContext:
    from .certificates import context_for  # It is slow to load, and many workers never need it.

    return context_for(host, authority)


async def _read_hello(client: socket.socket) -> tuple[bytes, str | None]:
    """The start of a TLS handshake, and the server's name in it."""
    names: list[str | None] = []
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.sni_callback = lambda _connection, name, _context: names.append(name)
    incoming, hello = ssl.MemoryBIO(), b""
    handshake = context.wrap_bio(incoming, ssl.MemoryBIO(), server_side=True)
    while not names and len(hello) < MAX_HELLO_BYTES:
        if not (data := await asyncio.get_running_loop().sock_recv(client, READ_BYTES)):
            raise ConnectionError
        hello += data
        incoming.write(data)
        try:
            handshake.do_handshake()
        except ssl.SSLWantReadError:
            continue
        except ssl.SSLError:
            break  # With no certificate, the handshake ends here in any case.
    return hello, names[0] and names[0].lower() if names else None
