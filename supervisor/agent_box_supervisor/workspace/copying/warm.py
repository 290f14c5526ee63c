"""Warm copies: a finished task's copy waits here, so that the next one copies only what differs."""

import hashlib
import os
import threading
from contextlib import suppress
from pathlib import Path

import msgspec

from agent_box.core.settings.home import Home

from ..trash import discarding
from .layout import CopyFolders
from .manifest import Manifest

PER_PROJECT = 2  # as many as there are workers by default
IN_ALL = 6

_lock = threading.Lock()


def take(home: Home, top: str, folders: CopyFolders) -> Manifest:
    """Make `folders.work` the project's latest warm copy, or else empty. Returns its manifest."""
    with discarding(home) as set_aside, _lock:
        for warm in _of_project(home, top)[:1]:
            # A kill may have cut it short, and then it is only a folder of unknown files.
            with suppress(OSError, msgspec.DecodeError):
                manifest = msgspec.msgpack.decode((warm / "manifest").read_bytes(), type=Manifest)
                (warm / "work").rename(folders.work)
                set_aside(warm)
                return manifest
            set_aside(warm)
    os.mkdir(folders.work)
    return Manifest()


def give(home: Home, top: str, folders: CopyFolders, manifest: Manifest) -> None:
    """Take `folders.work` away from its task, and remove the oldest copies beyond the bounds."""
    with discarding(home) as set_aside, _lock:
        warm = Path(home.copies, f"{_name(top)}-{os.urandom(4).hex()}")
        os.makedirs(home.copies, 0o700, exist_ok=True)
        warm.mkdir()
        (warm / "top").write_bytes(os.fsencode(top))
        os.rename(folders.work, warm / "work")
        (warm / "manifest").write_bytes(msgspec.msgpack.encode(manifest))
        for old in _of_project(home, top)[PER_PROJECT:]:
            set_aside(old)
        for old in _newest_first(home, "*")[IN_ALL:]:
            set_aside(old)


def listed(home: Home) -> dict[str, str]:
    """The path of each warm copy, and the folder that it is a copy of."""
    found = {}
    with _lock:
        for warm in _newest_first(home, "*"):
            found[str(warm)] = ""
            with suppress(OSError):
                found[str(warm)] = os.fsdecode((warm / "top").read_bytes())
    return found


def remove(home: Home, path: str) -> bool:
    """False if a task has taken the copy meanwhile."""
    with discarding(home) as set_aside, _lock:
        is_there = os.path.lexists(path)
        set_aside(path)
    return is_there


def _of_project(home: Home, top: str) -> list[Path]:
    return _newest_first(home, f"{_name(top)}-*")


def _newest_first(home: Home, pattern: str) -> list[Path]:
    return sorted(Path(home.copies).glob(pattern), key=lambda it: -it.stat().st_mtime_ns)


def _name(top: str) -> str:
    return hashlib.sha256(os.fsencode(top)).hexdigest()[:16]
