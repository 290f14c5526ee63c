"""On Windows, `launch`, `open`, `shell` and `login` run inside WSL, on this console."""

from __future__ import annotations

import os
import signal
import subprocess

from agent_box_protocol.errors import BoxError

from ..core.settings.run_options import BY_NAME
from ..core.windows import to_linux_path, wsl_command
from ..core.windows.wsl_exe import cannot_start
from .arguments.options import env_values
from .arguments.run_flags import as_flags, given_options

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import Namespace


def hand_over(args: Namespace, words: list[str]) -> int:
    """Run the same command there, with its paths translated. Returns its exit code."""
    given = {name: value for name, value in vars(args).items() if value}
    if "cwd" in args:
        given.setdefault("cwd", ".")
    # Values cross in WSLENV, so that a secret is in no command line.
    env = env_values(given.get("env"))
    shared = ":".join(filter(None, [os.environ.get("WSLENV"), *(f"{name}/u" for name in env)]))
    flags = [f"--env={name}" for name in env]
    for name in sorted(given.keys() & {"cwd", "id_file"}):
        flags.append(f"--{name.replace('_', '-')}={to_linux_path(given[name], args.distro)}")
    for name, value in given_options(args, lambda path: to_linux_path(path, args.distro)).items():
        flags += ["=".join(filter(None, pair)) for pair in as_flags(BY_NAME[name], value)]
    command = wsl_command([args.command, *flags, "--", *words], args.distro)
    signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl-C is for the agent.
    try:
        return subprocess.call(command, env={**os.environ, **env, "WSLENV": shared})
    except OSError as error:
        raise BoxError("unreachable", cannot_start(error)) from None
