"""Trouble with the record holds up no stop, harms no other worker, and is never kept quiet."""

import contextlib
import shutil
import sqlite3
import sys
from pathlib import Path

import pytest

from tests.support.box import eventually
from tests.support.rpc import output
from tests.support.scenes import GATE, open_gate, repository, stub_profile
from tests.support.workloads import EVASIVE, serve_with


@contextlib.contextmanager
def write_lock(box):
    with contextlib.closing(sqlite3.connect(box.home / "sessions.db")) as db:
        db.execute("BEGIN IMMEDIATE")
        yield db


def stored_state(db, number):
    return db.execute("SELECT state FROM workers WHERE id = ?", (number,)).fetchone()[0]


def test_reads_and_the_kill_do_not_wait_for_another_programs_lock(box):
    """The supervisor would wait for this lock for ever, so any answer shows that it did not."""
    serve_with(box, "from agent_box.core.database import schema\nschema.LOCK_SECONDS = 100_000")
    box.await_output(box.start(EVASIVE), "ready")
    with write_lock(box) as db:
        answer = box.call("worker.cancel", id=1)
        assert (answer["cancelled"], answer["recorded"], box.sandboxed()) == (True, False, [])
        assert "not yet recorded" in answer["message"]
        assert stored_state(db, 1) == "running"
        for shown in (box.json("status")[0], box.call("task.status", id=1)["worker"]):
            assert shown["state"] == "cancelled"
            assert "not yet recorded" in shown["warnings"][0]
        assert len(box.call("session.list")["sessions"]) == 1
    eventually(lambda: not box.call("worker.status", id=1)["warnings"])
    with write_lock(box) as db:
        assert stored_state(db, 1) == "cancelled"
    assert [entry["kind"] for entry in box.call("task.status", id=1)["history"]].count("ended") == 1


def test_an_ending_that_outwaited_the_lock_is_written_later(box):
    serve_with(box, "from agent_box.core.database import schema\nschema.LOCK_SECONDS = 0")
    box.start(GATE)
    with write_lock(box):
        open_gate(box)
        assert box.call("worker.wait", id=1)["state"] == "done"
        assert "write lock" in box.cli("run", "--", "true", code=None).stderr
    eventually(lambda: not box.call("worker.status", id=1)["warnings"])
    box.kill_supervisor()
    assert box.call("worker.status", id=1)["state"] == "done"


def test_a_launch_that_ended_shows_so_under_a_lock(box):
    stub_profile(box)
    box.script("claude", "exit 3")
    box.cli("launch", "work", code=3)
    with write_lock(box):
        assert [session["exit_code"] for session in box.json("sessions")] == [3]


@pytest.mark.parametrize(
    "broken",
    [
        "workers.recording._ending",
        "store.records.end",
        "workers.steps.command.CommandStep.judge",
    ],
)
def test_a_bug_in_one_ending_fails_that_worker_alone(box, broken):
    owner, name = broken.rsplit(".", 1)
    serve_with(
        box,
        f"""import agent_box_supervisor.daemon
owner = agent_box_supervisor.{owner}
real = owner.{name}
def once(*_, **__):
    owner.{name} = real
    raise RuntimeError("a bug")
owner.{name} = once""",
    )
    other = box.start(GATE)
    worker = box.finish("true")
    assert (worker["state"], "supervisor.log" in worker["error"]) == ("failed", True)
    assert box.finish("true")["state"] == "done"
    open_gate(box)
    assert box.call("worker.wait", id=other)["state"] == "done"
    box.cli("shutdown")
    assert box.call("worker.status", id=worker["id"])["state"] == "failed"


def test_a_scan_that_hangs_does_not_hide_planted_git_files(box):
    box.configure(scan_max_ms=1)
    serve_with(
        box,
        "import time\nfrom agent_box_supervisor.workspace import scan\n"
        "scan.scan = lambda *_, **__: time.sleep(999)",
    )
    worker = box.finish("git init -q inner")
    assert worker["files"] is None
    assert any("inner/.git was created" in warning for warning in worker["warnings"])


def test_a_search_for_git_files_that_fails_says_so(box):
    serve_with(
        box, "from agent_box.core.sandbox import Sandbox\nSandbox.git_warnings = lambda _: 1 / 0"
    )
    assert "did not finish" in box.finish("true")["warnings"][0]


@pytest.mark.parametrize("loss", ["emptied", "removed"])
@pytest.mark.parametrize("first", ["status", "sessions"])
def test_a_lost_history_is_reported_once(box, loss, first):
    box.finish("echo precious >kept", scratch=True)
    box.cli("shutdown")
    (box.home / "sessions.db").unlink()
    if loss == "emptied":
        (box.home / "sessions.db").touch()
    said = box.cli(first).stderr + box.cli("status").stderr
    assert said.count("history of earlier workers is lost") == 1
    assert box.finish("true", scratch=True)["id"] == 2
    box.cli("shutdown")
    assert box.cli("status").stderr == ""


@pytest.mark.parametrize(
    "damage",
    [
        lambda line: b"\0" * 20 + b"\n",
        lambda line: line[:40] + b"\n",
        lambda line: line.replace(b"stdout", b"std\xffut"),
        lambda line: b"",
    ],
    ids=["zeroed", "cut short", "not UTF-8", "missing"],
)
def test_a_damaged_event_is_reported_and_the_rest_is_read(box, damage):
    box.start(f"echo one; {GATE}; echo two")
    box.await_output(1, "one")
    open_gate(box)
    box.call("worker.wait", id=1)
    log = box.home / "workers/1/events.jsonl"
    lines = log.read_bytes().splitlines(keepends=True)
    log.write_bytes(b"".join([lines[0], damage(lines[1]), *lines[2:]]))
    events = box.events(1)
    assert [event["seq"] for event in events] == [1, 2, 3, 4]
    assert ("damaged" in events[1]["text"], output(events)) == (True, b"two\n")
    assert "damaged" in box.cli("logs", 1, code=None).stderr


def test_a_supervisor_outlives_the_removal_of_its_code(box):
    """An upgrade replaces every file. What the supervisor needs, it has read before it serves."""
    code, root = box.root / "code", Path(__file__).parents[2]
    for package in ("agent_box", "protocol/agent_box_protocol", "supervisor/agent_box_supervisor"):
        shutil.copytree(root / package, code / Path(package).name)
    stub_profile(box)
    repository(box)
    box.spawn("-m", "agent_box_supervisor", program=sys.executable, env={"PYTHONPATH": str(code)})
    eventually((box.home / "supervisor.sock").exists)
    steps = {"profile": "work", "setup": GATE, "check": "true"}
    box.start(prompt="RUN echo new >b.txt", worktree=True, **steps)
    box.start(prompt="RUN echo new >c.txt", **steps)
    shutil.rmtree(code)
    box.call("profile.update", name="work", description="edited")
    open_gate(box)
    assert [box.call("worker.wait", id=number)["state"] for number in (1, 2)] == ["done"] * 2
    assert box.call("task.apply", id=1)["files"] == ["b.txt"]
    assert (box.project / "c.txt").exists()
