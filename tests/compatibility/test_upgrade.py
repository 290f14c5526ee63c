"""A client meets a supervisor of another build."""

import json
import tempfile
from itertools import pairwise
from pathlib import Path

import anyio
import pytest

from agent_box import __version__
from agent_box.client import AsyncClient, Client, upgrade
from agent_box.client.local import connect
from agent_box.core.settings import installation
from agent_box.core.settings.home import Home
from tests.support.box import AGENT_BOX
from tests.support.installation import Installation
from tests.support.rpc import Refused
from tests.support.scenes import GATE, open_gate, repository
from tests.support.systemd import SystemdBox, install_wheel

OTHER = "The supervisor is another build"
# Makes a supervisor answer as a build would that came before these keys did.
FEWER_KEYS = """
def result_line(request_id, result, *more, whole=result_line, **named):
    def without(value):
        if isinstance(value, list):
            return [without(item) for item in value]
        if not isinstance(value, dict):
            return value
        new = ("build", "files_replaced", "check", "progress", "quiet", "changes", "history")
        return {key: without(item) for key, item in value.items() if key not in new}

    return whole(request_id, without(result), *more, **named)
"""
LONG_LIVED_CLIENT = """
from agent_box.client import Client, base

base.RECHECK_BUILD_SECONDS = 0
with Client() as client:
    print(client.call("hello")["build"], flush=True)
    input()
    client.wait(client.run(argv=["true"])["id"])
    print(client.call("hello")["build"])
"""


@pytest.fixture
def other():
    with tempfile.TemporaryDirectory(prefix="other-") as folder:
        yield Installation(Path(folder))


def starts(box):
    """How many supervisors have served this home."""
    return (box.home / "supervisor.log").read_text().count('"serving"')


def build(box):
    return box.call("hello")["build"]


def test_an_idle_one_is_replaced_once_however_many_clients_come(box, other):
    other.cli(box, "run", "--", "echo", "before")
    before = build(box)
    other.append()
    clients = [box.spawn("logs", 1, program=other.program, text=True) for _ in range(4)]
    assert [client.communicate() for client in clients] == [("before\n", "")] * 4
    assert (starts(box), box.call("hello")["version"]) == (2, __version__)
    assert build(box) != before
    assert not (box.home / "supervisor.off").exists()


def test_after_an_edit_in_place_a_shutdown_is_enough(box, other):
    other.cli(box, "status")
    before = build(box)
    with open(other.packages / "agent_box/__init__.py", "a") as module:
        module.write("# edited\n")
    other.cli(box, "shutdown")
    assert [other.cli(box, "status").stderr for _ in range(2)] == ["", ""]
    assert (starts(box), build(box) == before) == (2, False)


def test_going_back_to_an_earlier_build_replaces_it_too(box, other):
    module = other.packages / "agent_box/__init__.py"
    earlier = module.read_text()
    other.set_version("99.0.0")
    other.cli(box, "status")
    other.replace(module, earlier)
    assert other.cli(box, "status").stderr == ""
    assert box.call("hello")["version"] == __version__


def test_the_same_code_is_the_same_build_wherever_and_whenever_it_was_installed(box, other):
    other.cli(box, "status")
    module = other.packages / "agent_box/__init__.py"
    other.replace(module, module.read_text())
    other.append("agent_box/gui/app.py")
    assert other.cli(box, "status").stderr == box.cli("status").stderr == ""
    assert box.call("hello", check_files=True)["files_replaced"] is False
    assert starts(box) == 1


def test_two_installations_do_not_restart_each_others_supervisor(box, other):
    box.cli("status")
    other.append()
    for _ in range(2):
        assert other.cli(box, "status").stderr == ""
        done = box.cli("run", "--", "echo", "works")
        assert (done.stdout, done.stderr.count("a newer installation")) == ("works\n", 1)
    assert starts(box) == 2
    box.cli("shutdown", "--if-idle")
    assert box.cli("status").stderr == ""


def test_a_lower_version_never_replaces_a_higher_one(box, other):
    box.cli("status")
    other.set_version("0.0.9")
    assert "a newer installation" in other.cli(box, "status").stderr
    assert starts(box) == 1


def test_a_busy_one_whose_files_were_replaced_keeps_its_worker_and_gets_no_more(box, other):
    other.cli(box, "run", "-d", "--", "sh", "-c", f"{GATE}; echo survived")
    other.append()
    status = other.cli(box, "status")
    assert "running" in status.stdout
    assert status.stderr.count(OTHER) == 1
    for via in ([], ["--via", f"{other.program} relay"]):
        assert "Nothing was started" in other.cli(box, *via, "run", "--", "true", code=75).stderr

    open_gate(box)
    assert box.call("worker.wait", id=1)["state"] == "done"
    logs = other.cli(box, "logs", 1)
    assert (logs.stdout, logs.stderr) == ("survived\n", "")
    assert starts(box) == 2


def test_one_whose_files_were_replaced_refuses_work_itself(box, other):
    other.cli(box, "status")
    first = box.params("true", key="once")
    box.call("worker.wait", id=box.call("worker.run", **first)["id"])
    other.append()
    for method, params in {
        "worker.run": box.params("true"),
        "worker.run_each": box.params(prompt="x", profiles=["a", "b"], scratch=True),
        "task.continue": {"id": 1, "text": "more"},
        "task.exec": {"id": 1, "argv": ["true"]},
    }.items():
        with pytest.raises(Refused, match="agent-box was upgraded") as refused:
            box.call(method, **params)
        assert refused.value.kind == "busy"
    assert box.call("worker.run", **first)["id"] == 1  # A retry starts nothing, so it is answered.
    assert [worker["id"] for worker in box.call("worker.list")["workers"]] == [1]


