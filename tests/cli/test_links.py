"""A lost link is never an ending."""

import json
import signal

import pytest

from tests.support.box import AGENT_BOX, eventually
from tests.support.scenes import GATE, CuttableRelay, open_gate, read_until


def test_via_goes_before_or_after_the_command_or_in_a_variable(box):
    relay = CuttableRelay(box)
    box.cli("--via", relay.command, "status")
    box.cli("status", f"--via={relay.command}")
    box.cli("status", env={"AGENT_BOX_VIA": relay.command})
    assert len(relay.pids()) == 3
    assert "this machine only" in box.cli("--via", relay.command, "serve", code=2).stderr


def test_a_relay_client_sends_no_path_or_home(box):
    relay = CuttableRelay(box)
    env = {"PATH": f"{box.env['PATH']}:/client-only", "LC_TIME": "C"}
    box.cli("status")
    shown = box.cli("run", "--via", relay.command, "--", "env", env=env).stdout
    assert "LC_TIME=C\n" in shown
    assert "/client-only" not in shown


def test_output_resumes_after_a_dropped_link_with_no_gap_or_repeat(box):
    relay = CuttableRelay(box)
    # No PATH is sent through a relay, so the gate's folder must be named.
    options = ["--via", relay.command, "--ro", box.bin]
    run = box.spawn("run", *options, "--", "sh", "-c", f"echo a; {GATE}; echo b")
    assert read_until(run.stdout, "a\n") == b"a\n"
    relay.cut()
    open_gate(box)
    rest, said = run.communicate()
    assert (run.returncode, rest) == (0, b"b\n")
    assert b"Lost the link" in said
    assert b"Reconnected" in said


def test_a_link_that_stays_down_is_69_and_the_worker_runs_on(box):
    relay = CuttableRelay(box)
    run = box.spawn("run", "--via", relay.command, "--", "sh", "-c", "echo up; sleep 99")
    read_until(run.stdout, "up")
    relay.cut(for_good=True)
    assert run.wait() == 69
    assert b"may still be running" in run.stderr.read()
    assert box.json("status", 1)["state"] == "running"
    refusal = box.cli("cancel", 1, "--via", relay.command, code=69)
    assert "no route" in refusal.stderr
    assert refusal.stdout == ""


def test_a_start_whose_answer_was_lost_starts_nothing_twice(box):
    # The first link ends in place of passing on the new worker.
    script = (
        f"[ -e {box.root}/dropped ] && exec {AGENT_BOX} relay\ntouch {box.root}/dropped\n"
        f"exec bash -c 'exec sed -u /launched_at/Q < <(exec {AGENT_BOX} relay)'"
    )
    done = box.cli("run", "-d", "--via", box.script("lossy", script), "--", "sleep", "99")
    assert "Lost the link" in done.stderr
    assert done.stdout == "1\n"
    assert [worker["id"] for worker in box.json("status")] == [1]


@pytest.mark.fault(17)
def test_a_crash_is_told_by_the_next_supervisor(box):
    run = box.spawn("run", "--", "sh", "-c", "echo up; sleep 99")
    read_until(run.stdout, "up")
    box.kill_supervisor()
    assert run.wait() == 137
    assert b"interrupted" in run.stderr.read()


def test_attached_clients_never_undo_a_shutdown(box):
    run = box.spawn("run", "--", "sh", "-c", "echo up; sleep 99")
    read_until(run.stdout, "up")
    watch = box.spawn("status", "-w")
    read_until(watch.stdout, "running")
    assert box.json("shutdown") == {"stopped": [1]}
    assert (run.wait(), watch.wait()) == (137, 0)
    assert box.processes() == []


@pytest.mark.parametrize("remote", [False, True])
def test_shutdown_is_fine_twice_and_starts_nothing(box, remote):
    via = ["--via", CuttableRelay(box).command] if remote else []
    box.start("sleep 99")
    box.cli("shutdown", "--if-idle", *via, code=75)
    assert "has stopped" in box.cli("shutdown", *via).stdout
    assert box.sandboxed() == []
    assert "No supervisor" in box.cli("shutdown", *via).stdout


def test_serve_becomes_the_supervisor(box):
    serve = box.spawn("serve")
    eventually((box.home / "supervisor.sock").exists)
    assert box.call("hello")["pid"] == serve.pid
    serve.send_signal(signal.SIGTERM)
    assert serve.wait() == 0


def test_watching_json_gives_one_object_a_line(box):
    watch = box.spawn("status", box.start(GATE), "-w", "--json")
    assert json.loads(watch.stdout.readline())["state"] == "running"
    open_gate(box)
    assert json.loads(watch.stdout.readlines()[-1])["state"] == "done"
    assert watch.wait() == 0
