"""Keeps WSL from stopping under a running worker.

WSL stops a distribution 15 seconds after its last Windows client has left, whatever runs inside.
So the supervisor becomes such a client: it runs Windows' `wsl.exe --exec cat` on its own
distribution. `cat` reads a pipe that only the supervisor holds open, and therefore ends, taking
wsl.exe with it, however the supervisor does.
"""

import os
import threading

from agent_box.core.windows import guest
from agent_box_protocol.errors import BoxError

from ..common.logging import log

RETRY_SECONDS = 3  # well inside WSL's 15


class KeepAlive:
    def __init__(self) -> None:
        self._inside_wsl = guest.inside_wsl()
        self._hold: tuple[int, threading.Event] | None = None

    def set(self, busy: bool) -> None:
        """Keep WSL running while `busy`. Returns at once, and does nothing outside WSL."""
        if busy and self._inside_wsl and not self._hold:
            read_end, write_end = os.pipe()
            released = threading.Event()
            self._hold = (write_end, released)
            threading.Thread(target=_hold, args=(read_end, released), daemon=True).start()
        elif self._hold and not busy:
            write_end, released = self._hold
            self._hold = None
            released.set()
            os.close(write_end)


def _hold(read_end: int, released: threading.Event) -> None:
    reported = None
    while not released.is_set():
        try:
            guest.keep_wsl_running(read_end)
            cause = "wsl.exe ended early."
        except BoxError as error:
            cause = error.message
        if cause != reported and not released.is_set():
            log.warning("cannot hold WSL up", cause=cause, fix="Run `agent-box doctor`.")
            reported = cause
        released.wait(RETRY_SECONDS)
    os.close(read_end)
