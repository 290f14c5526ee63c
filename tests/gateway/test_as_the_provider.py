"""The gateway under the provider's own host name: what it passes on, and what it refuses."""

import gzip
import json
import sys
import zlib
from pathlib import Path

import brotli
import pytest
import websockets

from agent_box.core.proxy.gateway.codings import PIECE_BYTES, decode_whole, decoder
from agent_box.core.proxy.gateway.routes import Provider
from tests.support.providers import Recording, provider

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

URL = "https://api.anthropic.com"
CURL = 'curl -sS -H "x-api-key: $ANTHROPIC_API_KEY"'
PACKERS = {
    "gzip": gzip.compress,
    "deflate": zlib.compress,
    "br": brotli.compress,
    "zstd": zstd.compress,
}
SOCKET = """
import json, os
from websockets.sync.client import connect
headers = {"Authorization": "Bearer " + os.environ["ANTHROPIC_API_KEY"]}
with connect("wss://api.anthropic.com/v1/responses", additional_headers=headers) as socket:
    for _ in range(5):
        socket.send(json.dumps({"type": "response.create", "model": "gpt-5", "input": []}))
        while json.loads(socket.recv())["type"] != "response.completed":
            pass
"""


@pytest.fixture
def vendor(box, key):
    box.cli("create", "work", "--type", "cc", f"--env=ANTHROPIC_API_KEY={key}")
    with provider(box, "api.anthropic.com", "www.site.test", key=key) as model:
        yield model


@pytest.mark.parametrize("net", ["standard", "host"])
def test_a_request_is_the_senders_own_but_for_the_key(box, vendor, key, net):
    body = '{ "stream":true,  "model":"m", "messages":[] }'
    headers = "-H 'zZ: 1' -H 'Accept-Encoding: br, gzip' -H 'Aa: 2' -H 'zZ: 3'"
    url = f"'{URL}/v1/chat/completions?b=%20&a=1'"
    script = f"{CURL} --http1.1 {headers} -d '{body}' {url} {url}; env"
    assert key in box.stdout(script, profile="work", gateway=False, net=net)
    said = box.stdout(script, profile="work", net=net)
    assert key not in said
    assert "hunter2" not in said
    bare, _, first, second = vendor.seen
    assert first[:-1] == bare[:-1]
    assert first == second


def test_only_a_budget_adds_to_a_request(box, vendor):
    script = f"""{CURL} -d '{{"stream":true}}' {URL}/v1/chat/completions"""
    assert box.finish(script, profile="work")["meter"]["complete"] is False
    assert box.finish(script, profile="work", max_tokens=999)["meter"]["complete"] is True
    assert [it.get("stream_options") for it in vendor.requests] == [None, {"include_usage": True}]


def test_a_compressed_reply_is_counted_and_loses_the_key(box, vendor, key):
    class Packing(Recording):
        def do_POST(self):
            coding, usage = self.headers["Accept-Encoding"], {"input_tokens": 7, "output_tokens": 1}
            packed = PACKERS[coding](json.dumps({"text": key, "usage": usage}).encode())
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Encoding", coding)
            self.send_header("Content-Length", len(packed))
            self.end_headers()
            self.wfile.write(packed)

    vendor.RequestHandlerClass = Packing
    calls = (f"{CURL} -H 'Accept-Encoding: {it}' -d{{}} {URL}/v1/messages" for it in PACKERS)
    said = box.stdout(";".join(calls), profile="work")
    assert (said.count("stand-in-key"), key in said) == (4, False)
    worker = box.call("worker.status", id=1)
    assert (worker["progress"]["usage"]["input_tokens"], worker["meter"]["complete"]) == (28, True)


@pytest.mark.parametrize("coding", PACKERS)
def test_decompressing_takes_any_split_and_bounded_memory(coding):
    plain = b"0123456789" * 300_000
    packed = PACKERS[coding](plain)
    for size in (1, len(packed)):
        decode = decoder(coding)
        pieces = [it for at in range(0, len(packed), size) for it in decode(packed[at : at + size])]
        assert b"".join(pieces) == plain
        assert max(map(len, pieces)) <= 2 * PIECE_BYTES
    with pytest.raises(ValueError, match="too large"):
        decode_whole(coding, packed, 1000)


