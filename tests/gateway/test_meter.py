"""What the meter makes of tiers, searches, advisors, local models and rate limits."""

import json
import time

import pytest

from agent_box.core.proxy.gateway.formats import Call, Reply, Tokens, describe
from agent_box.core.proxy.gateway.keys import Keys
from agent_box.core.proxy.gateway.limits import LimitWatch, reset_time
from agent_box.core.proxy.gateway.prices import Prices
from agent_box.core.proxy.gateway.spending import Request, SpendingTracker

from .test_wire import answering, raw

USED = {"input_tokens": 1000, "output_tokens": 100}
SEARCH = {"type": "web_search_call", "id": "a", "action": {"type": "search"}}


def metered(api, *events, prices=None):
    reply = Reply(api, is_stream=len(events) > 1)
    for event in events:
        reply.feed((f"data: {json.dumps(event)}\n\n" if events[1:] else json.dumps(event)).encode())
    reply.end()
    settings = {"max_tokens": None, "max_cost": None}
    tracker = SpendingTracker(settings | {"prices": prices or {}})
    tracker.begin(
        Request(
            "", 0, reply.model, reply.tokens, is_whole=reply.is_whole, upstream="http://127.0.0.1:1"
        )
    )
    meter = tracker.tally()["meter"]
    return sum(row["cost_usd"] for row in meter["models"]), meter["complete"]


def claude(model="claude-opus-4-8", prices=None, **usage):
    return metered("anthropic", {"model": model, "usage": USED | usage}, prices=prices)


def gpt(**fields):
    return {"model": "gpt-5", "status": "completed", "usage": USED, **fields}


def test_fast_mode_searches_and_advisors_are_in_the_cost():
    plain, _ = claude(speed="standard", service_tier="standard")
    assert claude(speed="fast") == (pytest.approx(2 * plain), True)
    searched = claude(server_tool_use={"web_search_requests": 3})
    assert searched == (pytest.approx(plain + 0.03), True)
    steps = [
        USED | {"type": kind, "model": "claude-opus-4-8"} for kind in ("message", "advisor_message")
    ]
    small, _ = claude("claude-haiku-4-5")
    assert claude("claude-haiku-4-5", iterations=steps) == (pytest.approx(small + plain), True)


def test_openais_tiers_and_searches_are_in_the_cost():
    plain, _ = metered("responses", gpt(service_tier="default"))
    assert metered("responses", gpt(service_tier="priority")) == (pytest.approx(2 * plain), True)
    assert metered("responses", gpt(service_tier="flex")) == (pytest.approx(plain / 2), True)
    opened = SEARCH | {"id": "b", "action": {"type": "open_page"}}
    assert metered(
        "responses",
        {"response": {"service_tier": "priority"}},
        {"type": "response.output_item.done", "item": SEARCH},
        {"response": gpt(service_tier="default", output=[SEARCH, opened])},
    ) == (pytest.approx(plain + 0.01), True)


def test_geminis_searches_are_never_left_out_in_silence():
    reply = {"modelVersion": "gemini-2.5-pro", "usageMetadata": {"promptTokenCount": 9}}
    grounded = {"candidates": [{"groundingMetadata": {"webSearchQueries": ["a", "b"]}}]}
    plain, _ = metered("gemini", reply)
    cost, complete = metered("gemini", reply | grounded)
    assert (cost > plain) == complete


@pytest.mark.parametrize(
    "extra", [{"speed": "fast"}, {"server_tool_use": {"web_search_requests": 1}}]
)
def test_a_profiles_own_price_does_not_cover_extras(extra):
    assert claude("m", {"m": {"input": 1000, "output": 0}}, **extra) == (1, False)


def test_a_tier_with_no_price_is_marked_and_told_of(box, model, profile):
    body = json.dumps({"model": "claude-sonnet-4-5", "usage": USED | {"speed": "fast"}})
    answering(model, raw(200, body, Content_Type="application/json"))
    worker = box.finish("ask x", profile=profile)
    assert worker["meter"]["complete"] is False
    assert ["no price is known" in text for text in worker["warnings"]] == [True]


