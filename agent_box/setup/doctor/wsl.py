"""The checks that apply inside WSL."""

import configparser
import os
import subprocess
from collections.abc import Iterator

from agent_box.core.windows import guest
from agent_box.text import setup as words
from agent_box.text.messages import for_terminal
from agent_box_protocol.errors import BoxError

from .finding import Finding

TRY_SECONDS = 20
DEFAULT_IDLE_MS = 15_000


def check_wsl() -> Iterator[Finding]:
    release = os.uname().release
    if release.endswith("-Microsoft"):
        yield Finding("wsl", "fail", words.WSL1(), words.WSL1_FIX())
        return
    yield Finding("wsl", "ok", f"WSL 2, Linux {release}")
    idle_ms = _idle_ms()
    if idle_ms is None:
        setting = words.IDLE_UNKNOWN()
    else:
        setting = words.IDLE_NEVER() if idle_ms < 0 else words.IDLE_AFTER(seconds=idle_ms / 1000)
    try:
        guest.keep_wsl_running(subprocess.DEVNULL, TRY_SECONDS)
    except BoxError as error:
        if idle_ms is not None and idle_ms < 0:
            yield Finding("wsl-idle", "ok", setting)
        else:
            detail = f"{setting} {words.CANNOT_HOLD(cause=for_terminal(error.message))}"
            yield Finding("wsl-idle", "fail", detail, words.HOLD_FIX())
    else:
        yield Finding("wsl-idle", "ok", f"{setting} {words.CAN_HOLD()}")


def _idle_ms() -> int | None:
    """`instanceIdleTimeout` in the Windows user's .wslconfig, or None if that is out of reach."""
    settings = configparser.ConfigParser(
        strict=False, interpolation=None, inline_comment_prefixes=("#",)
    )
    try:
        said = guest.run([guest.windows_program("cmd.exe"), "/u", "/c", "echo", "%USERPROFILE%"])
        folder = guest.wslpath("-u", said.decode("utf-16-le").strip())
        settings.read(f"{folder}/.wslconfig", "utf-8-sig")
        general = next((name for name in settings if name.lower() == "general"), "general")
        return settings.getint(general, "instanceIdleTimeout", fallback=DEFAULT_IDLE_MS)
    except (BoxError, ValueError, configparser.Error):
        return None
