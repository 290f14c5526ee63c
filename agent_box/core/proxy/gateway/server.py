"""Serves the connections to a model's host. A request goes on as it came, but for the key."""

import json
import re
import socket
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

import h11

from agent_box.text.messages.gateway import (
    CREDENTIAL_REFUSED,
    GATEWAY_CANNOT_CONNECT,
    GATEWAY_FOUND_NO_KEY,
    ROUTE_REFUSED,
)

from ...settings.allowed_hosts import Target, loopback_addresses, parse_authority
from ..connections import first_of
from ..dispatch import Dispatcher
from ..exchange import Exchange
from ..peer import Headers, Peer, Refusal, headers_of
from ..reports import Report
from . import GatewaySettings, Route
from .codings import decode_whole, decoder
from .formats import Call, Reply, describe, with_usage
from .keys import credentials_in, is_secret
from .metering import Meter
from .routes import Place, Provider
from .spending import Request

MAX_REQUEST_BYTES = 64 * 1024 * 1024
MAX_ERROR_BYTES = 1024 * 1024
MAX_UNSENT_BYTES = 32 * 1024
# No agent sends these. They could turn a model call into another kind of request.
_REROUTING_HEADER = re.compile(rb"x-(?:http-method|method-override|original-|rewrite-|forwarded-)")
_REROUTING_QUERY = re.compile(r"(?:^|[&;])[^=&]*(?:method|%)", re.IGNORECASE)
_FRAMING = (b"content-length", b"content-encoding", b"transfer-encoding")
_SIDE_REQUEST = Call("chat", is_free=True, model="")


