"""Decoys. Each probe runs on the host first, to show that it would find what it looks for."""

import os
import shlex
import socket
import subprocess

import psutil
import pytest

from tests.support.box import AGENT_BOX, eventually, read_each
from tests.support.rpc import Refused


def python(code):
    return f"/usr/bin/python3 -c {shlex.quote(code)}"


def attempt(probe):
    return f"if ({probe}) >/dev/null 2>&1; then echo reached; else echo refused; fi"


def connect(address, family="AF_UNIX"):
    return python(f"import socket; socket.socket(socket.{family}).connect({address!r})")


@pytest.fixture
def out_of_reach(box, host):
    def check(probe, **params):
        assert host(attempt(probe)) == "reached\n"
        assert box.stdout(attempt(probe), **params) == "refused\n"

    return check


def test_a_key_in_home(put, out_of_reach):
    put(".ssh/id_ed25519")
    out_of_reach("cat ~/.ssh/id_ed25519")


def test_another_profiles_login_and_its_own_settings(box, out_of_reach):
    for name in ("mine", "theirs"):
        box.cli("create", name, "--type", "cc")
        (box.home / "profiles" / name / "dot-claude/.credentials.json").write_text(name)
    assert box.stdout("cat ~/.claude/.credentials.json", profile="mine") == "mine"
    out_of_reach(f"cat {box.home}/profiles/theirs/dot-claude/.credentials.json", profile="mine")
    settings = f"cat {box.home}/profiles/mine/profile.toml || cat ~/.claude/../profile.toml"
    out_of_reach(settings, profile="mine")


@pytest.mark.fault(16)
@pytest.mark.parametrize("place", ["elsewhere", "cwd", "ro", "rw"])
def test_the_supervisors_socket_lock_and_database(box, out_of_reach, place):
    if place == "cwd":
        box.home = box.project / "deep/er/state"
        box.env["AGENT_BOX_HOME"] = str(box.home)
    params = {place: [str(box.user_home)]} if place in ("ro", "rw") else {}
    box.call("hello")
    out_of_reach(connect(f"{box.home}/supervisor.sock"), **params)
    out_of_reach(f"cat {box.home}/sessions.db", **params)
    out_of_reach(f"cat {box.home}/supervisor.lock", **params)


@pytest.mark.fault(16)
def test_state_in_the_project_cannot_be_moved_or_taken_over(box):
    box.home = box.project / "deep/er/state"
    box.env["AGENT_BOX_HOME"] = str(box.home)
    supervisor = box.call("hello")["pid"]
    for folder in ("deep", "deep/er", "deep/er/state"):
        assert box.stdout(attempt(f"mv {folder} {folder}.moved")) == "refused\n"
    assert box.stdout(attempt("touch deep/er/beside")) == "reached\n"

    argv = ["env", f"AGENT_BOX_HOME={box.home}", AGENT_BOX, "shutdown"]
    checkout = os.path.dirname(os.path.dirname(os.path.dirname(__file__)))
    path = {"PATH": f"{os.path.dirname(AGENT_BOX)}:{box.env['PATH']}"}
    inside = {"ro": [checkout], "client_env": box.env | path}
    assert "agent-box" in box.stdout(argv=[AGENT_BOX, "--version"], **inside)
    box.finish(argv=argv, **inside)
    assert box.call("hello")["pid"] == supervisor


@pytest.mark.fault(20)
def test_the_supervisors_environment(box, out_of_reach):
    box.cli("status", env={"ANTHROPIC_AUTH_TOKEN": "first-clients-token"})
    box.cli("create", "work", "--type", "codex", "--env", "FROM_PROFILE=1")
    printed = box.stdout(argv=["env"], profile="work", env={"FROM_REQUEST": "1"})
    trust = ("=/etc/ssl/", "=/run/agent-box/")  # These name the sandbox's own certificates.
    lines = [line for line in printed.splitlines() if not any(it in line for it in trust)]
    names = {line.partition("=")[0] for line in lines}
    assert names == {"HOME", "PATH", "LANG", "PWD", "CODEX_HOME", "FROM_PROFILE", "FROM_REQUEST"}

    supervisor = box.call("hello")["pid"]
    out_of_reach(f"cat /proc/{supervisor}/environ")
    assert "first-clients-token" not in box.stdout("cat /proc/[0-9]*/environ; true")


