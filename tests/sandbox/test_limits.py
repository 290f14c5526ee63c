import os
from pathlib import Path

import pytest

from agent_box.core.sandbox import cgroups, limit_mechanisms
from tests.support.rpc import Refused

MIB = 1 << 20
CAP = 30

# At most 3 * CAP children, so it is harmless if the cap fails.
FORKS = f"""
import os, signal, time
children = 0
while children < {3 * CAP}:
    try:
        if os.fork() == 0:
            os.setsid()
            signal.pause()
        children += 1
    except BlockingIOError:
        print("capped at", children, flush=True)
        time.sleep(0.05)
print("never capped", flush=True)
signal.pause()
"""


@pytest.fixture
def bystander(box):
    """Starts a second worker. Calling the result checks that it is unharmed."""

    def start():
        worker = box.start("mkfifo go && echo up && cat go && echo fine >/tmp/file")
        box.await_output(worker, "up")

        def check():
            (box.project / "go").write_text("go")
            assert box.call("worker.wait", id=worker)["state"] == "done"

        return check

    return start


def test_a_fork_loop_stops_at_the_cap_and_is_cancelled_with_nothing_left(box):
    box.configure(max_processes=CAP)
    worker = box.start(argv=["/usr/bin/python3", "-c", FORKS])
    limits = box.call("worker.status", id=worker)["limits"]
    assert limits["processes_by"] == limit_mechanisms().processes_by
    box.await_output(worker, "capped at" if limits["processes_by"] else "never capped")
    if limits["processes_by"]:
        assert CAP - 2 <= len(box.sandboxed()) <= CAP + 2
        assert box.stdout("echo beside | cat") == "beside\n"
    assert box.call("worker.cancel", id=worker)["cancelled"]
    assert box.sandboxed() == []


def test_a_worker_that_fails_at_the_cap_is_told_why(box):
    box.configure(max_processes=CAP)
    worker = box.finish(f"for i in $(seq {3 * CAP}); do sleep 600 & done")
    if worker["limits"]["processes_by"]:
        assert f"limit of {CAP} processes" in worker["error"]
    else:
        assert (worker["state"], worker["limits"]["processes"]) == ("done", None)


@pytest.mark.fault(31)
def test_a_worker_over_its_memory_fails_alone(box, bystander):
    check = bystander()
    argv = ["/usr/bin/python3", "-c", f"print(len(b'x' * {256 * MIB}))"]
    worker = box.finish(argv=argv, memory_bytes=64 * MIB)
    assert worker["state"] == "failed"
    assert "memory at its limit of 64 MiB" in worker["error"]
    assert worker["limits"]["memory_by"] == limit_mechanisms().memory_by
    assert box.finish(argv=argv, memory_bytes=512 * MIB)["state"] == "done"
    check()


def test_a_worker_that_fills_a_folder_in_memory_fails_alone(box, bystander):
    box.configure(max_tmp_bytes=4 * MIB)
    check = bystander()
    box.stdout(f"head -c {8 * MIB} /dev/zero | tee /tmp/big >~/big")  # These are on the disk.
    worker = box.finish(f"head -c {8 * MIB} /dev/zero >/dev/shm/big")
    if worker["limits"]["tmp_bytes"]:
        assert worker["state"] == "failed"
        assert "/dev/shm, which holds 4 MiB" in worker["error"]
    else:
        assert worker["state"] == "done"
    check()


def test_no_limit_is_blamed_without_evidence(box):
    for script, code in [("kill -9 $$", 137), ("echo No space left on device >&2; exit 3", 3)]:
        worker = box.finish(script, memory_bytes=64 * MIB)
        assert worker["exit_code"] == code
        assert "Raise" not in (worker["error"] or "")


def test_a_memory_limit_too_small_to_start_is_refused(box):
    with pytest.raises(Refused, match="at least 4 MiB"):
        box.start("true", memory_bytes=2048)


def test_a_workers_cgroups_go_with_it(box):
    worker = box.start("echo up; sleep 600", memory_bytes=64 * MIB)
    box.await_output(worker, "up")
    supervisor = box.call("hello")["pid"]

    def groups():
        parents = {Path(parent.folder) for parent in cgroups.delegated().values()}
        return [it for parent in parents for it in parent.glob(f"agent-box-*-{supervisor}-*")]

    assert bool(groups()) == ("cgroup" in limit_mechanisms())
    box.call("worker.cancel", id=worker)
    box.call("worker.wait", id=worker)
    box.kill_supervisor(15)
    assert groups() == []


@pytest.mark.parametrize(
    ("own", "offered", "expected"),
    [
        ("agent-box.service", "cpu memory pids", {"memory", "pids"}),
        ("agent-box.service/supervisor", "pids", {"pids"}),
        ("agent-box.service", "", set()),
        ("terminal.scope", "memory pids", set()),
    ],
)
def test_only_the_services_own_v2_cgroup_counts_as_delegated(tmp_path, own, offered, expected):
    unit = tmp_path / "app.slice" / own.partition("/")[0]
    os.makedirs(tmp_path / "app.slice" / own)
    (unit / "cgroup.controllers").write_text(offered + "\n")
    mountinfo = f"35 24 0:30 / {tmp_path} rw,nosuid shared:9 - cgroup2 cgroup2 rw,nsdelegate\n"
    found = cgroups.find_parents(f"0::/app.slice/{own}\n", mountinfo)
    assert found == dict.fromkeys(expected, (str(unit), True))
