"""When a stop is answered, nothing is left."""

import random
import signal
import time

import pytest

from tests.support.box import eventually, read_each
from tests.support.rpc import Refused, output
from tests.support.scenes import inbox, stub_profile
from tests.support.workloads import EVASIVE, LARGE_TREE, Census, serve_with


@pytest.mark.fault(1)
@pytest.mark.parametrize(("script", "least"), [(EVASIVE, 7), (LARGE_TREE, 300)], ids=["5", "300"])
@pytest.mark.fast
def test_nothing_is_alive_when_cancel_answers(box, script, least):
    box.configure(max_running=1)
    number = box.start(script)
    box.await_output(number, "ready")
    with Census(box) as census, box.connect() as rpc:
        assert len(census) >= least
        assert rpc.call("worker.cancel", id=f"#{number}")["cancelled"] is True
        assert census.alive() == []
        assert rpc.call("worker.run", **box.params("true"))["id"] == number + 1
    worker = box.call("worker.status", id=number)
    assert (worker["state"], worker["exit_code"]) == ("cancelled", 137)


@pytest.mark.fault(2)
def test_two_hundred_runs_cancelled_at_once(box):
    chance = random.Random(2)
    with box.connect() as rpc:
        for round_ in range(200):
            number = rpc.call("worker.run", **box.params(EVASIVE))["id"]
            time.sleep(chance.uniform(0, 0.02) * (round_ % 2))  # the input, not a wait
            assert rpc.call("worker.cancel", id=number)["cancelled"] is True
            assert box.sandboxed() == []
        workers = rpc.call("worker.list", limit=500)["workers"]
    assert [worker["state"] for worker in workers] == ["cancelled"] * 200


def test_a_cancel_that_overtakes_the_start(box):
    """The id is guessed, so that the stop can arrive while the sandbox is being built."""
    with box.connect() as rpc:
        for number in range(1, 41):
            started = rpc.send("worker.run", **box.params("sleep 999", scratch=number % 2 == 0))
            while True:
                try:
                    assert rpc.call("worker.cancel", id=number)["cancelled"] is True
                    break
                except Refused as refusal:
                    if refusal.kind != "not_found":
                        raise
            assert box.sandboxed() == []
            assert rpc.result(started)["id"] == number
            assert rpc.call("worker.status", id=number)["state"] == "cancelled"


def test_an_agent_stopped_at_its_gate_never_runs(box):
    """The scan holds it at the gate. The kill is late, so that an opened gate would show."""
    stub_profile(box)
    box.script("claude", "touch ran")
    serve_with(
        box,
        """import anyio, time
from agent_box_supervisor.process import process_tree
from agent_box_supervisor.workspace import scan
real = scan.scan
def slow_once(*_, **__):
    scan.scan = real
    time.sleep(999)
scan.scan = slow_once
kill = process_tree.ProcessTree.kill
async def late(tree):
    await anyio.sleep(0.3)
    await kill(tree)
process_tree.ProcessTree.kill = late""",
    )
    with box.connect() as rpc:
        rpc.send("worker.run", **box.params(profile="work", prompt="two\nlines", snapshot=False))
        eventually(lambda: rpc.call("worker.list")["workers"])
        assert rpc.call("worker.cancel", id=1)["cancelled"] is True
    assert not (box.project / "ran").exists()


def test_of_racing_cancels_of_a_launch_one_is_the_stop(box):
    stub_profile(box)
    box.script("claude", "echo ready; sleep 999")
    assert box.spawn("launch", "work").stdout.readline() == b"ready\n"
    with box.connect() as rpc:
        wait = rpc.send("worker.wait", id=1)
        asked = [rpc.send("worker.cancel", id=1) for _ in range(3)]
        assert [rpc.result(request)["cancelled"] for request in asked] == [True, False, False]
        assert rpc.result(wait)["state"] == "cancelled"


def test_of_racing_cancels_one_is_the_stop(box):
    number = box.start("sleep 999")
    with box.connect() as rpc:
        asked = [rpc.send("worker.cancel", id=number, by=f"client {n}") for n in range(5)]
        answers = [rpc.result(request) for request in asked]
    assert [answer["cancelled"] for answer in answers] == [True, False, False, False, False]
    coded = {"code": "task_state.not_running", "args": {"id": 1}}
    assert answers[1].pop("coded_message") == coded
    assert answers[1] == {"id": 1, "cancelled": False, "message": "Worker #1 is not running."}
    story = box.call("task.status", id=number)["history"]
    stops = [(entry["kind"], entry["by"]) for entry in story if entry["kind"].startswith("stop")]
    assert stops == [
        ("stopped", "client 0"),
        *[("stop_failed", f"client {n}") for n in range(1, 5)],
    ]