def test_somebody_elses_credential_is_refused_and_named(box, vendor):
    code, messages = "-o/dev/null -w'%{http_code} ' -d{}", f"{URL}/v1/messages"
    script = f"""curl -s {code} -H 'x-api-key: sk-ant-api03-theirs' {messages}
        {CURL} {code} -H 'Authorization: Bearer theirs' {messages}
        {CURL} {code} {messages}?key=theirs
        curl -s {code} -H 'Cookie: session=theirs' {messages}
        curl -s {code} -H 'x-api-key: theirs' {URL}/api/event_logging/batch
        curl -s {code} {URL}:8443/v1/messages; true"""
    assert box.stdout(script, profile="work").split() == [*["401"] * 5, "000"]
    assert vendor.seen == []
    warnings = box.call("worker.status", id=1)["warnings"]
    assert any("POST api.anthropic.com/v1/messages" in it and "credential" in it for it in warnings)


@pytest.mark.parametrize("net", ["public", "host"])
def test_another_host_gets_only_the_stand_in_and_is_not_opened(box, vendor, key, net):
    script = f"{CURL} --cacert ca.pem -d{{}} https://www.site.test/v1/messages"
    (box.project / "ca.pem").write_text((box.root / "authority.pem").read_text())
    box.stdout(script, profile="work", net=net)
    (seen,) = vendor.seen
    assert dict(seen.headers)["x-api-key"].endswith("stand-in-key")


def test_a_login_is_not_opened(box, vendor, key):
    box.cli("edit", "work", "--unset=ANTHROPIC_API_KEY")
    (box.project / "ca.pem").write_text((box.root / "authority.pem").read_text())
    script = f"curl -sf --cacert ca.pem -H 'Authorization: Bearer {key}' -d{{}} {URL}/v1/messages"
    assert "message" in box.stdout(script, profile="work")


def test_a_websocket_is_metered_and_kept_to_the_budget(box, vendor, key):
    shown = [sys.prefix, sys.base_prefix, str(Path(websockets.__file__).resolve().parents[1])]
    worker = box.finish(
        argv=[sys.executable, "-c", SOCKET], profile="work", ro=shown, max_tokens=300
    )
    assert (worker["state"], "360 tokens of 300" in worker["error"]) == ("failed", True)
    assert [it.method for it in vendor.seen] == ["GET", *["MESSAGE"] * 3]
    assert dict(vendor.seen[0].headers)["Authorization"] == f"Bearer {key}"


@pytest.mark.parametrize(
    ("base", "request_line", "kind"),
    [
        ("", "POST /v1/messages/count_tokens", "free"),
        ("", "GET /api/claude_code/settings", "side"),
        ("", "POST /api/claude_code/settings", None),
        ("", "GET /v1/organizations/api_keys", None),
        ("", "POST /openai/v1/responses", "responses"),
        ("", "POST /openai/deployments/gpt-4.1/chat/completions", "chat"),
        ("", "POST /v1internal:streamGenerateContent", "gemini"),
        ("", "POST /upload/v1beta/files", None),
        ("/v1", "POST /v1/alpha/search", "search"),
        ("/v1", "GET /v1/models", "side"),
        ("/v1", "DELETE /v1/models/mine", None),
        ("/v1", "GET /v1/models/../files", None),
        ("/v1", "POST /v1/batches", None),
        ("/api/v1", "GET /api/v1/keys", None),
        ("/anthropic", "POST /v1/chat/completions", "chat"),
        ("/v1/mine/relay/anthropic", "POST /v1/mine/relay/anthropic/v1/messages", "anthropic"),
        ("/v1/mine/relay/anthropic", "POST /v1/theirs/relay/anthropic/v1/messages", None),
    ],
)
def test_which_routes_get_the_key(base, request_line, kind):
    url, (method, path) = f"https://site.test{base}", request_line.split()
    served = Provider([{"url": url, "upstream": url, "keys": {}}])
    call, is_side = served.call(path), served.is_side_route(method.encode(), path)
    assert (("free" if call.is_free else call.api) if call else "side" if is_side else None) == kind
