"""What passes through the gateway, with the providers' own SDKs and with replies that go wrong."""

import gzip
import json
import subprocess
import sys
import threading
from contextlib import contextmanager
from pathlib import Path

import anthropic.types
import openai.types.chat
import openai.types.responses
import pytest
from google.genai import types as gemini

from agent_box.core.proxy.gateway.formats import Reply, Tokens
from agent_box.core.proxy.gateway.keys import Keys
from agent_box.core.proxy.gateway.limits import reset_time
from tests.support.scenes import GATE, open_gate
from tests.support.scripted_model import Handler
from tests.support.web import OwnProxy, serving

pytestmark = pytest.mark.usefixtures("profile")
SDKS = """
import os, anthropic, openai
from google import genai
url, key = os.environ["ANTHROPIC_BASE_URL"], os.environ["ANTHROPIC_API_KEY"]
asked = {"model": "m", "messages": [{"role": "user", "content": "SAY: hi"}]}
claude = anthropic.Anthropic()
print(claude.messages.create(max_tokens=9, **asked).content[0].text)
with claude.messages.stream(max_tokens=9, **asked) as stream:
    print(stream.get_final_text())
gpt = openai.OpenAI(base_url=url + "/v1", api_key=key)
print(gpt.chat.completions.create(**asked).choices[0].message.content)
chunks = gpt.chat.completions.create(stream=True, stream_options={"include_usage": True}, **asked)
print("".join(choice.delta.content or "" for chunk in chunks for choice in chunk.choices))
print(gpt.responses.create(model="m", input="SAY: hi").output_text)
print(list(gpt.responses.create(model="m", input="SAY: hi", stream=True))[-1].response.output_text)
google = genai.Client(api_key=key, http_options={"base_url": url})
print(google.models.generate_content(model="m", contents="SAY: hi").text)
print(list(google.models.generate_content_stream(model="m", contents="SAY: hi"))[-1].text)
"""
START = (
    'data: {"type":"message_start","message":{"usage":{"input_tokens":7,"output_tokens":1}}}\n\n'
)
END = 'data: {"type":"message_delta","usage":{"output_tokens":3}}\n\n'
END += 'data: {"type":"message_stop"}\n\n'


