"""One JSON object a line, split on LF alone."""

from __future__ import annotations

import json

from .errors import PARSE_ERROR, BoxError
from .messages import Message

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

MAX_LINE_BYTES = 8 * 1024 * 1024


class Oversized(bytes):
    """The first bytes of a line that passed the limit. The rest of that line is dropped."""


class LineSplitter:
    """Turns chunks into lines while holding at most `limit` bytes."""

    def __init__(self, limit: int = MAX_LINE_BYTES) -> None:
        self._limit = limit
        self._held = bytearray()
        self._dropping = False

    def feed(self, chunk: bytes) -> list[bytes]:
        """The lines that `chunk` completes, without their LF. Blank lines are left out.

        A line over the limit is reported once, as `Oversized`, the moment it passes the limit.
        """
        lines: list[bytes] = []
        start = 0
        while start < len(chunk):
            end = chunk.find(b"\n", start)
            piece = chunk[start:end] if end >= 0 else chunk[start:]
            if self._dropping:
                pass
            elif len(self._held) + len(piece) > self._limit:
                lines.append(Oversized((self._held[:200] + piece[:200])[:200]))
                self._held.clear()
                self._dropping = True
            elif end < 0:
                self._held += piece
            else:
                line = b"".join((self._held, piece)) if self._held else piece
                self._held.clear()
                if line and not line.isspace():
                    lines.append(line)
            if end < 0:
                break
            self._dropping = False
            start = end + 1
        return lines


def encode(message: dict[str, Any]) -> bytes:
    """One line for the wire. Raises `BoxError` if the message cannot be sent."""
    try:
        line = json.dumps(message, ensure_ascii=False, separators=(",", ":")).encode()
    except UnicodeEncodeError as error:
        near = ascii(error.object[max(error.start - 20, 0) : error.end + 20])
        text = f"Text near {near} is not UTF-8. Convert or rename it."
        raise BoxError("invalid", _message(text, "not_utf8", near=near)) from None
    if len(line) > MAX_LINE_BYTES:
        raise too_long()
    return line + b"\n"


def decode(line: bytes) -> dict[str, Any]:
    """The object on one line. Raises `BoxError` for anything else."""
    if isinstance(line, Oversized):
        raise too_long()
    try:
        message = json.loads(line.decode())
    except (ValueError, RecursionError) as error:
        raise not_json(error) from None
    if not isinstance(message, dict):
        raise not_json("it is not an object")
    return message


def too_long() -> BoxError:
    text = (
        f"A message may be at most {MAX_LINE_BYTES >> 20} MiB. "
        "Put long text in a file in the working directory, and name the file in the prompt."
    )
    return BoxError("invalid", _message(text, "too_long", mib=MAX_LINE_BYTES >> 20))


def not_json(cause: object) -> BoxError:
    text = f"Could not read the line ({cause}). Send one UTF-8 JSON object a line."
    return BoxError("invalid", _message(text, "not_json", cause=str(cause)), code=PARSE_ERROR)


def _message(text: str, name: str, **args: object) -> Message:
    """This package lies below the catalogue of wordings, so it brings its own English."""
    return Message(text, {"code": f"common.{name}", "args": args})
