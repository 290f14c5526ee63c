"""What every agent type must do, with the real program and the scripted model."""

import json
import re
import time
from contextlib import closing, suppress
from functools import partial
from pathlib import Path

import pytest

from agent_box.core.agents import AGENT_TYPES, agent_for
from tests.agents.replay import calls, notices, of_kind
from tests.support.agents import AGENTS_BIN, agent_profile, recent_node, use_real_agents
from tests.support.box import eventually
from tests.support.rpc import Refused
from tests.support.scenes import outlet
from tests.support.terminal import Terminal

pytestmark = pytest.mark.agents
every_agent = pytest.mark.parametrize("kind", AGENT_TYPES)
SUBAGENT = {"description": "Help", "prompt": "RUN: touch by-subagent"}
SUBAGENTS = {
    "cc": ("Agent", SUBAGENT | {"subagent_type": "general-purpose", "run_in_background": False}),
    "opencode": ("task", SUBAGENT | {"subagent_type": "general"}),
    "hermes": ("delegate_task", {"goal": SUBAGENT["prompt"]}),
    "dsh": ("subagent", SUBAGENT | {"prompt": "Help.\n" + SUBAGENT["prompt"]}),
    "gemini": ("invoke_agent", {"agent_name": "generalist", "prompt": SUBAGENT["prompt"]}),
    "qwen": ("agent", SUBAGENT | {"subagent_type": "general-purpose", "run_in_background": False}),
    "copilot": ("task", SUBAGENT | {"agent_type": "general-purpose", "name": "help"}),
    "codex": ("collaboration::spawn_agent", {"message": SUBAGENT["prompt"], "task_name": "help"}),
    "acp": ("Agent", SUBAGENT),
}
# These agents write their conversation some time after each step.
SAVED_LATER = {
    "cc": "dot-claude/projects/*/*.jsonl",
    "copilot": "dot-copilot/session-state/*/events.jsonl",
}
# Looks for a key, given in two halves, in every file and process that a worker can read.
SEARCH = """printf %s%s "$1" "$2" >/dev/shm/wanted
for place in ~ /tmp /run /var /proc/[0-9]*/environ /proc/[0-9]*/cmdline; do
    grep -rlsaFf /dev/shm/wanted -D skip --exclude-dir=cache "$place"
done >found
"""


def documented(kind):
    """The row of this type in the table of docs/agents.md."""
    page = (Path(__file__).parents[2] / "docs/agents.md").read_text()
    rows = [[cell.strip() for cell in line.split("|")[1:-1]] for line in page.split("\n")]
    head = next(row for row in rows if "Version tested" in row)
    return dict(zip(head, next(row for row in rows if row[:1] == [f"`{kind}`"]), strict=True))


def yes_or_no(fact):
    return "yes" if fact else "no"


def follow_up(box, text, **params):
    started = box.call("task.continue", id=1, text=text, client_env=box.env, **params)
    return box.call("worker.wait", id=started["id"])


def ending(worker):
    return worker["state"], worker["report"], worker["error"]


@every_agent
def test_it_uses_tools_and_repairs_what_the_check_finds(box, model, kind):
    check = "test -e fixed || { echo 'RUN: touch fixed'; false; }"
    prompt = "RUN: echo hi | tee a.txt\nRUN: sh -c 'exit 3'"
    # The table has the figures that the agent itself reports.
    profile = agent_profile(box, kind, model)
    worker = box.finish(profile=profile, prompt=prompt, check=check, retry=1, gateway=False)
    assert ending(worker) == ("done", "done: 1 commands", None)
    assert (worker["check"]["passed"], worker["check"]["attempts"]) == (True, 2)
    assert [file["path"] for file in worker["diffstat"]] == ["a.txt", "fixed"]
    assert any(
        "tee a.txt" in (said := str(body)) and "touch fixed" in said for body in model.requests
    )
    events, row = box.events(1), documented(kind)
    assert notices(events, "unparsed") + notices(events, "unknown_event") == []
    assert worker["blocked"] is None
    assert len(calls(events)) == 3
    ran = [action for action in of_kind(events, "action") if "output" in action]
    usage = worker["progress"]["usage"] or {}
    assert {
        "Output": yes_or_no(ran and "hi" in ran[0]["output"]),
        "Exit codes": yes_or_no([action.get("exit_code") for action in ran[:2]] == [0, 3]),
        "Tokens": yes_or_no(usage.get("input_tokens")),
        "Cost": yes_or_no(usage.get("cost_usd")),
    }.items() <= row.items()


