"""What is particular to each real program. `test_conformance` has what they all must do."""

import json
import shutil

import pytest

from agent_box.core.agents import AGENT_TYPES
from tests.agents.replay import calls, notices, of_kind, usage
from tests.support.agents import agent_profile
from tests.support.rpc import output
from tests.support.scenes import outlet

pytestmark = pytest.mark.agents
every_agent = pytest.mark.parametrize("kind", AGENT_TYPES)

with_own_reader = pytest.mark.parametrize("kind", ["cc", "codex", "opencode", "hermes", "dsh"])

TODOS = {"todos": [{"id": "1", "content": "write b", "status": "pending", "priority": "high"}]}
PLAN = {
    "cc": 'TaskCreate {"subject": "write b", "description": "soon"}',
    "codex": 'update_plan {"plan": [{"step": "write b", "status": "pending"}]}',
    "opencode": f"todowrite {json.dumps(TODOS)}",
    "hermes": f"todo {json.dumps(TODOS)}",
    "dsh": 'todo_write {"todos": [{"content": "write b", "status": "pending"}]}',
}
# An argument, and what then shows in a model request or on stderr. None of Hermes's shows.
EXTRA = {
    "cc": (["--append-system-prompt", "Ahoy"], "Ahoy"),
    "codex": (["-c", "developer_instructions=Ahoy"], "Ahoy"),
    "opencode": (["--log-level", "INFO"], "level=INFO"),
    "hermes": (["--accept-hooks"], ""),
    "dsh": (["--patch", "patch.yml"], "Ahoy"),
}
CONVERSATIONS = {
    "cc": "profiles/*/conversations/*/dot-claude/projects",
    "codex": "profiles/*/conversations/*/dot-codex/sessions",
    "opencode": "workers/*/agent/dot-opencode-data/opencode.db*",
    "hermes": "workers/*/agent/dot-hermes/state.db*",
    "dsh": "profiles/*/conversations/*/dot-dsh/sessions",
}


def spent_on(kind, answers):
    """What `kind` can report of that many scripted answers."""
    tokens = (None, None) if kind == "opencode" else (100 * answers, 20 * answers)
    return usage(*tokens, pytest.approx(0.0008 * answers) if kind in ("cc", "opencode") else None)


def follow_up(box, worker_id, text):
    started = box.call("task.continue", id=worker_id, text=text, client_env=box.env)
    return box.call("worker.wait", id=started["id"])


def ending(worker):
    return worker["state"], worker["report"], worker["error"]


@with_own_reader
def test_its_thoughts_plan_and_usage_are_read(box, model, kind):
    prompt = f"THINK: hm\nRUN: echo hi > a.txt\nRUN: exit 3\nTOOL: {PLAN[kind]}"
    worker = box.finish(profile=agent_profile(box, kind, model), prompt=prompt, gateway=False)
    assert ending(worker) == ("done", "done: 3 commands", None)
    assert (box.project / "a.txt").read_text() == "hi\n"
    assert worker["files"] == [{"path": "a.txt", "change": "added"}]
    assert worker["progress"]["todos"] == [{"text": "write b", "status": "pending"}]
    assert worker["progress"]["usage"] == spent_on(kind, 4)
    events = box.events(worker["id"])
    assert calls(events)[:2] == [("echo hi > a.txt", "done"), ("exit 3", "failed")]
    assert of_kind(events, "thought", "text") == ["hm"]
    assert notices(events, "unparsed") + notices(events, "unknown_event") == []
    assert "dsh_session_log" not in str(model.requests)


@pytest.mark.parametrize("kind", [kind for kind in AGENT_TYPES if kind != "acp"])
def test_the_model_and_extra_arguments_reach_it(box, model, kind):
    chosen = "scripted/second" if kind == "opencode" else "second"
    extra, sign = EXTRA.get(kind, ([], ""))
    (box.project / "patch.yml").write_text("[{id: system-prompt, config: {personaPrefix: Ahoy}}]")
    profile = agent_profile(box, kind, model)
    worker = box.finish(profile=profile, prompt="hello", model=chosen, agent_args=extra)
    assert ending(worker) == ("done", "done: 0 commands", None)
    assert "second" in [body.get("model") for body in model.requests]
    assert sign in str(model.requests) + output(box.events(worker["id"]), "stderr").decode()


@with_own_reader
def test_a_retry_is_announced_while_it_waits(box, model, kind):
    worker_id = box.start(profile=agent_profile(box, kind, model), prompt="FAIL: 503")
    with box.connect() as rpc:
        rpc.send("worker.watch", id=worker_id)
        first = rpc.until(lambda event: event.get("code") == "retry" or event["kind"] == "ended")
    assert "503" in first["text"]


@with_own_reader
def test_it_is_continued_until_it_forgets(box, model, kind):
    first = box.finish(profile=agent_profile(box, kind, model), prompt="hello", gateway=False)["id"]
    assert follow_up(box, first, "RUN: true")["progress"]["usage"] == spent_on(kind, 2)

    for path in box.home.glob(CONVERSATIONS[kind]):
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    lost = follow_up(box, first, "RUN: touch never")
    assert lost["state"] == "failed"
    assert "no longer has this conversation" in lost["error"]
    assert lost["files"] == []


@pytest.mark.fault(10)
@pytest.mark.fault(11)
@every_agent
def test_awkward_prompts_arrive_as_prompts(box, model, kind):
    profile = agent_profile(box, kind, model)
    for prompt in ("--version " + "ünï 中 " * 20_000 + "end", "/context"):
        worker = box.finish(profile=profile, prompt=prompt)
        assert ending(worker) == ("done", "done: 0 commands", None)
        # Copilot puts the time before each prompt.
        seen = [it.rpartition("</current_datetime>")[2] for it in model.prompts()]
        assert prompt in [it.strip().lstrip("\u200b") for it in seen]


@pytest.mark.fault(25)
def test_two_opencode_runs_share_a_fresh_profile(box, model):
    profile = agent_profile(box, "opencode", model)
    both = "RUN: cd {}; touch {}; until [ -e a ] && [ -e b ]; do sleep 0.1; done"
    shared = str(outlet(box))
    ids = [box.start(profile=profile, prompt=both.format(shared, it), rw=[shared]) for it in "ab"]
    for worker_id in ids:
        assert ending(box.call("worker.wait", id=worker_id)) == ("done", "done: 1 commands", None)


def test_claude_code_waits_for_a_background_subagent(box, model):
    ceiling = "CLAUDE_CODE_PRINT_BG_WAIT_CEILING_MS"
    order = f"RUN: sleep 2; printenv {ceiling} >ceiling"
    helper = {"description": "Help", "prompt": order, "run_in_background": True}
    prompt = f"TOOL: Agent {json.dumps(helper | {'subagent_type': 'general-purpose'})}"
    assert box.finish(profile=agent_profile(box, "cc", model), prompt=prompt)["state"] == "done"
    assert (box.project / "ceiling").read_text() == "0\n"
