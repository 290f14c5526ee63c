"""Presses Tab in real shells."""

import os
import pty
import subprocess

import pytest

from agent_box.cli.commands.completion import candidates
from agent_box.cli.main import COMMANDS
from tests.support.box import AGENT_BOX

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


@pytest.mark.parametrize("shell", SHELLS)
def test_tab(box, shell):
    box.cli("create", "work", "--type", "cc")
    (box.project / "README").touch()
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
        for number, line in enumerate([setup, *(f"agent-box {typed}" for typed in LINES)]):
            tty.write(f"{line} ; echo done-$(({number}+0))\n".encode())
            seen = b""
            while f"done-{number}".encode() not in seen:
                seen += tty.read(4096)
    assert (box.user_home / "ran").read_text().splitlines() == list(LINES.values())


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_offers_its_options(command):
    assert "--help" in candidates([command], "-")
