"""Which files changed in a folder, going by their stamps. Everything here blocks.

The folder is untrusted, and a worker may be rearranging it right now: no symlink is followed, not
even on the way to `cwd`, which must therefore be a resolved path. `skip` is agent-box's own folder.
"""

import hashlib
import os
import time
from array import array
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Literal

from agent_box_protocol.objects import FileChange

from ..common.paths import as_text, open_without_links
from .copying.dependencies import is_cache
from .listing import Listing, list_folder, open_folder

Identity = tuple[int, int]


@dataclass(frozen=True)
class Scan:
    """Folders are keyed by their relative path with a closing slash; the top one by ""."""

    listed: dict[str, Listing] = field(default_factory=dict)
    # The stamps of folders that could not be read, or whose path is too long to open.
    closed: dict[str, int] = field(default_factory=dict)

    def entry(self, folder: str) -> object:
        listing = self.listed.get(folder)
        return (listing.names, listing.stamps) if listing else self.closed.get(folder)

    def stamps(self, folder: str) -> dict[str, int]:
        """Of its files."""
        if not (listing := self.listed.get(folder)):
            return {}
        pairs = zip(listing.names.split("/"), array("q", listing.stamps), strict=False)
        return {name: found for name, found in pairs if name not in listing.folders}

    def digest(self) -> str:
        """It changes when a file outside the caches does."""
        digest = hashlib.blake2b(digest_size=16)
        for folder in sorted(self.listed):
            if not is_cache(os.fsencode(folder)):
                for name, found in sorted(self.stamps(folder).items()):
                    if not is_cache(encoded := os.fsencode(name)):
                        digest.update(b"%s%s\0%d\0" % (os.fsencode(folder), encoded, found))
        return digest.hexdigest()


def scan(cwd: str, *, skip: str, max_ms: float) -> Scan | None:
    """None if `cwd` cannot be read, or not within `max_ms`."""
    deadline = time.monotonic() + max_ms / 1000

    def keep_going() -> None:
        if time.monotonic() > deadline:
            raise _OutOfTime

    try:
        with open_without_links(cwd.split("/")) as top:
            found = _scan(top, _identify(skip), keep_going)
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


def _scan(top: int, skip: Identity | None, keep_going: Callable[[], None]) -> Scan:
    found = Scan()
    pending = [("", os.fstat(top))]
    while pending:
        keep_going()
        folder, info = pending.pop()
        try:
            with open_folder(top, folder, info) as fd:
                found.listed[folder], _ = list_folder(fd, keep_going)
        except OSError:
            found.closed[folder] = hash((info.st_ino, info.st_ctime_ns))
            continue
        pending += [
            (f"{folder}{name}/", below)
            for name, below in found.listed[folder].folders.items()
            if name != ".git" and (below.st_dev, below.st_ino) != skip
        ]
    return found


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
