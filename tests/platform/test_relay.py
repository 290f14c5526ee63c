import json
import os
import re
import signal
from pathlib import Path

import pytest

from agent_box.client import via
from agent_box_protocol import BoxError
from tests.support.box import AGENT_BOX, eventually

RELAY = f"{AGENT_BOX} relay"


def request(method, **params):
    return json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}) + "\n"


def relays(box):
    return [process for process, argv in box.commands().items() if argv[-1:] == ["relay"]]


def test_a_piped_request_is_answered_after_stdin_has_ended(box):
    worker = box.start("sleep 1; exit 3")
    reply = json.loads(box.cli("relay", input=request("worker.wait", id=worker)).stdout)
    assert reply["result"]["exit_code"] == 3


def test_bytes_cross_unchanged_both_ways(box):
    name = "中\u2028文" * 300
    hello = {"jsonrpc": "2.0", "id": name, "method": "hello", "params": {"pad": name * 1000}}
    line = json.dumps(hello, ensure_ascii=False)
    sent = b"\xff not json\r\n" + line.encode() + b"\n"
    complaint, reply, rest = box.cli("relay", input=sent, text=False).stdout.split(b"\n")
    assert json.loads(complaint)["error"]["code"] == -32700
    assert (json.loads(reply)["id"], rest) == (name, b"")


def test_it_leaves_with_its_client_and_the_silent_worker_stays(box):
    worker = box.start("sleep 600")
    relay = box.spawn("relay")
    relay.stdin.write((request("worker.wait", id=worker) + request("hello")).encode())
    relay.stdin.close()
    assert "pid" in json.loads(relay.stdout.readline())["result"]
    relay.stdout.close()
    assert relay.wait() == 0
    assert box.call("worker.status", id=worker)["state"] == "running"


@pytest.mark.parametrize(
    "first", ["", request("hello", start="never"), request("supervisor.shutdown")]
)
def test_these_start_no_supervisor(box, first):
    done = box.cli("relay", input=first, code=69 if first else 0)
    assert (done.stdout, box.processes()) == ("", [])


def test_reconnecting_undoes_a_crash_but_not_a_shutdown(box):
    hello = request("hello", start="after_crash")
    box.kill_supervisor()
    assert "result" in json.loads(box.cli("relay", input=hello).stdout)
    box.cli("--via", RELAY, "shutdown")
    assert via.NOT_RUNNING in box.cli("relay", input=hello, code=69).stderr
    assert "No supervisor" in box.cli("--via", RELAY, "shutdown").stdout
    in_chinese = f"env AGENT_BOX_LANG=zh {RELAY}"
    assert "No supervisor" in box.cli("--via", in_chinese, "shutdown").stdout
    eventually(lambda: box.processes() == [])


@pytest.mark.parametrize("by", ["service", "upgrade"])
def test_reconnecting_goes_on_after_a_shutdown_for_a_replacement(box, by):
    box.call("supervisor.shutdown", if_idle=True, by=by)
    eventually(lambda: box.processes() == [])
    hello = request("hello", start="after_crash")
    assert "result" in json.loads(box.cli("relay", input=hello).stdout)


def test_a_command_streams_through_it(box):
    script = "head -c 3000000 /dev/zero; echo 错 >&2; exit 5"
    done = box.cli("run", "--via", RELAY, "--", "sh", "-c", script, code=5, text=False)
    assert done.stdout == bytes(3_000_000)
    assert "错".encode() in done.stderr


def test_ctrl_c_spares_the_relay_that_carries_the_cancel(box):
    command = ("run", "--via", RELAY, "--", "sh", "-c", "echo up; sleep 600")
    # A background job, which pytest may be, inherits SIGINT ignored.
    run = box.spawn("--default-signal", AGENT_BOX, *command, program="env", start_new_session=True)
    assert run.stdout.readline() == b"up\n"
    (first,) = relays(box)
    ignored = re.search(r"SigIgn:\s*(\w+)", Path(f"/proc/{first.pid}/status").read_text())[1]
    assert int(ignored, 16) & (1 << (signal.SIGINT - 1))
    os.killpg(run.pid, signal.SIGINT)
    assert run.wait() == 137
    assert box.call("worker.status", id=1)["state"] == "cancelled"


def test_a_relay_that_dies_midway_is_not_a_worker_that_ended(box):
    os.mkfifo(box.project / "gate")
    run = box.spawn("run", "--via", RELAY, "--", "sh", "-c", "echo up; cat gate")
    assert run.stdout.readline() == b"up\n"
    (relay,) = relays(box)
    relay.kill()
    assert b"killed by signal 9" in run.stderr.readline()
    (box.project / "gate").write_text("down\n")
    assert (run.stdout.read(), run.wait()) == (b"down\n", 0)


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("no-such-relay", "(no-such-relay): no such program"),
        ("sh -c 'echo Permission denied >&2; exit 255'", "It said: Permission denied"),
        ("sh -c 'agent-box relay'", "Give the full path"),
        ("sh -c 'kill -9 $$'", "killed by signal 9"),
        ("true", "exited with 0"),
        (f"sh -c 'echo Welcome to box; exec {RELAY}'", "printed 'Welcome to box'"),
        (f"sh -c 'printf hi; exec {RELAY}'", "printed 'hi{"),
        (f"sh -c 'echo; exec {RELAY}'", "printed an empty line"),
        ("/etc/passwd", "not an executable file"),
        ("cat", "with no terminal"),
        ("yes", "printed 'y'"),
        ("sh -c 'exec sleep 600 >&-'", "closed its output"),
        ("sh -c 'echo Password: >&2; exec sleep 600'", "within 10 seconds"),
    ],
)
def test_a_bad_relay_is_named_and_the_worker_is_not_blamed(box, command, cause):
    worker = box.start("sleep 600")
    done = box.cli("--via", command, "wait", worker, code=69)
    assert cause in done.stderr
    assert done.stdout == ""
    assert box.call("worker.status", id=worker)["state"] == "running"


@pytest.mark.parametrize("command", ["ssh 'box", " "])
def test_a_relay_command_that_is_no_command_is_bad_input(box, command):
    assert "relay command" in box.cli("--via", command, "status", code=2).stderr


def test_a_bad_relay_is_explained_in_the_users_language(box):
    done = box.cli("--via", "no-such-relay", "status", code=69, env={"AGENT_BOX_LANG": "zh"})
    assert "（no-such-relay）：没有这个程序。" in done.stderr


def test_the_far_sides_start_up_error_comes_through(box):
    box.configure(max_running="many")
    assert "config.toml" in box.cli("--via", RELAY, "status", code=69).stderr


def test_it_times_out_and_ends_like_a_socket(box):
    command = ["env", "-i", *(f"{name}={value}" for name, value in box.env.items())]
    with pytest.raises(BoxError) as refusal:
        via.Relay([*command, AGENT_BOX, "relay"], "never")
    assert (refusal.value.kind, refusal.value.data) == ("unreachable", {"running": False})

    link = via.Relay([*command, AGENT_BOX, "relay"], "always")
    link.settimeout(0.01)
    with pytest.raises(TimeoutError):
        link.recv(1)
    link.settimeout(None)
    box.kill_supervisor()
    assert link.recv(1) == b""
    link.close()
