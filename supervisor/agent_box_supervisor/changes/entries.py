"""One version of a path, and a change between two. Paths are bytes, because not all are text."""

import stat
from collections.abc import Collection, Iterator

from msgspec import Struct

from agent_box.text.messages.common import some_of

from ..common.paths import as_text

# Whether the store has a file's content. Journals hold these numbers, so they never change.
STORED, UNREAD = 0, 2


class Entry(Struct, frozen=True, array_like=True, gc=False):
    mode: int  # as in `st_mode`
    blob: bytes = b""  # git's name for the content; for an unread file, its stamp
    size: int = 0
    content: int = STORED

    @property
    def is_folder(self) -> bool:
        return stat.S_ISDIR(self.mode)

    @property
    def is_unread(self) -> bool:
        return self.content == UNREAD


class Change(Struct, frozen=True, array_like=True, gc=False):
    old: Entry | None
    new: Entry | None

    @property
    def is_shown(self) -> bool:
        """Whether it is in a patch, which knows no folders and few modes."""
        return as_git(self.old) != as_git(self.new)


Changes = dict[bytes, Change]


def same(one: Entry | None, other: Entry | None) -> bool:
    return (one and (one.mode, one.blob)) == (other and (other.mode, other.blob))


def file_of(entry: Entry | None) -> Entry | None:
    """The entry, or None if it is a folder."""
    return None if entry and entry.is_folder else entry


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


def some(paths: Collection[bytes], most: int = 10) -> object:
    """A message's argument that names the first of `paths`, and counts the rest."""
    return some_of([as_text(path) for path in sorted(paths)], most)
