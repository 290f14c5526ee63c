"""Reaching Windows from inside WSL.

A systemd service has neither WSL's variables nor Windows' PATH, so `wslpath` is asked instead.
"""

from __future__ import annotations

import os
import re
import shutil
import subprocess
from contextlib import suppress

from agent_box.text.messages import wsl
from agent_box_protocol.errors import BoxError

from .wsl_exe import explain, linux_message


def inside_wsl() -> bool:
    """The kernel's name cannot tell this, because containers on a WSL machine share it."""
    return shutil.which("wslpath") is not None


def wslpath(*args: str) -> str:
    return os.fsdecode(run(["wslpath", *args])).removesuffix("\n")


def from_windows(path: str) -> str:
    """Where WSL has a Windows path. Outside WSL it is an ordinary name. Raises `BoxError`."""
    try:
        return wslpath("-u", path) if inside_wsl() else path
    except BoxError:
        raise BoxError("invalid", wsl.DRIVE_NOT_MOUNTED(path=path)) from None


def windows_program(name: str) -> str:
    return shutil.which(name) or wslpath("-u", rf"C:\Windows\System32\{name}")


def keep_wsl_running(stdin: int, timeout: float | None = None) -> None:
    """Count as a Windows client of this distribution until `stdin` ends. Raises `BoxError`."""
    distro = wslpath("-w", "/").rstrip("\\").rpartition("\\")[2]
    run([windows_program("wsl.exe"), "-d", distro, "--exec", "/bin/cat"], stdin, timeout)


def windows_ports() -> list[int]:
    """The TCP ports on which Windows listens. Empty outside WSL, or if Windows does not answer.

    Such a port is free in WSL, but a browser on Windows would reach Windows' own program there.
    """
    with suppress(BoxError):
        table = run([windows_program("netstat.exe"), "-an"], timeout=5) if inside_wsl() else b""
        # The state's name is translated, so a listener is known by having no port at the far end.
        return sorted({*map(int, re.findall(rb"TCP +\S+:(\d+) +\S+:0 ", table))})
    return []


def run(argv: list[str], stdin: int = subprocess.DEVNULL, timeout: float | None = 15) -> bytes:
    """The output of a Windows program, or of `wslpath`. Raises `BoxError`."""
    # An inherited WSL_INTEROP names one terminal's server, which goes when that closes. Without
    # it, WSL looks for a server among our ancestors.
    env = {name: value for name, value in os.environ.items() if name != "WSL_INTEROP"}
    try:
        done = subprocess.run(
            argv, stdin=stdin, capture_output=True, timeout=timeout, env=env, cwd="/"
        )
    except OSError as error:
        message = wsl.INTEROP_CANNOT_RUN(program=argv[0], reason=error.strerror)
        raise BoxError("unreachable", message) from None
    except subprocess.TimeoutExpired:
        message = wsl.INTEROP_DID_NOT_ANSWER(program=argv[0], seconds=timeout)
        raise BoxError("unreachable", message) from None
    if code := done.returncode:
        cause = explain(argv, code, done.stdout, done.stderr) or linux_message(done.stderr)
        raise BoxError("unreachable", wsl.INTEROP_FAILED(program=argv[0], code=code, cause=cause))
    return done.stdout
