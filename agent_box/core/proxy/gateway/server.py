"""Serves one connection to the gateway: one model call, passed on as it comes."""

import asyncio
import json
import os
import ssl
import time
from contextlib import aclosing, suppress
from threading import Thread
from urllib.parse import parse_qsl, urlencode, urlsplit

import h11
import httpx2

from agent_box.text.messages.gateway import GATEWAY_CANNOT_CONNECT
from agent_box_protocol.errors import BoxError

from ...settings.allowed_hosts import Target, loopback_addresses, parse_authority
from ..connections import TcpConnection, discard, first_of
from ..exchange import HEAD_SECONDS
from ..peer import Peer, Refusal, headers_of
from ..reports import Report, text_report
from ..router import CONNECT_SECONDS
from ..upstream import Upstreams
from . import GatewaySettings
from .formats import Call, Reply, Tokens, model_call, prepare
from .keys import Headers, Keys
from .limits import LimitWatch, reset_time
from .spending import Request, SpendingTracker, no_price

MAX_REQUEST_BYTES = 64 * 1024 * 1024
MAX_ERROR_BYTES = 1024 * 1024
# How long a request waits once the budget is spent. The supervisor stops the worker meanwhile, so
# the worker's error names the budget and not the agent's reaction to a refusal.
STOP_SECONDS = 5
# Only these query parameters pass, and no rerouting header does. Others could turn a model call
# into another kind of request.
_QUERY = ("alt", "api-version", "beta")
_DROPPED = (
    *(b"accept-encoding", b"content-length", b"transfer-encoding", b"expect"),
    *(b"connection", b"host", b"keep-alive", b"te", b"upgrade"),
)
CLOSE = (b"Connection", b"close")
_REROUTING = (
    b"x-http-method",
    b"x-method-override",
    b"x-original-",
    b"x-rewrite-",
    b"x-forwarded-",
)


