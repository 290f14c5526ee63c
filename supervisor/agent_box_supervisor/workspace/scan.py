"""Which files changed in a folder, going by their stamps. Everything here blocks.

The folder is untrusted, and a worker may be rearranging it right now: no symlink is followed, not
even on the way to `cwd`, which must therefore be a resolved path. `skip` is agent-box's own folder.
"""

import errno
import os
import stat
import time
from array import array
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Literal

from agent_box_protocol.objects import FileChange

from .reading import as_text, open_without_links

Identity = tuple[int, int]


@dataclass(frozen=True)
class Scan:
    """Folders are keyed by their relative path with a closing slash; the top one by ""."""

    # Each folder's file names, joined by slashes, and their stamps: no object for each file.
    listed: dict[str, tuple[str, bytes]] = field(default_factory=dict)
    # The stamps of folders that could not be read, or whose path is too long to open.
    closed: dict[str, int] = field(default_factory=dict)

    def entry(self, folder: str) -> object:
        return self.listed.get(folder) or self.closed.get(folder)

    def stamps(self, folder: str) -> dict[str, int]:
        names, stamps = self.listed.get(folder, ("", b""))
        return dict(zip(names.split("/"), array("q", stamps), strict=False))


def scan(cwd: str, *, skip: str, max_ms: int) -> Scan | None:
    """None if `cwd` cannot be read, or not within `max_ms`."""
    deadline = time.monotonic() + max_ms / 1000
    try:
        with open_without_links(cwd.split("/")) as top:
            found = _scan(top, _identify(skip), deadline)
    except (OSError, _OutOfTime):
        return None
    return None if "" in found.closed else found


def compare(before: Scan, after: Scan) -> list[FileChange]:
    """Sorted by path. A folder that could not be looked into stands for its files, as `name/`."""
    closed = before.closed.keys() | after.closed.keys()
    changes = []
    for folder in closed | before.listed.keys() | after.listed.keys():
        if before.entry(folder) == after.entry(folder):
            continue
        if closed and not closed.isdisjoint(_parents(folder)):
            continue
        if folder in closed:
            existed, exists = before.entry(folder) is not None, after.entry(folder) is not None
            changes.append(_change(folder, existed, exists))
            continue
        old, new = before.stamps(folder), after.stamps(folder)
        for name in old.keys() | new.keys():
            if old.get(name) != new.get(name):
                changes.append(_change(folder + name, name in old, name in new))
    return sorted(changes, key=lambda change: change["path"])


def combine(stretches: Sequence[list[FileChange] | None]) -> list[FileChange] | None:
    """What several stretches of work changed, one after another. None if any is unknown."""
    if len(stretches) < 2:
        return next(iter(stretches), None)
    existed: dict[str, bool] = {}
    exists: dict[str, bool] = {}
    for changes in stretches:
        if changes is None:
            return None
        for change in changes:
            existed.setdefault(change["path"], change["change"] != "added")
            exists[change["path"]] = change["change"] != "deleted"
    kept = (path for path in sorted(exists) if existed[path] or exists[path])
    return [_change(path, existed[path], exists[path]) for path in kept]


class _OutOfTime(Exception):
    pass


def _scan(top: int, skip: Identity | None, deadline: float) -> Scan:
    found = Scan()
    pending = [("", os.fstat(top))]
    while pending:
        folder, expected = pending.pop()
        names, stamps, subfolders = [], array("q"), []
        try:
            for name, info in _entries(top, folder, expected, deadline):
                if not stat.S_ISDIR(info.st_mode):
                    names.append(name)
                    stamps.append(_stamp(info))
                elif name != ".git" and (info.st_dev, info.st_ino) != skip:
                    subfolders.append((f"{folder}{name}/", info))
        except OSError:
            found.closed[folder] = _stamp(expected)
            continue
        pending += subfolders
        found.listed[folder] = ("/".join(names), stamps.tobytes())
    return found


def _entries(
    top: int, folder: str, expected: os.stat_result, deadline: float
) -> Iterator[tuple[str, os.stat_result]]:
    fd = os.open(folder or ".", os.O_RDONLY | os.O_DIRECTORY, dir_fd=top)
    try:
        # Opening by path needs one descriptor however deep the tree. This catches a symlink
        # swapped into that path since the parent was listed.
        if not os.path.samestat(os.fstat(fd), expected):
            raise OSError(errno.ESTALE, "moved during the scan")
        with os.scandir(fd) as entries:
            for entry in entries:
                if time.monotonic() > deadline:
                    raise _OutOfTime
                try:
                    yield entry.name, entry.stat(follow_symlinks=False)
                except FileNotFoundError:
                    continue
    finally:
        os.close(fd)


def _stamp(info: os.stat_result) -> int:
    # A program can put back a file's size and mtime, but not its ctime.
    return hash((info.st_ino, info.st_mode, info.st_size, info.st_mtime_ns, info.st_ctime_ns))


def _identify(path: str) -> Identity | None:
    with suppress(OSError):
        info = os.stat(path)
        return info.st_dev, info.st_ino
    return None


def _parents(folder: str) -> Iterator[str]:
    return (folder[: end + 1] for end, letter in enumerate(folder[:-1]) if letter == "/")


def _change(path: str, before: bool, after: bool) -> FileChange:
    change: Literal["added", "changed", "deleted"]
    change = "added" if not before else "changed" if after else "deleted"
    return FileChange(path=as_text(path), change=change)
