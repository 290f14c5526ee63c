"""What format 2 stored of a task's changes: a ledger, and snapshots of its folder.

Only the fields that the conversion reads are named.
"""

import stat

import msgspec
from msgspec import Struct

from ..changes.entries import Entry, folders_above

# How much a snapshot had of a path.
VISIBLE = 0  # its content, which `diff` showed
HIDDEN = 1  # its content, for `undo` alone, because git ignored it
SKIPPED = 2  # only that it was there


class OldEntry(Struct, frozen=True, array_like=True, gc=False):
    mode: int
    blob: bytes = b""
    size: int = 0
    kept: int = VISIBLE

    @property
    def is_folder(self) -> bool:
        return stat.S_ISDIR(self.mode)


# Whatever was at a path below a folder that was not looked into.
UNKNOWN = OldEntry(0, kept=SKIPPED)


class OldChange(Struct, frozen=True, array_like=True, gc=False):
    old: OldEntry | None
    new: OldEntry | None

    @property
    def is_ignored(self) -> bool:
        """What was ignored beforehand stayed so."""
        entries = [entry for entry in (self.old, self.new) if entry]
        files = [entry for entry in entries if not entry.is_folder]
        return any(entry.kept != VISIBLE for entry in (files or entries)[:1])

    @property
    def is_in_diff(self) -> bool:
        is_whole = not any(entry and entry.kept == SKIPPED for entry in (self.old, self.new))
        return is_whole and not self.is_ignored


class Run(Struct):
    """What one worker changed. Worker 0 stands for a person on the host."""

    worker: int
    changes: dict[bytes, OldChange] = {}
    has_worked: bool = False
    ignored: int = 0  # how many ignored files it changed
    lost: set[bytes] = set()  # the skipped folders in which it changed something
    began: int = 0  # in nanoseconds, as a file's time
    only_copies: set[bytes] = set()  # changed files with the user's data that no snapshot held
    aside: dict[bytes, OldChange] = {}  # what its set-up and checks did to the user's files


class Ledger(Struct):
    identity: tuple[int, int] | None = None
    phase: str = "idle"  # or `work` or `aside`, if the end of the last run was not seen
    runs: list[Run] = []
    rules: list[tuple[bytes, bytes]] = []  # the ignore rules from outside the folder
    written: dict[bytes, list[OldChange]] = {}  # each write to the user's folder, oldest first

    # For a clone.
    applied: dict[bytes, OldEntry | None] = {}  # the version that was last merged in
    synced: dict[bytes, OldEntry | None] = {}  # the user's version, where a sync had changed it
    sparse: dict[bytes, str] = {}
    branched: bytes = b""  # a digest of the changes that were put on a branch

    @property
    def has_changes_to_show(self) -> bool:
        return self.phase != "idle" or any(run.has_worked or run.aside for run in self.runs)


class _Folder(Struct, array_like=True):
    names: bytes  # joined by slashes
    stamps: bytes
    entries: list[OldEntry]


class _GitState(Struct):
    sparse: dict[bytes, str] = {}


class _PackedSnapshot(Struct):
    folders: dict[bytes, _Folder] = {}
    git: _GitState = msgspec.field(default_factory=_GitState)


class Snapshot(Struct):
    entries: dict[bytes, OldEntry] = {}
    sparse: dict[bytes, str] = {}  # the blob of each file that a sparse checkout left out

    @classmethod
    def decode(cls, data: bytes) -> "Snapshot":
        packed = msgspec.msgpack.decode(data, type=_PackedSnapshot)
        entries = {
            path + name: entry
            for path, folder in packed.folders.items()
            for name, entry in zip(folder.names.split(b"/"), folder.entries, strict=False)
        }
        return cls(entries, packed.git.sparse)

    def get(self, path: bytes) -> OldEntry | None:
        if path in self.entries:
            return self.entries[path]
        above = next(filter(None, map(self.entries.get, folders_above(path))), None)
        return UNKNOWN if above and above.is_folder and above.kept == SKIPPED else None

    def visible(self) -> dict[bytes, OldEntry]:
        return {path: entry for path, entry in self.entries.items() if entry.kept == VISIBLE}


def as_old(entry: Entry | None, kept: int = VISIBLE) -> OldEntry | None:
    if entry is None:
        return None
    return OldEntry(entry.mode, entry.blob, entry.size, SKIPPED if entry.is_unread else kept)
