import json
import os
import signal
from contextlib import closing

import psutil
import pytest

from agent_box import sessions
from agent_box.core import database, profiles
from agent_box.core.database import schema
from tests.support.box import AGENT_BOX, end_process, eventually
from tests.support.tmux import terminal

WAITS = "echo ready; read -r code; exit $code"


@pytest.fixture(autouse=True)
def work(box, home):
    profiles.create(home, {"name": "work", "agent_type": "cc", "env": {"SAVED": "hunter2"}})
    return box.home / "profiles/work"


def start(box, script=WAITS):
    """A running launch, and its session's id."""
    box.script("claude", script)
    process = box.spawn("launch", "--id-file", box.root / "id", "work")
    assert process.stdout.readline() == b"ready\n"
    return process, int((box.root / "id").read_text())


def latest():
    return sessions.fetch_sessions()[0]


def test_the_recorded_pid_is_bwraps_and_its_exit_code_needs_no_watcher(box):
    process, number = start(box)
    row = latest()
    assert (row["id"], row["pid"], row["exited_at"]) == (number, process.pid, None)
    assert (row["cwd"], row["mode"]) == (str(box.project), "新会话")
    assert psutil.Process(process.pid).name() == "bwrap"
    assert "hunter2" not in str(box.commands())
    process.communicate(b"7\n")
    assert process.returncode == 7
    assert latest()["exit_code"] == 7
    assert os.listdir(box.home / "launches") == []
    assert not (box.home / "supervisor.lock").exists()


@pytest.mark.parametrize("command", ["launch", "cc", "claude"])
def test_everything_after_the_name_is_the_agents(box, command):
    box.script("claude", 'printf "%s|" "$SAVED" "$A" "$TERM" "$TOKEN" "$@"')
    args = ["--help", "a b", "--net", "--", "$x"]
    done = box.cli(command, "--env", "A=1", "work", *args, env={"TERM": "vt100", "TOKEN": "no"})
    assert done.stdout.split("|") == ["hunter2", "1", "vt100", "", *args, ""]
    assert latest()["mode"] == "继续上次"


def test_the_callers_other_descriptors_stay_outside(box):
    box.script("claude", "exec ls -l /proc/self/fd/ /proc/1/fd/")
    with open(box.user_home / "private", "w") as file:
        listing = box.cli("launch", "work", pass_fds=[file.fileno()]).stdout
    assert "/proc/1/fd/:" in listing
    assert "private" not in listing
    assert "launches" not in listing


def test_nobody_overrules_bwrap(box):
    process, number = start(box)
    sessions.record_exit(number, 0)
    assert "still running" in box.cli("sessions", "--exit", number, 0, code=75).stderr
    assert sessions.cleanup_stale_sessions() == 0
    assert f"#{number}" in box.cli("delete", "work", "--yes", code=1).stderr
    process.communicate(b"7\n")
    for _ in range(2):
        sessions.record_exit(number, 0)
        assert latest()["exit_code"] == 7


def test_cancel_stops_it_but_shutdown_spares_it(box):
    process, number = start(box, "setsid sleep 999 & echo ready; wait")
    box.cli("cancel", "--all")
    box.cli("shutdown")
    assert process.poll() is None
    assert box.json("cancel", number)["cancelled"] is True
    assert process.wait() == 137
    assert box.sandboxed() == []
    assert latest()["exit_code"] == 137


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_no_agent_outlives_the_recorded_process(box, number):
    process, _ = start(box, "trap '' HUP TERM; echo ready; sleep 999")
    end_process(process.pid, number)
    eventually(lambda: not box.sandboxed(), seconds=10)
    assert latest()["exit_code"] == -1


@pytest.mark.fault(14)
def test_a_reused_pid_gets_no_signal(box, home):
    process, number = start(box)
    process.communicate(b"0\n")
    bystander = box.spawn("999", program="sleep")
    with closing(schema.connect(home)) as db:
        for path in (box.home / "launches").iterdir():
            path.unlink()
        db.execute("UPDATE sessions SET pid = ?", (bystander.pid,))
        assert database.open_launch(db, number) is None
        reused = "UPDATE launches SET identity = replace(identity, ?, ?)"
        db.execute(reused, (f"{process.pid}.", f"{bystander.pid}."))
        assert database.open_launch(db, number) is None
    assert box.json("cancel", number, code=1)["cancelled"] is False
    assert bystander.poll() is None


