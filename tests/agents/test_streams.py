"""What each parser makes of its agent's output."""

import json

import pytest

from agent_box.core.agents import AGENT_TYPES, agent_for, canonical_type
from agent_box.core.agents.base import Job, Outcome
from agent_box.text.messages import for_model, for_window
from agent_box_protocol.errors import BoxError
from tests.agents.replay import RECORDED, Replay, calls, lines, notices, of_kind, usage

every_agent = pytest.mark.parametrize("kind", RECORDED)


def test_types_are_found_in_any_spelling():
    assert canonical_type("Claude") == "cc"
    assert [agent_for(kind.upper()).type for kind in AGENT_TYPES] == list(AGENT_TYPES)
    with pytest.raises(BoxError, match="cc, codex, opencode, hermes, dsh"):
        agent_for("base")


@pytest.mark.parametrize(
    ("kind", "steps", "spent"),
    [
        ("cc", 4, usage(500, 100, 0.004)),
        ("codex", 3, usage(400, 80)),
        ("dsh", 3, usage(400, 80)),
        ("opencode", 3, usage(None, None, 0.0032)),
        ("hermes", 5, usage(600, 120)),
    ],
)
def test_a_good_run_gives_the_same_events_from_every_agent(kind, steps, spent):
    run = Replay(kind).play(f"{kind}-ok")
    assert run.talk.settled
    assert run.end() == Outcome(f"done: {steps} commands")
    assert of_kind(run.events, "thought", "text") == ["Start with the shell."]
    assert of_kind(run.events, "text") == [f"done: {steps} commands"]
    assert calls(run.events)[:2] == [("echo hi > a.txt", "done"), ("exit 3", "failed")]
    ran = [action for action in of_kind(run.events, "action") if "output" in action]
    assert [(action["exit_code"], action["output"]) for action in ran] == [(0, ""), (3, "")]
    assert "running" not in dict(calls(run.events)).values()
    assert [todo["text"] for todo in of_kind(run.events, "todos")[-1]] == ["write b"]
    assert of_kind(run.events, "usage")[-1] == spent
    assert not of_kind(run.events, "notice", "text")


@every_agent
def test_a_run_cut_short_has_no_report_but_can_be_resumed(kind):
    run = Replay(kind).feed(*lines(f"{kind}-ok.jsonl")[:-1])
    outcome = run.end(None, "first\nlast words\n")
    assert not run.talk.settled
    assert outcome.report is None
    assert outcome.error.endswith("was stopped before it finished: first\nlast words")
    assert run.talk.resume_state["session"]


@every_agent
def test_a_refused_login_names_the_command_that_fixes_it(kind):
    run = Replay(kind).play(f"{kind}-401")
    outcome = run.end(0)
    fix = "agent-box edit mine --env DEEPSEEK_API_KEY" if kind == "dsh" else "agent-box login mine"
    assert run.talk.settled
    assert outcome.report is None
    assert outcome.error.endswith(fix)
    assert outcome.error not in of_kind(run.events, "notice", "text")
    assert notices(run.events, "warning") == []


@every_agent
def test_the_window_and_a_model_get_their_own_advice_for_a_refused_login(kind, monkeypatch):
    monkeypatch.setenv("AGENT_BOX_LANG", "zh")
    error = Replay(kind).play(f"{kind}-401").end(0).error
    assert "未能通过身份验证" in for_window(error)
    assert "“配置”页" in for_window(error)
    assert "Ask the user" in for_model(error)
    assert "agent-box" not in for_window(error) + for_model(error)


def test_an_agents_own_error_is_never_reworded(monkeypatch):
    monkeypatch.setenv("AGENT_BOX_LANG", "zh")
    said = "Blocked {a}. To admit it, add --allow-host a"
    error = Replay("dsh").feed({"type": "error", "message": said}).end(1).error
    assert (error, for_window(error), for_model(error)) == (said, said, said)


def test_our_words_inside_a_message_are_translated_too(monkeypatch):
    monkeypatch.setenv("AGENT_BOX_LANG", "zh")
    run = Replay("cc").feed({"type": "system", "subtype": "api_retry", "attempt": 2})
    assert for_window(notices(run.events, "retry")[0]) == "模型请求失败（没有回应）。第 2 次重试。"
    assert for_window(Replay("acp").end(3).error) == "智能体 还没做完就退出了（退出码 3）。"


@every_agent
def test_stray_and_unknown_lines_are_kept(kind):
    run = Replay(kind).feed("Warning: old", "", "[1]", {"type": "novel"}).play(f"{kind}-ok")
    assert notices(run.events, "unparsed") == ["Warning: old", "[1]"]
    assert notices(run.events, "unknown_event") == ['{"type": "novel"}']
    assert run.end().error is None


