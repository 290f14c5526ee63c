"""Agents that misbehave, played by small scripts under the real supervisor."""

import json
import shlex

import pytest

from tests.support.scenes import GATE, open_gate

RESULT = {"type": "result", "subtype": "success", "result": "the answer"}


def prints(*messages):
    return "printf '%s\\n' " + " ".join(shlex.quote(json.dumps(message)) for message in messages)


def run_stub(box, script, prompt="hello", program="claude"):
    box.script(program, script)
    box.cli("create", "stub", "--type", program)
    return box.finish(profile="stub", prompt=prompt)


@pytest.mark.fault(5)
def test_an_agent_that_lingers_after_its_result_is_ended_as_done(box):
    worker = run_stub(box, f"{prints(RESULT)}; sleep 999")
    assert (worker["state"], worker["report"]) == ("done", "the answer")
    assert box.sandboxed() == []


@pytest.mark.fault(5)
def test_an_agent_with_background_work_outlasts_the_grace(box):
    started = {"type": "system", "subtype": "task_started", "task_id": "t"}
    ended = started | {"subtype": "task_notification"}
    box.script(
        "claude",
        f"""if [ "$(cat)" = linger ]; then {prints(RESULT)}; exec sleep 999; fi
        {prints(started, RESULT | {"result": "early"})}; echo waiting >&2
        {GATE}; {prints(ended, RESULT)}""",
    )
    box.cli("create", "stub", "--type", "cc")
    busy = box.start(profile="stub", prompt="work")
    with box.connect() as rpc:
        rpc.send("worker.watch", id=busy)
        rpc.until(lambda event: event["kind"] == "output")
    box.finish(profile="stub", prompt="linger")  # takes one whole grace
    open_gate(box)
    assert box.call("worker.wait", id=busy)["report"] == "the answer"


@pytest.mark.fault(6)
@pytest.mark.fault(10)
@pytest.mark.fault(11)
@pytest.mark.parametrize("prompt", ["--version", "- fix tests", "中" * 70_000], ids=len)
def test_the_prompt_is_all_of_stdin(box, prompt):
    worker = run_stub(box, f'cat >stdin; echo "$@" >argv; {prints(RESULT)}', prompt)
    assert worker["state"] == "done"
    assert (box.project / "stdin").read_text() == prompt
    assert prompt not in (box.project / "argv").read_text()


@pytest.mark.fault(7)
def test_an_error_fails_the_worker_though_it_exits_0(box):
    worker = run_stub(box, prints(RESULT | {"is_error": True, "result": "Out of credit"}))
    assert (worker["state"], worker["exit_code"], worker["error"]) == ("failed", 0, "Out of credit")


@pytest.mark.fault(7)
def test_a_finished_turn_is_done_though_it_exits_1(box):
    answer = {"type": "item.completed", "item": {"type": "agent_message", "text": "the answer"}}
    stream = prints({"type": "error", "message": "hiccup"}, answer, {"type": "turn.completed"})
    worker = run_stub(box, f"{stream}; exit 1", program="codex")
    assert (worker["state"], worker["exit_code"], worker["report"]) == ("done", 1, "the answer")


def test_an_agent_that_cannot_start_is_quoted(box):
    worker = run_stub(box, "echo 'unknown option --x' >&2; exit 2")
    assert (
        worker["error"] == "Claude Code exited with code 2 before it finished: unknown option --x"
    )


def test_hermes_runs_from_the_folder_that_its_profile_hides(box):
    real = box.user_home / ".hermes"
    program = real / "hermes-agent/venv/bin/hermes"
    program.parent.mkdir(parents=True)
    (program.parent.parent / "pyvenv.cfg").write_text("home = /usr/bin\n")
    (real / "hermes-agent/source").write_text("its source")
    (real / ".env").write_text("the user's own key")
    program.write_text("#!/bin/sh\ncat ~/.hermes/hermes-agent/source ~/.hermes/.env >seen\n")
    program.chmod(0o755)
    (box.bin / "hermes").symlink_to(program)
    box.cli("create", "stub", "--type", "hermes")
    box.finish(profile="stub", prompt="hello")
    assert box.cli("files", 1, "seen").stdout == "its source"