@pytest.mark.fault(23)
def test_a_rotated_token_is_saved_for_the_next_run(box):
    box.script("claude", "cd ~/.claude; echo x | cat token - >new; mv new token; wc -l <token")
    assert box.cli("login", "work").stdout == "1\n"
    assert box.cli("launch", "work").stdout == "2\n"
    assert box.stdout("claude", profile="work") == "3\n"
    assert not (box.user_home / ".claude").exists()


@pytest.mark.fault(24)
def test_lock_directories_and_renames_work_and_persist(box, work):
    steps = "mkdir .claude.json.lock && echo new >tmp && mv tmp .claude.json"
    box.script("claude", f'cd "$CLAUDE_CONFIG_DIR" && {steps}')
    (work / "dot-claude.json").write_text("old")
    box.cli("launch", "work")
    assert (work / "dot-claude/.claude.json").read_text() == "new\n"
    assert (work / "dot-claude/.claude.json.lock").is_dir()
    assert (work / "dot-claude.json").read_text() == "old"


@pytest.mark.fault(26)
def test_links_that_dangle_inside_are_named_and_expose_nothing(box, work):
    dotfiles = box.user_home / "dotfiles"
    dotfiles.mkdir()
    (dotfiles / "settings.json").write_text("private")
    (work / "dot-agents/skills/shared").mkdir(parents=True)
    (work / "dot-claude/skills").mkdir()
    (work / "dot-claude/skills/shared").symlink_to("../../.agents/skills/shared")
    (work / "dot-claude/skills/lost").symlink_to("nowhere")
    (work / "dot-claude/settings.json").symlink_to(dotfiles / "settings.json")
    box.script("claude", "cd ~/.claude/skills/shared && cat ~/.claude/settings.json 2>&-; echo .")
    done = box.cli("launch", "work")
    assert done.stdout == ".\n"
    assert [line.split("'")[1] for line in done.stderr.splitlines()] == [
        str(work / "dot-claude/settings.json"),
        str(work / "dot-claude/skills/lost"),
    ]
    done = box.cli("launch", "--ro", dotfiles, "work")
    assert done.stdout == "private.\n"
    assert "settings.json" not in done.stderr


def test_login_works_from_any_directory_and_sees_none_of_it(box):
    box.script("claude", 'echo "$@"; touch here && ls ~ ..')
    done = box.cli("login", "work", cwd=box.user_home)
    assert done.stdout.startswith("auth login\n")
    assert "project" not in done.stdout
    assert "profile.toml" not in done.stdout
    assert sessions.latest_cwd_for("work") is None


def test_login_keeps_to_the_profiles_network_unless_told(box):
    box.cli("edit", "work", "--net", "none")
    box.script("claude", "readlink /proc/self/ns/net")
    ours = os.readlink("/proc/self/ns/net") + "\n"
    done = box.cli("login", "work")
    assert done.stdout != ours
    assert "agent-box login --net host work" in done.stderr
    assert box.cli("login", "--net", "host", "work").stdout == ours


@pytest.mark.parametrize(
    ("args", "code", "cause"),
    [
        (["launch"], 2, "Name a profile"),
        (["launch", "wrok"], 2, "Did you mean work?"),
        (["launch", "../work"], 2, "cannot name a profile"),
        (["codex", "work"], 2, "is for cc"),
        (["launch", "deep"], 2, "no terminal interface"),
        (["login", "deep"], 2, "DEEPSEEK_API_KEY"),
        (["launch", "absent"], 127, "npm install -g opencode-ai"),
        (["launch", "--cwd", "/", "work"], 2, "/"),
        (["launch", "--cwd", "missing", "work"], 2, "missing"),
        (["launch", "--id-file", "missing/id", "work"], 2, "--id-file"),
    ],
)
def test_bad_input_starts_nothing(box, home, args, code, cause):
    box.script("claude", "touch started")
    profiles.create(home, {"name": "deep", "agent_type": "dsh"})
    profiles.create(home, {"name": "absent", "agent_type": "opencode"})
    assert cause in box.cli(*args, code=code).stderr
    assert sessions.fetch_sessions() == []
    assert os.listdir(box.project) == []


