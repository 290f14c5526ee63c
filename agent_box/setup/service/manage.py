"""Installing and removing the units. Neither ever stops a worker."""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO

from agent_box.client import Client, local
from agent_box.core.settings.config import load_config
from agent_box.core.settings.home import Home, storage_error
from agent_box.text import setup as words
from agent_box_protocol.errors import BoxError

from . import unit_files
from .systemctl import require_manager, status, systemctl
from .unit_files import SERVICE, SOCKET

TRIES = 3
EXIT_SECONDS = 10


def install(home: Home) -> None:
    """Write, enable and start the units, in place of an idle supervisor.

    Raises `BoxError`: `busy`, having changed nothing, while a worker runs.
    """
    require_manager()
    load_config(home)  # Refuse a mistake here. The service would tell only the journal.
    units = unit_files.render(home, local.serve_command())
    # A supervisor that a client launched just before can still win the lock from the service.
    for _ in range(TRIES):
        with _holding_lock(home):
            _stop_units(locked=home)
            _write(units)
            Path(home.socket).unlink(missing_ok=True)
            systemctl("enable", "--now", SOCKET)
        with suppress(BoxError):
            systemctl("start", SERVICE)
            return
    raise BoxError("unreachable", words.SERVICE_DOES_NOT_START(service=SERVICE, socket=SOCKET))


def uninstall() -> bool:
    """Whether there was anything to remove. Raises `BoxError`: `busy` while a worker runs."""
    files = [unit_files.folder() / name for name in (SERVICE, SOCKET)]
    if not any(file.exists() for file in files):
        return False
    _stop_units()
    for file in (unit_files.folder() / "sockets.target.wants" / SOCKET, *files):
        file.unlink(missing_ok=True)
    if status()["systemd"]:
        systemctl("daemon-reload")
    return True


def _write(units: dict[str, str]) -> None:
    folder = unit_files.folder()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for name, text in units.items():
            (folder / name).write_text(text, "utf-8")
    except OSError as error:
        message = words.UNITS_NOT_WRITABLE(folder=folder, cause=error.strerror)
        raise BoxError("storage", message) from None


def _stop_units(locked: Home | None = None) -> None:
    found = status()
    if not found["installed"]:
        return
    served = Home(found["home"])
    with ExitStack() as stack:
        if found["pid"] and not (locked and locked.root == served.root):
            stack.enter_context(_holding_lock(served))
        systemctl("stop", SOCKET, SERVICE)
    with suppress(BoxError):  # systemctl refuses a unit that has nothing to reset.
        systemctl("reset-failed", SOCKET, SERVICE)


@contextmanager
def _holding_lock(home: Home) -> Iterator[None]:
    """Hold the home's lock in place of its supervisor. Clients wait meanwhile, and start none."""
    home.ensure()
    try:
        descriptor = os.open(home.lock, os.O_RDONLY | os.O_CREAT, 0o600)
    except OSError as error:
        raise storage_error(home.lock, error) from None
    with open(descriptor, "rb") as lock:
        for _ in range(TRIES):
            was_running = _shut_down_if_idle(home)
            if _acquire(lock, EXIT_SECONDS if was_running else 0.1):
                break
        else:
            message = words.SUPERVISOR_STAYS(home=home.root, log=home.log)
            raise BoxError("unreachable", message)
        yield


def _acquire(lock: IO[bytes], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(BlockingIOError):
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return True
        time.sleep(0.001)  # Clients poll less often, so they rarely start a supervisor first.
    return False


def _shut_down_if_idle(home: Home) -> bool:
    """Ask the home's supervisor to shut down if it is idle. False if there is none."""
    try:
        with Client(home=home.root, start="never", by="service") as client:
            client.call("supervisor.shutdown", if_idle=True)
    except BoxError as error:
        if error.data.get("running") is False:
            return False
        if error.kind != "busy":
            raise
        ids = [str(number) for number in error.data["running"]]
        message = words.WOULD_STOP_WORKERS(workers=f"#{', #'.join(ids)}", ids=" ".join(ids))
        raise BoxError("busy", message, **error.data) from None
    return True
