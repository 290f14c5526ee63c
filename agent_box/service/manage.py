"""Installing and removing the units. Neither ever stops a worker."""

import contextlib
import os
import select
from pathlib import Path

from agent_box_protocol.errors import BoxError

from ..client import Client, local
from ..config import load_config
from ..home import Home
from . import unit_files
from .systemctl import require_manager, status, systemctl
from .unit_files import SERVICE, SOCKET

TAKEOVER_TRIES = 5
EXIT_SECONDS = 30


def install(home: Home) -> None:
    """Write, enable and start the units, in place of an idle supervisor.

    Raises `BoxError`: `busy`, having changed nothing, while a worker runs.
    """
    require_manager()
    load_config(home)  # the service would report a mistake only to the journal
    units = unit_files.render(home, local.serve_command())
    _retire(home)
    _stop_units()
    home.ensure()
    unit_files.folder().mkdir(parents=True, exist_ok=True)
    for name, text in units.items():
        (unit_files.folder() / name).write_text(text, "utf-8")
    systemctl("enable", SOCKET)
    # Until the socket listens, any client may start a supervisor, and the socket then gives way.
    for _ in range(TAKEOVER_TRIES):
        try:
            systemctl("start", SERVICE)
        except BoxError:
            _stop_units()
            _retire(home)
        else:
            return
    raise BoxError(
        "unreachable",
        "The units are installed, but the service does not start. "
        f"`journalctl --user-unit {SERVICE} --user-unit {SOCKET}` says why.",
    )


def uninstall() -> bool:
    """Whether there was anything to remove. Raises `BoxError`: `busy` while a worker runs."""
    files = [unit_files.folder() / name for name in (SERVICE, SOCKET)]
    if not any(file.exists() for file in files):
        return False
    found = status()
    _stop_units()
    for file in (unit_files.folder() / "sockets.target.wants" / SOCKET, *files):
        file.unlink(missing_ok=True)
    if found["systemd"]:
        systemctl("daemon-reload")
    if found["pid"] and found["home"]:
        # Nobody asked for a shutdown, so an open window may start a supervisor again.
        Path(Home(found["home"]).shutdown_mark).unlink(missing_ok=True)
    return True


def _stop_units() -> None:
    found = status()
    if found["pid"] and found["home"]:
        _retire(Home(found["home"]))
    if found["installed"]:
        systemctl("stop", SOCKET, SERVICE)
        with contextlib.suppress(BoxError):  # it refuses a unit that has nothing to reset
            systemctl("reset-failed", SOCKET, SERVICE)


def _retire(home: Home) -> None:
    """Shut down the home's supervisor, if it has one, and wait until it has gone."""
    try:
        with Client(home=home.root, start="never", by="service") as client:
            pid = client.call("hello")["pid"]
            with open(os.pidfd_open(pid), "rb") as process:
                client.call("supervisor.shutdown", if_idle=True)
                select.select([process], [], [], EXIT_SECONDS)
    except ProcessLookupError:
        pass
    except BoxError as error:
        if error.kind == "busy":
            ids = [str(number) for number in error.data["running"]]
            raise BoxError(
                "busy",
                f"This restarts the supervisor, which would stop #{', #'.join(ids)}. "
                f"Try again after `agent-box wait {' '.join(ids)}`.",
                **error.data,
            ) from None
        if error.data.get("running") is not False:
            raise
