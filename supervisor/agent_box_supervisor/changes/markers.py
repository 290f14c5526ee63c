"""Conflict markers in files, which outlast the conflict if someone stages or commits them."""

import re
import stat

from .entries import Changes, Entry
from .merging import MAX_MERGED_BYTES
from .store import Store

# Git's three lines, in the order in which it writes them.
_MARKERS = (rb"<{7} ", rb"={7}\r?\n", rb">{7} ")
_LINES = [re.compile(rb"\n" + marker) for marker in _MARKERS]
_OVERLAP_BYTES = 10
# Test data of this kind holds conflicts on purpose.
_SAMPLES = re.compile(rb"(^|/)(testdata|_*fixtures?_*|_*snapshots_*)/")


class MarkerSearch:
    """Remembers each blob that it has read, because one request asks several times."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._counts: dict[bytes, int] = {}

    def gained(self, changes: Changes) -> list[bytes]:
        """The files that have more marked conflicts after their change than before it."""
        return [
            path
            for path, change in changes.items()
            if (count := self._count(change.new))
            and count > self._count(change.old)
            and not _SAMPLES.search(path)
        ]

    def _count(self, entry: Entry | None) -> int:
        if not (entry and stat.S_ISREG(entry.mode)) or entry.is_unread:
            return 0
        if entry.blob not in self._counts:
            is_searched = entry.size <= MAX_MERGED_BYTES
            self._counts[entry.blob] = self._read(entry.blob) if is_searched else 0
        return self._counts[entry.blob]

    def _read(self, blob: bytes) -> int:
        found, text = 0, b"\n"
        for part in self._store.read(blob):
            if b"\0" in part:
                return 0
            text, start = text + part, 0
            while match := _LINES[found % len(_LINES)].search(text, start):
                found, start = found + 1, match.end() - 1
            text = text[max(start, len(text) - _OVERLAP_BYTES) :]
        return found // len(_LINES)
