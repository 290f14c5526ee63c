"""The requests on a connection that is opened. Each is judged, and passed on as it came."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass

import h11

from ..settings.allowed_hosts import Target, parse_authority
from .connections import READ_BYTES, TcpConnection, first_of, splice
from .peer import Headers, Peer, Refusal, headers_of
from .router import Router

HEAD_SECONDS = 60
IDLE_SECONDS = 600


@dataclass
class Exchange:
    """One connection from a worker to one host, and the request on it that is being served."""

    client: Peer
    target: Target
    secure: bool
    router: Router
    request: h11.Request
    _server: Peer | None = None
    status: int | None = None  # of the last answer that `forward` passed on

    @property
    def path(self) -> str:
        """With its query."""
        return self.request.target.decode()

    async def read_body(self, most: int) -> bytes:
        if self.client.http.they_are_waiting_for_100_continue:
            await self.client.send(h11.InformationalResponse(status_code=100, headers=[]))
        body = bytearray()
        while isinstance(event := await self.client.receive(), h11.Data):
            body += event.data
            if len(body) > most:
                raise Refusal(413, f"The request is over {most >> 20} MiB.")
        return bytes(body)

    async def ask(self, headers: Headers, path: str | None = None) -> Peer:
        """Send the request's head, on the last request's connection if that is still open."""
        server = self._server
        if not (server and server.starts_next_request()) or server.connection.reader.at_eof():
            self.close()
            connection = await self.router.for_requests(self.target, secure=self.secure)
            server = self._server = Peer(connection, h11.CLIENT)
        path = path or self.path
        if upstream := server.connection.upstream:
            path = f"http://{str(self.target).removesuffix(':80')}{path}"
            headers = [*headers, *upstream.headers]
        await server.send(h11.Request(method=self.request.method, target=path, headers=headers))
        return server

    async def forward(
        self,
        headers: Headers | None = None,
        body: bytes | None = None,
        on_status: Callable[[int], None] | None = None,
    ) -> None:
        """Pass the request on, and its answer back. `body` is for one that was read already.

        `on_status` is called before the client has the answer, after which its sandbox may end.
        """
        server = await self.ask(headers_of(self.request) if headers is None else headers)

        async def upload() -> None:
            # A server may answer and close before it has read the body.
            with suppress(ConnectionError):
                if body is None:
                    await self.client.pass_body(server)
                else:
                    await server.send(h11.Data(body), h11.EndOfMessage())
            await self.until_client_hangs_up()

        await first_of(upload(), self._download(server, on_status))
        if server.http.their_state is h11.SWITCHED_PROTOCOL:
            server.connection.writer.write(self.client.http.trailing_data[0])
            self.client.connection.writer.write(server.http.trailing_data[0])
            await splice(self.client.connection, server.connection)

    async def until_client_hangs_up(self) -> None:
        """Call it after the request. A server must not go on writing, or charging, for nobody."""
        if data := await self.client.connection.reader.read(READ_BYTES):
            self.client.http.receive_data(data)  # That is its next request, which has to wait.
            await asyncio.Event().wait()

    def close(self) -> None:
        if self._server:
            self._server.connection.writer.close()

    async def _download(self, server: Peer, on_status: Callable[[int], None] | None) -> None:
        while isinstance(head := await server.receive(), h11.InformationalResponse):
            if head.status_code != 100 or self.client.http.they_are_waiting_for_100_continue:
                status = head.status_code
                await self.client.send(
                    h11.InformationalResponse(status_code=status, headers=headers_of(head))
                )
            if head.status_code == 101:
                return
        if not isinstance(head, h11.Response):
            raise ConnectionError
        headers, self.status = headers_of(head), head.status_code
        if on_status:
            on_status(head.status_code)
        await self.client.send(
            h11.Response(status_code=head.status_code, reason=head.reason, headers=headers)
        )
        await server.pass_body(self.client)


Handler = Callable[[Exchange], Awaitable[None]]


async def serve_requests(
    connection: TcpConnection, target: Target, router: Router, handle: Handler, *, secure: bool
) -> None:
    client, exchange = Peer(connection, h11.SERVER), None
    try:
        while True:
            seconds = IDLE_SECONDS if exchange else HEAD_SECONDS
            request = await asyncio.wait_for(client.receive(), seconds)
            if not isinstance(request, h11.Request):
                return
            _refuse_other_host(request, target)
            exchange = exchange or Exchange(client, target, secure, router, request)
            exchange.request = request
            await handle(exchange)
            if not client.starts_next_request():
                return
    except Refusal as refusal:
        await client.refuse(refusal)
    except (OSError, h11.ProtocolError) as error:
        if isinstance(error, h11.RemoteProtocolError) and client.http.their_state is h11.ERROR:
            await client.refuse(Refusal(error.error_status_hint, "That is not an HTTP request."))
        elif client.http.their_state is not h11.IDLE:
            await client.refuse(Refusal(502, f"{target} gave no valid answer."))
    finally:
        if exchange:
            exchange.close()


def _refuse_other_host(request: h11.Request, target: Target) -> None:
    """One address may serve many sites, and only this one is admitted."""
    named = None
    with suppress(ValueError, KeyError):
        named, _ = parse_authority(dict(request.headers)[b"host"].decode())
    # On this machine's loopback, and at an address, every site is admitted.
    is_same = named == target.host or not isinstance(target.host, str)
    if not (is_same and request.target.startswith(b"/")):
        raise Refusal(400, f"This connection is to {target}, and the request names another host.")