class Gateway:
    def __init__(
        self, settings: GatewaySettings, upstreams: Upstreams, report: Report | None
    ) -> None:
        """`report` reaches the supervisor, if there is one. Raises `BoxError`."""
        self._base = urlsplit(settings["upstream"].rstrip("/"))
        self._keys = Keys(settings["keys"])
        self._spending = SpendingTracker(settings)
        self._report = report or (lambda _: None)
        self._is_supervised = report is not None
        self._limits = LimitWatch()
        timeout = httpx2.Timeout(None, connect=CONNECT_SECONDS)
        transport = httpx2.AsyncHTTPTransport(
            verify=_trust(), proxy=self._proxy(upstreams), limits=httpx2.Limits(keepalive_expiry=60)
        )
        self._client = httpx2.AsyncClient(transport=transport, timeout=timeout, trust_env=False)
        prices, model = self._spending.prices, settings["model"]
        if settings["max_cost"] and model and prices.cost(Tokens(), model) is None:
            raise BoxError("invalid", no_price(model))
        # The price list loads while the agent starts.
        Thread(target=prices.cost, args=(Tokens(), ""), daemon=True).start()

    def _report_tally(self) -> None:
        self._report({"tally": self._spending.tally()})

    async def serve(self, connection: TcpConnection) -> None:
        client = Peer(connection, h11.SERVER)
        try:
            request = await asyncio.wait_for(client.receive(), HEAD_SECONDS)
            if isinstance(request, h11.Request):
                await self._answer(client, request)
        except Refusal as refusal:
            error = {
                "type": "agent_box_error",
                "code": refusal.status,
                "message": f"agent-box: {refusal}",
            }
            body = json.dumps({"type": "error", "error": error}).encode()
            await _send_whole(
                client, refusal.status, [(b"Content-Type", b"application/json")], body
            )
        except h11.ProtocolError:
            pass

    async def _answer(self, client: Peer, request: h11.Request) -> None:
        path, _, query = request.target.decode().partition("?")
        if any(name == b"upgrade" for name, _ in request.headers) and request.method == b"GET":
            raise Refusal(426, "Use plain HTTP.")  # Codex tries a WebSocket first.
        call = path.startswith(self._base.path) and model_call(path[len(self._base.path) :])
        if not call or request.method != b"POST":
            raise Refusal(404, "The gateway passes on model calls only.")
        given = [(name, value) for name, value in headers_of(request) if _is_passed(name.lower())]
        pairs = parse_qsl(query)
        given += [(b"x-goog-api-key", value.encode()) for name, value in pairs if name == "key"]
        if (headers := self._keys.add_key(given)) is None:
            raise Refusal(401, "The request does not have this worker's stand-in key.")
        call, body = prepare(call, await _read_body(client))
        if not call.is_free and (why := self._spending.refusal(call.model)):
            self._report(text_report("stop", why))
            if self._is_supervised:
                await asyncio.sleep(STOP_SECONDS)
            # Each API's clients give up on this status, and do not send the request again.
            raise Refusal(400 if call.api == "responses" else 402, why)
        query = urlencode([pair for pair in pairs if pair[0] in _QUERY])
        url = self._base._replace(path=path, query=query).geturl()
        headers.append((b"Accept-Encoding", b"identity"))
        sent = httpx2.Request("POST", url, headers=headers, content=body)
        # An agent that hangs up must not leave the provider writing, and charging, for nobody.
        await first_of(self._forward(client, call, sent), discard(client.connection))

    async def _forward(self, client: Peer, call: Call, sent: httpx2.Request) -> None:
        request, counts = Request(call.model, len(sent.content)), not call.is_free
        self._spending.begin(request)
        try:
            if counts:
                self._report_tally()
            async with aclosing(await self._client.send(sent, stream=True)) as answer:
                if answer.is_success:
                    await self._pass_reply(client, call, answer, request)
                else:
                    counts = False
                    await self._pass_error(client, call, answer)
        except httpx2.HTTPError as error:
            unsent = httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError
            counts = counts and not isinstance(error, unsent | httpx2.LocalProtocolError)
            cause = self._keys.hide_keys(str(error).encode()).decode() or type(error).__name__
            if isinstance(error, httpx2.LocalProtocolError):
                cause = "the key holds a character that no header can"
            where = self._base.netloc.rpartition("@")[2]
            if isinstance(error, unsent):
                # Agents try again for minutes, and name only the gateway's own address.
                self._report(
                    text_report("warning", GATEWAY_CANNOT_CONNECT(host=where, cause=cause))
                )
            raise Refusal(502, f"{where} gave no whole answer: {cause}") from None
        finally:
            self._spending.end(request, counts=counts)
            self._report_tally()
            if counts and not request.is_whole:
                self._report({"incomplete": True})

    async def _pass_reply(
        self, client: Peer, call: Call, answer: httpx2.Response, request: Request
    ) -> None:
        if lifted := self._limits.answered(call):
            self._report(lifted)
        is_stream = "event-stream" in answer.headers.get("content-type", "event-stream")
        is_plain = answer.headers.get("content-encoding", "identity") == "identity"
        reply, held = Reply(call.api, is_stream=is_stream), b""

        def count() -> None:
            """Call this before the agent gets the bytes, or its next request could overspend."""
            found = reply.model, reply.tokens, reply.is_whole
            changed = found[1:] != (request.tokens, request.is_whole)
            request.model, request.tokens, request.is_whole = found
            if changed and not call.is_free:
                self._report_tally()

        await client.send(
            h11.Response(status_code=answer.status_code, headers=[*self._headers(answer), CLOSE])
        )
        async for data in answer.aiter_raw():
            request.reply_bytes += len(data)
            if is_plain:
                reply.feed(data)
                count()
                data, held = self._keys.split_off(held + data)
            await client.send(h11.Data(data))
        reply.end()
        count()
        await client.send(h11.Data(held), h11.EndOfMessage())

    async def _pass_error(self, client: Peer, call: Call, answer: httpx2.Response) -> None:
        """Pass on a provider's error. It is decompressed first, because it may quote the key."""
        body = b""
        async for data in answer.aiter_bytes():
            if len(body := body + data) > MAX_ERROR_BYTES:
                break
        body, _ = self._keys.split_off(body) if len(body) > MAX_ERROR_BYTES else (body, b"")
        if (
            answer.status_code in (429, 503, 529)
            and (resets_at := reset_time(answer.headers, body, time.time()))
            and (limit := self._limits.refused(call, resets_at))
        ):
            self._report(limit)
        headers = [pair for pair in self._headers(answer) if pair[0].lower() != b"content-encoding"]
        await _send_whole(client, answer.status_code, headers, self._keys.hide_keys(body))

    def _headers(self, answer: httpx2.Response) -> Headers:
        head = h11.Response(status_code=200, headers=answer.headers.raw)
        kept = (pair for pair in headers_of(head) if pair[0].lower() not in _DROPPED)
        return [(name, self._keys.hide_keys(value)) for name, value in kept]

    def _proxy(self, upstreams: Upstreams) -> httpx2.Proxy | None:
        secure = self._base.scheme == "https"
        host, port = parse_authority(self._base.netloc.rpartition("@")[2])
        target = Target(host, port or (443 if secure else 80))
        if loopback_addresses(host) or not (own := upstreams.choose(target, secure=secure)):
            return None
        url = httpx2.URL(scheme="https" if own.tls else "http", host=own.host, port=own.port)
        return httpx2.Proxy(url, headers=own.headers, ssl_context=_trust() if own.tls else None)


def _trust() -> ssl.SSLContext:
    context = ssl.create_default_context()
    for name in ("NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE"):
        with suppress(KeyError, OSError):
            context.load_verify_locations(os.environ[name])
    return context


def _is_passed(header: bytes) -> bool:
    return header not in _DROPPED and not header.startswith(_REROUTING)


async def _read_body(client: Peer) -> bytes:
    if client.http.they_are_waiting_for_100_continue:
        await client.send(h11.InformationalResponse(status_code=100, headers=[]))
    body = bytearray()
    while isinstance(event := await client.receive(), h11.Data):
        body += event.data
        if len(body) > MAX_REQUEST_BYTES:
            raise Refusal(413, f"The request is over {MAX_REQUEST_BYTES >> 20} MiB.")
    return bytes(body)


async def _send_whole(client: Peer, status: int, headers: Headers, body: bytes) -> None:
    length = (b"Content-Length", b"%d" % len(body))
    # h11 raises if an answer has begun. Closing then tells the agent that it was cut short.
    with suppress(h11.LocalProtocolError):
        await client.send(h11.Response(status_code=status, headers=[*headers, length, CLOSE]))
        await client.send(h11.Data(body), h11.EndOfMessage())
