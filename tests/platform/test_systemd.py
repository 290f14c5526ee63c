"""Under a real `systemd --user`, from an installed wheel."""

import re
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.support.agents import agent_profile, scripted_model
from tests.support.box import eventually, read_each
from tests.support.systemd import SystemdBox, install_wheel

pytestmark = [pytest.mark.systemd, pytest.mark.root]


@pytest.fixture(scope="module")
def installed():
    with tempfile.TemporaryDirectory(prefix="wheel-") as folder:
        yield install_wheel(Path(folder))


@pytest.fixture
def user(installed):
    with tempfile.TemporaryDirectory(prefix="box-") as root:
        user = SystemdBox(Path(root).resolve(), installed)
        yield user
        user.close()


def start_sleeper(user):
    number = int(user.cli("run", "-d", "--", "sh", "-c", "setsid sleep 600 & sleep 600").stdout)
    eventually(lambda: [*read_each(user.workers()).values()].count("sleep") == 2)
    return number


def test_the_first_client_activates_it_and_doctor_does_not(user):
    user.cli("service", "install")
    user.run("systemd-analyze", "--user", "verify", "agent-box.service", "agent-box.socket")
    user.systemctl("stop", "agent-box.service")
    user.cli("doctor")
    user.cli("shutdown")
    status = user.json("service", "status")
    assert (status["listening"], status["pid"], status["home"]) == (True, None, str(user.home))

    assert user.cli("run", "--", "echo", "hi").stdout == "hi\n"
    hello = user.hello()
    assert (hello["service"], hello["pid"]) == (True, int(user.setting("MainPID")))
    assert (user.home / "supervisor.sock").stat().st_mode & 0o777 == 0o600
    assert user.home.stat().st_mode & 0o777 == 0o700
    journal = ("journalctl", "--user-unit", "agent-box.service")
    eventually(lambda: "serving" in user.run(*journal).stdout)


def test_it_comes_back_after_kill_9_without_its_workers(user):
    user.cli("service", "install")
    number, first = start_sleeper(user), user.setting("MainPID")
    user.run("sh", "-c", f"kill -9 {first}")
    eventually(lambda: user.setting("NRestarts") == "1" and user.setting("SubState") == "running")
    assert user.setting("MainPID") != first
    assert user.workers() == []
    assert user.json("status", number)["state"] == "interrupted"


def test_the_watchdog_spares_a_live_supervisor_and_replaces_a_frozen_one(user):
    user.cli("service", "install")
    drop_in = user.user_home / ".config/systemd/user/agent-box.service.d"
    drop_in.mkdir()
    (drop_in / "test.conf").write_text("[Service]\nWatchdogSec=4\nLimitCORE=0\n")
    user.systemctl("daemon-reload")
    user.systemctl("restart", "agent-box.service")
    first, fed = user.setting("MainPID"), set()
    eventually(lambda: fed.add(user.setting("WatchdogTimestampMonotonic")) or len(fed) > 2)
    assert user.setting("MainPID") == first
    user.run("sh", "-c", f"kill -STOP {first}")
    eventually(lambda: user.setting("NRestarts") == "1")
    assert user.hello()["pid"] != int(first)


def test_stop_leaves_no_worker(user):
    user.cli("service", "install")
    number = start_sleeper(user)
    user.systemctl("stop", "agent-box.service")
    assert user.workers() == []
    assert user.setting("Result") == "success"
    assert user.json("status", number)["state"] == "interrupted"


def test_a_reconnecting_client_does_not_undo_a_shutdown(user):
    user.cli("service", "install")
    user.cli("shutdown")
    hello = '{"jsonrpc":"2.0","id":1,"method":"hello","params":{"start":"after_crash"}}'
    user.run("sh", "-c", 'echo "$1" | "$0" -m agent_box relay', user.python, hello, code=69)
    assert user.supervisors() == []

    # A mark that outlived the next install would keep such a client off after a later crash.
    assert (mark := user.home / "supervisor.off").exists()
    user.cli("service", "install")
    assert not mark.exists()


def test_it_takes_over_from_an_idle_supervisor_only_and_gives_way_again(user):
    number = start_sleeper(user)
    assert not user.hello()["service"]
    assert f"agent-box wait {number}" in user.cli("service", "install", code=75).stderr
    assert not user.json("service", "status", code=1)["installed"]
    assert user.json("cancel", number)["cancelled"]

    user.cli("service", "install")
    user.cli("service", "install")
    assert user.hello()["service"]
    assert len(user.supervisors()) == 1

    number = start_sleeper(user)
    user.cli("service", "uninstall", code=75)
    assert user.json("cancel", number)["cancelled"]
    user.cli("service", "uninstall")
    assert list(user.user_home.glob(".config/systemd/**/agent-box*")) == []
    assert not user.hello()["service"]


