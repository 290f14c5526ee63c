"""However the supervisor dies, its workers die too, and the next one tells the truth."""

import contextlib
import os
import random
import signal
import sqlite3
import time

import psutil
import pytest

from tests.support.box import end_process, eventually, read_each
from tests.support.rpc import output
from tests.support.scenes import GATE, STUB, inbox, open_gate, stub_profile
from tests.support.workloads import EVASIVE, serve_with


@pytest.mark.fault(13)
@pytest.mark.fault(17)
def test_after_sigkill_workers_are_gone_and_interrupted(box):
    for _ in range(2):
        box.await_output(box.start(EVASIVE), "ready")
    box.kill_supervisor()
    eventually(lambda: not box.processes())
    assert (box.home / "supervisor.sock").exists()
    workers = box.json("status")
    assert [(w["state"], w["exit_code"]) for w in workers] == [("interrupted", None)] * 2
    assert box.json("sessions", "--active") == []
    assert inbox(box) == [2, 1]
    events = box.events(1)
    assert [event["kind"] for event in events] == ["started", "output", "ended"]
    assert output(events) == b"ready\n"


def test_work_that_was_seen_can_be_continued_after_a_crash(box):
    stub_profile(box)
    box.script("claude", f"{box.bin / 'stub'} | {{ head -n 2 >two; cat two; }}; sleep 999")
    box.script("stub", STUB)
    serve_with(
        box,
        """import anyio
from agent_box_supervisor.store import records
remember = records.remember
async def slowly(*args):
    await anyio.sleep(0.5)
    await remember(*args)
records.remember = slowly""",
    )
    number = box.start(profile="work", prompt="RUN true")
    with box.connect() as rpc:
        rpc.send("worker.watch", id=number)
        rpc.until(lambda event: event["kind"] == "action")
    box.kill_supervisor()
    assert box.call("task.continue", id=number, client_env=box.env)["task"] == number


def test_a_bug_that_ends_the_supervisor_ends_its_workers_too(box):
    server = serve_with(
        box,
        f"""import anyio, os
from agent_box_supervisor.rpc import systemd
async def bug():
    while not os.path.exists({str(box.root / "bug")!r}):
        await anyio.sleep(0.01)
    raise RuntimeError("a bug")
systemd.watchdog = bug""",
    )
    box.await_output(box.start(EVASIVE), "ready")
    (box.root / "bug").touch()
    assert server.wait(30) == 1
    assert box.processes() == []
    assert not (box.home / "supervisor.off").exists()
    assert box.call("worker.status", id=1)["state"] == "interrupted"


def test_sigkill_during_a_start_leaks_nothing(box):
    chance = random.Random(7)
    ran = box.project / "ran"
    for last in [False] * 24 + [True]:
        with box.connect() as rpc:
            pid = rpc.call("hello")["pid"]
            began = time.monotonic()
            number = rpc.call("worker.run", **box.params("true"))["id"]
            one_start = time.monotonic() - began
            assert rpc.call("worker.wait", id=number)["state"] == "done"
            for _ in range(2):
                rpc.send("worker.run", **box.params("echo x >>ran; sleep 999"))
            time.sleep(chance.uniform(0, 2 * one_start))  # the input, not a wait
            if last:  # Chance alone might put every kill before any command had run.
                eventually(lambda: ran.exists() and ran.read_text())
            box.crash(pid)
    interrupted = box.call("worker.list", state="interrupted", limit=500)["workers"]
    assert (
        sum(worker["pid"] is not None for worker in interrupted) >= ran.read_text().count("x") > 0
    )


def test_a_sandbox_that_cannot_yet_die_with_its_parent_runs_nothing(box):
    """This bwrap never arms its death signal, which holds open the window that a real one has."""
    box.script(
        "bwrap",
        """#!/usr/bin/python3
import os, shutil, sys
given = int(sys.argv[2])
words = os.pread(given, 1 << 20, 0).replace(b"--die-with-parent\\0", b"")
os.ftruncate(given, os.pwrite(given, words, 0))
path = os.pathsep.join(["/usr/local/bin", os.defpath])
os.execv(shutil.which("bwrap", path=path), sys.argv)""",
    )
    serve_with(
        box,
        "import anyio\nfrom agent_box_supervisor.store import records\n"
        "records.begin = lambda *_, **__: anyio.sleep(999)",
    )
    with box.connect() as rpc:
        rpc.send("worker.run", **box.params("touch ran; sleep 999"))
        eventually(lambda: "sh" in read_each(box.sandboxed()).values())
        box.kill_supervisor()
    eventually(lambda: not box.processes())
    assert not (box.project / "ran").exists()


