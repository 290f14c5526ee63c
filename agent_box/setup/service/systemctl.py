"""Asking the user's systemd manager."""

import os
import pwd
import subprocess
from typing import TypedDict

from agent_box.core.windows.guest import inside_wsl
from agent_box.text import setup as words
from agent_box_protocol.errors import BoxError

from .unit_files import SERVICE, SOCKET

SYSTEMCTL_SECONDS = 100  # just past systemd's own limit for starting a unit


class Status(TypedDict):
    systemd: bool  # a user manager answers
    installed: bool
    enabled: bool
    listening: bool
    pid: int | None  # the service's supervisor, while it runs
    home: str | None  # the AGENT_BOX_HOME that the units serve
    linger: bool  # the manager, and so the workers, outlive a logout


def systemctl(*args: str) -> str:
    """Raises `BoxError` with systemctl's own words."""
    command = ["systemctl", "--user", *args]
    try:
        done = subprocess.run(
            command, input=b"", capture_output=True, timeout=SYSTEMCTL_SECONDS, check=True
        )
    except subprocess.CalledProcessError as error:
        cause = " ".join(os.fsdecode(error.stderr).split())
    except (OSError, subprocess.TimeoutExpired) as error:
        cause = str(error)
    else:
        return os.fsdecode(done.stdout)
    message = words.COMMAND_FAILED(command=" ".join(command), cause=cause)
    raise BoxError("internal", message, cause=cause)


def require_manager() -> None:
    try:
        systemctl("show", "--property=Version")
    except BoxError as error:
        fix = words.ENABLE_SYSTEMD_FIX() if inside_wsl() else words.LOG_IN_FIX()
        message = words.NO_USER_MANAGER(cause=error.data["cause"], fix=fix)
        raise BoxError("unreachable", message) from None


def status() -> Status:
    """The state of the units. Asking for it starts no supervisor."""
    try:
        socket = _properties(SOCKET, "LoadState,UnitFileState,ActiveState,Listen")
        service = _properties(SERVICE, "MainPID")
    except BoxError:
        socket = service = {}
    # systemctl writes the address with C's escapes, a byte at a time.
    address = os.fsencode(socket.get("Listen", "")).decode("unicode_escape").encode("latin-1")
    return Status(
        systemd=bool(socket),
        installed=socket.get("LoadState", "not-found") != "not-found",
        enabled=socket.get("UnitFileState") == "enabled",
        listening=socket.get("ActiveState") == "active",
        pid=int(service.get("MainPID", 0)) or None,
        home=os.fsdecode(os.path.dirname(address)) or None,
        linger=bool(socket) and _lingers(),
    )


def _properties(unit: str, names: str) -> dict[str, str]:
    lines = systemctl("show", unit, f"--property={names}").splitlines()
    return dict(line.partition("=")[::2] for line in lines)


def _lingers() -> bool:
    return os.path.exists(f"/var/lib/systemd/linger/{pwd.getpwuid(os.getuid()).pw_name}")
