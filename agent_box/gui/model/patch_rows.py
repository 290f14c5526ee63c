"""One file's patch as rows to draw, unified or side by side, with its syntax. No Qt here."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import groupby, islice
from typing import Any
from unicodedata import east_asian_width

from pygments.lexer import Lexer
from pygments.lexers import get_lexer_for_filename
from pygments.token import Comment, Keyword, Name, Number, String
from pygments.util import ClassNotFound

from .changed_words import Stretch, changed_words, pair_lines

MAX_ROWS = 200_000
MAX_LINE_CHARS = 2000
CONTEXT_LINES = 3  # what git shows around each change
FOLD = "@"
# Lines are coloured as they come into sight, this many at a time, and only if they are short.
BLOCK_ROWS, MAX_COLOURED_CHARS = 20, 300
REMEMBERED_ROWS = 1200  # with their colours and changed words; more than any screen shows
FIRST_ROWS = 80  # These are coloured at once, so that a file does not open plain.
_HUNK = re.compile(r"@@ -(\d+)(,\d+)? \+(\d+)(,\d+)? @@ ?(.*)")
# A reviewer must see what is there, so controls and reordering marks are spelled out.
_INVISIBLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u200b-\u200f\u2028-\u202e\u2066-\u2069]")
_TONES = {Comment: "muted", String: "string", Number: "warn", Keyword: "keyword"}
_TONES |= dict.fromkeys((Name.Function, Name.Class, Name.Tag), "accent")

Span = tuple[str, str]  # text, and the name of its colour


class FilePatch:
    """A row is known by its place, which indexes `marks`, `texts` and the other lists.

    Only the rows seen lately have more than strings and numbers. Objects for each of thousands
    would set off a full garbage collection, which stops the window's thread.
    """

    def __init__(
        self,
        path: str,
        patch: bytes,
        file: Sequence[str] | None = None,
        unfolded: Collection[int] = (),
    ) -> None:
        """`unfolded` numbers the lines of the new `file` to show besides those of the patch.

        Parsing a long patch is slow, so do not call this on the window's thread.
        """
        self.text = patch.decode(errors="replace")
        self.marks: list[str] = []  # +, -, a space, or FOLD for lines that are left out
        self.texts: list[str] = []  # as they are shown
        self.sources: list[str] = []  # as they are in the file, for quoting
        self.numbers: dict[str, list[int]] = {"old": [], "new": []}  # 0 where a side lacks the row
        self.folds: dict[int, range] = {}  # The range is empty if the file's length is unknown.
        self._read(file, unfolded)
        self.is_cut = len(self.marks) >= MAX_ROWS
        self.place_of = {
            side: {number: place for place, number in enumerate(numbers) if number}
            for side, numbers in self.numbers.items()
        }
        self.last_number = max(max(numbers, default=0) for numbers in self.numbers.values())
        self.cells = [cells(text) for text in self.texts]
        for place in self.folds:
            self.cells[place] = 1
        self.widest = max(self.cells, default=0)
        # For each line of the side-by-side view, the row on its left and the one on its right.
        self.left: list[int | None] = []
        self.right: list[int | None] = []
        self.pair_cells: list[int] = []
        self.pair_of = [0] * len(self.marks)
        self._pair()
        self._spans: dict[int, Sequence[Span]] = {}
        self._words: dict[int, Sequence[Stretch]] = {}
        self._lexer: Lexer | None = None
        with suppress(ClassNotFound):
            self._lexer = get_lexer_for_filename(path, stripnl=False)
        while self.colour_more(range(min(FIRST_ROWS, len(self.marks)))):
            pass

    def hides(self, number: int) -> bool:
        """Whether this line of the new file is in a fold."""
        return any(number in it or (not it and number >= it.start) for it in self.folds.values())

    def fits(self, file: Sequence[str]) -> bool:
        """Whether `file` is the version that this patch leads to."""
        return all(
            number <= len(file) and shown(file[number - 1]) == self.texts[place]
            for number, place in self.place_of["new"].items()
            if place not in self.folds
        )

    def words(self, place: int) -> Sequence[Stretch]:
        """The parts of a row that differ from the row that it replaces, or that replaces it."""
        old, new = self.left[self.pair_of[place]], self.right[self.pair_of[place]]
        if old is None or new is None or old == new:
            return []
        if place not in self._words:
            _forget_oldest(self._words)
            self._words[old], self._words[new] = changed_words(self.texts[old], self.texts[new])
        return self._words[place]

    def spans(self, place: int) -> Sequence[Span]:
        """A row is plain until `colour_more` has reached it."""
        return self._spans.get(place) or [(self.texts[place], "text")]

    def colour_more(self, places: Iterable[int]) -> bool:
        """Colour the block of the first of these rows that is plain. False if none is."""
        place = next((it for it in places if it not in self._spans), None)
        if place is None or self._lexer is None:
            return False
        start = place - place % BLOCK_ROWS
        block = range(start, min(start + BLOCK_ROWS, len(self.marks)))
        _forget_oldest(self._spans)
        self._spans |= dict.fromkeys(block, ())
        for is_fold, hunk in groupby(block, self.folds.__contains__):
            lines = [at for at in hunk if len(self.texts[at]) <= MAX_COLOURED_CHARS]
            for other in () if is_fold else "+-":
                self._colour([at for at in lines if self.marks[at] != other])
        return True

    def _colour(self, places: list[int]) -> None:
        """`places` are the lines of one version of the file."""
        if not (self._lexer and places):
            return
        lines: list[list[Span]] = [[]]
        for kind, text in self._lexer.get_tokens("\n".join(self.texts[at] for at in places)):
            tone = next((_TONES[it] for it in reversed(kind.split()) if it in _TONES), "text")
            first, *others = text.split("\n")
            spans = lines[-1]
            if spans and spans[-1][1] == tone:  # Each span costs a call to draw it.
                first = spans.pop()[0] + first
            spans.append((first, tone))
            lines += [[(other, tone)] for other in others]
        for at, spans in zip(places, lines, strict=False):
            if "".join(text for text, _ in spans) == self.texts[at]:
                self._spans[at] = spans

    def _read(self, file: Sequence[str] | None, unfolded: Collection[int]) -> None:
        old = new = 1
        in_hunk = False
        for line in split_lines(self.text):
            if len(self.marks) >= MAX_ROWS:
                return
            if hunk := _HUNK.match(line):
                # A side that has no lines is numbered by the line before it.
                old, start = (int(hunk[at]) + (hunk[at + 1] == ",0") for at in (1, 3))
                self._add_gap(range(new, start), old - start, hunk[5], file or (), unfolded)
                new, in_hunk = start, True
            elif in_hunk and (mark := line[:1]) in ("+", "-", " "):
                in_old, in_new = mark != "+", mark != "-"
                self._add(mark, old if in_old else 0, new if in_new else 0, line[1:])
                old, new = old + in_old, new + in_new
            elif not line.startswith("\\"):  # git's "\ No newline at end of file"
                in_hunk = False
        if file is not None:
            self._add_gap(range(new, len(file) + 1), old - new, "", file, unfolded)
        elif self.marks[-CONTEXT_LINES:] == [" "] * CONTEXT_LINES:
            self.folds[len(self.marks)] = range(new, new)
            self._add(FOLD, old, new, "")

    def _add_gap(
        self, gap: range, shift: int, heading: str, file: Sequence[str], unfolded: Collection[int]
    ) -> None:
        """Add unchanged lines, whose old numbers are `shift` above their new ones."""
        for is_shown, group in groupby(gap, lambda it: it in unfolded and it <= len(file)):
            numbers = list(group)
            if is_shown:
                for number in numbers:
                    self._add(" ", number + shift, number, file[number - 1])
            else:
                self.folds[len(self.marks)] = fold = range(numbers[0], numbers[-1] + 1)
                self._add(FOLD, fold.start + shift, fold.start, heading * (fold.stop == gap.stop))

    def _add(self, mark: str, old: int, new: int, text: str) -> None:
        self.marks.append(mark)
        self.texts.append(shown(text))
        self.sources.append(text[: MAX_LINE_CHARS + 1].removesuffix("\r"))
        self.numbers["old"].append(old)
        self.numbers["new"].append(new)

    def _pair(self) -> None:
        for is_change, group in groupby(range(len(self.marks)), lambda at: self.marks[at] in "+-"):
            places = list(group)
            removed, added = ([at for at in places if self.marks[at] != other] for other in "+-")
            pairs = (
                pair_lines(removed, added, self.texts)
                if is_change
                else zip(places, places, strict=True)
            )
            for pair in pairs:
                present = [place for place in pair if place is not None]
                for place in present:
                    self.pair_of[place] = len(self.left)
                self.left.append(pair[0])
                self.right.append(pair[1])
                self.pair_cells.append(max(self.cells[place] for place in present))


def _forget_oldest(by_row: dict[int, Any]) -> None:
    for place in list(islice(by_row, max(len(by_row) - REMEMBERED_ROWS, 0))):
        del by_row[place]


def split_lines(text: str) -> Iterator[str]:
    """Lines as git counts them. One `split` of a long text would keep other threads waiting."""
    return (found[0].removesuffix("\n") for found in re.finditer(r".*\n|.+", text))


def shown(text: str) -> str:
    cut = text[:MAX_LINE_CHARS].removesuffix("\r").expandtabs(4)
    if len(text) > MAX_LINE_CHARS:
        cut += "…"
    return _INVISIBLE.sub(lambda found: f"\\u{ord(found[0]):04x}", cut)


def cells(text: str) -> int:
    """How many columns `text` takes at most. A Chinese character takes two."""
    return len(text) + (0 if text.isascii() else sum(east_asian_width(c) in "WF" for c in text))
