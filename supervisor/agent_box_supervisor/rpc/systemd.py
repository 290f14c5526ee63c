"""The supervisor's half of sd_listen_fds(3), sd_notify(3) and the watchdog.

Every process below any service inherits systemd's variables, a terminal's shell included, so
each is believed only when systemd addressed it to this pid.
"""

import contextlib
import os
import socket

import anyio

from agent_box_protocol.errors import BoxError

from .messages import error_line

FIRST_PASSED_FD = 3


def _addressed_to_us(variable: str) -> bool:
    return os.environ.get(variable) == str(os.getpid())


def under_systemd() -> bool:
    """Whether this process is the main process of a unit."""
    return _addressed_to_us("SYSTEMD_EXEC_PID") or _addressed_to_us("LISTEN_PID")


def inherited_listener() -> socket.socket | None:
    """The listening socket that systemd passed, if any. Only the first call gets it."""
    if not (_addressed_to_us("LISTEN_PID") and int(os.environ.pop("LISTEN_FDS", "0"))):
        return None
    listener = socket.socket(fileno=FIRST_PASSED_FD)
    listener.set_inheritable(False)
    return listener


def turn_away(error: BoxError) -> None:
    """Tell the clients that wait at systemd's socket why this supervisor cannot start.

    Left waiting, they would have systemd start it over and over, and then close the socket.
    """
    if error.kind == "busy" or not (listener := inherited_listener()):
        return  # the supervisor that holds the lock will serve them
    listener.setblocking(False)
    with listener, contextlib.suppress(BlockingIOError):
        while True:
            link, _ = listener.accept()
            with link, contextlib.suppress(OSError):
                link.settimeout(1)
                link.recv(1 << 16)  # or the client's own send could fail first
                link.sendall(error_line(None, error))


def notify(state: str) -> None:
    """Tell systemd, say, `READY=1`. Never blocks; does nothing without systemd."""
    address = os.environ.get("NOTIFY_SOCKET")
    if not (address and under_systemd()):
        return
    if address.startswith("@"):
        address = "\0" + address[1:]
    # A manager that is busy re-executing itself is no reason to stop the workers.
    with contextlib.suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.sendto(state.encode(), socket.MSG_DONTWAIT, address)


async def watchdog() -> None:
    """Show systemd that the event loop turns, until cancelled. Returns if it is not watching."""
    if not _addressed_to_us("WATCHDOG_PID"):
        return
    limit = int(os.environ["WATCHDOG_USEC"]) / 1e6
    while True:
        notify("WATCHDOG=1")
        await anyio.sleep(limit / 4)
