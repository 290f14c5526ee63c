"""A Makefile or a script as it was, but building the sources that the task has now.

Almost any line of such a file can switch the tests off, so the original is used. Honest work must
still be able to add a source file, to remove one, or to link a library.
"""

import posixpath
import re
from collections import defaultdict, deque
from collections.abc import Collection

from . import names

_WORD = re.compile(r"[\w./+%-]+|\S")
_SOURCE = re.compile(r"[\w./+-]+\.(c|cc|cpp|cxx|h|hpp|m|s|S|f90|o|a|java|go|rs)")
_LINKING = re.compile(r"-l[\w+]+|-[IL][\w./-]+|-pthread")
_LINE = re.compile(r"(?:.*\\\n)*.*\n")  # with the lines that continue it


def with_new_sources(old: str, new: str, removed: Collection[str]) -> str:
    """`removed` are the paths that the task deleted."""
    known, gone = set(_WORD.findall(old)), set(map(_stem, removed))

    def is_new_test(word: str) -> bool:
        return word not in known and names.is_test(word)

    def is_movable(word: str) -> bool:
        return bool(_SOURCE.fullmatch(word) or _LINKING.fullmatch(word)) and not names.is_test(word)

    def fixed_words(line: str) -> tuple[str, ...]:
        words = (it for it in _WORD.findall(line) if not (is_movable(it) or it == "\\"))
        return (line[0] if line[0] == "\t" else "", *words)

    lines, new_rules = _LINE.findall(old.removesuffix("\n") + "\n"), []
    unmatched: dict[tuple[str, ...], deque[int]] = defaultdict(deque)
    as_they_were = set(lines)
    new_lines = _LINE.findall(new.removesuffix("\n") + "\n")
    unchanged = as_they_were.intersection(new_lines)
    for number, line in enumerate(lines):
        unmatched[(line,) if line in unchanged else fixed_words(line)].append(number)

    last, is_in_new_rule = 0, False
    for whole in new_lines:
        line = _WORD.sub(lambda it: "" if is_new_test(it[0]) else it[0], whole)
        words, target = _WORD.findall(line), line.partition(":")[0].strip()
        if not line.startswith("\t"):
            is_in_new_rule = ":" in words and is_movable(target) and target not in known
        if is_in_new_rule:
            new_rules.append(line)
        elif numbers := unmatched[(whole,) if whole in unchanged else fixed_words(line)]:
            last = numbers.popleft()
            lost = set(_WORD.findall(lines[last])) - {*words, "\\"}
            if all(_LINKING.fullmatch(it) or _stem(it) in gone for it in lost):
                lines[last] = line
        elif any(map(is_movable, words)) and _only_lists(fixed_words(line)[1:]):
            lines[last] += line
    mended = "".join((*lines, *new_rules))
    return new if _filled_lines(mended) == _filled_lines(new) else mended


def _only_lists(words: tuple[str, ...]) -> bool:
    """Whether a line with these other words adds its sources to a list, and does no more."""
    return not words or words[1:] == ("+", "=")


def _stem(path: str) -> str:
    return posixpath.splitext(posixpath.basename(path))[0]


def _filled_lines(text: str) -> list[str]:
    return [line for line in text.split("\n") if line.strip()]
