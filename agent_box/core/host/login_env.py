"""The variables that the user's terminal has, for requests that bring no PATH."""

import contextlib
import functools
import os
import pwd
import signal
import subprocess
import tempfile
from collections.abc import Mapping

from ..settings.client_env import client_env

SHELL_SECONDS = 5

_SYSTEM_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
_MARK = "AGENT_BOX_VARIABLES"


@functools.cache
def login_env() -> Mapping[str, str]:
    """Asks the user's login shell, once. If it gives no answer, PATH is a guess."""
    home = os.path.expanduser("~")
    env = {"HOME": home, "PATH": _SYSTEM_PATH, "TERM": "dumb", "SHELL": "/bin/sh"}
    with contextlib.suppress(KeyError):
        account = pwd.getpwuid(os.geteuid())
        env |= {"USER": account.pw_name, "LOGNAME": account.pw_name, "SHELL": account.pw_shell}
    env["SHELL"] = os.environ.get("SHELL") or env["SHELL"]
    # nvm sets itself up only in an interactive shell, but one of those may exec tmux instead.
    found = _ask(env, "-i", "-l") or _ask(env, "-l")
    likely_path = f"{home}/.local/bin:{os.environ.get('PATH') or _SYSTEM_PATH}"
    return {"SHELL": env["SHELL"]} | (found or {"PATH": likely_path})


def _ask(env: dict[str, str], *flags: str) -> dict[str, str] | None:
    # Start-up files may print anything, and may leave a daemon that would hold a pipe open.
    script = f"echo; echo {_MARK}; /usr/bin/env -0"
    try:
        with tempfile.TemporaryFile() as output:
            with subprocess.Popen(
                [env["SHELL"], *flags, "-c", script],
                env=env,
                cwd="/",
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            ) as shell:
                try:
                    shell.wait(SHELL_SECONDS)
                except subprocess.TimeoutExpired:
                    os.killpg(shell.pid, signal.SIGKILL)
            output.seek(0)
            listing = os.fsdecode(output.read()).partition(f"\n{_MARK}\n")[2]
    except OSError:
        return None
    pairs = (entry.partition("=") for entry in listing.split("\0")[:-1])
    found = client_env({name: value for name, _, value in pairs if name not in ("HOME", "PWD")})
    return found if found.get("PATH") else None
