"""One file's patch as rows to draw, unified or side by side, with its syntax. No Qt here."""

import re
from contextlib import suppress
from itertools import groupby, zip_longest
from typing import NamedTuple

from pygments.lexer import Lexer
from pygments.lexers import get_lexer_for_filename
from pygments.token import Comment, Keyword, Name, Number, String
from pygments.util import ClassNotFound

MAX_ROWS = 200_000
MAX_LINE_CHARS = 2000
# Lines are coloured as they come into sight, this many at a time, and only if they are short.
BLOCK_ROWS, MAX_COLOURED_CHARS = 40, 300
_HUNK = re.compile(r"@@ -(\d+)(?:,\d+)? \+(\d+)")
# A reviewer must see what is there, so controls and reordering marks are spelled out.
_INVISIBLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u200b-\u200f\u2028-\u202e\u2066-\u2069]")
_TONES = {Comment: "muted", String: "string", Number: "warn", Keyword: "keyword"}
_TONES |= dict.fromkeys((Name.Function, Name.Class, Name.Tag), "accent")

Span = tuple[str, str]  # text, and the name of its colour


class Row(NamedTuple):
    mark: str  # +, -, a space, or @ for the start of a hunk
    old: int
    new: int
    text: str


class FilePatch:
    def __init__(self, path: str, patch: bytes) -> None:
        """Parsing a long patch is slow, so do not call this on the window's thread."""
        self.text = patch.decode(errors="replace")
        self.rows = _rows(self.text)
        self.is_cut = len(self.rows) == MAX_ROWS
        self.widest = max((len(row.text) for row in self.rows), default=0)
        self.pairs = _pairs(self.rows)
        self._spans: dict[int, list[Span]] = {}
        self._lexer: Lexer | None = None
        with suppress(ClassNotFound):
            self._lexer = get_lexer_for_filename(path, stripnl=False)

    def spans(self, place: int) -> list[Span]:
        if place not in self._spans:
            start = place - place % BLOCK_ROWS
            block = range(start, min(start + BLOCK_ROWS, len(self.rows)))
            self._spans |= {at: [(self.rows[at].text, "text")] for at in block}
            for is_header, hunk in groupby(block, lambda at: self.rows[at].mark == "@"):
                lines = [at for at in hunk if len(self.rows[at].text) <= MAX_COLOURED_CHARS]
                for other in () if is_header else "+-":
                    self._colour([at for at in lines if self.rows[at].mark != other])
        return self._spans[place]

    def _colour(self, places: list[int]) -> None:
        """`places` are the lines of one version of the file."""
        if not (self._lexer and places):
            return
        lines: list[list[Span]] = [[]]
        for kind, text in self._lexer.get_tokens("\n".join(self.rows[at].text for at in places)):
            tone = next((_TONES[it] for it in reversed(kind.split()) if it in _TONES), "text")
            first, *others = text.split("\n")
            lines[-1].append((first, tone))
            lines += [[(other, tone)] for other in others]
        for at, spans in zip(places, lines, strict=False):
            if "".join(text for text, _ in spans) == self.rows[at].text:
                self._spans[at] = spans


def _rows(patch: str) -> list[Row]:
    rows: list[Row] = []
    old = new = 0
    in_hunk = False
    for line in patch.split("\n"):
        if len(rows) == MAX_ROWS:
            break
        if hunk := _HUNK.match(line):
            old, new, in_hunk = int(hunk[1]), int(hunk[2]), True
            rows.append(Row("@", 0, 0, _shown(line)))
        elif in_hunk and (mark := line[:1]) in ("+", "-", " "):
            in_old, in_new = mark != "+", mark != "-"
            rows.append(Row(mark, old if in_old else 0, new if in_new else 0, _shown(line[1:])))
            old, new = old + 1 if in_old else old, new + 1 if in_new else new
        elif not line.startswith("\\"):  # git's "\ No newline at end of file"
            in_hunk = False
    return rows


def _shown(text: str) -> str:
    cut = text[:MAX_LINE_CHARS].removesuffix("\r").expandtabs(4)
    if len(text) > MAX_LINE_CHARS:
        cut += "…"
    return _INVISIBLE.sub(lambda found: f"\\u{ord(found[0]):04x}", cut)


def _pairs(rows: list[Row]) -> list[tuple[int | None, int | None]]:
    """For each line of the side-by-side view, the row on its left and on its right."""
    pairs: list[tuple[int | None, int | None]] = []
    for is_change, group in groupby(range(len(rows)), lambda at: rows[at].mark in "+-"):
        places = list(group)
        sides = ([at for at in places if rows[at].mark != other] for other in "+-")
        pairs += zip_longest(*sides) if is_change else zip(places, places, strict=True)  # type: ignore[arg-type]
    return pairs
