"""Merges changes to neighbouring lines, which git calls a conflict.

A task often writes right beside lines that the user has not committed, and a landing has to tell
the two apart. Changes to the same line, or two insertions at one place, are still a conflict.
"""

import io
import stat
from difflib import SequenceMatcher
from itertools import pairwise

from .entries import Entry
from .merging import MAX_LOADED_BYTES, Conflict, Merger, merge_modes
from .store import Store

# Comparing takes quadratic time at worst, so this bounds the product of the two sides' lines.
MAX_LINE_PAIRS = 10**8

Hunk = tuple[int, int, tuple[bytes, ...]]  # the range of lines that goes, and what replaces it


def merge_closely(
    merger: Merger, store: Store, yours: Entry | None, start: Entry | None, theirs: Entry | None
) -> Entry | None:
    """As `Merger.merge`, and under the same rules."""
    try:
        return merger.merge(yours, start, theirs)
    except Conflict as conflict:
        # Git marks a conflict only in a text.
        if not (conflict.marked and yours and start and theirs):
            raise
    versions = (yours, start, theirs)
    if not all(stat.S_ISREG(it.mode) and it.size <= MAX_LOADED_BYTES for it in versions):
        raise Conflict
    text = merge_lines(*(b"".join(store.read(it.blob)) for it in versions))
    mode = merge_modes(yours.mode, start.mode, theirs.mode, merger.umask)
    return Entry(mode, store.put(text), len(text))


def merge_lines(yours: bytes, start: bytes, theirs: bytes) -> bytes:
    """Raises `Conflict`."""
    lines = _lines(start)
    merged: list[bytes] = []
    hunks = sorted({*_hunks(lines, _lines(yours)), *_hunks(lines, _lines(theirs))})
    if any(one[1] > other[0] or one[:2] == other[:2] for one, other in pairwise(hunks)):
        raise Conflict
    at = 0
    for first, end, new in hunks:
        merged += (*lines[at:first], *new)
        at = end
    merged += lines[at:]
    if not all(line.endswith(b"\n") for line in merged[:-1]):
        raise Conflict  # One side ended the file in the middle of a line, and the other went on.
    return b"".join(merged)


def _lines(text: bytes) -> list[bytes]:
    return io.BytesIO(text).readlines()


def _hunks(old: list[bytes], new: list[bytes]) -> list[Hunk]:
    if len(old) * len(new) > MAX_LINE_PAIRS:
        raise Conflict
    steps = SequenceMatcher(None, old, new).get_opcodes()
    return [(a, b, tuple(new[c:d])) for how, a, b, c, d in steps if how != "equal"]