def test_a_sandbox_that_cannot_start_is_explained(box):
    box.script("claude", "true")
    box.script("bwrap", "echo 'bwrap: setting up uid map: Permission denied' >&2; exit 1")
    assert "AppArmor" in box.cli("launch", "work", code=125).stderr
    assert sessions.fetch_sessions() == []


FULL_SCREEN = """#!/usr/bin/python3
import os, signal, sys
assert signal.getsignal(signal.SIGINT) is not signal.SIG_IGN
wanted = {signal.SIGINT, signal.SIGWINCH}
signal.pthread_sigmask(signal.SIG_BLOCK, wanted)
print("\\x1b[?1049h", end="")
for _ in range(2):
    print("size", *os.get_terminal_size(os.open("/dev/tty", os.O_RDWR)), flush=True)
    print("got", signal.sigwait(wanted).name, flush=True)
code = input("code? ")
print("\\x1b[?1049l", end="")
sys.exit(int(code))
"""


def test_in_a_terminal_resizing_and_ctrl_c_reach_the_agent(box):
    box.script("claude", FULL_SCREEN)
    with terminal(box) as screen:
        screen.type(f"{AGENT_BOX} cc work; echo ended $?")
        screen.expect("size 120 40")
        assert screen.tmux("display", "-p", "#{alternate_on}") == "1\n"
        screen.tmux("resize-window", "-x", 90, "-y", 30)
        screen.expect("size 90 30")
        screen.press("C-c")
        screen.expect("got SIGINT")
        screen.type("5")
        screen.expect("ended 5")
    assert latest()["exit_code"] == 5


def test_ctrl_c_ends_an_agent_that_does_not_catch_it(box):
    box.script("claude", "echo ready; exec sleep 999")
    with terminal(box) as screen:
        screen.type(f"{AGENT_BOX} cc work")
        screen.expect("ready")
        screen.press("C-c")
        assert eventually(lambda: latest()["exit_code"]) == 130


@pytest.mark.parametrize("how", ["", "exec"])
def test_closing_the_terminal_ends_the_launch(box, how):
    box.script("claude", "trap '' HUP; echo ready; sleep 999")
    with terminal(box) as screen:
        screen.type(f"{how} {AGENT_BOX} cc work")
        screen.expect("ready")
    eventually(lambda: not box.sandboxed(), seconds=10)
    assert sessions.fetch_sessions(active_only=True) == []


def test_a_gateway_skips_claudes_welcome_also_after_an_unattended_run(box, work):
    box.script("claude", "cat ~/.claude/.claude.json")
    gateway = ("launch", "--env", "ANTHROPIC_BASE_URL=https://gateway.test", "work")
    state = work / "dot-claude/.claude.json"
    assert json.loads(box.cli(*gateway).stdout) == {"hasCompletedOnboarding": True}
    state.write_text('{"userID": "u"}')
    assert json.loads(box.cli("launch", "work").stdout) == {"userID": "u"}
    assert json.loads(box.cli(*gateway).stdout) == {"userID": "u", "hasCompletedOnboarding": True}
    state.write_text('{"userID": ')
    assert box.cli(*gateway).stdout == '{"userID": '

    (box.user_home / "private.json").write_text('{"secret": 1}')
    state.unlink()
    state.symlink_to(box.user_home / "private.json")
    assert box.cli(*gateway, code=1).stdout == ""
    assert state.is_symlink()


def test_files_promises_no_list_for_a_launch(box):
    _, number = start(box)
    assert "interactive launch" in box.cli("files", number, code=1).stderr
