"""One side of an HTTP/1.1 connection."""

import asyncio
from contextlib import suppress

import h11

from ..settings.allowed_hosts import Target
from .connections import READ_BYTES, TcpConnection

MAX_HEAD_BYTES = 64 * 1024
DISCARD_SECONDS = 30

Headers = list[tuple[bytes, bytes]]


class Refusal(Exception):
    """What the worker is told in place of an answer."""

    def __init__(self, status: int, text: str) -> None:
        super().__init__(text)
        self.status = status


class Unreachable(Refusal):
    """The host is admitted, and no connection to it could be made."""

    def __init__(self, target: Target, reason: str) -> None:
        super().__init__(502, f"Could not reach {target}: {reason}.")
        self.target = target
        self.reason = reason


class Peer:
    def __init__(
        self, connection: TcpConnection, role: type[h11.CLIENT] | type[h11.SERVER]
    ) -> None:
        self.connection = connection
        self.http = h11.Connection(role, max_incomplete_event_size=MAX_HEAD_BYTES)

    async def receive(self) -> object:
        while (event := self.http.next_event()) is h11.NEED_DATA:
            self.http.receive_data(await self.connection.reader.read(READ_BYTES))
        return event

    async def send(self, *events: h11.Event) -> None:
        self.connection.writer.write(b"".join(map(self._as_bytes, events)))
        await self.connection.writer.drain()

    def _as_bytes(self, event: h11.Event) -> bytes:
        data = self.http.send(event) or b""
        if not isinstance(event, h11.Request):
            return data
        # h11 moves Host to the front, by which a server could tell the request from its sender's.
        lines = [data.partition(b"\r\n")[0], *(b"%b: %b" % it for it in event.headers.raw_items())]
        return b"\r\n".join([*lines, b"", b""])

    async def pass_body(self, other: "Peer") -> None:
        while isinstance(event := await self.receive(), h11.Data):
            await other.send(event)
        await other.send(h11.EndOfMessage())

    def starts_next_request(self) -> bool:
        """Get ready for another request on this connection. False if there can be none."""
        if self.http.our_state is not h11.DONE or self.http.their_state is not h11.DONE:
            return False
        self.http.start_next_cycle()
        return True

    async def refuse(self, refusal: Refusal) -> None:
        # The text is also the reason phrase, which is all that many programs show of an error.
        text = f"agent-box: {refusal}".encode("ascii", "replace")
        headers = [(b"Content-Type", b"text/plain"), (b"Content-Length", b"%d" % (len(text) + 1))]
        headers.append((b"Connection", b"close"))
        is_sending = not self.http.they_are_waiting_for_100_continue
        # h11 raises if an answer has begun, or takes no body: closing is then all that is left.
        with suppress(h11.LocalProtocolError):
            await self.send(h11.Response(status_code=refusal.status, reason=text, headers=headers))
            await self.send(h11.Data(text + b"\n"), h11.EndOfMessage())
        # Many programs read no answer until they have sent all, and would see only a broken pipe.
        with suppress(h11.ProtocolError, OSError):
            async with asyncio.timeout(DISCARD_SECONDS):
                while is_sending and self.http.their_state is h11.SEND_BODY:
                    await self.receive()


def headers_of(head: h11.Request | h11.Response | h11.InformationalResponse) -> Headers:
    """The headers as they came, in their order and spelling, but for those meant for a proxy."""
    dropped = {b"proxy-authenticate", b"proxy-authorization", b"proxy-connection"}
    # With both length headers, the client and the server could disagree on where the body ends.
    if any(name == b"transfer-encoding" for name, _ in head.headers):
        dropped.add(b"content-length")
    return [item for item in head.headers.raw_items() if item[0].lower() not in dropped]
