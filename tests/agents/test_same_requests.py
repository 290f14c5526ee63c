"""A provider cannot tell the gateway: each real agent sends it the same, on its own host name."""

import json
import re

import pytest

from tests.support.agents import SECRET, USUAL, usual_profile
from tests.support.providers import provider, warnings_of

pytestmark = pytest.mark.agents
# What differs between any two runs: identifiers, times and sizes.
BY_CHANCE = re.compile(r"(?:ses|msg|prt)_\w{26}|\b[0-9a-f-]{4,}\b|(?<=_)[0-9a-f-]{16,}|\d+")
# Codex adds its client's name to this header once that is known, which races its first requests.
LATE_SUFFIX = re.compile(r" \(codex_exec; [\d.]+\)$")
# An agent sends these when its timers say so, and not in every run.
TELEMETRY = re.compile("event_logging|/metrics")
# Gemini CLI lists its skills in three places, in the order in which it found their files.
SKILL_LISTS = re.compile(
    r"(?<=<available_skills>)\\n.*?(?=</available_skills>)"
    r"|(?<=\(Available: )[^)]*"
    r'|(?<="enum":\[)[^]]*'
)


def with_skills_sorted(body):
    def in_order(found):
        return ",".join(sorted(it.strip() for it in re.split(r"\\n|,", found[0])))

    return SKILL_LISTS.sub(in_order, body)


def comparable(seen, kind):
    def steady(text):
        return BY_CHANCE.sub("#", LATE_SUFFIX.sub("", text).replace(SECRET, "THE KEY"))

    headers = [(name, steady(value)) for name, value in seen.headers if name != "Sec-WebSocket-Key"]
    body = seen.body.decode()
    # These two keep some fields in a hash table, whose order changes with each run.
    if kind == "copilot":
        headers.sort()
    if kind == "codex" and body:
        body = json.dumps(json.loads(body), sort_keys=True)
    if kind == "gemini":
        body = with_skills_sorted(body)
    lines = [f"{name}: {value}" for name, value in headers]
    return [seen.method, steady(seen.target), *lines, *re.split(r"\\n|,", steady(body))]


def without_repeats(requests):
    """How often an agent asks for the same list depends on its timing."""
    return [it for at, it in enumerate(requests) if it[0] != "GET" or it not in requests[:at]]


@pytest.mark.parametrize("kind", USUAL)
def test_the_provider_gets_the_same_requests_as_without_the_gateway(box, kind):
    runs = []
    with provider(box, USUAL[kind][0], "chatgpt.com", key=SECRET) as model:
        for name, options in (("bare", {"gateway": False}), ("usual", {})):
            model.seen.clear()
            model.sent.clear()
            profile = usual_profile(box, kind, name)
            worker = box.finish(profile=profile, prompt="RUN: echo hello", **options)
            assert worker["state"] == "done", box.cli("logs", worker["id"]).stdout
            regular = (it for it in model.seen if not TELEMETRY.search(it.target))
            runs.append(without_repeats(sorted(comparable(it, kind) for it in regular)))
    for bare, usual in zip(*runs, strict=True):
        assert bare == usual
    assert "THE KEY" in str(runs[1])
    assert worker["progress"]["usage"].items() >= model.usage().items()
    assert (worker["meter"]["source"], warnings_of(worker)) == ("gateway", [])


@pytest.mark.parametrize("kind", USUAL)
def test_on_the_hosts_network_it_finds_the_gateway_by_its_proxy_variables(box, kind):
    with provider(box, USUAL[kind][0], key=SECRET) as model:
        worker = box.finish(profile=usual_profile(box, kind, kind), prompt="Hello", net="host")
    assert worker["state"] == "done", box.cli("logs", 1).stdout
    assert worker["progress"]["usage"].items() >= model.usage().items()
