"""Printing: JSON, tables that line up Chinese, and text that cannot drive a terminal."""

from __future__ import annotations

import json
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Sequence
    from typing import TextIO

# C0 and C1 controls start escape sequences; the bidirectional ones reorder what is read.
_BIDI = (*range(0x202A, 0x202F), *range(0x2066, 0x206A))
_VISIBLE = {code: f"\\x{code:02x}" for code in (*range(9), *range(11, 32), *range(0x7F, 0xA0))}
_VISIBLE |= {code: f"\\u{code:04x}" for code in _BIDI}
_JSON_ESCAPES = {code: f"\\u{code:04x}" for code in _VISIBLE}

STYLES = {"bold": 1, "dim": 2, "red": 31, "green": 32, "yellow": 33, "cyan": 36}


def safe(text: str) -> str:
    """`text` with every control character but newline and tab spelled out, as in `\\x1b`."""
    return text.replace("\r\n", "\n").translate(_VISIBLE)


def one_line(text: str) -> str:
    return " ".join(safe(text).split())


def say(text: str = "", style: str | None = None) -> None:
    """A line on stdout, made safe."""
    print(paint(safe(text), style, sys.stdout))


def note(text: str, style: str | None = None) -> None:
    """A line on stderr, made safe."""
    print(paint(safe(text), style, sys.stderr), file=sys.stderr, flush=True)


def print_json(value: object, *, indent: int | None = 2) -> None:
    """Chinese stays readable. `indent=None` gives one line, for a stream of objects."""
    text = json.dumps(value, ensure_ascii=False, indent=indent)
    print(text if text.isascii() and "\x7f" not in text else text.translate(_JSON_ESCAPES))


def print_untrusted(chunks: Iterable[bytes], style_of: Callable[[str], str | None]) -> None:
    """A worker's file or diff: its exact bytes into a pipe, safe lines on a terminal."""
    if not sys.stdout.isatty():
        sys.stdout.buffer.writelines(chunks)
        return
    from codecs import iterdecode

    held = ""
    for text in iterdecode(chunks, "utf-8", "replace"):
        *lines, held = (held + text).split("\n")
        for line in lines:
            say(line.removesuffix("\r"), style_of(line))
    if held:
        say(held, style_of(held))


def paint(text: str, style: str | None, stream: TextIO) -> str:
    if not style or not is_terminal(stream) or os.environ.get("NO_COLOR"):
        return text
    if sys.platform == "win32" and "WT_SESSION" not in os.environ:
        return text  # the old console prints escape sequences as they are
    return f"\x1b[{STYLES[style]}m{text}\x1b[0m"


def is_terminal(stream: TextIO) -> bool:
    """Whether `stream` can show colours and be redrawn."""
    return stream.isatty() and os.environ.get("TERM") != "dumb"


def columns(stream: TextIO) -> int | None:
    """The terminal's width; None for a pipe."""
    try:
        return os.get_terminal_size(stream.fileno()).columns or None
    except OSError:
        return None


def width(text: str) -> int:
    """How many terminal cells `text` takes."""
    if text.isascii():
        return len(text)
    from unicodedata import category, east_asian_width

    shown = (char for char in text if category(char) not in ("Mn", "Me", "Cf"))
    return sum(2 if east_asian_width(char) in "WF" else 1 for char in shown)


def fit(text: str, cells: int) -> str:
    """`text`, cut with an ellipsis to at most `cells`."""
    if width(text) <= cells:
        return text
    text = text[: cells - 1]
    while text and width(text) >= cells:
        text = text[:-1]
    return text + "…"


def table(
    headers: Sequence[str] | None,
    rows: Iterable[Sequence[object]],
    *,
    limit: int | None = None,
) -> list[list[str]]:
    """Padded cells, each safe and on one line; None is `-`. The widest columns yield to `limit`."""
    cells = [["-" if cell is None else one_line(str(cell)) for cell in row] for row in rows]
    if headers:
        cells.insert(0, list(headers))
    widths = [max(map(width, column)) for column in zip(*cells, strict=True)]
    if limit:
        widths = [min(wide, limit) for wide in widths]
        while sum(widths) + 2 * (len(widths) - 1) > limit and max(widths) > 8:
            widths[widths.index(max(widths))] -= 1
    for row in cells:
        for at, wide in enumerate(widths):
            text = fit(row[at], wide)
            row[at] = text if at == len(row) - 1 else text + " " * (wide + 2 - width(text))
    return cells


def print_table(
    headers: Sequence[str] | None,
    rows: Iterable[Sequence[object]],
    styles: Sequence[dict[int, str | None]] = (),
) -> None:
    """Cut to a terminal's width, whole in a pipe. `styles` colours a row's cells, by column."""
    lines = table(headers, rows, limit=columns(sys.stdout))
    if headers:
        say("".join(lines.pop(0)), "dim")
    for at, row in enumerate(lines):
        style = styles[at] if styles else {}
        print("".join(paint(cell, style.get(n), sys.stdout) for n, cell in enumerate(row)).rstrip())


def ask(question: str) -> str | None:
    """The answer, in lower case; None if there is no terminal to ask on, or no answer."""
    if not (sys.stdin.isatty() and sys.stderr.isatty()):
        return None
    try:
        print(safe(question), end=" ", file=sys.stderr, flush=True)
        answer = sys.stdin.readline()
    except KeyboardInterrupt:
        answer = ""
    if not answer:
        note("")
    return answer.strip().lower() or None
