"""The Responses API over a WebSocket. Each `response.create` is a model call like any other."""

import json
from collections import deque
from collections.abc import AsyncIterator
from contextlib import suppress

import msgspec
from wsproto import events
from wsproto.connection import Connection, ConnectionType
from wsproto.extensions import Extension, PerMessageDeflate
from wsproto.utilities import ProtocolError

from ..connections import first_of
from ..peer import Peer, Refusal
from .formats import Call, Reply, describe
from .metering import Meter
from .routes import Provider
from .spending import Request

MAX_MESSAGE_BYTES = 64 * 1024 * 1024
MAX_OPEN_CALLS = 100
# A compressed piece of this size cannot unpack to more than a message may hold.
READ_BYTES = 16 * 1024
_CALL = Call("responses", is_free=False, model="")
_ENDINGS = ("response.completed", "response.failed", "response.incomplete")


class _Envelope(msgspec.Struct):
    type: str = ""
    status: int | str | None = None
    headers: dict[str, object] | None = None


class _Side:
    def __init__(self, peer: Peer, role: ConnectionType, agreed: str) -> None:
        extensions: list[Extension] = []
        if agreed.startswith(PerMessageDeflate.name):
            extensions.append(deflate := PerMessageDeflate())
            deflate.finalize(agreed)
        self._stream = peer.connection
        self._frames = Connection(role, extensions, peer.http.trailing_data[0])

    async def receive(self) -> AsyncIterator[events.Event]:
        """Its events, with each message whole."""
        message = bytearray()
        while True:
            for event in self._frames.events():
                if not isinstance(event, events.Message):
                    yield event
                    continue
                message += event.data.encode() if isinstance(event.data, str) else event.data
                if len(message) > MAX_MESSAGE_BYTES:
                    return
                if event.message_finished:
                    yield _like(event, bytes(message))
                    message.clear()
            if not (data := await self._stream.reader.read(READ_BYTES)):
                return
            self._frames.receive_data(data)

    async def send(self, event: events.Event) -> None:
        self._stream.writer.write(self._frames.send(event))
        await self._stream.writer.drain()


class _Relay:
    def __init__(self, client: _Side, server: _Side, provider: Provider, meter: Meter) -> None:
        self._client, self._server = client, server
        self._provider, self._meter = provider, meter
        self._open: deque[tuple[Call, Request, Reply]] = deque()  # They are answered in order.

    async def run(self) -> None:
        try:
            await first_of(self._upload(), self._download())
        finally:
            while self._open:
                self._end(counts=True)

    async def _upload(self) -> None:
        async for event in self._client.receive():
            if isinstance(event, events.Message):
                data = _bytes_of(event)
                if len(self._open) >= MAX_OPEN_CALLS:
                    return
                # What does not parse here may parse there, so it is taken for a call.
                if _envelope(data).type in ("", "response.create"):
                    try:
                        await self._meter.check_budget(
                            call := describe(_CALL, data), self._provider.url
                        )
                    except Refusal as refusal:
                        await self._client.send(_as_error(refusal))
                        continue
                    self._begin(call, len(data))
            await self._server.send(event)

    async def _download(self) -> None:
        async for event in self._server.receive():
            if isinstance(event, events.Message):
                data, keys = _bytes_of(event), self._provider.keys
                is_error = self._read(data)
                event = _like(
                    event, keys.hide_keys(data) if is_error else b"".join(keys.split_off(data))
                )
            await self._client.send(event)

    def _read(self, data: bytes) -> bool:
        """Count one of the provider's events. Returns whether it is an error."""
        found = _envelope(data)
        if not self._open and found.type in _ENDINGS:
            self._begin(_CALL, 0)
        if not self._open:
            return found.type == "error"
        call, request, reply = self._open[0]
        if found.type == "error":
            told = {name.lower(): str(value) for name, value in (found.headers or {}).items()}
            self._meter.refused(
                call, found.status if isinstance(found.status, int) else 0, told, data
            )
            self._end(counts=bool(reply.model))
            return True
        self._meter.answered(call)
        request.reply_bytes += len(data)
        reply.feed_event(data)
        self._meter.count(call, request, reply)
        if found.type in _ENDINGS:
            self._end(counts=True)
        return False

    def _begin(self, call: Call, size: int) -> None:
        request = self._meter.begin(call, self._provider.url, size)
        self._open.append((call, request, Reply(call.api, is_stream=True)))

    def _end(self, *, counts: bool) -> None:
        call, request, _ = self._open.popleft()
        self._meter.end(call, request, counts=counts)


async def relay(client: Peer, server: Peer, agreed: str, provider: Provider, meter: Meter) -> None:
    """Call it after the handshake. `agreed` is the extension that the provider chose, if any."""
    with suppress(ProtocolError, ValueError):
        sides = (
            _Side(client, ConnectionType.SERVER, agreed),
            _Side(server, ConnectionType.CLIENT, agreed),
        )
        await _Relay(*sides, provider, meter).run()


def _envelope(data: bytes) -> _Envelope:
    try:
        return msgspec.json.decode(data, type=_Envelope)
    except (msgspec.DecodeError, ValueError, RecursionError):
        return _Envelope()


def _bytes_of(message: events.Event) -> bytes:
    assert isinstance(message, events.Message)
    return message.data.encode() if isinstance(message.data, str) else bytes(message.data)


def _like(message: events.Event, data: bytes) -> events.Event:
    is_text = isinstance(message, events.TextMessage)
    return events.TextMessage(data.decode()) if is_text else events.BytesMessage(bytearray(data))


def _as_error(refusal: Refusal) -> events.Event:
    error = {"type": "invalid_request_error", "message": f"agent-box: {refusal}"}
    return events.TextMessage(
        json.dumps({"type": "error", "status": refusal.status, "error": error})
    )