@pytest.mark.parametrize(
    ("kind", "spent"),
    [
        ("cc", usage(200, 40, 0.0016)),
        ("codex", usage(200, 40)),
        ("opencode", usage(None, None, 0.0016)),
    ],
)
def test_a_follow_up_reports_only_its_own_share(kind, spent):
    resume_state = json.loads(json.dumps(Replay(kind).play(f"{kind}-ok").talk.resume_state))
    run = Replay(kind, resume=resume_state)
    assert run.talk.resume_state == resume_state
    assert of_kind(run.play(f"{kind}-resumed").events, "usage")[-1] == spent


@pytest.mark.parametrize("kind", AGENT_TYPES)
def test_the_prompt_is_never_an_argument(kind):
    command = agent_for(kind).headless(Job("secret plan", "/p", "mine", agent_args=["-x"]), "/h")
    assert "secret plan" not in repr(command)
    assert "-x" in command.argv


def test_claude_is_not_settled_while_background_work_is_pending():
    run, settled = Replay("cc"), []
    for line in lines("cc-background.jsonl"):
        run.feed(line)
        if json.loads(line)["type"] == "result":
            settled.append(run.talk.settled)
    assert settled[-2:] == [False, True]
    spent = of_kind(run.events, "usage")
    assert usage(None, None) in spent  # while the subagent's share was unknown
    assert spent[-1] == usage(700, 140, 0.0056)


def test_claude_keeps_its_to_dos_for_a_follow_up():
    resume_state = Replay("cc").play("cc-ok").talk.resume_state
    run = Replay("cc", resume=resume_state).play("cc-resumed")
    assert of_kind(run.events, "todos") == [[{"text": "write b", "status": "completed"}]]


def test_claude_may_recover_from_refusals():
    run = Replay("cc").play("cc-401").feed(*lines("cc-ok.jsonl")[1:-1])
    assert not run.talk.settled
    assert run.feed(lines("cc-ok.jsonl")[-1]).end().error is None


def test_claude_is_left_to_wait_out_a_rate_limit():
    retry = {"type": "system", "subtype": "api_retry", "error": "rate_limit", "error_status": 429}
    run = Replay("cc").feed(*(retry | {"attempt": n} for n in range(1, 11)))
    assert notices(run.events, "retry")[-1] == "The model request failed (HTTP 429). Retry 10."
    assert not run.talk.settled


def test_an_older_claude_reports_the_cost_of_the_whole_conversation():
    tokens = {"input_tokens": 5, "cache_read_input_tokens": 95, "output_tokens": 7}
    result = {"type": "result", "total_cost_usd": 0.75, "usage": tokens}
    run = Replay("cc", resume={"session": "s", "cost": 0.5}).feed(result)
    assert of_kind(run.events, "usage") == [usage(100, 7, 0.25)]
    assert run.talk.resume_state == {"session": "s", "cost": 0.75}


def test_a_bare_result_is_enough():
    run = Replay("cc").feed({"type": "result", "result": "fine"})
    assert (run.end(), run.events, run.talk.resume_state) == (Outcome("fine"), [], None)


def test_dsh_announces_retries():
    run = Replay("dsh").play("dsh-429")
    assert len(notices(run.events, "retry")) == 5
    assert "usage limit (scripted failure 429). Continue the task" in run.end(1).error


@pytest.mark.parametrize(
    "gap",
    [
        [{"type": "text", "text": "hi"}, {"type": "status", "phase": "step_end"}],
        [{"type": "tool_call", "callId": "c", "tool": "subagent"}],
    ],
)
def test_dsh_tokens_are_unknown_once_some_go_unreported(gap):
    step = {"type": "status", "phase": "step_end", "usage": {"inputTokens": 9, "outputTokens": 1}}
    run = Replay("dsh").feed(step, *gap, step)
    assert of_kind(run.events, "usage") == [usage(9, 1), usage(None, None)]


@pytest.mark.parametrize(("kind", "count"), [("hermes", 2), ("opencode", 3)])
def test_retries_are_read_from_the_log(kind, count):
    retries = notices(Replay(kind).log(*lines(f"{kind}-429.log")).events, "retry")
    assert len(retries) == count
    assert all("scripted failure 429" in text for text in retries)


@pytest.mark.parametrize("kind", ["hermes", "opencode"])
def test_routine_logging_is_not_shown(kind):
    run = Replay(kind).log(*lines(f"{kind}-429.log")[:2], "Segmentation fault")
    assert run.shown == b"Segmentation fault\n"
