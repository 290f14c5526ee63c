"""Serves one connection from a worker.

A connection carries one request or one tunnel, and is then closed, so it cannot change its host.
"""

import asyncio
from collections.abc import Coroutine
from contextlib import closing, suppress
from typing import Any
from urllib.parse import urlsplit

import h11

from ..settings.allowed_hosts import Target, parse_authority
from .routes import CONNECT_SECONDS, Refusal, Router, TcpConnection

MAX_HEAD_BYTES = 64 * 1024
HEAD_SECONDS = 60
_READ_BYTES = 256 * 1024
CLOSE = (b"Connection", b"close")
_HOP_BY_HOP = {
    b"connection",
    b"host",
    b"keep-alive",
    b"proxy-authenticate",
    b"proxy-authorization",
    b"proxy-connection",
    b"te",
    b"upgrade",
}


class Peer:
    def __init__(
        self, connection: TcpConnection, role: type[h11.CLIENT] | type[h11.SERVER]
    ) -> None:
        self.connection = connection
        self.http = h11.Connection(role, max_incomplete_event_size=MAX_HEAD_BYTES)

    async def receive(self) -> object:
        while (event := self.http.next_event()) is h11.NEED_DATA:
            self.http.receive_data(await self.connection.reader.read(MAX_HEAD_BYTES))
        return event

    async def send(self, *events: h11.Event) -> None:
        self.connection.writer.write(b"".join(self.http.send(event) or b"" for event in events))
        await self.connection.writer.drain()

    async def pass_body(self, other: "Peer") -> None:
        while isinstance(event := await self.receive(), h11.Data):
            await other.send(event)
        await other.send(h11.EndOfMessage())


async def serve_proxy(connection: TcpConnection, router: Router) -> None:
    client = Peer(connection, h11.SERVER)
    try:
        request = await asyncio.wait_for(client.receive(), HEAD_SECONDS)
        if isinstance(request, h11.Request):
            await (_tunnel if request.method == b"CONNECT" else _forward)(client, request, router)
    except Refusal as refusal:
        await _refuse(client, refusal)
    except (OSError, h11.ProtocolError) as error:
        if isinstance(error, h11.RemoteProtocolError) and client.http.their_state is h11.ERROR:
            await _refuse(client, Refusal(error.error_status_hint, "That is not an HTTP request."))
        elif client.http.their_state is not h11.IDLE:
            await _refuse(client, Refusal(502, "The server gave no valid answer."))


async def serve_port(connection: TcpConnection, router: Router, target: Target) -> None:
    """A listed port of the host's loopback, for programs that use no proxy."""
    with suppress(Refusal):
        server = await router.open(target)
        with closing(server.writer):
            await _splice(connection, server)


async def _tunnel(client: Peer, request: h11.Request, router: Router) -> None:
    target = _target(request.target.decode(), None)
    # Node tunnels plain HTTP too.
    server = Peer(await router.open(target, secure=target.port != 80), h11.CLIENT)
    with closing(server.connection.writer):
        if upstream := server.connection.upstream:
            authority = str(target).encode()
            headers = [(b"Host", authority), *upstream.headers]
            ask = h11.Request(method="CONNECT", target=authority, headers=headers)
            await server.send(ask, h11.EndOfMessage())
            answer = await asyncio.wait_for(server.receive(), CONNECT_SECONDS)
            status = answer.status_code if isinstance(answer, h11.Response) else 0
            if status // 100 != 2:
                raise Refusal(502, f"Your own proxy refused {target} with status {status}.")
        await client.send(h11.Response(status_code=200, reason="OK", headers=[]))
        server.connection.writer.write(client.http.trailing_data[0])
        client.connection.writer.write(server.http.trailing_data[0])
        await _splice(client.connection, server.connection)