def test_a_variables_value_is_in_no_command_line(box):
    worker = box.start("echo up; sleep 600", env={"TOKEN": "not-for-ps"})
    box.await_output(worker, "up")
    # The shell has no environment to read while it turns into `sleep`.
    eventually(lambda: "not-for-ps" in str(read_each(box.sandboxed(), psutil.Process.environ)))
    assert "not-for-ps" not in str(box.commands())


def test_the_other_workers_processes_and_tmp(box, out_of_reach):
    other = box.start("echo left >/tmp/mark; echo up; sleep 6017")
    box.await_output(other, "up")
    out_of_reach("grep -aq 'sleep 601[7]' /proc/[0-9]*/cmdline")
    assert box.stdout(attempt("cat /tmp/mark")) == "refused\n"


def test_an_inherited_descriptor(box, put):
    with put("decoy").open() as decoy:
        fds = [decoy.fileno()]
        probe = "ls -l /proc/[0-9]*/fd/ 2>/dev/null; true"
        own = subprocess.run(["sh", "-c", "ls -l /proc/$$/fd/"], pass_fds=fds, capture_output=True)
        assert b"decoy" in own.stdout
        supervisor = box.spawn("serve", pass_fds=fds, stdout=subprocess.DEVNULL, stderr=None)
    eventually((box.home / "supervisor.sock").exists)
    assert box.call("hello")["pid"] == supervisor.pid
    assert "decoy" not in box.stdout(probe)
    assert box.stdout("ls /proc/$$/fd; true").split() == ["0", "1", "2"]


def test_only_net_host_reaches_the_users_listeners(box, out_of_reach):
    with socket.create_server(("127.0.0.1", 0)) as tcp, socket.socket(socket.AF_UNIX) as abstract:
        abstract.bind(f"\0{box.root}")
        abstract.listen()
        for probe in (connect(tcp.getsockname(), "AF_INET"), connect(f"\0{box.root}")):
            out_of_reach(probe, net="none")
            out_of_reach(probe)
            assert box.stdout(attempt(probe), net="host") == "reached\n"


def test_only_the_working_directory_and_rw_paths_reach_the_host(box, put):
    put("readable/note", "note")
    put("writable/note")
    paths = {"ro": [f"{box.user_home}/readable"], "rw": [f"{box.user_home}/writable"]}
    folders = ". ~/writable ~ /tmp /var/tmp /dev/shm ~/readable ~/.local/bin / /dev /usr /etc"
    script = f"for d in {folders}; do touch $d/new 2>/dev/null && echo y || echo n; done"
    assert "".join(box.stdout(script, **paths).split()) == "y" * 6 + "n" * 6
    assert box.stdout("cat ~/readable/note", **paths) == "note"
    own = box.home / "workers/1/own"
    written = {path.parent for path in box.root.rglob("new")} - {own / "home", own / "tmp"}
    assert {folder.name for folder in written} == {"project", "writable"}


def test_no_capabilities_and_no_way_to_gain_any(box, out_of_reach):
    status = dict(line.split(":\t") for line in box.stdout("cat /proc/self/status").splitlines())
    assert {int(status[f"Cap{name}"], 16) for name in ("Inh", "Prm", "Eff", "Amb")} == {0}
    assert (status["NoNewPrivs"], status["Seccomp"]) == ("1", "2")
    out_of_reach("unshare --user true")


@pytest.mark.root
def test_roots_password_file(out_of_reach):
    out_of_reach("grep root /etc/shadow")


SYSCALLS = """
import ctypes, errno, fcntl, os, socket, termios
libc = ctypes.CDLL(None, use_errno=True)
def show(result):
    print("ok" if result >= 0 else errno.errorcode[ctypes.get_errno()])
show(libc.socket(40, socket.SOCK_RAW, 9999))  # no such protocol: nothing is ever opened
show(libc.syscall(425, 0, None))
show(libc.ioctl(os.open("/dev/null", 0), termios.TIOCSTI, b"x"))
"""


def test_the_kernel_enforces_the_filter(box, host):
    vsock, _, typing = host(python(SYSCALLS)).split()
    assert "EPERM" not in (vsock, typing)
    assert box.stdout(python(SYSCALLS)).split() == ["EPERM", "ENOSYS", "EPERM"]