class Gateway:
    def __init__(
        self, settings: GatewaySettings, dispatcher: Dispatcher, report: Report | None
    ) -> None:
        """`report` reaches the supervisor, if there is one. Raises `BoxError`."""
        self._dispatcher = dispatcher
        self._meter = Meter(settings, report)
        shared: dict[Target, list[Route]] = {}
        for route in settings["routes"]:
            for target in Place.of(route["url"]).targets():
                shared.setdefault(target, []).append(route)
        self._providers = {target: Provider(routes) for target, routes in shared.items()}

    def provider_at(self, target: Target) -> Provider | None:
        hosts = loopback_addresses(target.host) or [target.host]
        return next(
            filter(None, (self._providers.get(Target(it, target.port)) for it in hosts)), None
        )

    async def serve(self, client: socket.socket, target: Target, provider: Provider) -> None:
        handle = partial(self.answer, provider)
        await self._dispatcher.open(client, target, handle, secure=provider.asked.secure)

    async def answer(self, provider: Provider, exchange: Exchange) -> None:
        exchange.target, exchange.secure = provider.real.target, provider.real.secure
        try:
            await self._answer(provider, exchange)
        except Refusal as refusal:
            error = {"type": "agent_box_error", "code": refusal.status}
            body = {"type": "error", "error": error | {"message": f"agent-box: {refusal}"}}
            headers = [(b"Content-Type", b"application/json")]
            await _send_whole(exchange, refusal.status, headers, json.dumps(body).encode())

    async def _answer(self, provider: Provider, exchange: Exchange) -> None:
        request, (path, mark, query) = exchange.request, exchange.path.partition("?")
        given = dict(request.headers)
        is_websocket = (
            request.method == b"GET" and given.get(b"upgrade", b"").lower() == b"websocket"
        )
        call = provider.call(path)
        if call and not (call.api == "responses" if is_websocket else request.method == b"POST"):
            call = None
        if not (call or provider.keys or provider.is_moved):
            await (
                exchange.forward()
            )  # The login is the agent's own, and so is what it does with it.
            return
        body = await exchange.read_body(MAX_REQUEST_BYTES)
        headers = headers_of(request)
        if provider.keys:
            headers, query = self._with_key(provider, exchange, call, body)
        elif self._meter.is_on and any(map(is_secret, credentials_in(headers, query))):
            self._meter.warn(GATEWAY_FOUND_NO_KEY(host=provider.real.authority))
        if (path_there := provider.real_path(path)) is None:
            raise Refusal(404, "The profile's endpoint has no such route.")
        if provider.is_moved:
            headers = _replaced(headers, b"host", provider.real.authority.encode())
        path = path_there + mark + query
        if call and is_websocket:
            await self._pass_websocket(provider, exchange, call, headers, path)
            return
        if call:
            call, headers, body = self._read_call(call, headers, body)
            await self._meter.check_budget(call, provider.url)
        # An agent that hangs up must not leave the provider writing, and charging, for nobody.
        await first_of(
            self._forward(provider, exchange, call or _SIDE_REQUEST, headers, path, body),
            exchange.until_client_hangs_up(),
        )

    def _with_key(
        self, provider: Provider, exchange: Exchange, call: Call | None, body: bytes
    ) -> tuple[Headers, str]:
        """The headers and the query to send. Raises `Refusal` for a request that gets no key."""
        request, (path, _, query) = exchange.request, exchange.path.partition("?")
        named = f"{request.method.decode()[:10]} {provider.asked.authority}{path[:100]}"
        headers = [it for it in headers_of(request) if not _REROUTING_HEADER.match(it[0].lower())]
        credentials = list(credentials_in(headers, query))
        if not all(map(provider.keys.is_own, credentials)) or (call and not credentials):
            self._meter.warn(CREDENTIAL_REFUSED(request=named))
            raise Refusal(401, "This host is reached only with the sandbox's own key.")
        is_known = call or provider.is_side_route(request.method, path)
        is_plain = not _REROUTING_QUERY.search(query) and (request.method == b"POST" or not body)
        if not (is_known and is_plain and _names(request, provider.asked)):
            self._meter.warn(ROUTE_REFUSED(request=named))
            raise Refusal(
                403,
                "The key is only for using the model, and this route is refused. The user has been "
                "told. Go on without it, and say so in your report.",
            )
        return provider.keys.add_key(headers, query)

    def _read_call(self, call: Call, headers: Headers, body: bytes) -> tuple[Call, Headers, bytes]:
        try:
            plain = decode_whole(_coding(headers), body, MAX_REQUEST_BYTES)
        except ValueError:
            return call, headers, body  # The provider says what is wrong with it.
        if self._meter.has_budget and (changed := with_usage(call, plain)):
            headers = [it for it in headers if it[0].lower() != b"content-encoding"]
            headers, body = _replaced(headers, b"content-length", b"%d" % len(changed)), changed
        return describe(call, plain), headers, body

    async def _ask(
        self, provider: Provider, exchange: Exchange, headers: Headers, path: str
    ) -> Peer:
        try:
            return await exchange.ask(headers, path)
        except Refusal as refusal:
            # Agents try again for minutes, and many do not show why.
            self._meter.warn(
                GATEWAY_CANNOT_CONNECT(host=provider.real.authority, cause=str(refusal))
            )
            raise
        except h11.LocalProtocolError:
            raise Refusal(400, "The key holds a character that no header can.") from None

    async def _forward(
        self,
        provider: Provider,
        exchange: Exchange,
        call: Call,
        headers: Headers,
        path: str,
        body: bytes,
    ) -> None:
        # It is on record first, so that no kill can come between the sending and the count.
        request, counts = self._meter.begin(call, provider.url, len(body)), False
        try:
            server = await self._ask(provider, exchange, headers, path)
            counts = True
            with suppress(ConnectionError):  # A server may answer before it has read the body.
                await server.send(h11.Data(body), h11.EndOfMessage())
            head = await _head_from(server)
            if not isinstance(head, h11.Response):
                raise ConnectionError
            if counts := head.status_code < 300:
                await self._pass_reply(provider, exchange, server, head, call, request)
            else:
                await self._pass_error(provider, exchange, server, head, call)
        except ValueError:
            raise Refusal(502, "The provider's answer could not be decompressed.") from None
        finally:
            self._meter.end(call, request, counts=counts)

    async def _pass_reply(
        self,
        provider: Provider,
        exchange: Exchange,
        server: Peer,
        head: h11.Response,
        call: Call,
        request: Request,
    ) -> None:
        self._meter.answered(call)
        client, decode = exchange.client, decoder(_coding(head.headers.raw_items()))
        is_stream = b"event-stream" in dict(head.headers).get(b"content-type", b"event-stream")
        reply, held = Reply(call.api, is_stream=is_stream), b""
        headers = _without_keys(provider, head)
        # What came together goes on together: an agent that has the last event but not the end
        # gives up its connection.
        unsent: list[h11.Event] = [
            h11.Response(status_code=head.status_code, reason=head.reason, headers=headers)
        ]
        while True:
            event: object = server.http.next_event()
            if event is h11.NEED_DATA:
                await client.send(*unsent)
                unsent, event = [], await server.receive()
            if not isinstance(event, h11.Data):
                break
            for data in decode(bytes(event.data)):
                request.reply_bytes += len(data)
                if not call.is_free:
                    reply.feed(data)
                    self._meter.count(call, request, reply)
                data, held = provider.keys.split_off(held + data)
                unsent += [h11.Data(data)] if data else []
                if len(data) > MAX_UNSENT_BYTES:
                    await client.send(*unsent)
                    unsent = []
        reply.end()
        self._meter.count(call, request, reply)
        await client.send(*unsent, *([h11.Data(held)] if held else []), h11.EndOfMessage())

    async def _pass_error(
        self, provider: Provider, exchange: Exchange, server: Peer, head: h11.Response, call: Call
    ) -> None:
        """An error is read whole, because it may quote the key or say when a limit ends."""
        decode, body = decoder(_coding(head.headers.raw_items())), b""
        while len(body) <= MAX_ERROR_BYTES and isinstance(
            event := await server.receive(), h11.Data
        ):
            for data in decode(bytes(event.data)):
                if len(body := body + data) > MAX_ERROR_BYTES:
                    body, _ = provider.keys.split_off(body)
                    break
        told = {name.decode(): value.decode("latin-1") for name, value in head.headers}
        self._meter.refused(call, head.status_code, told, body)
        headers, body = _without_keys(provider, head), provider.keys.hide_keys(body)
        await _send_whole(exchange, head.status_code, headers, body, head.reason)

    async def _pass_websocket(
        self, provider: Provider, exchange: Exchange, call: Call, headers: Headers, path: str
    ) -> None:
        from .websocket import relay  # Only Codex needs it.

        server = await self._ask(provider, exchange, headers, path)
        await server.send(h11.EndOfMessage())
        head = await _head_from(server)
        if isinstance(head, h11.Response):
            await self._pass_error(provider, exchange, server, head, call)
            return
        headers = _without_keys(provider, head)
        await exchange.client.send(
            h11.InformationalResponse(status_code=101, reason=head.reason, headers=headers)
        )
        agreed = dict(head.headers).get(b"sec-websocket-extensions", b"").decode()
        await relay(exchange.client, server, agreed, provider, self._meter)