async def _forward(client: Peer, request: h11.Request, router: Router) -> None:
    text = request.target.decode()
    try:
        url = urlsplit(text)
    except ValueError:
        url = urlsplit("")
    if url.scheme != "http":
        raise Refusal(400, "This is a proxy: ask for an http:// URL, or use CONNECT.")
    target = _target(url.netloc.rpartition("@")[2], 80)
    # The server and any upstream proxy see the host that was checked, whatever the client wrote.
    authority = str(target).removesuffix(":80")
    path = "/" + text[len(f"http://{url.netloc}") :].removeprefix("/")
    headers = [(b"Host", authority.encode()), *end_to_end(request), CLOSE]
    server = Peer(await router.open(target), h11.CLIENT)
    with closing(server.connection.writer):
        if upstream := server.connection.upstream:
            path = f"http://{authority}{path}"
            headers += upstream.headers
        await server.send(h11.Request(method=request.method, target=path, headers=headers))
        await first_of(_upload(client, server), _download(client, server))


async def _upload(client: Peer, server: Peer) -> None:
    """Returns when the client hangs up, so that the connection to the server is closed too."""
    # A server may answer and close before it has read the body.
    with suppress(ConnectionError):
        await client.pass_body(server)
    await discard(client.connection)


async def _download(client: Peer, server: Peer) -> None:
    while isinstance(head := await server.receive(), h11.InformationalResponse):
        if head.status_code == 100 and client.http.they_are_waiting_for_100_continue:
            await client.send(h11.InformationalResponse(status_code=100, headers=[]))
    if not isinstance(head, h11.Response):
        raise ConnectionError
    headers = [*end_to_end(head), CLOSE]
    await client.send(
        h11.Response(status_code=head.status_code, reason=head.reason, headers=headers)
    )
    await server.pass_body(client)


def _target(authority: str, default_port: int | None) -> Target:
    with suppress(ValueError):
        host, port = parse_authority(authority)
        if port := port or default_port:
            return Target(host, port)
    raise Refusal(400, "The request names no valid host and port.")


def end_to_end(head: h11.Request | h11.Response) -> list[tuple[bytes, bytes]]:
    dropped = _HOP_BY_HOP
    # With both length headers, the client and the server could disagree on where the body ends.
    if any(name == b"transfer-encoding" for name, _ in head.headers):
        dropped = dropped | {b"content-length"}
    return [item for item in head.headers.raw_items() if item[0].lower() not in dropped]


async def _refuse(client: Peer, refusal: Refusal) -> None:
    # The text is also the reason phrase, which is all that most programs show of a refused tunnel.
    text = f"agent-box: {refusal}".encode("ascii", "replace")
    headers = [(b"Content-Type", b"text/plain"), (b"Content-Length", b"%d" % (len(text) + 1))]
    head = h11.Response(status_code=refusal.status, reason=text, headers=[*headers, CLOSE])
    # h11 raises if an answer has begun, or takes no body: closing is then all that is left.
    with suppress(h11.LocalProtocolError):
        await client.send(head)
        await client.send(h11.Data(text + b"\n"), h11.EndOfMessage())


async def hang_up(connection: TcpConnection) -> None:
    """Closing with bytes unread would reset the connection, and lose the end of the answer."""
    connection.writer.write_eof()
    await asyncio.wait_for(discard(connection), HEAD_SECONDS)


async def discard(connection: TcpConnection) -> None:
    while await connection.reader.read(_READ_BYTES):
        pass


async def _splice(client: TcpConnection, server: TcpConnection) -> None:
    async def pump(source: TcpConnection, sink: TcpConnection) -> None:
        while data := await source.reader.read(_READ_BYTES):
            sink.writer.write(data)
            await sink.writer.drain()
        if sink.writer.can_write_eof():
            sink.writer.write_eof()
        else:
            sink.writer.close()

    with suppress(ExceptionGroup):
        async with asyncio.TaskGroup() as group:
            group.create_task(pump(client, server))
            group.create_task(pump(server, client))


async def first_of(*jobs: Coroutine[Any, Any, None]) -> None:
    """Run until one ends, and raise what it raised."""
    tasks = [asyncio.create_task(job) for job in jobs]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
    for task in done:
        task.result()
