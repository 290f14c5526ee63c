"""Comments on lines of a task's files: finding the code that each is about, and wording them."""

import base64
import os
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

from agent_box.core.host.paths import within
from agent_box.text.messages import comments as messages
from agent_box_protocol.errors import BoxError
from agent_box_protocol.methods import Chunk
from agent_box_protocol.objects import Comment

from ..events.progress import clip

MAX_COMMENTS = 500
MAX_FILE_BYTES = 8 * 1024 * 1024
CONTEXT_LINES, MAX_QUOTED_LINES, MAX_LINE_CHARS = 3, 40, 400
HEADING = (
    "Review comments follow. Each quotes the code that it is about, with `>` before the lines "
    "that are meant. Go by that code if the line numbers have moved."
)

Side = Literal["new", "old"]
# Gives part of one side of a file, by its path from the top of the task's folder and an offset.
Reader = Callable[[Side, str, int], Awaitable[Chunk]]


@dataclass(frozen=True)
class Places:
    """Real paths. A comment may name its file from any of them."""

    top: str  # of the task's folder, as the agent sees it
    cwd: str  # the agent's
    on_host: str  # `top`, where the user can open it
    project: str  # the top of the repository, which is where the paths in a patch start
    clients_cwd: str | None

    def candidates(self, path: str) -> list[str]:
        """What `path` may mean, from `top`, the likeliest first."""
        starts = filter(None, (self.clients_cwd, self.top, self.project, self.cwd))
        wholes = [os.path.normpath(os.path.join(start, path)) for start in starts]
        tops = (self.on_host, self.top)
        found = (os.path.relpath(it, top) for it in wholes for top in tops if within(it, top))
        return list(dict.fromkeys(found))

    def for_agent(self, path: str) -> str:
        return os.path.relpath(os.path.join(self.top, path), self.cwd)


@dataclass(frozen=True)
class PlacedComment:
    comment: Comment  # with its `quote`, its `side`, and a path from the top of the task's folder
    paragraph: str  # what the agent reads


async def place(comments: Sequence[Comment], places: Places, read: Reader) -> list[PlacedComment]:
    """Raises `BoxError` for a comment on a line that is not there. Its `comment` is the index."""
    if len(comments) > MAX_COMMENTS:
        raise BoxError("invalid", messages.TOO_MANY_COMMENTS(most=MAX_COMMENTS))
    finder, placed = _Finder(places, read), []
    for index, comment in enumerate(comments):
        try:
            placed.append(await finder.place(comment))
        except BoxError as error:
            if error.kind not in ("invalid", "not_found"):
                raise
            where = {"path": comment["path"], "line": comment["line"]}
            message = messages.COMMENT_REFUSED(**where, cause=error.message)
            raise BoxError("invalid", message, comment=index) from None
    return placed


def paragraphs(placed: Sequence[PlacedComment]) -> list[str]:
    return [HEADING, *(it.paragraph for it in placed)] if placed else []


@dataclass(frozen=True)
class _File:
    path: str
    side: Side
    lines: list[str]
    is_cut: bool = False


class _Finder:
    def __init__(self, places: Places, read: Reader) -> None:
        self._places = places
        self._read = read
        self._latest: _File | None = None  # Comments on one file usually follow each other.

    async def place(self, comment: Comment) -> PlacedComment:
        first, last = comment["line"], comment.get("end_line", comment["line"])
        if not comment["text"].strip():
            raise BoxError("invalid", messages.COMMENT_IS_EMPTY())
        if last < first:
            raise BoxError("invalid", messages.LINES_ARE_REVERSED(last=last))
        if "quote" in comment:
            file, start = await self._as_quoted(comment)
        else:
            file, start = await self._find(comment), 1
            if not file.lines:
                raise BoxError("invalid", messages.FILE_HAS_NO_LINES())
            if last > len(file.lines) and file.is_cut:
                raise BoxError("invalid", messages.LINE_TOO_FAR(mib=MAX_FILE_BYTES >> 20))
            if last > len(file.lines):
                raise BoxError("invalid", messages.NO_SUCH_LINE(count=len(file.lines)))
        meant = file.lines[first - start : last - start + 1][:MAX_QUOTED_LINES]
        quote = "\n".join(clip(line, MAX_LINE_CHARS) for line in meant)
        whole: Comment = {**comment, "path": file.path, "side": file.side, "quote": quote}
        path = self._places.for_agent(file.path)
        where = f"line {first}" if first == last else f"lines {first}-{last}"
        version = ", as the file was before your changes" if file.side == "old" else ""
        excerpt = _excerpt(file.lines, start, first, last)
        return PlacedComment(
            whole, f"{path}, {where}{version}:\n{excerpt}\n{comment['text'].strip()}"
        )

    async def _as_quoted(self, comment: Comment) -> tuple[_File, int]:
        """The file if it still has the quoted lines there, or else those alone. And their start."""
        quoted, first = _lines(comment["quote"] + "\n"), comment["line"]
        path = comment["path"] or "."
        with suppress(BoxError):
            file = await self._find(comment)
            if file.lines[first - 1 : first - 1 + len(quoted)] == quoted:
                return file, 1
            path = file.path
        return _File(path, comment.get("side", "new"), quoted), first

    async def _find(self, comment: Comment) -> _File:
        """With no side given, a file that the task has deleted is meant as it was."""
        sides: list[Side] = [comment["side"]] if "side" in comment else ["new", "old"]
        paths = [] if "\0" in comment["path"] else self._places.candidates(comment["path"])
        for side, path in ((side, path) for side in sides for path in paths):
            try:
                if not self._latest or (self._latest.side, self._latest.path) != (side, path):
                    self._latest = await self._load(side, path)
                return self._latest
            except BoxError as error:
                # A task with no record of its changes has no old side.
                if error.kind != "not_found" and side == sides[0]:
                    raise
        raise BoxError("invalid", messages.NO_FILE_TO_COMMENT_ON())

    async def _load(self, side: Side, path: str) -> _File:
        data, more = bytearray(), True
        while more and len(data) < MAX_FILE_BYTES:
            chunk = await self._read(side, path, len(data))
            data += base64.b64decode(chunk["data"])
            more = chunk["more"]
        is_binary = 0 in data[:8000]  # as git decides it
        return _File(path, side, [] if is_binary else _lines(data.decode(errors="replace")), more)


def _lines(text: str) -> list[str]:
    """Only a line feed ends a line, as in git."""
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\0", "\ufffd")
    return text.removesuffix("\n").split("\n") if text else []


def _excerpt(lines: list[str], start: int, first: int, last: int) -> str:
    """Lines `first` to `last`, and those around them. `lines` begin at the number `start`."""
    end = min(last + CONTEXT_LINES, start + len(lines) - 1)
    numbers = range(max(first - CONTEXT_LINES, start), end + 1)

    def row(number: int) -> str:
        mark = ">" if first <= number <= last else " "
        return f"{mark} {number:>{len(str(end))}} | {clip(lines[number - start], MAX_LINE_CHARS)}"

    if len(numbers) <= MAX_QUOTED_LINES:
        return "\n".join(map(row, numbers))
    half = MAX_QUOTED_LINES // 2
    return "\n".join([*map(row, numbers[:half]), "> …", *map(row, numbers[-half:])])
