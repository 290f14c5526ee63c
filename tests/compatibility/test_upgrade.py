"""Today's client meets the release's supervisor."""

import json
import tempfile
from pathlib import Path

import anyio
import pytest

from agent_box import __version__
from agent_box.client import AsyncClient, upgrade
from agent_box.client.local import connect
from agent_box.core.settings.home import Home
from tests.support.box import AGENT_BOX
from tests.support.release import VERSION
from tests.support.scenes import GATE, open_gate
from tests.support.systemd import SystemdBox, install_wheel

OLDER = f"version {VERSION}, older than this client ({__version__})"


def version(box):
    return box.call("hello")["version"]


def starts(box):
    """The version of each supervisor that has served this home."""
    lines = (box.home / "supervisor.log").read_text().splitlines()
    return [json.loads(line)["version"] for line in lines if '"serving"' in line]


def test_an_idle_one_is_replaced_once_however_many_clients_come(box, release):
    release.cli(box, "run", "--", "echo", "before")
    clients = [box.spawn("logs", 1, text=True) for _ in range(4)]
    assert [client.communicate() for client in clients] == [("before\n", "")] * 4
    assert starts(box) == [VERSION, __version__]
    assert not (box.home / "supervisor.off").exists()
    release.cli(box, "status")
    assert starts(box) == [VERSION, __version__]


def test_a_busy_one_keeps_its_worker_and_still_serves(box, release):
    release.cli(box, "run", "-d", "--", "sh", "-c", f"{GATE}; echo survived")
    status = box.cli("status")
    assert "running" in status.stdout
    assert status.stderr.count(OLDER) == 1
    assert box.cli("run", "--", "echo", "beside").stdout == "beside\n"
    box.cli("cancel", box.cli("run", "-d", "--", "sleep", "99").stdout.strip())
    for command in (["tasks"], ["inbox"], ["status", 1], ["logs", 1], ["files", 2]):
        assert OLDER in box.cli(*command).stderr
    # This one opens the database itself, and so migrates it under the older supervisor.
    assert len(box.json("sessions")) == 3
    assert version(box) == VERSION

    open_gate(box)
    assert box.call("worker.wait", id=1)["state"] == "done"
    logs = box.cli("logs", 1)
    assert (logs.stdout, logs.stderr) == ("survived\n", "")
    assert box.json("status", 1)["state"] == "done"
    assert starts(box) == [VERSION, __version__]


def test_a_relay_replaces_it_too(box, release):
    release.cli(box, "status")
    assert box.cli("--via", f"{AGENT_BOX} relay", "status").stderr == ""
    assert starts(box) == [VERSION, __version__]


def test_the_async_client_replaces_it_too(box, release):
    release.cli(box, "status")
    with AsyncClient(home=box.home) as client, pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOME", str(box.user_home))
        assert anyio.run(client.call, "hello")["version"] == __version__
    assert starts(box) == [VERSION, __version__]


def test_one_behind_an_older_relay_is_only_reported(box, release):
    complaint = box.cli("--via", f"{release.program} relay", "status").stderr
    assert OLDER in complaint
    assert "where it runs" in complaint
    assert starts(box) == [VERSION]


def test_commands_that_start_no_supervisor_replace_none(box, release):
    release.cli(box, "status")
    assert VERSION in box.cli("doctor", code=None).stdout
    box.cli("shutdown")
    assert starts(box) == [VERSION]


def test_a_current_one_is_not_asked_for_its_version(box, monkeypatch):
    box.cli("status")
    monkeypatch.setattr(upgrade, "_call", lambda *_, **__: pytest.fail("a needless request"))
    connect(Home(str(box.home))).close()


def test_a_lock_file_that_could_not_be_written_replaces_nothing(box):
    box.cli("status")
    (box.home / "supervisor.lock").write_text("")
    assert box.cli("status").stderr == ""
    assert starts(box) == [__version__]


def test_versions_compare_as_numbers(monkeypatch):
    monkeypatch.setattr(upgrade, "__version__", "0.10.0")
    versions = ["", "0.9.3", "0.10.0", "0.10.0.dev1", "0.11.0", "1.0"]
    assert list(filter(upgrade.is_older, versions)) == ["", "0.9.3"]


@pytest.mark.root
@pytest.mark.systemd
def test_a_service_of_an_older_installation_is_restarted_only_once(release):
    with (
        tempfile.TemporaryDirectory(prefix="box-") as root,
        tempfile.TemporaryDirectory(prefix="wheel-") as wheel,
    ):
        user = SystemdBox(Path(root).resolve(), install_wheel(Path(wheel)))
        try:
            user.run(release.program, "service", "install")
            assert "agent-box service install" in user.cli("status").stderr
            pid = user.setting("MainPID")
            assert OLDER in user.cli("status").stderr
            assert user.setting("MainPID") == pid
            user.cli("service", "install")
            assert user.cli("status").stderr == ""
            assert user.hello()["version"] == __version__
        finally:
            user.close()
