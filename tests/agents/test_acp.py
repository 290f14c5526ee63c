"""The talk with OpenCode and Hermes."""

import pytest

from agent_box.core.agents.base import Outcome
from tests.agents.replay import Replay, calls, lines, of_kind, usage

LOG = "2026-01-01 00:00:00 [INFO] agent.conversation_loop: "


def update(kind, **fields):
    return {"method": "session/update", "params": {"update": {"sessionUpdate": kind, **fields}}}


def chunk(text):
    return update("agent_message_chunk", content={"type": "text", "text": text})


def prompted(kind):
    return Replay(kind).feed({"id": 1, "result": {}}, {"id": 2, "result": {"sessionId": "s"}})


def ended(reason="end_turn", **fields):
    return {"id": 3, "result": {"stopReason": reason, **fields}}


def test_it_asks_one_thing_at_a_time_and_then_hangs_up():
    run = Replay("opencode", model="p/m")
    methods = ["initialize", "session/new", "session/set_model", "session/prompt"]
    for number in range(1, 5):
        assert [message["method"] for message in run.sent()] == methods[:number]
        assert not run.talk.input_complete
        run.feed({"id": number, "result": {"sessionId": "s", "stopReason": "end_turn"}})
    assert run.talk.input_complete
    assert run.sent()[2]["params"] == {"sessionId": "s", "modelId": "p/m"}


def test_every_request_is_answered():
    options = [{"kind": kind, "optionId": kind} for kind in ("allow_always", "allow_once")]
    run = prompted("hermes").feed(
        {"id": 3, "method": "session/request_permission", "params": {"options": options}},
        {"id": "x", "method": "fs/read_text_file"},
    )
    allowed, refused = run.sent()[-2:]
    assert allowed["result"] == {"outcome": {"outcome": "selected", "optionId": "allow_once"}}
    assert (refused["id"], refused["error"]["code"]) == ("x", -32601)
    assert not run.talk.settled


def test_deltas_are_joined_and_a_pause_does_not_cut_the_report():
    run = prompted("opencode").feed(chunk("Looking."), update("tool_call", toolCallId="c"))
    run.feed(chunk("All "), chunk("is "))
    assert run.talk.flush() == [{"kind": "text", "text": "All is "}]
    assert run.feed(chunk("well."), ended()).end() == Outcome("All is well.")


def test_a_turn_that_stops_early_fails_but_keeps_its_words():
    outcome = prompted("opencode").feed(chunk("Half"), ended("max_tokens")).end()
    assert outcome == Outcome("Half", "OpenCode stopped early (max_tokens).")


def test_opencode_tokens_count_when_there_was_one_step():
    tokens = {"inputTokens": 10, "cachedReadTokens": 90, "outputTokens": 5}
    run = prompted("opencode").feed(chunk("Hi"), ended(usage=tokens))
    assert of_kind(run.events, "usage") == [usage(100, 5)]


def test_replayed_history_is_dropped():
    resume_state = Replay("hermes").play("hermes-ok").talk.resume_state
    run = Replay("hermes", resume=resume_state).play("hermes-resumed")
    assert "echo hi" in "".join(lines("hermes-resumed.jsonl"))
    assert run.sent()[-1]["method"] == "session/prompt"
    assert calls(run.events) == []


def test_hermes_is_not_prompted_in_a_session_that_it_made_up():
    run = Replay("hermes", resume={"session": "another"}).play("hermes-resumed")
    assert run.sent()[-1]["method"] == "session/resume"
    assert "no longer has this conversation" in run.end().error


def test_hermes_tokens_are_live():
    run = prompted("hermes").log(*lines("hermes-ok.log"))
    assert [spent["input_tokens"] for spent in of_kind(run.events, "usage")] == [
        *range(100, 700, 100)
    ]


@pytest.mark.parametrize("log_first", [True, False])
def test_hermes_failing_after_it_has_spoken_is_explained_by_its_log(log_first):
    run, log = prompted("hermes").feed(chunk("Let me see.")), lines("hermes-429.log")
    if log_first:
        run.log(*log).feed(ended())
    else:
        run.feed(ended()).log(*log)
    assert run.end().limited
    assert "(HTTP 429: scripted failure 429)" in run.end().error


def test_hermes_running_out_of_steps_is_a_failure():
    run = prompted("hermes").log(f"{LOG}Turn ended: reason=max_iterations_reached(90/90) model=m")
    outcome = run.feed(chunk("So far"), ended(usage={"inputTokens": 1})).end()
    assert outcome == Outcome("So far", "Hermes stopped early (max_iterations_reached).")


def test_a_late_failure_corrects_a_call_that_hermes_seemed_to_have_finished():
    reads = [update("tool_call", toolCallId=name, title=f"read: {name}") for name in "ab"]
    failure = update("tool_call_update", toolCallId="a", status="failed")
    run = prompted("hermes").feed(*reads, failure, chunk("Hm"))
    assert calls(run.events) == [("a", "failed"), ("b", "done")]
