"""Fetches one file of a task's diff. Everything here blocks, so it runs on another thread."""

from base64 import b64decode
from collections.abc import Collection
from dataclasses import dataclass

from agent_box.client import Client
from agent_box.text import gui_review as words
from agent_box_protocol.errors import BoxError
from agent_box_protocol.methods import Chunk
from agent_box_protocol.objects import FileDiff

from .patch_rows import FilePatch, split_lines

MAX_READ_BYTES = 32 * 1024 * 1024


@dataclass(frozen=True)
class DiffSource:
    client: Client
    task: int
    last: bool = False  # the latest worker's changes alone

    def patch(self, file: FileDiff, unfolded: Collection[int] = ()) -> FilePatch:
        """`unfolded` numbers the unchanged lines to show besides those around each change."""
        path, diff = file["path"], self.client.diff(self.task, names_of(file), last=self.last)
        patch = FilePatch(path, diff)
        if not any(map(patch.hides, unfolded)):
            return patch
        lines = list(split_lines(self.read(file, "new").decode(errors="replace")))
        # A running worker may have changed the file between the two requests.
        return FilePatch(path, diff, lines, unfolded) if patch.fits(lines) else patch

    def read(self, file: FileDiff, side: str) -> bytes:
        """The whole file as it was (`old`), or as it is (`new`)."""
        path = names_of(file)[0] if side == "old" else file["path"]
        data, more = bytearray(), True
        while more:
            chunk: Chunk = self.client.call(
                "task.read", id=self.task, path=path, side=side, last=self.last, offset=len(data)
            )
            if chunk["size"] > MAX_READ_BYTES:
                raise BoxError("invalid", words.TOO_LARGE(megabytes=MAX_READ_BYTES >> 20))
            data += b64decode(chunk["data"])
            more = chunk["more"]
        return bytes(data)


def names_of(file: FileDiff) -> list[str]:
    """A renamed file has two names, and a request about it must give both."""
    return [path for path in (file["old_path"], file["path"]) if path]