def test_the_units_never_cut_off_a_supervisor_started_while_they_were_stopped(user):
    user.cli("service", "install")
    user.systemctl("stop", "agent-box.socket")
    number = start_sleeper(user)
    user.systemctl("start", "agent-box.service", code=1)
    assert len(user.supervisors()) == 1
    assert user.json("status", number)["state"] == "running"
    assert "service install" in user.cli("service", "status", code=1).stdout


def test_clients_that_come_during_an_install_end_up_with_the_service(user):
    with ThreadPoolExecutor() as pool:
        install = pool.submit(user.cli, "service", "install")
        while not install.done():
            user.cli("status")
        install.result()
    eventually(lambda: len(user.supervisors()) == 1)
    assert user.hello()["service"]


def test_a_broken_config_reaches_the_client(user):
    user.cli("service", "install")
    user.cli("shutdown")
    (user.home / "config.toml").write_text("max_running = many\n")
    relay = f"'{user.python}' -m agent_box relay"
    assert "config.toml" in user.cli("status", code=2).stderr
    assert "config.toml" in user.cli("--via", relay, "status", code=69).stderr
    eventually(lambda: not user.supervisors())  # One that is still failing turns clients away.
    (user.home / "config.toml").write_text("max_running = 3\n")
    hello = user.hello()
    assert (hello["max_running"], hello["service"]) == (3, True)


@pytest.mark.agents
def test_a_node_agent_survives_the_hardening(user):
    user.cli("service", "install")
    with scripted_model() as model:
        profile = agent_profile(user, "codex", model)
        user.cli("run", "-p", profile, "RUN: echo hi >made")
    assert (user.project / "made").read_text() == "hi\n"
    assert user.hello()["service"]


@pytest.mark.fault(31)
def test_a_worker_out_of_memory_fails_alone(user):
    user.cli("service", "install")
    assert user.setting("OOMPolicy") == "continue"
    user.systemctl("set-property", "--runtime", "agent-box.service", "MemoryMax=200M")
    (supervisor,) = user.supervisors()
    # With memory on cgroup v1, a user manager accepts MemoryMax and enforces nothing.
    v1 = re.search(r"^\d+:memory:(.*)$", Path("/proc/self/cgroup").read_text(), re.MULTILINE)
    if v1:
        group = Path(tempfile.mkdtemp(dir=f"/sys/fs/cgroup/memory{v1[1]}"))
        (group / "memory.limit_in_bytes").write_text("200M")
        (group / "memory.swappiness").write_text("0")
        (group / "cgroup.procs").write_text(str(supervisor.pid))
    try:
        other = start_sleeper(user)
        hog = user.cli("run", "-d", "--", "python3", "-c", "b'x' * 2**30").stdout.strip()
        user.cli("wait", hog, code=137)
        assert user.json("status", hog)["state"] == "failed"
        assert user.json("status", other)["state"] == "running"
        assert user.supervisors() == [supervisor]
    finally:
        user.systemctl("stop", "agent-box.service")
        if v1:
            group.rmdir()


def test_a_workers_own_limits_hold_under_the_service_and_after_its_restart(user):
    user.cli("service", "install")
    (user.home / "config.toml").write_text("max_processes = 30\n")
    offered = user.run("cat", "/sys/fs/cgroup/cgroup.controllers").stdout.split()
    by = "cgroup" if "memory" in offered else "rlimit"
    fill = ("dd", "if=/dev/zero", "of=/dev/null", "bs=256M", "count=1")
    for restarts in ("1", "2"):
        user.run("sh", "-c", f"kill -9 {user.hello()['pid']}")
        eventually(lambda: user.setting("NRestarts") == restarts)  # noqa: B023
        other = start_sleeper(user)
        hog = user.cli("run", "--memory", "64M", "--", *fill, code=None)
        assert "memory at its limit of 64 MiB" in hog.stderr
        forks = user.cli("run", "--", "sh", "-c", "for i in $(seq 90); do sleep 9 & done", code=2)
        assert "limit of 30 processes" in forks.stderr
        bystander = user.json("status", other)
        assert (bystander["state"], bystander["limits"]["processes_by"]) == ("running", by)
    assert f"memory is limited by {by}" in user.cli("doctor").stdout
