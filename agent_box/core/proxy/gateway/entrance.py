"""The way to the gateway from the host's network, where no connection comes to it by itself.

It is an HTTP proxy on loopback. Other programs on the machine can connect to it, so it has a
password. Whatever is not for the model passes on untouched.
"""

import asyncio
import base64
import hmac
import socket
from contextlib import ExitStack, closing, suppress
from urllib.parse import urlsplit

import h11

from ...settings.allowed_hosts import Target, parse_authority
from ..connections import hang_up, peek, splice, wrap_socket
from ..exchange import HEAD_SECONDS, IDLE_SECONDS, Exchange
from ..peer import MAX_HEAD_BYTES, Peer, Refusal
from ..router import Router
from . import USER, Entrance
from .server import Gateway

_ESTABLISHED = b"HTTP/1.1 200 Connection established\r\n\r\n"
_WANTS_PASSWORD = (
    b"HTTP/1.1 407 Proxy Authentication Required\r\n"
    b'Proxy-Authenticate: Basic realm="agent-box"\r\nContent-Length: 0\r\nConnection: close\r\n\r\n'
)


class EntranceProxy:
    def __init__(self, settings: Entrance, gateway: Gateway, router: Router) -> None:
        self._login = base64.b64encode(f"{USER}:{settings['password']}".encode())
        self._gateway = gateway
        self._router = router

    async def serve(self, client: socket.socket) -> None:
        with ExitStack() as unserved, suppress(h11.ProtocolError, ValueError):
            unserved.enter_context(client)
            if not (await peek(client, HEAD_SECONDS)).startswith(b"CONNECT "):
                unserved.pop_all()
                await self._serve_requests(client)
                return
            request = await asyncio.wait_for(_read_head(client), HEAD_SECONDS)
            host, port = parse_authority(request.target.decode())
            if not self._has_password(request):
                client.send(_WANTS_PASSWORD)
                return
            unserved.pop_all()
            await self._tunnel(client, Target(host, port or 443))

    async def _tunnel(self, client: socket.socket, target: Target) -> None:
        if provider := self._gateway.provider_at(target):
            client.send(_ESTABLISHED)
            await self._gateway.serve(client, target, provider)
            return
        connection = await wrap_socket(client)
        with closing(connection.writer):
            try:
                server = await self._router.tunnel(target)
            except Refusal as refusal:
                await Peer(connection, h11.SERVER).refuse(refusal)
                return
            with closing(server.writer):
                connection.writer.write(_ESTABLISHED)
                await splice(connection, server)

    async def _serve_requests(self, connected: socket.socket) -> None:
        """Each names its whole URL."""
        connection = await wrap_socket(connected)
        client, exchanges = Peer(connection, h11.SERVER), dict[Target, Exchange]()
        with closing(connection.writer), ExitStack() as opened:
            try:
                while isinstance(
                    request := await asyncio.wait_for(client.receive(), IDLE_SECONDS), h11.Request
                ):
                    if not self._has_password(request):
                        connection.writer.write(_WANTS_PASSWORD)
                        break
                    target, request = _take_apart(request)
                    if target not in exchanges:
                        exchanges[target] = Exchange(client, target, False, self._router, request)
                        opened.callback(exchanges[target].close)
                    (exchange := exchanges[target]).request = request
                    provider = self._gateway.provider_at(target)
                    await (
                        self._gateway.answer(provider, exchange) if provider else exchange.forward()
                    )
                    if not client.starts_next_request():
                        break
            except Refusal as refusal:
                await client.refuse(refusal)
            await hang_up(connection)

    def _has_password(self, request: h11.Request) -> bool:
        given = dict(request.headers).get(b"proxy-authorization", b"").rpartition(b" ")[2]
        return hmac.compare_digest(given, self._login)


async def _read_head(client: socket.socket) -> h11.Request:
    """Nothing after the head is taken, because TLS begins there."""
    head = b""
    while not head.endswith(b"\r\n\r\n"):
        seen = head + await peek(client, HEAD_SECONDS)
        if seen == head or len(head) > MAX_HEAD_BYTES:
            raise ConnectionError
        wanted, end, _ = seen.partition(b"\r\n\r\n")
        head += client.recv(len(wanted + end) - len(head))
    parser = h11.Connection(h11.SERVER)
    # Some clients send no Host, which only the older version allows.
    parser.receive_data(head.replace(b" HTTP/1.1\r\n", b" HTTP/1.0\r\n", 1))
    if not isinstance(request := parser.next_event(), h11.Request):
        raise ConnectionError
    return request


def _take_apart(request: h11.Request) -> tuple[Target, h11.Request]:
    """Raises `ValueError`."""
    url = urlsplit(written := request.target.decode())
    if url.scheme != "http":
        raise Refusal(400, "A request to a proxy names a whole http:// URL.")
    host, port = parse_authority(url.netloc.rpartition("@")[2])
    path = "/" + written[len(f"http://{url.netloc}") :].removeprefix("/")
    headers, version = request.headers.raw_items(), request.http_version
    plain = h11.Request(method=request.method, target=path, headers=headers, http_version=version)
    return Target(host, port or 80), plain
