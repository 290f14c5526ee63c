"""Between the rows of a patch and the line numbers of a comment."""

from itertools import takewhile

from .comments import LineComment
from .patch_rows import FOLD, FilePatch

MAX_QUOTED_LINES = 40


def comment_on(patch: FilePatch, path: str, places: list[int]) -> LineComment | None:
    """A new comment on these rows, up to the first fold. Removed lines count only on their own."""
    places = list(takewhile(lambda place: patch.marks[place] != FOLD, places))
    kept = [place for place in places if patch.marks[place] != "-"]
    is_old = len(kept) < len(places) and all(patch.marks[place] == " " for place in kept)
    if not (rows := places if is_old else kept):
        return None
    numbers = patch.numbers["old" if is_old else "new"]
    quote = "\n".join(patch.sources[place] for place in rows[:MAX_QUOTED_LINES])
    return LineComment(path, "old" if is_old else "new", numbers[rows[0]], numbers[rows[-1]], quote)


def find_rows(patch: FilePatch, comment: LineComment) -> list[int]:
    """The first and the last row of a comment, or none if its lines are not in the patch.

    If a later run has moved those lines, this gives the comment their new numbers.
    """
    quoted, place_of = comment.quote.split("\n"), patch.place_of[comment.side]

    def is_at(line: int) -> bool:
        places = (place_of.get(number) for number in range(line, line + len(quoted)))
        return all(
            place is not None and place not in patch.folds and patch.sources[place] == text
            for place, text in zip(places, quoted, strict=True)
        )

    line, length = comment.line, comment.end_line - comment.line
    if not is_at(line):
        starts = (patch.numbers[comment.side][it] for it in _rows_with(patch, quoted[0]))
        if len(found := list(filter(is_at, starts))) != 1:
            return []
        line = found[0]
        if comment.side == "new":  # The old side's numbers depend on which runs are shown.
            comment.line, comment.end_line = line, line + length
    return [place_of[line], place_of.get(line + length, place_of[line + len(quoted) - 1])]


def _rows_with(patch: FilePatch, text: str) -> list[int]:
    places = [-1]
    try:
        while True:
            places.append(patch.sources.index(text, places[-1] + 1))
    except ValueError:
        return places[1:]