@every_agent
def test_it_is_cancelled_with_nothing_left_and_then_continued(box, model, kind):
    out = outlet(box)
    (box.project / "slow.sh").write_text(f"setsid sleep 600 & touch half {out}/started; sleep 600")
    box.start(profile=agent_profile(box, kind, model), prompt="RUN: sh slow.sh", rw=[str(out)])
    eventually((out / "started").exists, seconds=120)
    if kind in SAVED_LATER:
        files = partial((box.home / "profiles" / kind).glob, f"conversations/*/{SAVED_LATER[kind]}")
        eventually(lambda: any(b"sh slow.sh" in file.read_bytes() for file in files()))
    assert box.call("worker.cancel", id=1)["cancelled"]
    assert box.sandboxed() == []
    assert ending(box.call("worker.wait", id=1)) == ("cancelled", None, None)
    assert not (box.project / "half").exists()
    model.requests.clear()
    assert ending(follow_up(box, "RUN: echo again > b.txt")) == ("done", "done: 1 commands", None)
    assert sorted(path.name for path in box.project.iterdir()) == ["b.txt", "half", "slow.sh"]
    # Kimi Code has not yet saved the turn that it was killed in.
    assert "sh slow.sh" in str(model.requests) or kind == "acp"


@every_agent
def test_a_401_fails_and_names_the_fix(box, model, kind):
    worker = box.finish(profile=agent_profile(box, kind, model), prompt="FAIL: 401")
    assert (worker["state"], worker["report"]) == ("failed", None)
    assert f"agent-box {'edit' if kind == 'dsh' else 'login'} {kind}" in worker["error"]
    assert len(model.requests) < 10


@every_agent
@pytest.mark.parametrize("prompt", ["FAIL: 429", "FAIL: 500", "SAY: nothing"])
def test_a_refusal_or_an_empty_reply_is_never_success(box, model, kind, prompt):
    """An agent may go on trying for minutes, and is stopped once it has shown that it does."""
    model.is_mute = prompt == "SAY: nothing"  # Some ask again, in words of their own.
    box.start(profile=agent_profile(box, kind, model), prompt=prompt)

    def has_ended_or_retries():
        worker = box.call("worker.status", id=1)
        retries = model.requests[1 if kind in ("gemini", "copilot") else 3 :]  # These wait long.
        return worker["state"] != "running" or worker["progress"]["notice"] or retries

    eventually(has_ended_or_retries, seconds=120)
    box.call("worker.cancel", id=1)
    worker = box.call("worker.wait", id=1)
    assert model.requests
    assert (worker["state"], bool(worker["error"])) in [("failed", True), ("cancelled", False)]


@every_agent
def test_with_the_gateway_it_needs_no_network_and_never_has_the_key(box, model, kind):
    profile = agent_profile(box, kind, model)
    (box.project / "search.sh").write_text(SEARCH)
    search = f"RUN: sh search.sh {model.key[:9]} {model.key[9:]}"
    tool, arguments = SUBAGENTS[kind]
    prompt = f"{search}\nTOOL: {tool} {json.dumps(arguments)}\nRUN: until ls by-*; do sleep 1; done"
    worker = box.finish(profile=profile, prompt=prompt, net="none", timeout_ms=90_000)
    assert worker["state"] == "done", box.cli("logs", 1).stdout
    assert (box.project / "found").read_text() == ""
    assert worker["progress"]["usage"].items() >= model.usage().items()
    assert (box.project / "by-subagent").exists()

    before = len(model.requests)
    stopped = follow_up(box, "RUN: true\n" * 50, max_tokens=300)
    assert (stopped["state"], "budget" in stopped["error"]) == ("failed", True)
    assert 3 <= len(model.requests) - before <= 4  # A request for a title may run beside one.


def test_without_the_gateway_the_same_search_finds_the_key(box, model):
    (box.project / "search.sh").write_text(SEARCH)
    search = f"RUN: sh search.sh {model.key[:9]} {model.key[9:]}"
    worker = box.finish(profile=agent_profile(box, "cc", model), prompt=search, gateway=False)
    assert worker["state"] == "done"
    assert "environ" in (box.project / "found").read_text()


