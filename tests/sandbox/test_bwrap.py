"""What is asked of bwrap itself, and what is said when it is missing or forbidden."""

import os
import pty
import select
import shutil
import signal
import subprocess
import termios
from contextlib import closing

import pytest

from agent_box.core import linux
from agent_box.core.sandbox import Sandbox, bwrap, start_failure
from agent_box_protocol.errors import BoxError
from tests.support.box import eventually
from tests.support.rpc import Refused

OPTIONS_OF_0_6_1 = """
    --args --unshare-all --unshare-user --unshare-user-try --unshare-ipc --unshare-pid --unshare-net
    --unshare-uts --unshare-cgroup --unshare-cgroup-try --share-net --chdir --remount-ro --bind
    --bind-try --ro-bind --ro-bind-try --dev-bind --dev-bind-try --proc --exec-label --file-label
    --dev --tmpfs --mqueue --dir --file --bind-data --ro-bind-data --symlink --lock-file --sync-fd
    --block-fd --userns-block-fd --info-fd --json-status-fd --seccomp --add-seccomp-fd --userns
    --userns2 --pidns --clearenv --setenv --unsetenv --uid --gid --hostname --new-session
    --die-with-parent --as-pid-1 --cap-add --cap-drop --perms --chmod
"""


@pytest.fixture
def status():
    fd = linux.memfd_create("status")
    yield fd
    os.close(fd)


@pytest.mark.parametrize("interactive", [False, True])
def test_only_options_of_0_6_1_are_used_unless_more_is_detected(
    box, repo, spec, status, interactive
):
    def used():
        asked = spec(interactive=interactive, files={"/tmp/note": "x"}, state_root=f"{repo}/state")
        with closing(Sandbox(asked)) as sandbox:
            argv, fds = sandbox.command('exec "$@"', status)
            words = os.pread(int(argv[argv.index("--args") + 1]), 1 << 20, 0).decode().split("\0")
            subprocess.run(argv, pass_fds=fds, env=box.env, check=True)
            newer = {word for word in words if word.startswith("--")} - {*OPTIONS_OF_0_6_1.split()}
            return newer, sandbox.limits["tmp_bytes"]

    (repo / "state").mkdir()
    real = shutil.which("bwrap")
    has_size = "--size" in subprocess.check_output([real, "--help"], text=True)
    assert used() == (({"--size"}, 1 << 24) if has_size else (set(), None))
    box.script("bwrap", f'exec {real} "$@"')
    assert used() == (set(), None)


def test_a_missing_bwrap_is_named_and_looked_for_again(box, spec, monkeypatch):
    real = shutil.which("bwrap")
    monkeypatch.setattr(bwrap, "_STANDARD_FOLDERS", ())
    monkeypatch.setenv("PATH", str(box.bin))
    with pytest.raises(BoxError, match="apt install bubblewrap") as missing:
        Sandbox(spec())
    assert missing.value.kind == "sandbox"
    (box.bin / "bwrap").symlink_to(real)
    assert Sandbox(spec()).explain()["argv"] == ["true"]


@pytest.mark.parametrize(
    ("said", "advice"),
    [
        ("setting up uid map: Permission denied", "AppArmor"),
        ("loopback: Failed RTM_NEWADDR: Operation not permitted", "AppArmor"),
        ("No permissions to creating new namespace, likely because", "max_user_namespaces"),
        ("Can not mount proc on /newroot/proc: Operation not permitted", "container"),
        ("something new", "agent-box doctor"),
    ],
)
def test_a_forbidden_bwrap_is_explained_and_leaks_no_slot(box, said, advice):
    stub = box.script("bwrap", f"echo 'bwrap: {said}' >&2; exit 1")
    for _ in range(3):
        with pytest.raises(Refused, match=advice) as refusal:
            box.start("true")
        assert refusal.value.kind == "sandbox"
        assert said in refusal.value.message
    stub.unlink()
    assert box.stdout("echo well") == "well\n"


