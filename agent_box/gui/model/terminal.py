"""Opens a terminal window that runs an `agent-box` command beside the supervisor. No Qt here."""

import os
import shlex
import shutil
import subprocess
import sys

from agent_box.core.windows import wsl_command
from agent_box.text.messages import desktop
from agent_box_protocol.errors import BoxError

# The arguments that make each terminal run a command, and not exit until its window closes.
TERMINALS = {
    "gnome-terminal": ("--wait", "--"),
    "konsole": ("--separate", "-e"),
    "xfce4-terminal": ("--disable-server", "-x"),
    "kitty": (),
    "foot": (),
    "alacritty": ("-e",),
    "x-terminal-emulator": ("-e",),
    "xterm": ("-e",),
}


def own_command(*args: str) -> list[str]:
    """The argv of `agent-box ARGS`: in WSL from Windows, else from this very installation."""
    if sys.platform == "win32":
        return wsl_command(args)
    # -P keeps Python from importing from the current folder, which a worker may have written.
    return [sys.executable, "-P", "-m", "agent_box", *args]


def command_line(*args: str) -> str:
    """`agent-box ARGS` as a person would type it."""
    return shlex.join(["agent-box", *args])


def open_terminal(*args: str, by_hand: str) -> "subprocess.Popen[bytes]":
    """Run `agent-box ARGS` in a terminal window, which outlives this process.

    If no terminal opens, this raises a `BoxError` that tells the user to type `by_hand` instead.
    """
    try:
        if sys.platform == "win32":
            return subprocess.Popen(own_command(*args), creationflags=subprocess.CREATE_NEW_CONSOLE)
        return subprocess.Popen(
            [*_terminal_program(by_hand), *own_command(*args)],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
    except OSError as error:
        message = desktop.CANNOT_OPEN_TERMINAL(reason=error.strerror, command=by_hand)
        raise BoxError("unreachable", message) from None


def require_local_supervisor(by_hand: str) -> None:
    """Raises `BoxError` if the supervisor is behind a relay, where no terminal can be opened."""
    if os.environ.get("AGENT_BOX_VIA"):
        raise BoxError("invalid", desktop.NO_TERMINAL_THROUGH_RELAY(command=by_hand))


def _terminal_program(by_hand: str) -> list[str]:
    for name in (os.environ.get("TERMINAL"), *TERMINALS):
        if name and (program := shutil.which(name)):
            return [program, *TERMINALS.get(os.path.basename(name), ("-e",))]
    raise BoxError("not_found", desktop.NO_TERMINAL_PROGRAM(command=by_hand))
