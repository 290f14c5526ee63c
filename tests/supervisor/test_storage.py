"""A disk or database that fails is reported, and nothing stored is lost."""

import contextlib
import shutil
import signal
import sqlite3
import subprocess
from pathlib import Path

import pytest

from tests.support.box import AGENT_BOX, eventually
from tests.support.rpc import Refused, Rpc, output
from tests.support.scenes import git
from tests.support.workloads import serve_with

from . import stored_home


def query(path, sql):
    with contextlib.closing(sqlite3.connect(path)) as db:
        return db.execute(sql).fetchall()


@pytest.mark.fault(29)
def test_a_full_disk_fails_the_run_and_nothing_else(box):
    box.home.mkdir()
    mount = 'mount -t tmpfs -o size=1m,mode=700 tmpfs "$AGENT_BOX_HOME" && exec "$0" serve'
    server = box.spawn("-Urm", "sh", "-c", mount, AGENT_BOX, program="unshare")
    home = box.root.joinpath(f"/proc/{server.pid}/root{box.home}")
    eventually((home / "supervisor.sock").exists)
    with Rpc(home / "supervisor.sock") as rpc:
        rpc.call("worker.run", **box.params("sleep 999"))
        rpc.call("worker.run", **box.params("head -c 5000000 /dev/zero; sleep 999"))
        worker = rpc.call("worker.wait", id=2)
        assert (worker["state"], "No space left" in worker["error"]) == ("failed", True)
        with contextlib.suppress(OSError), open(home / "filler", "wb", buffering=0) as filler:
            while True:
                filler.write(b"x" * 4096)
        assert rpc.call("worker.status", id=1)["state"] == "running"
        assert rpc.call("worker.cancel", id=1)["cancelled"] is True
        try:  # Which of the two depends on the room that is left in the database's own files.
            number = rpc.call("worker.run", **box.params("sleep 999"))["id"]
            reason = rpc.call("worker.wait", id=number)["error"]
        except Refused as refusal:
            reason = refusal.message
        assert "free some disk space" in reason
        assert rpc.call("worker.status", id=1)["state"] == "cancelled"

        (home / "filler").unlink()
        (home / "workers/2/events.jsonl").unlink()
        last = rpc.call("worker.run", **box.params("true"))["id"]
        assert rpc.call("worker.wait", id=last)["state"] == "done"
        assert rpc.call("session.list", active=True)["sessions"] == []
        rpc.call("supervisor.shutdown")
    assert server.wait() == 0


def test_a_read_only_home(box):
    box.home.mkdir(0o700)
    command = ["bwrap", "--dev-bind", "/", "/", "--ro-bind", box.home, box.home, AGENT_BOX]
    for arguments in (["run", "--", "true"], ["serve"]):
        done = subprocess.run(
            command + arguments, env=box.env, cwd=box.project, capture_output=True, text=True
        )
        assert done.returncode == 69
        assert "Read-only file system" in done.stderr
        assert "AGENT_BOX_HOME" in done.stderr


def test_a_file_that_is_no_database_is_set_aside(box):
    box.finish("echo first")
    box.cli("shutdown")
    (box.home / "sessions.db").write_bytes(b"not a database" * 100)
    warning = box.cli("status").stderr
    [aside] = box.home.glob("sessions.db.damaged-*")
    assert str(aside) in warning
    assert aside.read_bytes() == b"not a database" * 100
    assert box.finish("true")["id"] == 2  # or it would overwrite the first one's log


