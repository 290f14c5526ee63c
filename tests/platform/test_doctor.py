import os
import shutil

import pytest

from agent_box.core.agents import AGENT_TYPES, agent_for
from agent_box.setup.doctor.wsl import check_wsl
from tests.support.agents import use_real_agents
from tests.support.box import AGENT_BOX


@pytest.fixture(autouse=True)
def no_real_agents(box):
    box.env["PATH"] = f"{box.bin}:/usr/bin:/bin"


def doctor(box, *args, code, **options):
    checks = box.json("doctor", *args, code=code, **options)
    assert all(check["fix"] for check in checks if check["state"] in ("warn", "fail"))
    return {check["name"]: check for check in checks}


def test_a_sound_machine_passes_and_nothing_is_started_or_made(box):
    box.script("claude", "echo 9.9.9")
    checks = doctor(box, code=0)
    assert checks["sandbox"]["state"] == checks["cc"]["state"] == "ok"
    assert checks["cc"]["detail"] == f"9.9.9; tested with {agent_for('cc').version}"
    assert "Other versions usually work" in checks["cc"]["fix"]
    assert (checks["supervisor"]["state"], checks["codex"]["state"]) == ("info", "info")
    assert not box.home.exists()
    assert box.processes() == []
    assert "正常  sandbox" in box.cli("doctor", env={"AGENT_BOX_LANG": "zh"}).stdout


def test_it_says_how_private_copies_are_made(box):
    assert doctor(box, code=0)["copies"]["detail"].startswith("an overlay")
    real = shutil.which("bwrap")
    refuse = 'case "$*" in *.overlay-*) echo "bwrap: Permission denied" >&2; exit 1;; esac'
    box.script("bwrap", f'{refuse}; exec {real} "$@"')
    check = doctor(box, code=0)["copies"]
    assert (check["state"], check["detail"][:12]) == ("info", "a plain copy")


def test_it_reports_the_running_supervisor_and_its_limits(box):
    limits = box.call("worker.explain", **box.params("true", memory_bytes=1 << 30))["limits"]
    checks = doctor(box, code=0)
    assert f"pid {box.call('hello')['pid']}" in checks["supervisor"]["detail"]
    assert f"memory is limited by {limits['memory_by']}" in checks["limits"]["detail"]
    assert doctor(box, "--via", f"{AGENT_BOX} relay", code=0)["supervisor"] == checks["supervisor"]
    assert "no such program" in doctor(box, "--via", "nothing", code=1)["supervisor"]["fix"]


def test_a_supervisor_of_another_version(box):
    box.script("older", f"""{AGENT_BOX} relay | sed -u 's/"version":"[^"]*"/"version":"0.0.1"/'""")
    box.call("hello")
    check = doctor(box, "--via", "older", code=0)["supervisor"]
    assert (check["state"], check["detail"][:6]) == ("warn", "0.0.1,")


def test_a_supervisor_of_another_build(box):
    box.script("other", f"""{AGENT_BOX} relay | sed -u 's/"build":"[^"]*"/"build":"abc"/'""")
    box.call("hello")
    check = doctor(box, "--via", "other", code=0)["supervisor"]
    assert check["state"] == "warn"
    assert "runs the build abc" in check["fix"]


def test_wsl_1_is_told_to_convert(monkeypatch):
    kernel = os.uname_result(("Linux", "pc", "4.4.0-19041-Microsoft", "", "x86_64"))
    monkeypatch.setattr(os, "uname", lambda: kernel)
    (check,) = check_wsl()
    assert check.state == "fail"
    assert "--set-version" in check.fix


def test_a_bwrap_that_may_not_make_namespaces(box):
    box.script("bwrap", "echo 'bwrap: setting up uid map: Permission denied' >&2; exit 1")
    assert "AppArmor" in doctor(box, code=1)["sandbox"]["fix"]


def test_each_way_that_an_agent_is_unusable(box):
    box.cli("create", "work", "--type", "hermes")
    box.script("claude", "echo 'node: not found' >&2; exit 127")
    box.script("codex", "").write_bytes(b"MZ\x90\0")
    checks = doctor(box, code=1)
    assert "node: not found" in checks["cc"]["detail"]
    assert "Windows" in checks["codex"]["detail"]
    states = [checks[name]["state"] for name in ("cc", "codex", "hermes", "dsh")]
    assert states == ["fail", "fail", "fail", "info"]


def test_a_broken_config_and_a_broken_profile(box):
    box.cli("create", "work", "--type", "cc")
    box.configure(max_running="many")
    (box.home / "profiles/work/profile.toml").write_text("[")
    checks = doctor(box, code=1)
    assert "max_running" in checks["config"]["fix"]
    assert "profile.toml" in checks["profiles"]["fix"]


@pytest.mark.parametrize(
    ("home", "cause"), [("/mnt/c/Users/me/state", "Windows drive"), ("/dev/null/x", "directory")]
)
def test_a_state_folder_that_cannot_work(box, home, cause):
    assert cause in doctor(box, code=1, env={"AGENT_BOX_HOME": home})["state"]["detail"]


def test_wsl_must_be_held_up_or_set_never_to_stop(box, wsl):
    assert "15 seconds" in doctor(box, code=0)["wsl-idle"]["detail"]
    (wsl / "Windows/System32/wsl.exe").unlink()
    assert "instanceIdleTimeout=-1" in doctor(box, code=1)["wsl-idle"]["fix"]
    as_notepad_saves_it = "\ufeff[General]\r\n\r\nInstanceIdleTimeout = -1 # stay\r\n"
    (wsl / "Users/张三/.wslconfig").write_bytes(as_notepad_saves_it.encode())
    assert "never" in doctor(box, code=0)["wsl-idle"]["detail"]


def test_without_systemd_the_service_says_so_and_changes_nothing(box):
    assert "works without one" in box.cli("service", "install", code=69).stderr
    assert box.json("service", "status", code=1)["systemd"] is False
    box.cli("service", "uninstall")
    assert not (box.user_home / ".config").exists()


@pytest.mark.agents
def test_the_real_agents_pass(box):
    use_real_agents(box)
    checks = doctor(box, code=0)
    # A version other than the tested one would come with advice.
    found = {(checks[kind]["state"], checks[kind]["fix"]) for kind in set(AGENT_TYPES) - {"acp"}}
    assert found == {("ok", None)}
