"""The PATH that the user's terminal has, for requests that bring none."""

import contextlib
import functools
import os
import pwd
import re
import signal
import subprocess
import tempfile

SHELL_SECONDS = 5

_SYSTEM_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
_MARK = "AGENT_BOX_PATH"


@functools.cache
def login_path() -> str:
    """Blocks the first time. If the shell will not tell: `~/.local/bin` and this process's PATH."""
    home = os.path.expanduser("~")
    env = {"HOME": home, "PATH": _SYSTEM_PATH, "TERM": "dumb", "SHELL": "/bin/sh"}
    with contextlib.suppress(KeyError):
        account = pwd.getpwuid(os.geteuid())
        env |= {"USER": account.pw_name, "LOGNAME": account.pw_name, "SHELL": account.pw_shell}
    env["SHELL"] = os.environ.get("SHELL") or env["SHELL"]
    # nvm sets itself up only in an interactive shell, but one of those may exec tmux instead.
    found = _ask(env, "-i", "-l") or _ask(env, "-l")
    return found or f"{home}/.local/bin:{os.environ.get('PATH') or _SYSTEM_PATH}"


def _ask(env: dict[str, str], *flags: str) -> str | None:
    # Start-up files may print anything, and may leave a daemon that would hold a pipe open.
    script = f"echo; echo {_MARK}; printenv PATH"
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
            found = re.search(rf"^{_MARK}\n(.+)$", os.fsdecode(output.read()), re.MULTILINE)
    except OSError:
        return None
    return found[1] if found else None
