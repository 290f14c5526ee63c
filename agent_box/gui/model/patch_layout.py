"""Where each line of a patch, and each comment between them, lies in the pane."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from .changed_words import Stretch
from .comments import LineComment
from .patch_rows import FilePatch, cells


class Card(NamedTuple):
    """A comment as it is shown."""

    comment: LineComment
    places: list[int]  # its first and its last row; none if they are not in the patch
    height: int


class PatchLayout:
    """The pane's items from the top: a line's number in this view, or a card.

    Heights count lines of text. With `columns`, a row that is longer takes several.
    """

    def __init__(
        self, patch: FilePatch, *, is_split: bool, columns: int = 0, cards: Sequence[Card] = ()
    ) -> None:
        self.patch, self.is_split, self.columns = patch, is_split, columns
        widths = patch.pair_cells if is_split else patch.cells
        heights = [-(-it // columns) or 1 for it in widths] if columns else [1] * len(widths)
        self.items: list[int | Card] = list(range(len(widths)))
        self.cards = sorted(cards, key=self._line_above)
        self._lines_above = [self._line_above(card) for card in self.cards]
        for count, (line, card) in enumerate(zip(self._lines_above, self.cards, strict=True)):
            self.items.insert(line + 1 + count, card)
            heights.insert(line + 1 + count, card.height)
        self.tops = list(accumulate(heights, initial=0))  # The last is the height of them all.

    def index_at(self, top: int) -> int:
        """The item at this height. Past the end, it is the number of items."""
        return bisect_right(self.tops, top) - 1

    def index_of_row(self, place: int) -> int:
        line = self._line_of(place)
        return line + bisect_left(self._lines_above, line)

    def index_of_comment(self, comment: LineComment) -> int:
        """It is -1 if the comment is not shown."""
        found = (at for at, card in enumerate(self.cards) if card.comment is comment)
        return next((self._lines_above[at] + 1 + at for at in found), -1)

    def index_like(self, other: "PatchLayout", index: int) -> int:
        """Where an item of an earlier layout is now, or else the item before it, or else -1."""
        for at in range(min(index, len(other.items) - 1), max(index - 50, -1), -1):
            item = other.items[at]
            if isinstance(item, Card) and (found := self.index_of_comment(item.comment)) >= 0:
                return found
            for place in reversed(other.rows(at)):
                side = "old" if other.patch.marks[place] == "-" else "new"
                now = self.patch.place_of[side].get(other.patch.numbers[side][place])
                if now is not None:
                    return self.index_of_row(now)
        return -1

    def sides(self, index: int) -> tuple[int | None, ...]:
        """The row in each of an item's columns. A card has no columns."""
        if isinstance(line := self.items[index], Card):
            return ()
        return (self.patch.left[line], self.patch.right[line]) if self.is_split else (line,)

    def rows(self, index: int) -> list[int]:
        return [place for place in self.sides(index) if place is not None]

    def pieces(self, text: str) -> list[Stretch]:
        """The part of `text` on each of its lines. A wide character may stand out by a column."""
        if not self.columns or cells(text) <= self.columns:
            return [(0, len(text))]
        lefts = range(len(text)) if text.isascii() else [0, *accumulate(map(cells, text))]
        starts = [bisect_left(lefts, it) for it in range(0, cells(text), self.columns)]
        return list(pairwise([*starts, len(text)]))

    def _line_of(self, place: int) -> int:
        return self.patch.pair_of[place] if self.is_split else place

    def _line_above(self, card: Card) -> int:
        return self._line_of(card.places[-1]) if card.places else -1
