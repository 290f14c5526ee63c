"""Which names are taken in the user's folder, on drives that take several spellings for one name.

A Windows drive finds `README` when it is asked for `readme`. Others also fold Unicode's composed
and decomposed forms. Only a folder's listing tells how a name is really spelled. Inode numbers do
not help, since FUSE drives give each spelling its own.
"""

import os
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from itertools import count

from ..entries import split
from ..files import folder_of
from . import linux

KEPT_SUFFIX = b".agent-box-kept"
MISSING = (FileNotFoundError, NotADirectoryError)
_MAX_STEM_BYTES = 200


def exists(top: int, path: bytes) -> bool:
    """Whether the drive finds anything at `path`, in whatever spelling."""
    with suppress(*MISSING), folder_of(top, path) as found:
        return linux.exists(found)
    return False


def all_in(top: int, path: bytes) -> Iterator[bytes]:
    """`path` and everything below it, parents first. A closed folder counts as a single file."""
    pending = [path]
    while pending:
        yield (path := pending.pop())
        with suppress(PermissionError, *MISSING):
            pending += [path + b"/" + name for name in _names_in(top, path + b"/")]


def _names_in(top: int, folder: bytes) -> list[bytes]:
    with folder_of(top, folder + b".") as (fd, _):
        return os.listdir(b"/proc/self/fd/%d" % fd)


def lower_case(name: bytes) -> str:
    return os.fsdecode(name).lower()


def _folded(name: bytes) -> str:
    """A key that is equal for all the spellings that a drive may take for one name."""
    return unicodedata.normalize("NFKD", os.fsdecode(name).upper()).casefold().rstrip(". ")


class Spellings:
    """Each folder is listed once, so the answers hold only until a name is added to it.

    Folders are given with their closing slash, and the top one as nothing.
    """

    def __init__(self, top: int) -> None:
        self._top = top
        self._listings: dict[bytes, set[bytes] | None] = {}
        self._by_folded: dict[bytes, dict[str, list[bytes]]] = {}
        self._ignores_case: dict[bytes, bool] = {}

    def has_exactly(self, path: bytes) -> bool:
        """Whether `path` is there in this spelling. Where a folder is closed, it may be: True."""
        folder = b""
        for name in path.split(b"/"):
            if (listing := self._listing(folder)) is not None and name not in listing:
                return False
            folder += name + b"/"
        return True

    def other_spelling(self, path: bytes) -> bytes | None:
        """The file or folder that the drive finds at `path`, if its last name is spelled otherwise.

        That is `path` itself where the real name cannot be told, as for a short name of Windows.
        """
        folder, name = split(path)
        listing = self._listing(folder)
        if not listing or name in listing or not self._finds(path):
            return None
        if folder not in self._by_folded:
            self._by_folded[folder] = {}
            for listed in listing:
                self._by_folded[folder].setdefault(_folded(listed), []).append(listed)
        alike = self._by_folded[folder].get(_folded(name), [name])
        return folder + min(alike, key=lambda it: lower_case(it) != lower_case(name))

    def ignores_case(self, folder: bytes) -> bool:
        """Tries a name that is there in the other case, so that nothing has to be written."""
        if folder not in self._ignores_case:
            listing = self._listing(folder) or set()
            if other := next((it.swapcase() for it in listing if it.swapcase() != it), None):
                answer = other not in listing and self._finds(folder + other)
            else:
                answer = bool(folder) and self.ignores_case(split(folder[:-1])[0])
            self._ignores_case[folder] = answer
        return self._ignores_case[folder]

    def _finds(self, path: bytes) -> bool:
        with suppress(PermissionError):
            return exists(self._top, path)
        return False

    def _listing(self, folder: bytes) -> set[bytes] | None:
        """None if the folder may not be read."""
        if folder not in self._listings:
            try:
                self._listings[folder] = set(_names_in(self._top, folder))
            except MISSING:
                self._listings[folder] = set()
            except PermissionError:
                self._listings[folder] = None
        return self._listings[folder]


class KeptNames:
    """Names for the versions that are kept beside a file. No name is offered twice."""

    def __init__(self, top: int, suffix: bytes = KEPT_SUFFIX) -> None:
        self._top = top
        self._suffix = suffix
        self._numbers: dict[str, Iterator[int]] = {}

    def next_for(self, path: bytes) -> bytes:
        """The next name for a version of `path`, whether or not a file has it."""
        folder, name = split(path)
        # Some drives refuse a name that ends in half a character.
        if len(name) > _MAX_STEM_BYTES:
            name = name[:_MAX_STEM_BYTES].decode(errors="ignore").encode()
        stem = folder + name + self._suffix
        number = next(self._numbers.setdefault(_folded(stem), count(1)))
        return stem if number == 1 else b"%s-%d" % (stem, number)

    def free_for(self, path: bytes) -> bytes:
        while exists(self._top, name := self.next_for(path)):
            pass
        return name