async def _head_from(server: Peer) -> h11.Response | h11.InformationalResponse:
    """The final answer's, or one that switches the protocol."""
    while isinstance(head := await server.receive(), h11.InformationalResponse):
        if head.status_code == 101:
            return head
    if not isinstance(head, h11.Response):
        raise ConnectionError
    return head


def _names(request: h11.Request, place: Place) -> bool:
    """One address may serve many sites, and the key is for one."""
    try:
        return place.is_called(parse_authority(dict(request.headers)[b"host"].decode())[0])
    except (ValueError, KeyError):
        return False


def _coding(headers: Headers) -> str:
    found: Iterator[bytes] = (it for name, it in headers if name.lower() == b"content-encoding")
    return b",".join(found).decode("latin-1")


def _replaced(headers: Headers, wanted: bytes, value: bytes) -> Headers:
    return [(name, value if name.lower() == wanted else old) for name, old in headers]


def _without_keys(provider: Provider, head: h11.Response | h11.InformationalResponse) -> Headers:
    """The headers of an answer whose body is passed on decompressed."""
    kept = (pair for pair in headers_of(head) if pair[0].lower() not in _FRAMING)
    return [(name, provider.keys.hide_keys(value)) for name, value in kept]


async def _send_whole(
    exchange: Exchange, status: int, headers: Headers, body: bytes, reason: bytes = b""
) -> None:
    headers = [*headers, (b"Content-Length", b"%d" % len(body))]
    has_body = body and exchange.request.method != b"HEAD"
    # h11 raises if an answer has begun. Closing then tells the agent that it was cut short.
    with suppress(h11.LocalProtocolError):
        await exchange.client.send(h11.Response(status_code=status, reason=reason, headers=headers))
        await exchange.client.send(*([h11.Data(body)] if has_body else []), h11.EndOfMessage())
