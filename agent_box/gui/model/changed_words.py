"""Which added line replaces which removed one, and the words in which they differ. No Qt here."""

import re
from collections.abc import Iterable
from difflib import SequenceMatcher
from itertools import accumulate, zip_longest

# Both comparisons take quadratic time. Past these sizes, a cheaper answer has to do.
MAX_COMPARED_PAIRS = 400
MAX_COMPARED_WORDS = 60
# Lines that have less than this share in common are different lines, and not one edited line.
ALIKE = 0.4
# Chinese and Japanese have no spaces, so each of their characters counts as a word.
_WORD = re.compile(r"[^\W\u3040-\u9fff]+|\s+|.")

Stretch = tuple[int, int]  # the start and the end of some characters in a line
Pair = tuple[int | None, int | None]


def pair_lines(removed: list[int], added: list[int], texts: list[str]) -> Iterable[Pair]:
    """Put each removed line beside the added one that is most like it. Both index `texts`."""
    if not 1 < len(removed) * len(added) <= MAX_COMPARED_PAIRS:
        return zip_longest(removed, added)
    words = {at: set(_WORD.findall(texts[at].strip())) - {" "} for at in (*removed, *added)}
    likeness = {
        (x, y): len(words[old] & words[new]) / (len(words[old] | words[new]) or 1)
        for x, old in enumerate(removed)
        for y, new in enumerate(added)
    }

    def pair(olds: range, news: range) -> list[Pair]:
        best = max(((x, y) for x in olds for y in news), key=likeness.__getitem__, default=None)
        if best is None or likeness[best] < ALIKE:
            return list(zip_longest((removed[x] for x in olds), (added[y] for y in news)))
        x, y = best
        return [
            *pair(range(olds.start, x), range(news.start, y)),
            (removed[x], added[y]),
            *pair(range(x + 1, olds.stop), range(y + 1, news.stop)),
        ]

    return pair(range(len(removed)), range(len(added)))


def changed_words(old: str, new: str) -> tuple[list[Stretch], list[Stretch]]:
    """What differs in each line. It is nothing if the lines have too little in common."""
    before, after = _WORD.findall(old), _WORD.findall(new)
    head = _shared(before, after)
    tail = _shared(before[head:][::-1], after[head:][::-1])
    middles = before[head : len(before) - tail], after[head : len(after) - tail]
    edits = [(0, len(middles[0]), 0, len(middles[1]))]
    if 1 < max(map(len, middles)) <= MAX_COMPARED_WORDS:
        steps = SequenceMatcher(None, *middles, autojunk=False).get_opcodes()
        edits = [step[1:] for step in steps if step[0] != "equal"]
    gone = _stretches(before, [(head + edit[0], head + edit[1]) for edit in edits])
    come = _stretches(after, [(head + edit[2], head + edit[3]) for edit in edits])
    kept = len(old.strip()) - sum(len(old[start:end].strip()) for start, end in gone)
    return (gone, come) if kept >= ALIKE * min(len(old.strip()), len(new.strip())) else ([], [])


def _shared(one: list[str], other: list[str]) -> int:
    differing = (at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differing, min(len(one), len(other)))


def _stretches(words: list[str], runs: list[tuple[int, int]]) -> list[Stretch]:
    """Runs of words as characters. Runs with only a space between them are joined."""
    starts = list(accumulate(map(len, words), initial=0))
    found: list[Stretch] = []
    for first, end in runs:
        if first == end:
            continue
        if found and found[-1][1] == starts[first - 1] and words[first - 1].isspace():
            found[-1] = found[-1][0], starts[end]
        else:
            found.append((starts[first], starts[end]))
    return found