def test_wsl1_is_told_to_convert(monkeypatch):
    kernel = os.uname_result(("Linux", "pc", "4.4.0-19041-Microsoft", "", "x86_64"))
    monkeypatch.setattr(os, "uname", lambda: kernel)
    assert "wsl --set-version" in start_failure("bwrap: Creating new namespace failed").message


def test_explain_needs_no_scratch_folder_and_makes_none(box, repo, spec):
    scratch = f"{box.home}/workers/1/work"
    assert Sandbox(spec(cwd=scratch, own_cwd=True)).explain()["write"] == [scratch]
    assert not box.home.exists()
    explanation = Sandbox(spec()).explain()
    assert explanation["write"] == [str(repo)]
    assert {"/usr", f"{repo}/.git/hooks", str(box.bin)} <= set(explanation["read"])
    assert explanation["private"] == ["/dev/shm", "/tmp", str(box.user_home)]


@pytest.mark.parametrize("field", ["argv", "ro", "cwd"])
def test_a_nul_cannot_add_options(spec, field):
    text = "/tmp\0--bind\0/\0/"
    with pytest.raises(BoxError, match="NUL"):
        Sandbox(spec(**{field: text if field == "cwd" else [text]}))


def test_a_folder_swapped_after_the_survey_is_caught_at_the_gate(box, spec, put, status):
    with closing(Sandbox(spec())) as sandbox:
        argv, fds = sandbox.command("echo ready; read go", status)
        box.project.rename(box.user_home / "moved")
        box.project.symlink_to(put(".ssh/key").parent)
        process = box.spawn(*argv[1:], program=argv[0], pass_fds=fds, cwd="/")
        assert process.stdout.readline() == b"ready\n"
        init = int(os.pread(status, 100, 0).split()[2].rstrip(b","))
        with pytest.raises(BoxError, match="was replaced"):
            sandbox.verify_mounts(init)
        process.communicate()


def test_an_interactive_sandbox_keeps_its_terminal_and_leaves_nothing(box, spec, status):
    script = """
        setsid sleep 600 &
        trap 'stty size' WINCH
        trap 'echo interrupted' INT
        echo ready >/dev/tty
        until [ "$word" = quit ]; do read word; done
        exit 7
    """
    master, slave = pty.openpty()
    screen = bytearray()

    def expect(text):
        while text not in screen:
            assert select.select([master], [], [], 60)[0], screen
            screen.extend(os.read(master, 1024))

    with closing(Sandbox(spec("sh", "-c", script, interactive=True))) as sandbox:
        argv, fds = sandbox.command('exec "$@"', status)
        terminal = dict.fromkeys(("stdin", "stdout", "stderr"), slave)
        process = box.spawn("--ctty", *argv, program="setsid", pass_fds=fds, **terminal)
        expect(b"ready")
        termios.tcsetwinsize(master, (31, 99))
        expect(b"31 99")
        os.write(master, b"\x03")
        expect(b"interrupted")
        assert process.poll() != -signal.SIGINT
        os.write(master, b"quit\n")
        assert process.wait() == 7
        eventually(lambda: not box.sandboxed(), seconds=10)
    os.close(master)
    os.close(slave)


def test_a_subfolder_of_a_clone_comes_with_the_clone_unless_it_became_a_link(box, spec, put):
    clone = put(box.home / "workers/1/work/part/file").parent.parent
    asked = {"cwd": f"{clone}/part", "own_cwd": True}
    assert Sandbox(spec(**asked, rw=[str(clone)])).explain()["write"][0] == str(clone)
    with pytest.raises(BoxError, match="own state"):
        Sandbox(spec(**asked, rw=[str(clone.parent)]))
    shutil.rmtree(clone / "part")
    (clone / "part").symlink_to(put(".ssh/key").parent)
    with pytest.raises(BoxError, match="a link that a worker could have made"):
        Sandbox(spec(**asked, rw=[str(clone)]))
