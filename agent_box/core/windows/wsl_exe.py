"""Running wsl.exe, and understanding what it says when it fails."""

from __future__ import annotations

import ntpath
import os
import re
import subprocess
import sys
from collections.abc import Sequence

from agent_box.text.messages import common, wsl
from agent_box_protocol.errors import BoxError

COLD_START_SECONDS = 30
NO_WINDOW = 0x08000000 if sys.platform == "win32" else 0  # CREATE_NO_WINDOW

_OWN_FAILURE = (-1, 0xFFFFFFFF)
_NOT_INSTALLED = "agent-box: not on the PATH"

# `--exec` runs no profile, so it has neither the user's PATH nor their AGENT_BOX_HOME. A login
# shell is asked for both. That shell gets none of our streams and no terminal to prompt on. It
# answers in a file, because an ssh-agent that it starts would hold a pipe open forever.
_LAUNCHER = "; ".join(
    (
        "answer=$(mktemp)",
        'AGENT_BOX_ANSWER=$answer setsid -w timeout -s KILL 8 "${SHELL:-/bin/sh}" -i -l -c '
        "'printenv PATH AGENT_BOX_HOME >$AGENT_BOX_ANSWER' </dev/null >/dev/null 2>&1",
        '{ read -r path; read -r state; } <"$answer"',
        'rm -f "$answer"',
        "PATH=${path:-$PATH}:$HOME/.local/bin",
        '[ -z "$state" ] || export AGENT_BOX_HOME="$state"',
        f"command -v agent-box >/dev/null || {{ echo '{_NOT_INSTALLED}' >&2; exit 127; }}",
        'exec agent-box "$@"',
    )
)


def chosen_distro(distro: str | None) -> str | None:
    """`distro`, else `$AGENT_BOX_DISTRO`, else None for WSL's default."""
    name = (distro or os.environ.get("AGENT_BOX_DISTRO", "")).strip()
    if name and not re.fullmatch(r"[A-Za-z0-9._-]+", name):
        raise BoxError("invalid", wsl.BAD_DISTRO_NAME(name=name))
    return name or None


def exec_command(args: Sequence[str], distro: str | None) -> list[str]:
    """The argv that runs a Linux program, with no shell to reinterpret `args`."""
    name = chosen_distro(distro)
    return ["wsl.exe", *(["-d", name] if name else []), "--exec", *args]


def wsl_command(args: Sequence[str], distro: str | None = None) -> list[str]:
    """The argv that runs `agent-box ARGS` in WSL."""
    return exec_command(["/bin/sh", "-c", _LAUNCHER, "sh", *args], distro)


def distributions() -> list[str]:
    """The installed distributions, the default first. Raises `BoxError` if WSL does not work."""
    return wsl_message(output_of(["wsl.exe", "-l", "-q"])).split()


def is_wsl(argv: Sequence[str]) -> bool:
    return ntpath.basename(argv[0]).lower() in ("wsl", "wsl.exe")


def distro_of(argv: Sequence[str]) -> str | None:
    """The distribution that a wsl.exe command line names."""
    return argv[2] if len(argv) > 2 and argv[1] in ("-d", "--distribution") else None


def output_of(argv: Sequence[str]) -> bytes:
    """Run a short wsl.exe command. Raises `BoxError`: `invalid` if its Linux program fails."""
    try:
        done = subprocess.run(
            argv,
            input=b"",
            capture_output=True,
            timeout=COLD_START_SECONDS,
            creationflags=NO_WINDOW,
        )
    except OSError as error:
        raise BoxError("unreachable", cannot_start(error)) from None
    except subprocess.TimeoutExpired:
        raise BoxError("unreachable", no_answer()) from None
    if cause := explain(argv, done.returncode, done.stdout, done.stderr):
        raise BoxError("unreachable", cause)
    if done.returncode:
        raise BoxError("invalid", common.QUOTED(text=linux_message(done.stderr)))
    return done.stdout


def wsl_message(output: bytes) -> str:
    """What wsl.exe itself printed, given that it inherited our environment."""
    encoding = "utf-8" if os.environ.get("WSL_UTF8") == "1" else "utf-16"
    return " ".join(output.decode(encoding, "replace").split())


def linux_message(stderr: bytes) -> str:
    """A Linux program's stderr, without the UTF-16 or UTF-8 warnings that WSL mixes into it."""
    lines = stderr.split(b"\n")
    kept = (line.lstrip(b"\0") for line in lines if b"\0" not in line.lstrip(b"\0"))
    text = b" ".join(line for line in kept if not line.startswith(b"wsl: "))
    return " ".join(text.decode(errors="replace").split())


def explain(argv: Sequence[str], exit_code: int | None, stdout: bytes, stderr: bytes) -> str | None:
    """The cause in plain words, if the failure is WSL's or agent-box is missing from it."""
    name = distro_of(argv)
    if _NOT_INSTALLED.encode() in stderr:
        distro = wsl.NAMED_DISTRO(name=name) if name else wsl.DEFAULT_DISTRO()
        return wsl.NOT_INSTALLED_IN_DISTRO(distro=distro)
    if exit_code not in _OWN_FAILURE and not (exit_code and b"\0" in stdout):
        return None
    output = wsl_message(stdout)
    if "WSL_E_DISTRO_NOT_FOUND" in output:
        return wsl.NO_SUCH_DISTRO(name=name)
    if "HCS_E_HYPERV_NOT_INSTALLED" in output:
        advice = wsl.TURN_ON_VIRTUALISATION()
    elif "wsl.exe --install" in output or "aka.ms/wsl" in output:
        advice = wsl.INSTALL_WSL()
    else:
        advice = wsl.UPDATE_WSL()
    return wsl.WSL_DID_NOT_START(output=output[:400], advice=advice)


def cannot_start(error: OSError) -> str:
    return wsl.CANNOT_START_WSL_EXE(reason=error.strerror)


def no_answer() -> str:
    return wsl.WSL_DID_NOT_ANSWER(seconds=COLD_START_SECONDS)