@pytest.mark.parametrize("via", [[], ["--via", f"{AGENT_BOX} relay"]])
def test_the_workers_of_one_that_sends_fewer_keys_can_be_seen_and_stopped(box, other, via):
    repository(box)
    other.append("agent_box_supervisor/rpc/messages.py", FEWER_KEYS)
    other.cli(box, "status", code=None)
    for _ in range(2):
        box.start("sleep 99")
    before = starts(box)
    assert box.cli(*via, "status").stdout.count("running") == 2
    assert "#1  running  sh -c 'sleep 99'" in box.cli(*via, "status", 1).stdout
    assert [worker["id"] for worker in box.json("status", *via)] == [2, 1]
    assert "cannot read the answer" in box.cli(*via, "status", 1, "-w", code=69).stderr
    assert "Nothing was started" in box.cli(*via, "exec", 1, "--", "true", code=75).stderr
    assert box.json("cancel", "last", *via)["id"] == 2
    assert box.json("shutdown", *via) == {"stopped": [1]}
    assert (box.sandboxed(), starts(box)) == ([], before)


def test_a_workers_later_step_gets_the_proxy_of_its_own_build(box, other):
    options = ("--net", "allow", "--allow-host", "localhost:9", "--check", "true")
    other.cli(box, "run", "-d", *options, "--", "sh", "-c", f"echo up; {GATE}")
    box.await_output(1, "up")
    for module in other.packages.glob("agent_box*/**/*.py"):
        module.write_text("raise SystemExit('another build')")
    open_gate(box)
    worker = box.call("worker.wait", id=1)
    assert (worker["state"], worker["check"]["passed"]) == ("done", True)


def test_a_client_that_outlives_an_upgrade_starts_work_on_the_new_build(box, other):
    program = box.spawn("-P", "-c", LONG_LIVED_CLIENT, program=other.python, text=True)
    before = program.stdout.readline()
    other.append()
    after, complaint = program.communicate("\n")
    assert (after, complaint) == (f"{build(box)}\n", "")
    assert after != before


def test_a_relay_replaces_it_too(box, other):
    other.append()
    other.cli(box, "status")
    assert box.cli("--via", f"{AGENT_BOX} relay", "status").stderr == ""
    assert starts(box) == 2


def test_the_async_client_replaces_it_too(box, other):
    other.append()
    other.cli(box, "status")
    with AsyncClient(home=box.home) as client, pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOME", str(box.user_home))
        assert anyio.run(client.call, "hello")["build"] == installation.read_build()
    assert starts(box) == 2


def test_one_behind_a_relay_of_another_build_is_only_reported(box, other):
    other.append()
    done = box.cli("--via", f"{other.program} relay", "run", "--", "echo", "works")
    assert (done.stdout, done.stderr.count(OTHER)) == ("works\n", 1)
    assert "where it runs" in done.stderr
    assert starts(box) == 1


def test_clients_that_start_no_supervisor_replace_none(box, other):
    other.append()
    other.cli(box, "status")
    with Client(home=box.home, start="never") as client:
        assert client.call("hello")["build"] != installation.read_build()
        assert client.other_build
    box.cli("shutdown")
    assert starts(box) == 1


def test_a_current_one_costs_no_request_and_no_reading_of_code(box, monkeypatch):
    box.cli("status")
    monkeypatch.setattr(upgrade, "_call", lambda *_, **__: pytest.fail("a needless request"))
    monkeypatch.setattr(installation, "read_build", lambda: pytest.fail("needless reading"))
    link, other_build = connect(Home(str(box.home)))
    link.close()
    assert other_build is None


@pytest.mark.parametrize("name", ["supervisor.lock", "supervisor.builds"])
@pytest.mark.parametrize("content", [b"", b"\xff\0 x\ny"])
def test_a_damaged_record_of_builds_replaces_nothing(box, name, content):
    box.cli("status")
    (box.home / name).write_bytes(content)
    assert json.loads(box.cli("status", "--json").stdout) == []
    assert (box.cli("status").stderr, starts(box)) == ("", 1)


def test_versions_compare_as_numbers_and_then_by_arrival():
    ordered = [("", "b"), ("0.9.3", "b"), ("0.10.0", "?"), ("0.10.0.dev1", "a"), ("0.10.0", "b")]
    ranks = [upgrade.rank(version, build, ["b", "a", "b"]) for version, build in ordered]
    assert all(lower < higher for lower, higher in pairwise(ranks))


@pytest.mark.root
@pytest.mark.systemd
def test_a_service_is_restarted_only_when_its_own_files_are_replaced(other):
    with (
        tempfile.TemporaryDirectory(prefix="box-") as root,
        tempfile.TemporaryDirectory(prefix="wheel-") as wheel,
    ):
        user = SystemdBox(Path(root).resolve(), install_wheel(Path(wheel)))
        try:
            other.append()
            user.run(other.program, "service", "install")
            first = user.hello()
            assert "agent-box service install" in user.cli("status").stderr
            assert user.hello() == first

            other.append()
            assert user.run(other.program, "status").stderr == ""
            assert user.hello()["service"]
            assert user.hello()["build"] != first["build"]

            user.cli("service", "install")
            assert user.cli("status").stderr == ""
            assert user.hello()["build"] == installation.read_build()
        finally:
            user.close()
