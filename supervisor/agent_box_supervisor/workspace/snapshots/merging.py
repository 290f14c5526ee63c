"""Three-way merges of a path's versions. Folders count as absent here."""

import stat
from collections.abc import Callable, Iterable
from typing import TypeVar

from ..git_scripts import Workbench, git_script
from .entries import SKIPPED, Entry, same
from .store import Store

T = TypeVar("T")
MAX_TEXT_BYTES = 64 * 1024 * 1024
_MERGE = git_script("snapshots/merge.sh")


class Conflict(Exception):
    """Both sides changed the same thing."""


class _Unmerged(Exception):
    """The texts have yet to be given to git."""


def file_of(entry: Entry | None) -> Entry | None:
    return None if entry and entry.is_folder else entry


def merge_modes(yours: int, start: int, theirs: int, umask: int = 0) -> int:
    """Yours, with the permissions that they took away or added."""
    added = theirs & ~start & ~umask
    if stat.S_IMODE(yours) != stat.S_IMODE(start):
        # Making a script executable must not open it to those who cannot read your copy.
        added &= ~0o111 | ((yours | added) & 0o444) >> 2
    return yours & ~(start & ~theirs) | added


class Merger:
    def __init__(self, store: Store, bench: Workbench, umask: int = 0) -> None:
        """`umask` holds for what the other side brings: new files, and added permissions."""
        self._store = store
        self._bench = bench
        self.umask = umask
        self._texts: dict[tuple[bytes, ...], tuple[bytes, int] | None] = {}
        self._wanted: set[tuple[bytes, ...]] = set()

    def each(
        self, paths: Iterable[bytes], decide: Callable[[bytes], T]
    ) -> tuple[dict[bytes, T], list[bytes]]:
        """What `decide` returns for each path, and the paths for which it raised `Conflict`.

        It may call `merge`, and is then called again once git has merged a whole round of texts.
        """
        decided, conflicts, pending = {}, [], list(paths)
        while pending:
            waiting = []
            for path in pending:
                try:
                    decided[path] = decide(path)
                except Conflict:
                    conflicts.append(path)
                except _Unmerged:
                    waiting.append(path)
            if pending := waiting:
                self._merge_texts()
        return decided, conflicts

    def merge(self, yours: Entry | None, start: Entry | None, theirs: Entry | None) -> Entry | None:
        yours, start, theirs = map(file_of, (yours, start, theirs))
        if same(start, theirs) or same(yours, theirs):
            return yours
        if any(entry and entry.kept == SKIPPED for entry in (yours, start, theirs)):
            raise Conflict
        if yours and start and theirs and all(stat.S_ISREG(e.mode) for e in (yours, start, theirs)):
            mode = merge_modes(yours.mode, start.mode, theirs.mode, self.umask)
            return Entry(mode, *self._text(yours, start, theirs), theirs.kept)
        if _content(yours) == _content(theirs):
            return yours
        if _content(yours) != _content(start) and not self._differ_in_endings(yours, start):
            raise Conflict
        if theirs and stat.S_ISREG(theirs.mode):
            return Entry(theirs.mode & ~self.umask, theirs.blob, theirs.size, theirs.kept)
        return theirs

    def _differ_in_endings(self, yours: Entry | None, start: Entry | None) -> bool:
        if not (yours and start and stat.S_ISREG(yours.mode) and stat.S_ISREG(start.mode)):
            return False
        if max(yours.size, start.size) > MAX_TEXT_BYTES:
            return False
        your_text, start_text = (b"".join(self._store.read(it.blob)) for it in (yours, start))
        return your_text == with_endings_of(your_text, start_text, start_text)[0]

    def _text(self, yours: Entry, start: Entry, theirs: Entry) -> tuple[bytes, int]:
        if yours.blob in (start.blob, theirs.blob):
            return theirs.blob, theirs.size
        if start.blob == theirs.blob:
            return yours.blob, yours.size
        if max(yours.size, start.size, theirs.size) > MAX_TEXT_BYTES:
            raise Conflict
        if (blobs := (yours.blob, start.blob, theirs.blob)) not in self._texts:
            self._wanted.add(blobs)
            raise _Unmerged
        if (merged := self._texts[blobs]) is None:
            raise Conflict
        return merged

    def _merge_texts(self) -> None:
        wanted, self._wanted = list(self._wanted), set()
        with self._bench.folder() as folder:
            for number, blobs in enumerate(wanted):
                yours, start, theirs = (b"".join(self._store.read(blob)) for blob in blobs)
                texts = (yours, *with_endings_of(yours, start, theirs))
                for side, text in zip(("yours", "start", "theirs"), texts, strict=True):
                    (folder / f"{number}.{side}").write_bytes(text)
            self._bench.run(folder, _MERGE, "Could not merge the files")
            for number, blobs in enumerate(wanted):
                self._texts[blobs] = None
                if (merged := folder / f"{number}.merged").exists():
                    text = merged.read_bytes()
                    self._texts[blobs] = self._store.put(text), len(text)


def with_endings_of(yours: bytes, start: bytes, theirs: bytes) -> tuple[bytes, bytes]:
    """`start` and `theirs`, with your line endings where both have the other kind throughout.

    Git converts endings as it checks out, so a clone's file and the user's can differ in every line
    while git calls both unchanged.
    """
    wanted, found = _ending(yours), _ending(start)
    if wanted and found and wanted != found and (_ending(theirs) == found or b"\n" not in theirs):
        return start.replace(found, wanted), theirs.replace(found, wanted)
    return start, theirs


def _ending(text: bytes) -> bytes | None:
    """None if it has both kinds or neither, or is binary."""
    lines, crlf = text.count(b"\n"), text.count(b"\r\n")
    if not lines or 0 < crlf < lines or b"\0" in text:
        return None
    return b"\r\n" if crlf else b"\n"


def _content(entry: Entry | None) -> tuple[int, bytes] | None:
    return (stat.S_IFMT(entry.mode), entry.blob) if entry else None
