"""Presses Tab in real shells."""

import os
import pty
import subprocess

import pytest

from agent_box.cli.commands.completion import candidates
from agent_box.cli.main import COMMANDS
from tests.support.box import AGENT_BOX
from tests.support.scenes import stub_profile

SHELLS = {
    "bash": ("bash --norc -i", 'eval "$(agent-box completion bash)"'),
    "zsh": ("zsh -f -i", 'autoload compinit; compinit -u -D; eval "$(agent-box completion zsh)"'),
    "zsh, saved": (
        "zsh -f -i",
        "agent-box completion zsh >~/_agent-box; fpath+=~; autoload compinit; compinit -u -D",
    ),
}
LINES = {
    "canc\t": "cancel",
    "run --det\t": "run --detach",
    "run --net no\t": "run --net none",
    "run --net=al\t": "run --net=allow",
    "run --env A=b -p wo\t": "run --env A=b -p work",
    "--via 'ssh box' serv\ti\t unin\t": "--via ssh box service uninstall",
    "profile create x --type herm\t": "profile create x --type hermes",
    "profile show wo\t": "profile show work",
    "launch wo\t": "launch work",
    "run -- cat READ\t": "run -- cat README",
}


def typed_into(box, shell, lines):
    """The arguments that agent-box gets when each of `lines` is typed after its name."""
    box.script("agent-box", f'[ $1 = completion ] && exec {AGENT_BOX} "$@"; echo "$*" >>~/ran')
    command, setup = SHELLS[shell]
    terminal, inside = pty.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), inside)
    env = box.env | {"TERM": "xterm"}
    argv = ["setsid", "--ctty", *command.split()]
    with (
        subprocess.Popen(argv, env=env, cwd=box.project, **streams),
        open(terminal, "r+b", 0) as tty,
    ):
        os.close(inside)
        for number, line in enumerate([setup, *(f"agent-box {typed}" for typed in lines)]):
            tty.write(f"{line} ; echo done-$(({number}+0))\n".encode())
            seen = b""
            while f"done-{number}".encode() not in seen:
                seen += tty.read(4096)
    return (box.user_home / "ran").read_text().splitlines()


@pytest.mark.parametrize("shell", SHELLS)
def test_tab(box, shell):
    box.cli("create", "work", "--type", "cc")
    (box.project / "README").touch()
    assert typed_into(box, shell, LINES) == list(LINES.values())


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_offers_its_options(command):
    assert "--help" in candidates([command], "-")


@pytest.mark.parametrize("shell", ["bash", "zsh"])
def test_tab_offers_task_numbers_and_changed_paths(box, shell):
    stub_profile(box)
    box.cli("run", "RUN mkdir src; touch src/app.py 'odd $(touch ran) name' 'x:y z' ./-rf")
    box.cli("continue", 1, "Go on.")
    box.cli("run", "RUN touch second")
    box.cli("done", 3)
    lines = {
        "diff l\tsec\t": "diff last second",
        "reopen 3\t4": "reopen 3 4",
        "rewind 2\t--yes": "rewind 2 --yes",
        "apply 1 sr\to\t": "apply 1 src/app.py odd $(touch ran) name",
        "undo '#1' 'odd $\t": "undo #1 odd $(touch ran) name",
        "diff 1 x:\t./\t": "diff 1 x:y z ./-rf",
        "continue 1 --comment s\t5:why": "continue 1 --comment src/app.py:5:why",
    }
    assert typed_into(box, shell, lines) == list(lines.values())
    assert not (box.project / "ran").exists()


def test_tab_starts_no_supervisor(box):
    assert box.cli("completion", "bash", "--", "diff", "").stdout == ""
    assert box.processes() == []
