"""On Windows, `launch` and `login` run inside WSL, on this console."""

from __future__ import annotations

import os
import signal
import subprocess

from agent_box_protocol.errors import BoxError

from ..windows import to_linux_path, wsl_command
from ..windows.wsl_exe import cannot_start
from .options import env_values

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import Namespace

_PATHS = ("cwd", "id_file", "ro", "rw")


def hand_over(args: Namespace, words: list[str]) -> int:
    """Run the same command there, with its paths translated. Returns its exit code."""
    given = {name: value for name, value in vars(args).items() if value}
    if "cwd" in args:
        given.setdefault("cwd", ".")
    # Values cross in WSLENV, so that a secret is in no command line.
    env = env_values(given.get("env"))
    shared = ":".join(filter(None, [os.environ.get("WSLENV"), *(f"{name}/u" for name in env)]))
    flags = [f"--env={name}" for name in env]
    for name in (*_PATHS, "net", "allow_host", "memory"):
        values = given.get(name, [])
        for value in values if isinstance(values, list) else [values]:
            there = to_linux_path(value, args.distro) if name in _PATHS else value
            flags.append(f"--{name.replace('_', '-')}={there}")
    command = wsl_command([args.command, *flags, "--", *words], args.distro)
    signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl-C is for the agent
    try:
        return subprocess.call(command, env={**os.environ, **env, "WSLENV": shared})
    except OSError as error:
        raise BoxError("unreachable", cannot_start(error)) from None
