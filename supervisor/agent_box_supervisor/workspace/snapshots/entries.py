"""A snapshot and its parts. Paths start at the folder's top, and are bytes: not all are text."""

import os
import stat
from collections.abc import Iterator

import msgspec
from msgspec import Struct

from ..reading import as_text

# How much a snapshot has of a path.
VISIBLE = 0  # its content, which `diff` shows
HIDDEN = 1  # its content, for `undo` alone: git ignores it
SKIPPED = 2  # only that it is there


class Entry(Struct, frozen=True, array_like=True, gc=False):
    mode: int  # as in `st_mode`
    blob: bytes = b""  # git's name for the content; for a skipped file, its stamp
    size: int = 0
    kept: int = VISIBLE

    @property
    def is_folder(self) -> bool:
        return stat.S_ISDIR(self.mode)


# Whatever is at a path below a folder that was not looked into.
UNKNOWN = Entry(0, kept=SKIPPED)


class Change(Struct, frozen=True, array_like=True, gc=False):
    old: Entry | None
    new: Entry | None

    @property
    def is_ignored(self) -> bool:
        """What was ignored beforehand stays so, or removing a rule would make `diff` print it."""
        entries = [entry for entry in (self.old, self.new) if entry]
        files = [entry for entry in entries if not entry.is_folder]
        return any(entry.kept != VISIBLE for entry in (files or entries)[:1])

    @property
    def is_whole(self) -> bool:
        return not any(entry and entry.kept == SKIPPED for entry in (self.old, self.new))

    @property
    def is_shown(self) -> bool:
        """Whether it is in a patch, which knows no folders and few modes."""
        return self.is_whole and not self.is_ignored and as_git(self.old) != as_git(self.new)


Changes = dict[bytes, Change]


class Folder(Struct, array_like=True, gc=False):
    """One folder's entries, packed, since most folders are only ever found to be unchanged."""

    names: bytes  # joined by slashes
    stamps: bytes
    entries: msgspec.Raw
    rules: bytes  # a digest of all that decided what is ignored here
    below: list[tuple[bytes, bool]]  # the subfolders to look into, and whether each is ignored
    size: int

    def unpack(self) -> dict[bytes, Entry]:
        return dict(zip(self.names.split(b"/"), _entries.decode(self.entries), strict=False))


class GitState(Struct):
    """The repository around a folder."""

    stamp: int = 0  # of the files that the rest was read from
    tracked: bytes = b""  # a digest of the tracked paths
    refs: dict[bytes, str] | None = None  # None if there is no repository that git can read
    branch: bytes = b""
    head: str = ""
    sparse: dict[bytes, str] = {}  # the blob of each file that a sparse checkout leaves out


class Snapshot(Struct, dict=True):
    """Folders are keyed by their path with a closing slash; the top one by nothing."""

    folders: dict[bytes, Folder] = {}
    git: GitState = msgspec.field(default_factory=GitState)

    def __post_init__(self) -> None:
        self._unpacked: dict[bytes, dict[bytes, Entry]] = {}

    def listing(self, folder: bytes) -> dict[bytes, Entry]:
        if folder not in self._unpacked:
            self._unpacked[folder] = self.folders[folder].unpack() if folder in self.folders else {}
        return self._unpacked[folder]

    def get(self, path: bytes) -> Entry | None:
        folder, name = split(path)
        if folder in self.folders or not folder:
            return self.listing(folder).get(name)
        while folder and folder not in self.folders:
            folder, name = split(folder[:-1])
        above = self.listing(folder).get(name)
        return UNKNOWN if above and above.is_folder else None

    def items(self) -> Iterator[tuple[bytes, Entry]]:
        for path, folder in self.folders.items():
            for name, entry in folder.unpack().items():
                yield path + name, entry


_entries = msgspec.msgpack.Decoder(list[Entry])


def compare(before: Snapshot, after: Snapshot) -> Changes:
    changes = {}
    for folder in before.folders.keys() | after.folders.keys():
        one, other = before.folders.get(folder), after.folders.get(folder)
        if one and other and one.names == other.names and one.entries == other.entries:
            continue
        old, new = before.listing(folder), after.listing(folder)
        for name in old.keys() | new.keys():
            if old.get(name) != new.get(name):
                changes[folder + name] = Change(before.get(folder + name), after.get(folder + name))
    return changes


def same(one: Entry | None, other: Entry | None) -> bool:
    return (one and (one.mode, one.blob)) == (other and (other.mode, other.blob))


def as_git(entry: Entry | None) -> tuple[bytes, bytes] | None:
    """The mode and blob in a git tree."""
    if entry is None or entry.is_folder:
        return None
    if stat.S_ISLNK(entry.mode):
        return b"120000", entry.blob
    return b"100755" if entry.mode & stat.S_IXUSR else b"100644", entry.blob


def split(path: bytes) -> tuple[bytes, bytes]:
    """The folder, with its closing slash, and the name."""
    at = path.rfind(b"/") + 1
    return path[:at], path[at:]


def folders_above(path: bytes) -> Iterator[bytes]:
    """Nearest first, without closing slashes and without the top."""
    while path := path.rpartition(b"/")[0]:
        yield path


def shown(path: bytes) -> str:
    return as_text(os.fsdecode(path))


def some(paths: list[bytes], most: int = 10) -> str:
    more = f" and {len(paths) - most} more" if len(paths) > most else ""
    return ", ".join(map(shown, sorted(paths)[:most])) + more
