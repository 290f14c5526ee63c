"""Long output, folded to its first and last lines."""

from __future__ import annotations

import codecs
from collections import deque

from agent_box.text.cli_tasks import FOLDED

from .output import fit

LINE_CELLS = 300
CHECK_LINES, PASSED_CHECK_LINES = 15, 2
MAX_UNFINISHED_CHARS = 64 * 1024


def folded(text: str, *, head: int, tail: int) -> tuple[list[str], bool]:
    """The lines of `text` that say something, and whether any of it had to be left out."""
    output = FoldedOutput(head=head, tail=tail)
    output.add(text)
    return output.take()


class FoldedOutput:
    """Takes output in pieces, and holds no more of it than it will show."""

    def __init__(self, *, head: int, tail: int) -> None:
        self._head_lines = head
        self._head: list[str] = []
        # One line too many is kept, since a mark in its place would be no shorter.
        self._tail: deque[str] = deque(maxlen=tail + 1)
        self._count = 0
        self._unfinished = ""
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")

    def add_bytes(self, data: bytes) -> None:
        self.add(self._decoder.decode(data))

    def add(self, text: str) -> None:
        *lines, rest = (self._unfinished + text).split("\n")
        self._unfinished = rest[-MAX_UNFINISHED_CHARS:]
        for line in lines:
            # A progress bar redraws its line after each carriage return, so the last state counts.
            if line := line.rstrip().rpartition("\r")[2]:
                self._count += 1
                (self._head if self._count <= self._head_lines else self._tail).append(line)

    def take(self) -> tuple[list[str], bool]:
        """The lines to show, and whether anything is left out. Call it once."""
        self.add(self._decoder.decode(b"", final=True) + "\n")
        lines = [*self._head, *self._tail]
        if hidden := self._count - len(lines):
            lines[len(self._head)] = FOLDED(count=hidden + 1)
        shown = [fit(line, LINE_CELLS) for line in lines]
        return shown, bool(hidden) or shown != lines
