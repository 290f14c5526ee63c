"""The record of a write that is under way, from which any later supervisor can end it.

The journal and the blob store hold all that a rollback needs, and both lie outside the project.
A journal is written once, before anything else. After that only its name changes, which works on a
full disk too:

    NAME.staging    the user's files are all as they were
    NAME.swapping   some may have been replaced, and are to be put back
    NAME.done       all were replaced, and only the tidying is left
"""

import os
from contextlib import suppress
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from agent_box.core.settings.files import replace_file

from ..entries import Entry
from ..log import Log

Stage = Literal["staging", "swapping", "done"]
STAGES: tuple[Stage, ...] = ("staging", "swapping", "done")


class FileWrite(Struct, array_like=True):
    path: bytes
    old: Entry | None  # what the new version was merged against
    new: Entry | None
    near: bytes  # the nearest folder that is there before and after, with its slash


class FolderWrite(Struct, array_like=True):
    path: bytes
    old_mode: int | None
    new_mode: int | None
    in_the_way: bool = False  # Its name is needed. Otherwise it goes only if it is empty.


class Plan(Struct):
    files: list[FileWrite] = []
    folders: list[FolderWrite] = []  # parents first
    set_aside: dict[bytes, bytes] = {}  # what is first moved to another name, and stays there
    # Every file and folder at or below those paths, parents first. `commit` fills this in.
    set_aside_contents: dict[bytes, Entry] = {}


class Journal(Struct):
    action: Literal["apply", "undo"]
    task: int
    folder: str
    identity: tuple[int, int]
    store: str
    log: Log  # as it is to be afterwards
    plan: Plan
    token: str = msgspec.field(default_factory=lambda: os.urandom(6).hex())


class JournalFile:
    def __init__(self, path: Path, journal: Journal) -> None:
        self.path = path
        self.journal = journal

    @classmethod
    def create(cls, folder: str, journal: Journal) -> "JournalFile":
        os.makedirs(folder, 0o700, exist_ok=True)
        file = cls(Path(folder, f"{journal.token}.staging"), journal)
        replace_file(str(file.path), msgspec.msgpack.encode(journal))
        file._flush()
        return file

    @classmethod
    def all_in(cls, folder: str) -> list["JournalFile"]:
        paths = (path for stage in STAGES for path in Path(folder).glob(f"*.{stage}"))
        files = []
        for path in paths:
            try:
                files.append(cls(path, msgspec.msgpack.decode(path.read_bytes(), type=Journal)))
            except FileNotFoundError:  # It belongs to a write in another project that has moved on.
                continue
        return files

    @staticmethod
    def remove_unfinished(folder: str) -> None:
        """Remove what a kill left of a journal that was being created. No write may be running."""
        for path in Path(folder).glob(".*"):
            with suppress(OSError):
                path.unlink()

    @property
    def stage(self) -> str:
        return self.path.suffix[1:]

    def reach(self, stage: Stage) -> None:
        self.path = self.path.rename(self.path.with_suffix(f".{stage}"))
        self._flush()

    def _flush(self) -> None:
        fd = os.open(self.path.parent, os.O_RDONLY)
        try:
            os.fsync(fd)
        finally:
            os.close(fd)
