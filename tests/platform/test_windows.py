"""Windows CPython under Wine, through the stand-in wsl.exe, to a real supervisor."""

import json

import pytest

from tests.support.wine import CLI, Windows

pytestmark = [pytest.mark.wine, pytest.mark.root]

PROMPT = '修复 "登录" 测试 & $HOME %PATH%'


@pytest.fixture
def windows(box):
    with Windows(box) as windows:
        yield windows


def test_the_cli_starts_follows_and_stops_an_agent(box, windows):
    said = {"type": "assistant", "message": {"content": [{"type": "text", "text": "正在处理"}]}}
    box.script("claude", f"cat >asked; echo '{json.dumps(said)}'; sleep 600")
    folder = windows.drive / "我的 项目"
    folder.mkdir()
    windows.cli("create", "work", "--type", "cc")
    number = windows.cli("run", "-d", "-p", "work", PROMPT, cwd=folder).stdout.strip()

    logs = windows.spawn(*CLI, "logs", "-f", number)
    assert any("正在处理" in line.decode() for line in logs.stdout)
    assert box.cli("files", number, "asked").stdout == PROMPT
    assert box.call("worker.status", id=number)["cwd"] == str(folder)

    assert json.loads(windows.cli("cancel", "--json", number).stdout)["cancelled"]
    assert box.sandboxed() == []
    logs.communicate()
    assert not list((box.root / "wine/drive_c/users").glob("*/.agent-box"))


def test_a_command_gets_the_login_path_and_its_bytes_cross_unchanged(box, windows):
    box.script("only-on-login-path", r"printf 'a\nb\r\n\032\377'; pwd >where; exit 7")
    unc = "\\\\wsl.localhost\\ubuntu" + str(box.project).replace("/", "\\")
    run = windows.spawn(*CLI, "run", "--cwd", unc, "--", "only-on-login-path")
    assert (run.communicate()[0], run.returncode) == (b"a\nb\r\n\x1a\xff", 7)
    assert (box.project / "where").read_text() == f"{box.project}\n"


def test_a_killed_client_leaves_its_worker_running(box, windows):
    run = windows.spawn(*CLI, "run", "--cwd", box.project, "--", "sh", "-c", "echo up; sleep 600")
    assert run.stdout.readline() == b"up\n"
    run.kill()
    assert json.loads(windows.cli("status", "1", "--json").stdout)["state"] == "running"


def test_paths_that_wsl_cannot_see(windows):
    for cwd, cause in [(r"\\wsl$\Bare\home", "--distro Bare"), (r"Q:\work", "cannot see Q:")]:
        assert cause in windows.cli("run", "--cwd", cwd, "--", "true", code=2).stderr


def test_wsls_failures_in_plain_words(windows):
    def refusal(*args, code=69, **env):
        return windows.cli(*args, "wait", "1", code=code, env=env).stderr

    assert "no distribution named Nope" in refusal("--distro", "Nope")
    assert "no distribution named Nope" in refusal(AGENT_BOX_DISTRO="Nope", WSL_UTF8="1")
    assert "not installed in the WSL distribution bare" in refusal("--distro", "bare")
    assert "not the name of" in refusal("--distro", "a b", code=2)
    assert "Could not start the relay" in refusal("--via", r"C:\no\ssh.exe box")
    windows.distros.clear()
    assert "no installed distributions" in refusal()


def test_doctor_checks_both_sides_and_starts_nothing(box, windows):
    checks = {c["name"]: c for c in json.loads(windows.cli("doctor", "--json", code=None).stdout)}
    assert "in Ubuntu" in checks["windows"]["detail"]
    assert (checks["sandbox"]["state"], checks["supervisor"]["state"]) == ("ok", "info")
    assert not box.home.exists()
    assert "not installed in" in windows.cli("doctor", "--distro", "Bare", code=1).stdout


def test_a_python_client_keeps_one_wsl_exe_for_all_its_requests(box, windows):
    code = f"""from agent_box.client import Client
with Client() as client:
    worker = client.run(argv=["sh", "-c", "exit 3"], cwd={str(box.project)!r})
    print(list(client.events(worker["id"]))[-1]["kind"], client.wait(worker["id"])["exit_code"])"""
    assert windows.python("-c", code).stdout == "ended 3\n"
    assert [call[-1] for call in windows.calls] == ["relay"]
