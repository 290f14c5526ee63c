"""The socket of this machine's supervisor, which is started or replaced if need be."""

from __future__ import annotations

import os
import socket
import sys
import time
from contextlib import contextmanager

from agent_box_protocol.errors import BoxError

from ..core.settings.home import Home, storage_error
from .upgrade import Upgrade, may_be_older

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from agent_box_protocol.methods import Start

START_SECONDS = 30
MAX_ADDRESS_BYTES = 107  # the kernel's


def serve_command() -> list[str]:
    """`-P` keeps a project's own modules, in the current folder, from being imported."""
    return [sys.executable, "-P", "-m", "agent_box_supervisor"]


@contextmanager
def socket_address(home: Home) -> Iterator[str]:
    """A name for the socket that is short enough, however deep the home lies."""
    if len(os.fsencode(home.socket)) <= MAX_ADDRESS_BYTES:
        yield home.socket
        return
    folder = os.open(home.root, os.O_PATH)
    try:
        yield f"/proc/self/fd/{folder}/{os.path.basename(home.socket)}"
    finally:
        os.close(folder)


def connect(home: Home, start: Start = "always") -> socket.socket:
    """Raises `BoxError`: `unreachable`, or `invalid` for a mistake in `config.toml`."""
    deadline = time.monotonic() + START_SECONDS
    upgrade = Upgrade(home)
    while True:
        may_start = start == "always" or (
            start == "after_crash" and not os.path.exists(home.shutdown_mark)
        )
        # Asked first, because merely connecting to systemd's socket would start one.
        if not (may_start or home.is_served()):
            raise BoxError("unreachable", "No supervisor is running.", running=False)
        # Read before dialling: afterwards the file may describe this supervisor's successor.
        check_version = may_start and not upgrade.given_up and may_be_older(home)
        if link := _dial(home):
            if not check_version or upgrade.keeps(link):
                return link
            link.close()
        if time.monotonic() > deadline:
            raise _unreachable(home, f"none answered on {home.socket} in {START_SECONDS} s")
        if may_start and not home.is_served():
            try:
                _spawn(home)
            except BoxError as error:
                # A mistake in config.toml is bad input. Anything else leaves no supervisor.
                kind = "invalid" if error.kind == "invalid" else "unreachable"
                raise BoxError(kind, error.message) from None
        else:
            time.sleep(0.02)  # one is starting, or leaving


def _dial(home: Home) -> socket.socket | None:
    link = socket.socket(socket.AF_UNIX)
    try:
        link.settimeout(START_SECONDS)
        with socket_address(home) as address:
            link.connect(address)
    except OSError as error:
        link.close()
        if isinstance(error, PermissionError):
            message = f"{home.root} is closed to this user. Set AGENT_BOX_HOME to your own folder."
            raise BoxError("unreachable", message) from None
        return None
    return link


def _spawn(home: Home) -> None:
    """Return once it serves, or has lost the home to another."""
    import json
    import select
    import subprocess

    home.ensure()
    read_end, write_end = os.pipe()
    with open(read_end, "rb") as news:
        try:
            with open(write_end, "wb"), open(home.log, "ab") as log:
                subprocess.run(
                    [*serve_command(), f"--ready-fd={write_end}"],
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    pass_fds=[write_end],
                    env=os.environ | {"AGENT_BOX_HOME": home.root},
                    start_new_session=True,
                )
        except OSError as error:
            raise storage_error(home.log, error) from None
        if not select.select([news], [], [], START_SECONDS)[0]:
            raise _unreachable(home, f"it was not ready after {START_SECONDS} s")
        told = json.loads(news.read() or "null")
    if told is None:
        raise _unreachable(home, "it ended as it was starting")
    if told.get("warning"):
        print(f"agent-box: {told['warning']}", file=sys.stderr)
    if "error" in told and (refusal := BoxError.from_wire(told["error"])).kind != "busy":
        raise refusal


def _unreachable(home: Home, cause: str) -> BoxError:
    advice = f"See {home.log}, or run `agent-box doctor`."
    return BoxError("unreachable", f"Could not reach a supervisor: {cause}. {advice}")