def test_damage_deep_in_the_file_is_reported_then_set_aside(box):
    box.finish("true")
    box.cli("shutdown")
    path = box.home / "sessions.db"
    [(page,)] = query(path, "SELECT rootpage FROM sqlite_master WHERE name = 'tasks'")
    with open(path, "r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(b"\xff" * 4096)
    assert "agent-box shutdown" in box.cli("status", 1, code=None).stderr
    box.cli("shutdown")
    assert "was damaged" in box.cli("status").stderr
    [aside] = box.home.glob("sessions.db.damaged-*[0-9]")
    assert query(aside, "SELECT id FROM sessions") == [(1,)]


def test_a_database_that_lost_its_last_rows_overwrites_no_folder(box):
    box.finish("true")
    box.cli("shutdown")
    backup = shutil.copy(box.home / "sessions.db", box.root)
    box.finish("echo mine >kept", scratch=True)
    box.cli("shutdown")
    shutil.copy(backup, box.home)
    assert box.finish("true", scratch=True)["id"] == 3
    assert (box.home / "workers/2/work/kept").read_text() == "mine\n"
    assert [session["id"] for session in box.json("sessions")] == [3, 1]


def test_a_refusal_that_the_disk_did_not_take_is_written_later(box):
    serve_with(
        box,
        """import sqlite3
from agent_box_supervisor.store import records
forget = records.forget
def fail_once(*_):
    records.forget = forget
    raise sqlite3.DatabaseError("disk I/O error")
records.forget = fail_once""",
    )
    with pytest.raises(Refused, match="no-such-program"):
        box.start(argv=["no-such-program"], scratch=True)
    box.finish("true")
    assert [session["id"] for session in box.json("sessions")] == [2]


def test_a_newer_database_is_refused_untouched(box):
    box.finish("true")
    box.cli("shutdown")
    path = box.home / "sessions.db"
    query(path, "PRAGMA user_version = 99")
    before = path.read_bytes()
    assert "newer agent-box" in box.cli("status", code=69).stderr
    assert "newer agent-box" in box.cli("sessions", code=None).stderr
    assert path.read_bytes() == before
    assert list(box.home.glob("*damaged*")) == []


@pytest.mark.fault(30)
def test_a_failed_bind_ends_the_process(box):
    (box.home / "supervisor.sock").mkdir(parents=True)
    assert "Could not listen" in box.cli("serve", code=69).stderr
    assert query(box.home / "sessions.db", "PRAGMA integrity_check") == [("ok",)]


@pytest.mark.fault(30)
def test_sigterm_in_the_middle_of_a_write(box):
    server = serve_with(
        box,
        f"""import anyio, os
from agent_box_supervisor.store import records
begin = records.begin
async def interrupted(*given, **named):
    number = await begin(*given, **named)
    os.kill(os.getpid(), {signal.SIGTERM})
    await anyio.sleep(0.2)
    return number
records.begin = interrupted""",
    )
    with box.connect() as rpc:
        rpc.send("worker.run", **box.params("touch ran"))
        assert server.wait() == 0
    assert query(box.home / "sessions.db", "PRAGMA integrity_check") == [("ok",)]
    assert query(box.home / "sessions.db", "SELECT state FROM workers") == [("interrupted",)]
    assert not (box.project / "ran").exists()


def test_the_first_format_opens_whole(box):
    """`format-1` was stored by the first release. Every later one must keep this passing."""
    shutil.copytree(Path(__file__).with_name("format-1"), box.home)
    with contextlib.closing(sqlite3.connect(box.home / "sessions.db")) as db:
        db.executescript((box.home / "sessions.sql").read_text())
    task = box.call("task.status", id=1)
    assert (task["state"], task["wait"], task["workers"]) == ("open", "unseen", [1, 2])
    assert [entry["kind"] for entry in task["history"]] == ["started", "ended"] * 2
    assert (task["workspace"], box.call("task.status", id=3)["workspace"]) == ("copy", "in_place")
    first = box.call("worker.status", id=1)
    assert (first["report"], first["files"]) == ("写好了", [{"path": "a.txt", "change": "added"}])
    assert box.cli("logs", 3).stdout == "hello\n"
    profile = box.call("profile.show", name="work")
    assert (profile["usage"]["input_tokens"], list(profile["env"])) == (700, ["KEY"])
    assert box.finish("true")["id"] == 4


def test_a_failure_that_the_second_format_stored_still_needs_force(box):
    stored_home.unpack(box, Path(__file__).with_name("format-2.tar.xz"))
    with contextlib.closing(sqlite3.connect(box.home / "sessions.db")) as db, db:
        db.execute(
            "UPDATE workers SET facts = json_set(coalesce(facts, '{}'), '$.check', json(?)) "
            "WHERE id = (SELECT max(id) FROM workers WHERE task = 2)",
            ['{"command": "false", "exit_code": 1, "passed": false, "output": "", "attempts": 1}'],
        )
    stored_home.serve(box)
    assert [box.call("task.status", id=it)["verdict"] for it in (2, 3)] == ["failed", None]
    with pytest.raises(Refused, match="the check failed"):
        box.call("task.apply", id=2)
    started = box.call("task.check", id=2, command="true", client_env=stored_home.ENV)
    assert box.call("worker.wait", id=started["id"])["verdict"] == "passed"
    assert box.call("task.status", id=2)["check"]["command"] == "true"


def test_the_second_format_opens_whole(box):
    """The release of format 2 made this fixture. Every later release must keep this passing."""
    stored_home.unpack(box, Path(__file__).with_name("format-2.tar.xz"))
    stored_home.serve(box)
    task = box.call("task.status", id=1)
    worker = task["worker"]
    assert (worker["report"], worker["check"]["output"]) == ("写好了", "fine\n")
    # That release never ran a check with the tests as they were, so its passes do not stand.
    assert (task["verdict"], task["check"]["verdict"]) == ("stale", "passed")
    assert worker["meter"]["budget"]["used"] == pytest.approx(0.12)
    assert [entry["kind"] for entry in task["history"]][-2:] == ["closed", "reopened"]
    assert box.call("usage.list")["rows"][0]["input_tokens"] == 100
    assert box.call("profile.show", name="work")["options"] == {"gateway": True}
    assert output(box.events(3)) == bytes(300_000)
    assert box.call("task.status", id=5)["pruned"]

    box.call("task.undo", id=4)
    assert (box.project / "notes").read_text() == "mine\n"
    assert (box.project / "rows").read_text() == "the only copy\n"
    assert [(box.project / name).exists() for name in ("made", "coverage")] == [False, True]
    box.call("task.undo", id=1)
    assert [(box.project / name).read_text() for name in ("a.txt", ".env")] == ["one\n", "old\n"]
    assert box.call("task.status", id=2)["applied"] == "some"
    box.call(
        "task.continue", id=2, text="RUN git log -1 --format=%s >d", client_env=stored_home.ENV
    )
    assert box.call("worker.wait", id=6)["state"] == "done"
    assert box.call("task.apply", id=2)["files"] == ["c", "d"]
    assert (box.project / "d").read_text() == "B\n"


def test_the_third_format_opens_whole(box):
    """`stored_home.py` made this fixture. Every later release must keep this passing."""
    stored_home.unpack(box, Path(__file__).with_name("format-3.tar.xz"))
    stored_home.serve(box)
    assert box.call("task.status", id=1)["worker"]["report"] == "写好了"
    assert box.call("task.status", id=5)["pruned"]
    assert box.call("task.status", id=4)["held"]
    assert box.call("task.apply", id=4)["files"] == ["held"]

    assert box.call("task.apply", id=6, paths=["data/out"])["files"] == ["data/out"]
    assert git(box, "log", "--format=%s").stdout == b"Notes\nFirst\n"
    box.call("task.undo", id=6)
    assert git(box, "log", "--format=%s").stdout == b"First\n"
    assert (box.project / "notes").read_text() == "mine\n"
    box.call("task.undo", id=1)
    assert (box.project / "a.txt").read_text() == "one\n"

    assert box.call("task.status", id=2)["applied"] == "some"
    box.call(
        "task.continue", id=2, text="RUN git log -1 --format=%s >d", client_env=stored_home.ENV
    )
    assert box.call("worker.wait", id=12)["state"] == "done"
    assert box.call("task.apply", id=2)["files"] == ["c", "d"]
    assert (box.project / "d").read_text() == "B\n"

    verdicts = [box.call("task.status", id=number)["check"]["verdict"] for number in (7, 9)]
    assert verdicts == ["passed", "failed"]
    assert box.call("task.status", id=10)["landed"]["branch"] == "side"
    assert box.call("task.apply", id=7)["files"] == ["good"]


def test_text_from_an_older_format_is_quoted(box):
    shutil.copytree(Path(__file__).with_name("format-1"), box.home)
    with contextlib.closing(sqlite3.connect(box.home / "sessions.db")) as db:
        db.executescript((box.home / "sessions.sql").read_text())
        db.executescript("""UPDATE workers SET error = 'Broke.', warnings = '["Mind."]'""")
    worker = box.call("worker.status", id=1)
    assert (worker["error"], worker["warnings"]) == ("Broke.", ["Mind."])
    assert worker["error_message"] == {"code": "common.quoted", "args": {"text": "Broke."}}
    assert worker["warning_messages"] == [{"code": "common.quoted", "args": {"text": "Mind."}}]
    assert "without a code" not in (box.home / "supervisor.log").read_text()


def test_message_codes_outlast_a_crash(box):
    serve_with(
        box,
        """from agent_box.text.messages.common import QUOTED
from agent_box_supervisor.workers.live_worker import LiveWorker
announce_start = LiveWorker.announce_start
def with_messages(worker):
    announce_start(worker)
    worker.warn(QUOTED(text="Mind."))
    worker.reporter.emit({"kind": "notice", "code": "retry", "text": QUOTED(text="Again.")})
LiveWorker.announce_start = with_messages""",
    )
    box.finish("true")
    box.call("worker.cancel", id=1)
    box.await_output(box.start("echo ready; sleep 999"), "ready")
    for _ in ("recovered from the log", "read from the row"):
        box.kill_supervisor()
        second, first = box.call("task.list", state="all")["tasks"]
        assert first["worker"]["warning_messages"][0]["args"] == {"text": "Mind."}
        assert first["history"][-1]["detail_message"]["code"] == "task_state.not_running"
        assert second["worker"]["error_message"]["code"] == "task_state.died_with_supervisor"
        for task in (first, second):
            assert task["worker"]["progress"]["notice_message"]["args"] == {"text": "Again."}
