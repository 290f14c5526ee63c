"""`agent-box shell`, in a real terminal."""

import re
import urllib.request

import pytest

from tests.support.box import eventually
from tests.support.rpc import Refused
from tests.support.scenes import repository

PROMPT = "(task 1)"
INJECT = """#!/usr/bin/python3
import fcntl, termios
try:
    fcntl.ioctl(0, termios.TIOCSTI, b"x")
except OSError as error:
    print(error.strerror)
"""


@pytest.fixture(autouse=True)
def _task(box, work):
    repository(box)
    box.cli("run", *work, "RUN echo work >work.txt; touch ~/.claude/login")


def enter(terminal, variables=""):
    terminal.run(f"{variables} agent-box shell 1")
    terminal.expect(PROMPT)


def test_it_is_a_real_terminal_whose_changes_become_the_tasks(box, terminal):
    enter(terminal)
    terminal.type("tty; stty size; echo logins=$(ls -A ~/.claude | wc -l); echo hand >>work.txt")
    terminal.expect("/dev/pts/0", "40 100", "logins=0")
    terminal.type("sh -c 'echo sleeps=$((1 + 1)); exec sleep 1000'")
    terminal.expect("sleeps=2")
    terminal.press("C-z")
    terminal.expect("Stopped")
    terminal.type("bg; jobs")
    terminal.expect("Running")
    terminal._tmux("resize-window", "-x", "90", "-y", "30")
    terminal.type("until stty size | grep '30 9.'; do sleep 0.02; done")
    terminal.expect("30 90")
    assert "open in a terminal" in box.cli("continue", 1, code=75).stderr
    assert (box.project / "work.txt").read_text() == "work\n"
    terminal.type("clear; exit 3")
    terminal.expect("[exit 3]", "agent-box undo 1")
    assert box.sandboxed() == []
    assert (box.project / "work.txt").read_text() == "work\nhand\n"
    assert "+hand" in box.cli("diff", 1, "--last").stdout
    assert not list(box.home.glob("terminal-*"))


def test_the_users_own_shell_starts_and_its_port_is_published(terminal):
    enter(terminal, "SHELL=/usr/bin/zsh")
    terminal.type("echo zsh=${ZSH_VERSION:+yes}; python3 -m http.server 8123")
    url = re.search(r"Open (\S+)", terminal.expect("zsh=yes", "Open http://localhost"))[1]
    with urllib.request.urlopen(url + "work.txt") as answer:
        assert answer.read() == b"work\n"


@pytest.mark.parametrize("ending", ["terminal", "supervisor", "cancel", "shutdown"])
def test_no_process_is_left_and_nothing_is_applied_if_it_is_cut_short(box, terminal, ending):
    enter(terminal)
    terminal.type("touch half; setsid nohup sleep 1000 >/dev/null 2>&1 & echo ready=$((1 + 1))")
    terminal.expect("ready=2")
    if ending == "terminal":
        terminal.close()
    elif ending == "supervisor":
        box.kill_supervisor()
        terminal.expect("link to the supervisor was lost", "[exit 69]")
    elif ending == "cancel":
        assert box.call("worker.cancel", id=2)["cancelled"]
        assert box.sandboxed() == []
        terminal.expect("stopped from outside", "[exit 137]")
    else:
        with pytest.raises(Refused, match="session #2"):
            box.call("supervisor.shutdown", if_idle=True)
        box.cli("shutdown")
    eventually(lambda: not box.sandboxed())
    eventually(lambda: box.call("task.status", id=1)["held"])
    assert "half" in box.cli("diff", 1, "--stat").stdout
    assert not (box.project / "half").exists()


def test_nothing_is_typed_into_the_users_terminal(box, terminal):
    box.script("inject", INJECT)
    terminal.run('agent-box shell 1; echo reading; read -r line; echo "got <$line>"')
    terminal.expect(PROMPT)
    # A terminal answers these two questions by typing.
    terminal.type(r"inject; printf '\033[c\033[6n'; exit")
    terminal.expect("Operation not permitted", "\nreading\n")
    terminal.type("mine")
    terminal.expect("got <mine>")


def test_without_a_terminal_it_points_to_exec_and_exec_points_back(box, terminal):
    assert "agent-box exec 1 --" in box.cli("shell", 1, code=2).stderr
    terminal.run("agent-box exec 1 -- bash")
    terminal.expect("agent-box shell 1", "[exit 2]")


def test_what_is_changed_there_makes_the_verdict_stale(box, terminal):
    box.cli("check", 1, "true")
    enter(terminal)
    terminal.type("echo hand >>work.txt; exit")
    terminal.expect("[exit 0]")
    assert box.call("task.status", id=1)["verdict"] == "stale"