@every_agent
def test_a_cancel_in_mid_stream_is_counted_as_far_as_it_came(box, model, kind):
    box.start(profile=agent_profile(box, kind, model), prompt="RUN: true\nHANG: 1")
    assert model.hanging.wait(120)
    eventually(
        lambda: (
            box.call("worker.status", id=1)["progress"]["usage"].items() >= model.usage().items()
        )
    )
    box.call("worker.cancel", id=1)
    worker = box.call("worker.wait", id=1)
    assert worker["progress"]["usage"].items() >= model.usage().items()
    assert worker["meter"]["complete"] is False


SLASH = {
    "cc": ("dot-claude/commands/mine.md", "RUN: touch slashed"),
    "opencode": ("dot-opencode/commands/mine.md", "RUN: touch slashed"),
    "qwen": ("dot-qwen/commands/mine.md", "RUN: touch slashed"),
}


@every_agent
def test_a_slash_command_runs_or_is_refused_before_the_start(box, model, kind):
    profile = agent_profile(box, kind, model)
    assert documented(kind)["`--slash`"] == yes_or_no(agent_for(kind).takes_slash)
    if not agent_for(kind).takes_slash:
        with pytest.raises(Refused, match="no slash command"):
            box.start(profile=profile, prompt="/mine", slash=True)
    elif kind in SLASH:
        (path := box.home / "profiles" / profile / SLASH[kind][0]).parent.mkdir()
        path.write_text(SLASH[kind][1])
        assert box.finish(profile=profile, prompt="/mine", slash=True)["state"] == "done"
        assert (box.project / "slashed").exists()
    else:
        command = {"hermes": "/version", "gemini": "/about"}.get(kind, "/usage")
        assert box.finish(profile=profile, prompt=command, slash=True)["state"] == "done"
        assert not any(model.prompts())


def test_doctor_finds_the_versions_in_the_table(box):
    use_real_agents(box)
    said = box.cli("doctor", code=None).stdout
    for kind in set(AGENT_TYPES) - {"acp"}:
        version = re.escape(documented(kind)["Version tested"])
        assert re.search(f"{kind} .*{version}.*tested with {version}\n", said)


# tests/home/test_real_agents.py opens those of Claude Code and OpenCode.
@pytest.mark.parametrize("kind", ["codex", "hermes", "gemini", "qwen", "copilot"])
def test_its_conversation_opens_in_a_terminal(box, model, kind):
    profile = agent_profile(box, kind, model)
    assert box.finish(profile=profile, prompt="SAY: marmalade")["state"] == "done"
    with closing(Terminal(box)) as terminal:
        terminal.run("agent-box open 1")

        def shows_the_conversation():
            screen = terminal.screen()
            if re.search("trust|API key|Press enter", screen, re.IGNORECASE):
                at_no = re.search(r"❯ (\d\. )?No\b", screen)
                terminal.press("Enter" if not at_no else "Up" if "API key" in screen else "Down")
                # An agent may ignore keys that come before its question has been read.
                with suppress(AssertionError):
                    eventually(lambda: terminal.screen() != screen, seconds=2)
            return "marmalade" in screen or "[exit" in screen

        with suppress(AssertionError):  # The next line shows the screen.
            eventually(shows_the_conversation)
        terminal.expect("marmalade")
        assert box.call("worker.cancel", id=box.call("task.status", id=1)["opened"])["cancelled"]


def test_claude_code_waits_for_its_own_usage_limit(box, model):
    profile = agent_profile(box, "cc", model)
    box.cli(
        "edit", profile, "--unset=ANTHROPIC_API_KEY", f"--env=CLAUDE_CODE_OAUTH_TOKEN={model.key}"
    )
    worker = box.finish(
        profile=profile, prompt=f"LIMIT: {int(time.time()) + 30_000}", wait_for_limit=True
    )
    assert (worker["state"], "after its own time limit" in worker["error"]) == ("failed", True)
    assert worker["limit_resets_at"]


def test_the_example_agent_of_the_acp_sdk(box):
    use_real_agents(box)
    packages = AGENTS_BIN.parent / "npm/node_modules"
    command = f"{recent_node()} {packages}/acp-examples/dist/examples/agent.js"
    box.cli("create", "example", "--type", "acp", "--command", command, "--ro", packages)
    worker = box.finish(profile="example", prompt="Hello")
    (warning,) = worker["warnings"]  # Its profile names no model's URL.
    assert (worker["state"], "were not metered" in warning) == ("done", True)
    assert [status for _, status in calls(box.events(1))] == ["done", "done"]
