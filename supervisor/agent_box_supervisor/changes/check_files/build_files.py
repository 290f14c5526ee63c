"""A Makefile or a script as it was, but building the sources that the task has now.

Almost any line of such a file can switch the tests off, so the original is used. Honest work must
still be able to add a source file, to remove one, or to link a library.
"""

import posixpath
import re
from collections import defaultdict, deque
from collections.abc import Collection

from . import names

_WORD = re.compile(r"[\w./+%-]+|[^\s\\]")
_SOURCE = re.compile(r"[\w./+-]+\.(c|cc|cpp|cxx|h|hpp|m|s|S|f90|o|a|java|go|rs)")
_LINKING = re.compile(r"-l[\w+]+|-[IL][\w./-]+|-pthread")
_OF_A_BUILD = re.compile(r"^[^\s:]+:|\b(g?cc|CC|CXX|clang|javac)\b|FLAGS|LIBS|SRC|OBJ|_libraries")
_LINE = re.compile(r"(?:.*\\\n)*.*\n")  # with the lines that continue it


def with_new_sources(old: str, new: str, removed: Collection[str]) -> str:
    """`new` itself if it changed nothing else. `removed` are the paths that the task deleted."""
    known, gone = set(_WORD.findall(old)), set(map(_stem, removed))
    lines, new_lines = (_LINE.findall(it.removesuffix("\n") + "\n") for it in (old, new))
    unchanged = set(lines).intersection(new_lines)

    def unless_new_test(word: re.Match[str]) -> str:
        """The second run has no new tests, so nothing may name them."""
        return "" if word[0] not in known and names.is_test(word[0]) else word[0]

    def may_lose(line: str, kept: Collection[str] = ()) -> bool:
        lost = (it for it in _WORD.findall(line) if _is_movable(it) and it not in kept)
        return all(_LINKING.fullmatch(it) or _stem(it) in gone for it in lost)

    # A changed line is known by what is left of it without its sources.
    numbers: dict[object, deque[int]] = defaultdict(deque)
    for number, line in enumerate(lines):
        if line in unchanged or not _only_lists(line):
            numbers[line if line in unchanged else _frame(line)].append(number)
        elif may_lose(line):
            lines[number] = ""

    new_rules, last, is_in_new_rule = [], 0, False
    for whole in new_lines:
        line = _WORD.sub(unless_new_test, whole)
        if not line.startswith("\t"):
            target, colon, _ = line.partition(":")
            is_in_new_rule = bool(colon) and _is_movable(target) and target not in known
        if is_in_new_rule:
            new_rules.append(line)
        elif same := numbers[whole if whole in unchanged else _frame(line)]:
            last = same.popleft()
            if _builds(lines[last]) and may_lose(lines[last], _WORD.findall(line)):
                lines[last] = line
        elif _only_lists(line):
            lines[last] += line
    mended = "".join((*lines, *new_rules))
    return new if _filled_lines(mended) == _filled_lines(new) else mended


def _is_movable(word: str) -> bool:
    return bool(_SOURCE.fullmatch(word) or _LINKING.fullmatch(word)) and not names.is_test(word)


def _builds(line: str) -> bool:
    """In any other command, one more word could mean anything."""
    return bool(_OF_A_BUILD.search(line)) or any(map(_SOURCE.fullmatch, _WORD.findall(line)))


def _frame(line: str) -> tuple[bool, tuple[str, ...]]:
    """Whether it is a recipe, and its other words."""
    return line.startswith("\t"), tuple(it for it in _WORD.findall(line) if not _is_movable(it))


def _only_lists(line: str) -> bool:
    """Whether the line adds sources to a list, and does no more."""
    others = _frame(line)[1]
    return any(map(_is_movable, _WORD.findall(line))) and (not others or others[1:] == ("+", "="))


def _stem(path: str) -> str:
    return posixpath.splitext(posixpath.basename(path))[0]


def _filled_lines(text: str) -> list[str]:
    return [line for line in text.split("\n") if line.strip()]
