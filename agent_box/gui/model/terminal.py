"""Opens a terminal window that runs an `agent-box` command beside the supervisor. No Qt here."""

import os
import shlex
import shutil
import subprocess
import sys

from agent_box.core.windows import wsl_command
from agent_box_protocol.errors import BoxError

# What makes each terminal run an argv, and stay alive for as long as its window is open.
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
    # -P: the current folder may be a project, with anything in it.
    return [sys.executable, "-P", "-m", "agent_box", *args]


def open_terminal(*args: str) -> "subprocess.Popen[bytes]":
    """The window outlives this process. Raises `BoxError` if there is none to open."""
    try:
        if sys.platform == "win32":
            return subprocess.Popen(own_command(*args), creationflags=subprocess.CREATE_NEW_CONSOLE)
        return subprocess.Popen(
            [*_terminal(args), *own_command(*args)],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
    except OSError as error:
        raise BoxError("unreachable", f"Could not open a terminal: {error.strerror}.") from None


def require_own_supervisor(*args: str) -> None:
    if os.environ.get("AGENT_BOX_VIA"):
        raise BoxError(
            "invalid",
            "A terminal cannot be opened through --via. On the supervisor's machine, run: "
            + shlex.join(["agent-box", *args]),
        )


def _terminal(args: tuple[str, ...]) -> list[str]:
    for name in (os.environ.get("TERMINAL"), *TERMINALS):
        if name and (program := shutil.which(name)):
            return [program, *TERMINALS.get(os.path.basename(name), ("-e",))]
    raise BoxError(
        "not_found",
        "No terminal program was found. Set TERMINAL to yours, "
        f"or run `agent-box {args[0]}` in a terminal.",
    )
