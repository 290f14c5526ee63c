"""`agent_box.sessions` and `agent-box sessions`."""

import fcntl
import os
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from agent_box import sessions
from agent_box.core import database
from agent_box.core.database import schema
from agent_box.core.settings.home import Home
from agent_box.sessions import (
    cleanup_stale_sessions,
    fetch_sessions,
    latest_cwd_for,
    record_exit,
    record_launch,
)
from agent_box_protocol import BoxError


@pytest.fixture(autouse=True)
def home(box, monkeypatch):
    monkeypatch.setenv("AGENT_BOX_HOME", str(box.home))
    return Home()


@pytest.fixture
def db(home):
    with closing(schema.connect(home)) as db:
        yield db


def launch(profile="work", cwd="/a", pid=None):
    return record_launch(profile, "cc", cwd, "新会话", pid or os.getpid())


def active():
    return [row["id"] for row in fetch_sessions(active_only=True)]


def test_record_launch_and_exit():
    number = record_launch("决策者", "cc", "/srv/项目", "新会话", os.getpid())
    [row] = fetch_sessions()
    assert re.fullmatch(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d", row.pop("launched_at"))
    assert row == {
        "id": number,
        "profile": "决策者",
        "agent_type": "cc",
        "cwd": "/srv/项目",
        "mode": "新会话",
        "pid": os.getpid(),
        "exited_at": None,
        "exit_code": None,
    }
    record_exit(number, 3)
    [ended] = fetch_sessions()
    assert ended["exit_code"] == 3
    assert ended["exited_at"] >= ended["launched_at"]
    for other in (number, number + 1, 10**30):
        record_exit(other, 0)
    assert fetch_sessions() == [ended]


def test_fetch_active_only():
    first, second, third = launch(), launch(), launch()
    record_exit(second, 0)
    assert active() == [third, first]
    assert [row["id"] for row in fetch_sessions(limit=2)] == [third, second]
    assert [row["id"] for row in fetch_sessions(True, 1)] == [third]


def test_latest_cwd():
    assert latest_cwd_for("work") is None
    for profile, cwd in [("work", "/a"), ("work", "/b"), ("work", ""), ("work", None), ("x", "/c")]:
        launch(profile, cwd)
    assert latest_cwd_for("work") == "/b"
    launch(cwd=os.fsdecode(b"/\xff"))
    assert latest_cwd_for("work") == "/\ufffd"


def test_cleanup_stale(box):
    process = box.spawn("999", program="sleep")
    dead, alive = launch(pid=process.pid), launch()
    assert cleanup_stale_sessions() == 0
    process.kill()
    process.wait()
    assert cleanup_stale_sessions() == 1
    assert cleanup_stale_sessions() == 0
    assert [row["exit_code"] for row in fetch_sessions()] == [None, -1]
    assert active() == [alive]
    record_exit(dead, 9)  # its owner knew better than cleanup
    assert fetch_sessions()[1]["exit_code"] == 9


def add_earlier(db, pid, launched_at=None):
    """A row as the earlier launcher wrote it, with no identity."""
    return db.execute(
        "INSERT INTO sessions (profile, agent_type, pid, launched_at) VALUES ('a', 'cc', ?, ?)",
        (pid, launched_at or schema.timestamp()),
    ).lastrowid


def test_cleanup_is_not_fooled_by_a_zombie(box, db):
    process = box.spawn(program=box.script("a) Z (b", "read -r _"))
    launch(pid=process.pid)
    add_earlier(db, process.pid)
    assert cleanup_stale_sessions() == 0
    process.kill()
    os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
    assert cleanup_stale_sessions() == 2


@pytest.mark.fault(14)
@pytest.mark.parametrize("part", [1, 2], ids=["reused pid", "reboot"])
def test_cleanup_is_not_fooled_by_another_process_with_that_pid(db, part):
    launch()
    parts = db.execute("SELECT identity FROM launches").fetchone()[0].split(".")
    parts[part] += "0"
    db.execute("UPDATE launches SET identity = ?", (".".join(parts),))
    assert cleanup_stale_sessions() == 1


@pytest.mark.fault(14)
def test_cleanup_judges_rows_without_an_identity_by_their_time(box, db):
    young = box.spawn("999", program="sleep").pid
    a_while_ago = time.strftime(schema.TIME_FORMAT, time.gmtime(time.time() - 120))
    kept = [add_earlier(db, young), add_earlier(db, None)]
    add_earlier(db, young, a_while_ago)
    for pid in (1, None):
        add_earlier(db, pid, "2001-01-01 00:00:00")
    for pid in (-1, "self", 2**40):
        add_earlier(db, pid)
    assert cleanup_stale_sessions() == 6
    assert active() == kept[::-1]


def test_nothing_here_ends_a_running_worker(box):
    worker = box.start("sleep 999")
    record_exit(worker, 0)
    assert f"cancel {worker}" in box.cli("sessions", "--exit", worker, 0, code=75).stderr
    assert cleanup_stale_sessions() == 0
    assert box.call("session.cleanup") == {"cleaned": 0}
    assert active() == [worker]
    ended = box.finish("exit 4")["id"]
    record_exit(ended, 0)
    assert fetch_sessions()[0]["exit_code"] == 4


def test_a_dead_supervisors_worker_is_closed_and_then_marked_interrupted(box):
    worker = box.start("sleep 999")
    box.kill_supervisor()
    assert cleanup_stale_sessions() == 1
    assert box.call("worker.status", id=worker)["state"] == "interrupted"


def test_another_probe_is_not_taken_for_a_supervisor(box):
    box.start("sleep 999")
    box.kill_supervisor()
    with open(box.home / "supervisor.lock") as lock:
        fcntl.flock(lock, fcntl.LOCK_SH)
        assert cleanup_stale_sessions() == 1


WRITER = """
import os, sys
from agent_box.sessions import *
sys.stdin.read()
for code in range(25):
    number = record_launch(sys.argv[1], "cc", "/a", None, os.getpid())
    assert cleanup_stale_sessions() == 0
    record_exit(number, code)
"""


def test_many_processes_write_while_the_supervisor_does(box):
    names = [f"writer{n}" for n in range(8)]
    writers = [box.spawn("-c", WRITER, name, program=sys.executable) for name in names]
    for writer in writers:
        writer.stdin.close()
    workers = []
    while len(workers) < 3 or any(writer.poll() is None for writer in writers):
        workers.append(box.finish("exit 5")["id"])
    assert [writer.stderr.read() for writer in writers] == [b""] * 8
    rows = fetch_sessions(limit=0)[::-1]
    for name in names:
        assert [row["exit_code"] for row in rows if row["profile"] == name] == list(range(25))
    supervised = [(row["id"], row["exit_code"]) for row in rows if row["profile"] == "default"]
    assert supervised == [(worker, 5) for worker in workers]


def test_threads_share_it():
    with ThreadPoolExecutor(8) as pool:
        numbers = list(pool.map(lambda _: launch(), range(40)))
        list(pool.map(record_exit, numbers, numbers))
    assert [row["exit_code"] for row in fetch_sessions()] == list(range(40, 0, -1))


def test_reading_does_the_same_work_for_100_rows_as_for_100_000(home, db):
    def steps(count):
        with schema.transaction(db):
            db.executemany(
                "INSERT INTO sessions (profile, agent_type, launched_at, exited_at) "
                "VALUES ('other', 'cc', '', '')",
                [()] * count,
            )
        taken = []
        db.set_progress_handler(lambda: taken.append(1), 1)
        assert len(database.list_sessions(db, home, active=False, limit=50)) == 50
        assert len(database.list_sessions(db, home, active=True, limit=50)) == 1
        assert database.latest_cwd(db, "work") == "/a"
        assert database.cleanup(db, home) == 0
        db.set_progress_handler(None, 1)
        return len(taken)

    launch()
    few = steps(100)
    assert steps(100_000) <= few


def test_it_is_five_functions_on_the_standard_library():
    assert len(sessions.__all__) == 5
    code = (
        "import sys; before = set(sys.modules); "
        "import agent_box.sessions as s; s.fetch_sessions(); "
        "new = {name.partition('.')[0] for name in set(sys.modules) - before}; "
        "print(*sorted(new - sys.stdlib_module_names))"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert loaded.split() == ["agent_box", "agent_box_protocol"]


def test_a_damaged_database_is_an_error_with_a_way_out(box, home):
    home.ensure()
    (box.home / "sessions.db").write_text("not a database, " * 99)
    with pytest.raises(BoxError, match="damaged"):
        fetch_sessions()
    assert "agent-box status" in box.cli("sessions", code=1).stderr


def test_the_command(box):
    assert box.json("sessions") == []
    numbers = [launch("决策者", "/a\x1b[2J") for _ in range(52)]
    assert box.cli("sessions", "--exit", f"#{numbers[-1]}", -2).stdout == "ok\n"
    assert box.cli("sessions", "--exit", 999, 0).stdout == "ok\n"
    assert box.cli("sessions", "--cleanup").stdout == "0\n"
    assert box.json("sessions") == fetch_sessions()
    assert len(box.json("sessions")) == 50
    assert len(box.json("sessions", "--active", "--limit", 0)) == 51
    _, ended, running = box.cli("sessions", "--limit", 2).stdout.splitlines()
    assert ended.split()[:4] == ["#52", "决策者", "cc", "new"]
    assert ended.split()[-2:] == ["-2", "/a\\x1b[2J"]
    assert "active" in running
    assert "新会话" in box.cli("sessions", env={"AGENT_BOX_LANG": "zh"}).stdout
    for bad in (["--limit", -1], ["--exit", "x", 0], ["--exit", 1, "x"], ["--exit", 1]):
        box.cli("sessions", *bad, code=2)
    assert not (box.home / "supervisor.lock").exists()


def test_it_loads_neither_ctypes_nor_an_event_loop(home):
    code = (
        "import sys, agent_box.sessions as s; s.fetch_sessions(); s.cleanup_stale_sessions(); "
        "print({'asyncio', 'ctypes'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