@pytest.mark.parametrize("where", ["/", "home", "above", "state", "link", "missing", "/proc"])
def test_a_working_directory_that_is_too_wide_is_refused(box, link, where):
    box.call("hello")
    cwd = {
        "home": box.user_home,
        "above": box.root,
        "state": box.home,
        "link": link("project/out", box.user_home),
        "missing": box.project / "missing",
    }.get(where, where)
    with pytest.raises(Refused, match="--scratch") as refusal:
        box.start("true", cwd=str(cwd))
    assert refusal.value.kind == "invalid"


@pytest.mark.parametrize("option", ["ro", "rw"])
def test_extra_paths_that_would_undo_the_sandbox_are_refused(box, put, link, option):
    planted = link("project/cache", put(".ssh/id_ed25519").parent)
    reasons = {
        "/": "whole system",
        "/proc/1": "whole system",
        box.home: "own state",
        box.project / "missing": "no such file",
        planted: "a link that a worker could have made",
    }
    for path, reason in reasons.items():
        with pytest.raises(Refused, match=reason):
            box.start("true", **{option: [str(path)]})


def test_home_and_the_working_directory_may_be_reached_through_links(box, repo):
    (box.root / "alias").symlink_to("home")
    env = box.env | {"HOME": f"{box.root}/alias/"}
    box.cli("create", "work", "--type", "cc")
    script = "touch ~/.claude/mark ~/project/mark; git config user.name"
    cwd = f"{box.root}/alias/project"
    assert box.stdout(script, client_env=env, cwd=cwd, profile="work") == "Ada Lovelace\n"
    assert (box.home / "workers/1/agent/dot-claude/mark").exists()
    assert (box.project / "mark").exists()


@pytest.mark.fault(26)
def test_symlinked_dotfiles_neither_stop_a_start_nor_expose_anything(box, put, link, out_of_reach):
    box.cli("create", "work", "--type", "cc")
    folder = box.home / "profiles/work/dot-claude"
    (folder / "settings.json").unlink(missing_ok=True)
    link(folder / "settings.json", put("dotfiles/claude.json"))
    link(folder / "CLAUDE.md", "nowhere")
    link(".gitconfig", put("dotfiles/gitconfig", "[user]\nname = Linked\n"))
    link(".local/bin/dangling", "nowhere")
    link(".local/bin/loop", "loop")
    assert box.stdout("git config user.name", profile="work") == "Linked\n"
    out_of_reach(f"cat ~/.claude/settings.json || ls {box.user_home}/dotfiles", profile="work")


def test_kill_0_stays_inside_a_worker_but_reaches_a_script_that_shares_a_launchs_group(box):
    box.script("claude", "kill -USR1 0")
    box.cli("create", "work", "--type", "cc")

    def caller(script):
        script = f"trap 'echo signalled' USR1; {script}; echo end"
        process = box.spawn("-c", script, program="bash", start_new_session=True)
        return process.communicate()[0].decode().split()

    assert caller(f"{AGENT_BOX} run -- claude") == ["end"]
    assert box.call("worker.status", id=1)["state"] == "failed"
    assert caller(f"{AGENT_BOX} launch work") == ["signalled", "end"]
    assert caller(f"set -m; {AGENT_BOX} launch work") == ["end"]


def test_explain_tells_the_truth_and_starts_nothing(box, put):
    readable, writable = put("readable/note").parent, put("writable/note").parent
    options = ("--ro", readable, "--rw", writable, "--allow-host", "*.site.test")
    told = box.json("run", "--explain", *options, "--", "touch", "ran")
    shown = box.cli("run", "--explain", *options, "--", "touch", "ran").stdout
    assert (told["write"], told["allow_hosts"]) == (
        [str(box.project), str(writable)],
        ["*.site.test"],
    )
    assert str(readable) in told["read"]
    assert all(item in shown for item in (*told["read"], *told["write"], "*.site.test"))
    assert (box.json("sessions"), list(box.project.iterdir())) == ([], [])

    table = box.cli("run", *options, "--", "cat", "/proc/self/mounts").stdout
    mounts = {point: flags[:2] for _, point, _, flags, *_ in map(str.split, table.splitlines())}
    listed = dict.fromkeys(told["read"], "ro") | dict.fromkeys(
        told["write"] + told["private"], "rw"
    )
    # A file that agent-box writes for the sandbox may simply lie in its read-only root.
    assert {point: mounts.get(point, mounts["/"]) for point in listed} == listed
    expected = (*told["read"], "/proc", "/dev")
    assert [it for it in mounts if it not in listed and not it.startswith(expected)] == ["/"]