@pytest.mark.fault(3)
def test_a_worker_outlives_the_supervisors_pool_threads(box):
    server = serve_with(
        box, "from anyio._backends._asyncio import WorkerThread\nWorkerThread.MAX_IDLE_TIME = 0"
    )
    with box.connect() as rpc:
        for request in [rpc.send("profile.list") for _ in range(20)]:
            rpc.result(request)
    number = box.start(GATE)
    supervisor = psutil.Process(server.pid)
    main_threads_children = f"/proc/{server.pid}/task/{server.pid}/children"
    with open(main_threads_children) as children:
        assert str(box.call("worker.status", id=number)["pid"]) in children.read().split()
    eventually(lambda: box.call("profile.list") and supervisor.num_threads() <= 3)
    open_gate(box)
    assert box.call("worker.wait", id=number)["state"] == "done"


@pytest.mark.fault(14)
def test_stored_pids_are_never_signalled(box):
    box.start("sleep 999")
    box.kill_supervisor()
    bystander = box.spawn("999", program="sleep")
    (box.home / "supervisor.lock").write_text(f"{bystander.pid}\n")
    with contextlib.closing(sqlite3.connect(box.home / "sessions.db")) as db, db:
        db.execute("UPDATE sessions SET pid = ?", (bystander.pid,))
    assert box.json("cancel", 1, code=1)["cancelled"] is False
    box.cli("shutdown")
    assert bystander.poll() is None


@pytest.mark.fault(15)
def test_ten_commands_at_once_start_one_supervisor(box):
    clients = [box.spawn("status") for _ in range(10)]
    assert [client.wait() for client in clients] == [0] * 10
    eventually(lambda: len(box.processes()) == 1)
    assert (box.home / "supervisor.log").read_text().count('"serving"') == 1
    assert "already serves" in box.cli("serve", code=75).stderr
    assert box.call("hello")["pid"] == box.processes()[0].pid


def test_a_killed_guard_is_replaced(box):
    box.finish("true")
    [guard] = psutil.Process(box.call("hello")["pid"]).children()
    end_process(guard.pid)
    assert box.finish("true")["state"] == "done"


def test_killing_bwrap_from_outside_ends_the_worker(box):
    number = box.start(EVASIVE)
    box.await_output(number, "ready")
    os.kill(box.call("worker.status", id=number)["pid"], signal.SIGKILL)
    assert box.call("worker.wait", id=number)["state"] == "failed"
    assert box.sandboxed(own_git=True) == []


def test_a_home_too_deep_for_a_socket_address(box):
    env = {"AGENT_BOX_HOME": str(box.root / ("deep" * 40))}
    assert box.cli("run", "--", "echo", "hi", env=env).stdout == "hi\n"
    box.cli("shutdown", env=env)


@pytest.mark.fault(32)
def test_a_jumping_wall_clock_changes_no_deadline_or_order(box):
    offset = box.root / "offset"
    offset.symlink_to("0")
    serve_with(
        box,
        f"""import os, time
real = time.time
time.time = lambda: real() + 3600 * int(os.readlink({str(offset)!r}))""",
    )
    script = "for n in 1 2 3; do until [ -e $n ]; do sleep 0.02; done; echo $n; done"
    number = box.start(script, timeout_ms=3_600_000)
    for step, hours in enumerate([3, 2, -1], 1):
        (box.root / "next").symlink_to(str(hours))
        (box.root / "next").replace(offset)
        (box.project / str(step)).touch()
        box.await_output(number, str(step))
    worker = box.call("worker.wait", id=number)
    assert worker["state"] == "done"
    assert 0 <= worker["elapsed_ms"] < 3_600_000
    assert worker["launched_at"] <= worker["exited_at"]
    times = [event["at"] for event in box.events(number)]
    assert times == sorted(times)
    assert times[0][:13] != times[-1][:13]
