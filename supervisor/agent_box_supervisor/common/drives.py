"""How much room a drive has, and how much of it is the user's to keep. Everything here blocks."""

import errno
import functools
import os
import re
from contextlib import suppress
from typing import NamedTuple

from agent_box.core.windows import guest
from agent_box_protocol.errors import BoxError

RESERVE_BYTES = 1024**3
RESERVE_FILES = 50_000
_DISTRIBUTIONS = r"HKCU\Software\Microsoft\Windows\CurrentVersion\Lxss"


class Room(NamedTuple):
    free: int
    reserve: int  # what is left for the user when a runaway is stopped


class WindowsDrive(NamedTuple):
    name: str  # such as `C:`
    path: str  # where it is mounted


def room_at(path: str) -> tuple[Room, Room]:
    """In bytes, and in files. A drive with no such limit reserves nothing. Raises `OSError`."""
    found = os.statvfs(path)
    size = found.f_blocks * found.f_frsize
    return (
        Room(found.f_bavail * found.f_frsize, min(RESERVE_BYTES, size // 4)),
        Room(found.f_favail, min(RESERVE_FILES, found.f_files // 4)),
    )


def mounts() -> dict[str, str]:
    """The kind of file system at each mount point."""
    with open("/proc/self/mounts", errors="surrogateescape") as table:
        rows = [line.split(" ") for line in table]
    return {re.sub(r"\\([0-7]{3})", lambda it: chr(int(it[1], 8)), row[1]): row[2] for row in rows}


@functools.cache
def windows_drive() -> WindowsDrive | None:
    """The drive that holds WSL's disk. That disk grows on demand, and reports space not there."""
    if not guest.inside_wsl():
        return None
    name = "C:"  # WSL installs there unless it is told otherwise.
    with suppress(BoxError):
        own = guest.wslpath("-w", "/").rstrip("\\").rpartition("\\")[2]
        query = [guest.windows_program("reg.exe"), "query", _DISTRIBUTIONS, "/s"]
        for entry in guest.run(query, timeout=5).decode(errors="replace").split("HKEY_"):
            is_own = re.search(rf"DistributionName +REG_SZ +{re.escape(own)}\s", entry + "\n")
            if is_own and (base := re.search(r"BasePath +REG_\w+ +(?:\\\\\?\\)?(\w:)", entry)):
                name = base[1].upper()
    with suppress(BoxError):
        return WindowsDrive(name, guest.wslpath("-u", name + "\\"))
    return None


class Allowance:
    """What one recording may add to the drive at `path`, so that it does not fill the drive."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._left: int | None = None

    def spend(self, size: int) -> None:
        """Raises `OSError` if there is no room for `size` more bytes."""
        if self._left is None:
            rooms = [room_at(self._path)[0]]
            if windows := windows_drive():
                with suppress(OSError):
                    rooms.append(room_at(windows.path)[0])
            # Ordinary changes are still recorded on a drive that is into its reserve.
            limits = [max(it.free - it.reserve, it.free // 8) for it in rooms if it.reserve]
            self._left = min(limits, default=2**63)
        if size > self._left:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        self._left -= size