def test_a_stop_that_races_the_end_tells_the_truth(box):
    chance, states = random.Random(4), set()
    with box.connect() as rpc:
        for _ in range(100):
            script = f"sleep {chance.choice([0, 0.002, 0.004, 0.008, 0.03])}"
            number = rpc.call("worker.run", **box.params(script))["id"]
            time.sleep(chance.choice([0, 0.004, 0.008, 0.06]))  # the input, not a wait
            cancelled = rpc.call("worker.cancel", id=number)["cancelled"]
            worker = rpc.call("worker.wait", id=number, take=False)
            expected = ("cancelled", 137) if cancelled else ("done", 0)
            assert (worker["state"], worker["exit_code"]) == expected
            assert (number in inbox(box)) is not cancelled
            states.add(worker["state"])
    assert states == {"cancelled", "done"}


def test_an_unconfirmed_kill_is_not_called_a_cancel(box):
    """No test can make a process unkillable, so the confirmation is held back instead."""
    serve_with(
        box,
        f"""import anyio, os
from agent_box_supervisor.process import process_tree
from agent_box_supervisor.workers import pool
pool.CONFIRM_SECONDS = 0.2
kill = process_tree.ProcessTree.kill
async def stuck(tree):
    while not os.path.exists({str(box.root / "unstuck")!r}):
        await anyio.sleep(0.01)
    await kill(tree)
process_tree.ProcessTree.kill = stuck""",
    )
    number = box.start("sleep 999")
    with pytest.raises(Refused, match="not confirmed") as refused:
        box.call("task.close", id=number, if_running="stop")
    task = box.call("task.status", id=number)
    assert refused.value.kind == "sandbox"
    assert (task["state"], task["worker"]["state"]) == ("open", "running")
    assert task["history"][-1]["kind"] == "stop_failed"
    (box.root / "unstuck").touch()
    assert box.call("worker.wait", id=number)["state"] == "cancelled"


@pytest.mark.fast
def test_the_time_limit_kills_the_tree(box):
    worker = box.finish(EVASIVE, timeout_ms=300)
    assert (worker["state"], worker["exit_code"]) == ("timed_out", 137)
    assert worker["elapsed_ms"] >= 300
    assert box.sandboxed() == []


def test_the_time_limit_is_two_hours_unless_configured(box):
    assert box.finish("true")["timeout_ms"] == 7_200_000
    with pytest.raises(Refused, match="No worker may run longer than 2h"):
        box.start("true", timeout_ms=7_200_001)
    box.configure(job_max_ms=100)
    assert box.finish("sleep 999")["state"] == "timed_out"


@pytest.mark.fault(4)
def test_a_child_that_holds_the_pipes_does_not_delay_the_end(box):
    assert box.stdout("sleep 999 & setsid sleep 999 & echo result") == "result\n"
    assert box.sandboxed() == []


@pytest.mark.fault(4)
@pytest.mark.parametrize("outsider", [["sleep", "999"], ["yes"]], ids=["silent", "writing"])
def test_nor_does_a_process_outside_that_was_given_the_pipes(box, outsider):
    number = box.start("echo ready; sleep 999")
    box.await_output(number, "ready")
    [inside] = eventually(
        lambda: [p for p, name in read_each(box.sandboxed()).items() if name == "sleep"]
    )
    with open(f"/proc/{inside.pid}/fd/1", "wb") as stdout:
        box.spawn(*outsider[1:], program=outsider[0], stdout=stdout)
    assert box.call("worker.cancel", id=number)["cancelled"] is True


@pytest.mark.fault(6)
def test_a_commands_stdin_is_empty(box):
    assert box.stdout("cat; readlink /proc/self/fd/0") == "/dev/null\n"


def test_a_command_that_kills_itself_was_not_cancelled(box):
    worker = box.finish("kill -KILL $$")
    assert (worker["state"], worker["exit_code"]) == ("failed", 137)


@pytest.mark.fast
def test_a_clients_death_stops_nothing(box):
    client = box.spawn("run", "--", "sh", "-c", "echo ready; until [ -e go ]; do sleep 0.02; done")
    assert client.stdout.readline() == b"ready\n"
    client.kill()
    client.wait()
    (box.project / "go").touch()
    assert box.call("worker.wait", id=1)["state"] == "done"


@pytest.mark.fast
def test_shutdown_stops_workers_and_answers_their_watchers(box):
    numbers = [box.start(EVASIVE), box.start(EVASIVE)]
    with box.connect() as watcher, box.connect() as rpc:
        watch = watcher.send("worker.watch", id=1)
        watcher.until(lambda _: b"ready" in output(watcher.notes))
        with pytest.raises(Refused, match="would stop #1") as refused:
            rpc.call("supervisor.shutdown", if_idle=True)
        assert refused.value.data["running"] == numbers
        assert rpc.call("supervisor.shutdown") == {"stopped": numbers}
        assert box.sandboxed() == []
        assert watcher.result(watch)["state"] == "cancelled"
    eventually(lambda: not box.processes())
    assert inbox(box) == []


@pytest.mark.fast
def test_sigterm_interrupts_workers_and_leaves_their_results_unseen(box):
    server = serve_with(box, "")
    box.await_output(box.start(EVASIVE), "ready")
    server.send_signal(signal.SIGTERM)
    assert server.wait() == 0
    assert box.processes() == []
    assert not (box.home / "supervisor.sock").exists()
    assert box.call("worker.status", id=1)["state"] == "interrupted"
    assert inbox(box) == [1]
