"""Looking into a task with a command of one's own, reopening it, and finding it again."""

import contextlib
import shutil
import sqlite3

import pytest

from tests.support.rpc import Refused, output
from tests.support.scenes import GATE, ended, open_gate, repository, stub_profile


def execute(box, task, script, **params):
    return box.call("task.exec", id=task, argv=["sh", "-c", script], client_env=box.env, **params)


def test_an_exec_leaves_the_report_the_check_and_the_conversation(box):
    stub_profile(box)
    box.start(profile="work", prompt="REPORT mine", check="true", scratch=True)
    ended(box, 1)
    before = box.call("task.status", id=1)
    worker = box.call("worker.wait", id=execute(box, 1, "pwd; exit 4", timeout_ms=60_000)["id"])
    assert (worker["task"], worker["exit_code"], worker["check"]) == (1, 4, None)
    assert output(box.events(2)).decode().strip() == before["worker"]["cwd"]
    after = box.call("task.status", id=2)
    assert after["workers"] == [1, 2]
    for key in ("state", "wait", "worker", "options"):
        assert after[key] == before[key]
    box.call("task.continue", id=2, client_env=box.env)
    assert box.call("worker.wait", id=3)["check"]["passed"] is True


def test_an_exec_has_the_tasks_sandbox_and_excludes_other_workers(box):
    stub_profile(box)
    (box.root / "shared").write_text("shown\n")
    box.finish(profile="work", prompt="x", ro=[str(box.root / "shared")])
    box.call("task.close", id=1)
    execute(box, 1, f"cat {box.root}/shared; {GATE}")
    box.await_output(2, "shown")
    assert box.call("task.status", id=1)["worker"]["id"] == 2
    with pytest.raises(Refused, match="still running"):
        execute(box, 1, "true")
    open_gate(box)
    ended(box, 2)
    assert box.call("task.status", id=1)["state"] == "done"


def test_an_exec_that_dies_with_the_supervisor_gives_the_task_back(box):
    box.finish("true")
    execute(box, 1, GATE)
    box.kill_supervisor()
    assert box.call("task.status", id=1)["worker"]["state"] == "done"


def test_an_exec_needs_the_folder(box):
    shutil.rmtree(box.finish("true", scratch=True)["cwd"])
    with pytest.raises(Refused, match="folder of task #1 is gone"):
        execute(box, 1, "true")


def test_a_reopened_task_closes_only_by_hand(box):
    box.start(GATE)
    box.call("task.close", id=1, outcome="dropped", if_running="leave")
    for _ in range(2):
        assert box.call("task.reopen", id=1, by="me")["state"] == "open"
    open_gate(box)
    box.call("worker.wait", id=1)
    task = box.call("task.status", id=1)
    assert task["state"] == "open"
    assert [it["kind"] for it in task["history"]] == ["started", "closed", "reopened", "ended"]
    assert task["history"][2]["by"] == "me"
    assert box.call("task.close", id=1)["state"] == "done"


def test_last_is_the_newest_worker(box):
    with pytest.raises(Refused, match="No worker has run yet"):
        box.call("worker.status", id="last")
    box.finish("true")
    box.finish("true")
    execute(box, 1, "true")
    assert box.call("worker.wait", id="last")["id"] == 3
    assert box.call("task.status", id="last")["id"] == 1


def test_tasks_by_project_and_by_age(box):
    (sub := box.project / "sub").mkdir()
    (sub / "kept").touch()
    repository(box)
    (alike := box.project.with_name("project2")).mkdir()
    box.finish("true", cwd=str(sub))
    box.finish("true", worktree=True)
    box.finish("true", cwd=str(alike))
    box.finish("true", scratch=True)
    with contextlib.closing(sqlite3.connect(box.home / "sessions.db")) as db, db:
        db.execute("UPDATE sessions SET exited_at = datetime('now', '-2 hours') WHERE id = 2")

    def listed(**filters):
        return box.call("task.list", state="all", **filters)["tasks"]

    assert [(task["workspace"], task["project"]) for task in listed()] == [
        ("scratch", None),
        ("in_place", str(alike)),
        ("clone", str(box.project)),
        ("in_place", str(box.project)),
    ]
    assert [task["id"] for task in listed(project=str(sub))] == [2, 1]
    assert [task["id"] for task in listed(since_ms=3_600_000)] == [4, 3, 1]


def test_a_tasks_usage_is_unknown_once_a_worker_gave_none(box):
    stub_profile(box)
    box.finish(profile="work", prompt="SPEND 5")
    totals = []
    for text in ("SPEND 6", "nothing"):
        ended(box, box.call("task.continue", id=1, text=text, client_env=box.env)["id"])
        totals.append(box.call("task.status", id=1)["usage"]["input_tokens"])
    assert totals == [11, None]
