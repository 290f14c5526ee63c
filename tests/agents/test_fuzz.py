"""Whatever an agent prints, a parser never raises and gives only what the protocol allows."""

import json

import msgspec
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from agent_box.core.agents import AGENT_TYPES
from agent_box_protocol.messages import code_of, for_wire
from agent_box_protocol.objects import EventBody
from tests.agents.replay import STREAMS, Replay, lines, recording

ODD = [None, True, -1, 10**30, float("nan"), float("inf"), "", "\ud83d", "x" * 5000, [], {}, [[]]]
VALUES = st.sampled_from(ODD) | st.recursive(
    st.integers() | st.text(max_size=8),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=4), inner, max_size=2)
    ),
    max_leaves=3,
)
seeded = settings(
    derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)


def places(value):
    keys = value if isinstance(value, dict) else range(len(value) if isinstance(value, list) else 0)
    for key in list(keys):
        yield value, key
        yield from places(value[key])


def check(run):
    outcome = run.end(1)
    events = for_wire(run.events)
    assert msgspec.json.decode(msgspec.json.encode(events), type=list[EventBody]) == events
    msgspec.json.encode([outcome.report, for_wire({"error": outcome.error}), run.talk.resume_state])
    assert outcome.error is None or code_of(outcome.error)
    assert outcome.error != ""
    assert run.talk.resume_state is None or isinstance(run.talk.resume_state["session"], str)


@pytest.mark.parametrize("kind", AGENT_TYPES)
@seeded
@given(data=st.data())
def test_damaged_streams(kind, data):
    name = data.draw(
        st.sampled_from(sorted(path.name for path in STREAMS.glob(f"{recording(kind)}-*.jsonl")))
    )
    messages = [json.loads(line) for line in lines(name)]
    spots = list(places(messages))
    for spot, value in data.draw(st.lists(st.tuples(st.integers(0), VALUES), max_size=30)):
        holder, key = spots[spot * 7919 % len(spots)]
        holder[key] = value
    messages += data.draw(st.lists(st.sampled_from(messages), max_size=5))
    check(Replay(kind).feed(*map(json.dumps, messages)))


@pytest.mark.parametrize("kind", AGENT_TYPES)
@pytest.mark.parametrize("value", ODD, ids=range(len(ODD)))
def test_each_field_holding_something_odd(kind, value):
    stream = lines(f"{recording(kind)}-ok.jsonl")
    for name in {key for _, key in places([*map(json.loads, stream)]) if isinstance(key, str)}:
        messages = [json.loads(line) for line in stream]
        for holder, key in list(places(messages)):
            if key == name:
                holder[key] = value
        check(Replay(kind).feed(*messages))


@pytest.mark.parametrize("kind", AGENT_TYPES)
@seeded
@given(st.lists(st.text() | st.sampled_from(["[" * 100_000, "9" * 5000, '{"type":', "{}"])))
def test_any_text(kind, text):
    check(Replay(kind).feed(*text).log(*text))