def answering(model, answer):
    class Scripted(Handler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            self.close_connection = True
            answer(self)

    model.RequestHandlerClass = Scripted


def raw(status, body, **headers):
    def answer(handler):
        handler.send_response(status)
        for name, value in {"Content_Type": "text/event-stream", **headers}.items():
            handler.send_header(name.replace("_", "-"), value)
        handler.end_headers()
        handler.wfile.write(body if isinstance(body, bytes) else body.encode())

    return answer


def test_the_official_sdks_work_and_are_counted_exactly(box, model):
    packages = str(Path(anthropic.__file__).resolve().parents[1])
    shown = {"ro": [sys.prefix, sys.base_prefix, packages], "net": "none", "profile": "work"}
    assert box.stdout(argv=[sys.executable, "-c", SDKS], **shown).split() == ["hi"] * 8
    worker = box.call("worker.status", id=1)
    assert worker["progress"]["usage"] == model.usage() | {"cost_usd": None}
    assert (worker["meter"]["requests"], worker["meter"]["complete"]) == (8, True)


@pytest.mark.parametrize(
    ("api", "shape", "wrap", "usage", "tokens"),
    [
        (
            "anthropic",
            anthropic.types.Usage,
            "usage",
            {
                "input_tokens": 1,
                "output_tokens": 2,
                "cache_read_input_tokens": 10,
                "cache_creation_input_tokens": 100,
                "cache_creation": {
                    "ephemeral_1h_input_tokens": 40,
                    "ephemeral_5m_input_tokens": 60,
                },
            },
            Tokens(111, 2, 10, 100, 40),
        ),
        (
            "chat",
            openai.types.CompletionUsage,
            "usage",
            {
                "prompt_tokens": 11,
                "completion_tokens": 2,
                "total_tokens": 13,
                "prompt_tokens_details": {"cached_tokens": 6, "cache_write_tokens": 4},
            },
            Tokens(11, 2, 6, 4),
        ),
        (
            "responses",
            openai.types.responses.ResponseUsage,
            "usage",
            {
                "input_tokens": 11,
                "output_tokens": 5,
                "total_tokens": 16,
                "input_tokens_details": {"cached_tokens": 6, "cache_write_tokens": 4},
                "output_tokens_details": {"reasoning_tokens": 3},
            },
            Tokens(11, 5, 6, 4),
        ),
        (
            "gemini",
            gemini.GenerateContentResponseUsageMetadata,
            "usageMetadata",
            {
                "promptTokenCount": 11,
                "toolUsePromptTokenCount": 100,
                "cachedContentTokenCount": 6,
                "candidatesTokenCount": 2,
                "thoughtsTokenCount": 3,
            },
            Tokens(111, 5, 6),
        ),
    ],
)
def test_each_field_that_is_read_is_one_of_the_providers(api, shape, wrap, usage, tokens):
    assert not shape.model_validate(usage).model_extra
    reply = Reply(api, is_stream=False)
    for byte in json.dumps({wrap: usage}).encode():
        reply.feed(bytes([byte]))
    reply.end()
    assert (reply.tokens, reply.is_whole) == (tokens, True)


@pytest.mark.parametrize(
    ("answer", "asked"),
    [
        (raw(200, 'data: {"type":"message_stop"}\n\n'), None),
        (raw(200, START, Content_Length="9999"), 7),
        (raw(200, START + END, Content_Encoding="gzip"), None),
        (raw(200, START + "data: {not json}\n\n" + END), 7),
        (raw(200, START.replace("7", '"7"') + END), 0),
        (lambda handler: None, None),
    ],
    ids=["no usage", "cut", "badly compressed", "malformed", "wrong type", "no answer"],
)
def test_a_reply_that_cannot_be_counted_is_marked_and_still_uses_the_budget(
    box, model, answer, asked
):
    answering(model, answer)
    worker = box.finish("while :; do ask x; done", profile="work", max_tokens=60)
    assert (worker["state"], worker["meter"]["complete"]) == ("failed", False)
    assert "budget" in worker["error"]
    assert any("lower bounds" in text for text in worker["warnings"])
    spent = worker["progress"]["usage"]["input_tokens"]
    assert spent == (asked and asked * worker["meter"]["requests"])


def test_a_stream_is_not_held_back_and_a_cancel_keeps_what_was_counted(box, model):
    hung_up = threading.Event()

    def answer(handler):
        raw(200, START)(handler)
        handler.rfile.read()
        hung_up.set()

    answering(model, answer)
    box.await_output(worker := box.start("ask x", profile="work"), "message_start")
    box.call("worker.cancel", id=worker)
    ended = box.call("worker.wait", id=worker)
    assert (ended["progress"]["usage"]["input_tokens"], ended["meter"]["complete"]) == (7, False)
    assert hung_up.wait(60)
    assert not [argv for argv in box.commands().values() if "agent_box.core.proxy" in argv]


@pytest.mark.parametrize("packed", [False, True])
def test_an_error_arrives_as_it_is_but_without_the_key(box, model, key, packed):
    body = f"Incorrect key {key}. Sorry".encode()
    coding = {"Content_Encoding": "gzip"} if packed else {}
    answering(model, raw(401, gzip.compress(body) if packed else body, X_Echo=key, **coding))
    script = 'curl -si -d{} -H "x-api-key: $ANTHROPIC_API_KEY" $ANTHROPIC_BASE_URL/v1/messages'
    said = box.stdout(script, profile="work")
    assert said.startswith("HTTP/1.1 401")
    assert said.endswith("stand-in-key. Sorry")
    assert key not in said


def test_a_key_that_is_split_between_two_reads_is_still_taken_out():
    text = b"a secret-key b"
    for cut in range(len(text)):
        keys = Keys({"stand-in": "secret-key"})
        first, held = keys.split_off(text[:cut])
        assert first + b"".join(keys.split_off(held + text[cut:])) == b"a stand-in b"


def test_the_key_opens_no_account_file_or_batch(box, model):
    paths = ["/v1/files", "/v1/organizations/api_keys", "/v1/messages/batches", "/v1/responses/x"]
    paths += ["/v1/messages/../files", "/v1/models/..%2Ffiles:generateContent", "//x/v1/messages"]
    curl = "curl -s --path-as-is -o/dev/null -w'%{http_code} '"
    script = f'c() {{ {curl} -H "x-api-key: $ANTHROPIC_API_KEY" "$@"; }}; u=$ANTHROPIC_BASE_URL\n'
    script += "".join(f"c -d{{}} $u'{path}'\n" for path in paths) + "c $u/v1/messages"
    script += "; c -d{} $u/v1/messages?_method=DELETE; c -X GET -d x $u/v1/models"
    script += "; c -d{} -H 'Host: other.site.test' $u/v1/messages; c -d{} $u/other/v1/messages"
    assert box.stdout(script, profile="work").split() == ["403"] * 12
    assert model.paths == []
    warnings = box.call("worker.status", id=1)["warnings"]
    assert f"refused POST {model.url.removeprefix('http://')}/v1/files" in warnings[0]


def test_on_the_hosts_network_only_its_own_worker_can_use_it(box, model):
    script = f"echo ${{http_proxy#*@}} $ANTHROPIC_API_KEY ready; {GATE}; ask x"
    box.await_output(first := box.start(script, profile="work", net="host"), "ready")
    entrance, stand_in, _ = box.cli("logs", first).stdout.split()[-3:]
    ask = ["curl", "-s", "-w%{http_code} %{http_connect}", "-d{}", f"-Hx-api-key:{stand_in}"]
    for way in (["-x", entrance], ["-p", "-x", entrance], ["-x", f"agent-box:guess@{entrance}"]):
        said = subprocess.run([*ask, *way, f"{model.url}/v1/messages"], capture_output=True, env={})
        assert b"407" in said.stdout
    assert model.paths == []
    open_gate(box)
    assert box.call("worker.wait", id=first)["meter"]["requests"] == 1


@contextmanager
def behind_a_proxy(box, model):
    with serving(OwnProxy, ports={"model.site.test": model.server_port}) as proxy:
        box.env["http_proxy"] = f"http://me:hunter2@{proxy.at}"
        box.cli("edit", "work", "--endpoint", "http://model.site.test")
        yield proxy


@pytest.mark.parametrize("net", ["host", "none", "allow", "standard"])
def test_it_goes_through_the_users_own_proxy(box, model, net):
    with behind_a_proxy(box, model) as proxy:
        assert "message_stop" in box.stdout("ask x", profile="work", net=net)
    assert [bool(headers["Proxy-Authorization"]) for _, headers in proxy.seen] == [True]


@pytest.mark.parametrize(
    ("headers", "body", "after"),
    [
        ({"retry-after": "3600"}, b"", 3600),
        ({"retry-after": "Sun, 09 Sep 2001 01:47:40 GMT"}, b"", 60),
        ({"anthropic-ratelimit-unified-reset": "1000000500", "retry-after": "1"}, b"", 500),
        ({}, b'{"error": {"resets_at": 1000000007}}', 7),
        ({}, b'{"details": [{"retryDelay": "34s"}]}', 34),
        ({"retry-after": "soon"}, b"", None),
        ({"retry-after": "9" * 30}, b"", None),
    ],
)
def test_when_a_limit_resets(headers, body, after):
    assert reset_time(headers, body, 1e9) == (after and 1e9 + after)