@pytest.mark.parametrize(
    ("host", "names", "has_price"),
    [
        ("localhost:11434", ["deepseek-r1:8b"], False),
        ("192.168.1.9", ["deepseek-chat"], False),
        ("[::1]:8080", ["gpt-oss-120b"], False),
        ("gpu-box", ["qwen3.gguf", "claude-sonnet-4-5"], False),
        ("nas.local", ["claude-sonnet-4-5:latest"], False),
        ("127.0.0.1:4000", ["claude-sonnet-4-5"], True),
        ("10.0.0.2", ["", "gpt-5"], True),
        ("relay.example.com", ["deepseek-chat"], True),
    ],
)
def test_a_local_endpoint_has_a_price_only_for_what_it_must_relay(host, names, has_price):
    assert (Prices({}, f"http://{host}").cost(Tokens(9), *names) is not None) == has_price


@pytest.mark.parametrize(
    ("headers", "after"),
    [
        ({"retry-after-ms": "1500", "retry-after": "2"}, 1.5),
        ({"retry-after-ms": "soon", "retry-after": "2"}, 2),
        ({"x-ratelimit-reset": "1000000090000"}, 90),
        ({"x-ratelimit-reset-tokens": "6m0.5s", "x-ratelimit-reset-requests": "20h"}, 360.5),
        (
            {
                "x-ratelimit-reset-tokens": "20ms",
                "x-ratelimit-reset-requests": "1h",
                "x-ratelimit-remaining-requests": "0",
            },
            3600,
        ),
        ({"anthropic-ratelimit-tokens-reset": "2001-09-09T01:47:40Z"}, 60),
        ({"x-ratelimit-reset": "nan"}, None),
    ],
)
def test_the_reset_headers_are_obeyed(headers, after):
    assert reset_time(headers, b"", 1e9) == (after and 1e9 + after)


def test_only_the_conversations_limit_is_reported():
    def call(model, *tools):
        body = json.dumps({"model": model, "tools": tools}).encode()
        return describe(Call("anthropic", False, ""), body)

    watch, main = LimitWatch(), call("big", "bash")
    assert watch.refused(call("small"), 9) == {"limit": 9, "is_certain": False}
    assert watch.answered(main) == {"limit": None}
    for side in (call("big"), call("small", "search"), main._replace(is_free=True)):
        assert watch.refused(side, 9) is None
    assert watch.refused(main, 9) == {"limit": 9, "is_certain": True}
    assert watch.answered(call("small")) is None


@pytest.mark.parametrize("key", ["lmstudio", "lm-studio", "EMPTY", "sk-no-key-required", "sk-1234"])
def test_a_key_that_is_a_plain_word_stays_in_a_reply_but_not_in_an_error(key):
    keys, text = Keys({"stand-in": key}), f"import {key}".encode()
    assert keys.split_off(text) == (text, b"")
    assert keys.hide_keys(text) == b"import stand-in"


@pytest.mark.parametrize(
    "key", ["sk-a81f03bc", "hQzTrwPkLmXa", "qwhfkzpalxmvnerutyd", "4815162342"]
)
def test_a_key_that_looks_random_is_taken_out_of_a_reply(key):
    assert Keys({"stand-in": key}).split_off(f"{key}.".encode()) == (b"stand-in.", b"")


def test_a_long_limit_on_a_side_request_does_not_end_the_worker(box, profile):
    prompt = f"RUN ask 'LIMIT: {int(time.time()) + 30_000}' claude-haiku-4-5; ask x"
    worker = box.finish(profile=profile, prompt=prompt)
    assert (worker["state"], worker["limit_resets_at"]) == ("done", None)


def test_a_long_limit_on_the_conversation_stops_an_agent_that_keeps_trying(box, model, profile):
    answering(model, raw(429, "{}", Retry_After_Ms="30000000"))
    call = """curl -d '{"tools": [{}]}' -H "x-api-key: $ANTHROPIC_API_KEY" $ANTHROPIC_BASE_URL"""
    worker = box.finish(profile=profile, prompt=f"RUN {call}/v1/messages; sleep 999")
    assert (worker["state"], "agent-box continue 1" in worker["error"]) == ("failed", True)
