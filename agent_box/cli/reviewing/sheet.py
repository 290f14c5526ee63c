"""The text that a reviewer edits, and what they typed into it. No I/O happens here.

Typing is found by comparing the text with what was shown, so a comment needs no marker, and may
begin with `+`, `-` or `#`.
"""

import codecs
import re
from collections.abc import Iterator
from difflib import SequenceMatcher, get_close_matches
from itertools import groupby
from typing import NamedTuple

from agent_box.text import cli_review as words
from agent_box_protocol.objects import Comment

from ..rendering.output import safe

MAX_LINES_OF_FILE = 3000
# An edited line is looked for among this many that are gone.
MAX_COMPARED_LINES = 50

_FILE_START = "diff --git "
_HUNK = re.compile(r"@@ -(\d+)(?:,\d+)? \+(\d+)")
_QUOTED_PATH = re.compile(r'"((?:[^"\\]|\\.)*)"')


class Place(NamedTuple):
    """What a line of the sheet is about. With no `line` it is a file, and with no `path` all."""

    path: str = ""
    line: int = 0
    is_old: bool = False
    code: str = ""


class Remark(NamedTuple):
    place: Place
    text: str

    def as_comment(self) -> Comment:
        path, line, is_old, code = self.place
        comment: Comment = {"path": path, "line": line, "text": self.text, "quote": code}
        return comment | {"side": "old" if is_old else "new"}

    def as_text(self) -> str:
        path, line, _, code = self.place
        if line:
            return f"{path}:{line} (`{code.strip()}`): {self.text}"
        return f"{path}: {self.text}" if path else self.text


def sheet_of(task: int, patch: bytes) -> str:
    """Vim obeys settings in a file's first and last five lines, so those are never a worker's."""
    files = re.split(
        f"^(?={_FILE_START})", safe(patch.decode(errors="replace")), flags=re.MULTILINE
    )
    lines = [line for text in files if text for line in _file_lines(text)]
    # Emacs looks for its settings after the last form feed.
    return "\n".join([words.SHEET_HEAD(task=task), *lines, "\f", words.SHEET_FOOT(), ""])


def _file_lines(text: str) -> list[str]:
    text, binary, _ = text.partition("\nGIT binary patch\n")
    lines = text.removesuffix("\n").split("\n") + ([words.BINARY_FILE()] if binary else [])
    for at, line in enumerate(lines):
        if _HUNK.match(line):
            break
        lines[at] = _QUOTED_PATH.sub(_unquoted, line)
    if (more := len(lines) - MAX_LINES_OF_FILE) > 0:
        lines[MAX_LINES_OF_FILE:] = [words.LINES_LEFT_OUT(count=more)]
    return lines


def _unquoted(found: re.Match[str]) -> str:
    """Git spells the bytes of an unusual name as C does."""
    name = codecs.decode(found[1], "unicode_escape").encode("latin-1", "replace")
    return safe(name.decode(errors="backslashreplace")).replace("\n", "\\n")


def remarks_in(shown: str, edited: str) -> list[Remark]:
    """What was typed, in order. Lines that were only deleted say nothing."""
    before, after = (text.replace("\r\n", "\n").split("\n") for text in (shown, edited))
    places = list(_places(before))
    typed = ((places[at] if at >= 0 else Place(), text) for at, text in _typed(before, after))
    found = (
        Remark(place, "\n".join(text for _, text in lines).strip("\n").rstrip())
        for place, lines in groupby(typed, lambda it: it[0])
    )
    return [remark for remark in found if remark.text]


def _places(lines: list[str]) -> Iterator[Place]:
    """The place that typing below each line is about."""
    place, in_hunk, old, new = Place(), False, 0, 0
    for line in lines:
        if line.startswith(_FILE_START):
            place, in_hunk = Place(line.rpartition(" b/")[2]), False
        elif hunk := _HUNK.match(line):
            place, in_hunk, old, new = Place(place.path), True, int(hunk[1]), int(hunk[2])
        elif line == "\f":
            place, in_hunk = Place(), False
        elif line.startswith("+++ b/") and not in_hunk:
            place = Place(line.removeprefix("+++ b/").removesuffix("\t"))
        elif in_hunk and line.startswith(("+", "-", " ")):
            # An empty line that was typed cannot be told from an unchanged, empty one beside it.
            if line.strip() or not place.line:
                place = Place(place.path, old if line[0] == "-" else new, line[0] == "-", line[1:])
            old, new = old + (line[0] != "+"), new + (line[0] != "-")
        yield place


def _typed(before: list[str], after: list[str]) -> Iterator[tuple[int, str]]:
    """Each typed line, with the number of the shown line that it follows or changes."""
    # Editors trim and retab lines as they save.
    olds, news = ([" ".join(line.split()) for line in lines] for lines in (before, after))
    for gone, added in _differences(olds, news):
        at, candidates = gone.start - 1, {olds[n]: n for n in gone[:MAX_COMPARED_LINES]}
        for n in added:
            text = after[n].rstrip()
            extended = [it for it in candidates if len(it) > 1 and news[n].startswith(it)]
            if extended:
                at = candidates.pop(max(extended, key=len))
                text = news[n].removeprefix(olds[at]).strip()
            elif text[:1] in ("+", " ") and (close := get_close_matches(news[n], candidates, 1)):
                at, text = candidates.pop(close[0]), f"Change this line to: {text[1:]}"
            yield at, text


def _differences(olds: list[str], news: list[str]) -> Iterator[tuple[range, range]]:
    """The quick comparison passes over common lines, so what it leaves is compared again."""
    for tag, old, old_end, new, new_end in SequenceMatcher(None, olds, news).get_opcodes():
        if tag in ("insert", "replace"):
            exact = SequenceMatcher(None, olds[old:old_end], news[new:new_end], autojunk=False)
            for tag, a, a_end, b, b_end in exact.get_opcodes():
                if tag in ("insert", "replace"):
                    yield range(old + a, old + a_end), range(new + b, new + b_end)
