"""Whether a recorded process still runs. A pid alone never answers that."""

import calendar
import os
import time

from .schema import TIME_FORMAT

# `launched_at` is rounded down to a second, and may be written just before the process starts.
_SLACK_SECONDS = 2


def identity(pid: object) -> str | None:
    """A name that no other process has had or will have; None if `pid` is gone or a zombie."""
    ticks = _start_ticks(pid)
    if ticks is None:
        return None
    with open("/proc/sys/kernel/random/boot_id") as boot:
        return f"{pid}.{ticks}.{boot.read().strip()}"


def is_alive(recorded: str | None) -> bool:
    return recorded is not None and identity(recorded.partition(".")[0]) == recorded


def may_be_alive(pid: object, launched_at: str) -> bool:
    """For a row with no identity: a process that started after the row was written is another.

    A jump of the clock can therefore close a live one.
    With no pid either, only a reboot shows that the session is over.
    """
    ticks = _start_ticks(pid) if pid else 0
    if ticks is None:
        return False
    try:
        launched = calendar.timegm(time.strptime(launched_at, TIME_FORMAT))
    except (TypeError, ValueError):
        return True
    booted = time.time() - time.clock_gettime(time.CLOCK_BOOTTIME)
    return booted + ticks / os.sysconf("SC_CLK_TCK") <= launched + _SLACK_SECONDS


def _start_ticks(pid: object) -> int | None:
    if not str(pid).isdecimal():
        return None
    try:
        with open(f"/proc/{pid}/stat", "rb") as stat:
            # The program's name, in brackets, may itself hold spaces and brackets.
            fields = stat.read().rpartition(b")")[2].split()
    except (FileNotFoundError, ProcessLookupError, PermissionError):
        return None
    return None if fields[0] in (b"Z", b"X") else int(fields[19])
