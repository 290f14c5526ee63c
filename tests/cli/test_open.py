"""`agent-box open`, with a stand-in for the agent's terminal interface."""

import pytest

from tests.support.box import eventually
from tests.support.scenes import GATE, STUB, open_gate, read_until, repository, stub_profile

BY_HAND = f'echo "$@ in $PWD" >by-hand; echo ready; {GATE}'


@pytest.fixture(autouse=True)
def _profile(box):
    repository(box)
    stub_profile(box)
    box.script("stub", STUB)
    box.script("claude", f'case "$1" in -p) exec stub "$@" ;; esac; {BY_HAND}')


@pytest.mark.parametrize("where", ["--snapshot", "--worktree"])
def test_what_is_done_there_belongs_to_the_task(box, where):
    box.cli("run", where, "RUN touch first")
    opened = box.spawn("open", "last")
    read_until(opened.stdout, "ready")
    for command in (["continue", 1], ["open", 1], ["undo", 1], ["exec", 1, "--", "true"]):
        assert "open in a terminal" in box.cli(*command, code=75).stderr
    open_gate(box)
    assert opened.wait() == 0
    eventually(lambda: box.call("task.status", id=1)["changes"]["files"] == 2)
    last = box.cli("diff", 1, "--last")
    assert (f"+--resume stub in {box.project}\n" in last.stdout, last.stderr) == (True, "")
    assert "Taken over by hand" in box.cli("status", 1).stdout
    assert box.json("continue", 1, "REPORT again")["report"] == "again"


@pytest.mark.parametrize("where", ["--snapshot", "--worktree", "--no-snapshot"])
def test_what_is_done_there_makes_the_verdict_stale(box, where):
    open_gate(box)
    assert box.json("run", where, "--check", "true", "hi")["verdict"] == "passed"
    box.cli("open", 1)
    eventually(lambda: not box.call("task.status", id=1)["opened"])
    task = box.call("task.status", id=1)
    assert (task["verdict"], bool(task["held"])) == ("stale", where == "--snapshot")


def test_leaving_says_whether_the_changes_were_applied(box):
    open_gate(box)
    box.cli("run", "hi")
    assert "`agent-box undo 1` takes them back" in box.cli("open", 1).stderr
    assert (box.project / "by-hand").exists()
    box.script("claude", "touch .envrc; exit 0")
    said = box.cli("open", 1).stderr
    assert "Nothing was applied" in said
    assert "undo" not in said
    assert not (box.project / ".envrc").exists()


def test_killing_the_command_ends_the_session(box):
    box.cli("run", "hi")
    opened = box.spawn("open", 1)
    read_until(opened.stdout, "ready")
    opened.kill()
    eventually(lambda: box.call("task.status", id=1)["held"])
    assert box.sandboxed() == []
    assert not (box.project / "by-hand").exists()


@pytest.mark.parametrize("command", ["done", "drop"])
def test_closing_a_task_that_is_open_says_so(box, command):
    box.cli("run", "hi")
    box.cli("run", "hi")
    read_until(box.spawn("open", 1).stdout, "ready")
    for flags in ([], ["--stop"]):
        said = box.cli(command, 1, 2, *flags, code=1).stderr
        assert "Task #1 was not closed, because it is open in a terminal" in said
        assert "`agent-box cancel 3`" in said
    assert [task["id"] for task in box.json("tasks")] == [1]
    assert "#3 is still running" in box.cli(command, 1, "--leave-running").stdout
    box.cli("reopen", 1)
    box.cli("cancel", 3)
    eventually(lambda: not box.call("task.status", id=1)["opened"])
    box.cli(command, 1)


def test_a_command_has_no_conversation(box):
    box.cli("run", "--", "true")
    assert "agent-box exec 1" in box.cli("open", 1, code=2).stderr
