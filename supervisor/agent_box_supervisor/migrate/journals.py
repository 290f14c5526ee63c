"""Rewrites the journal of a write that was cut short, so that today's writer can end it.

Both formats give the temporary files the same names, and the stages the same meaning.
"""

import os
from contextlib import closing, suppress
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from agent_box.core.settings.files import replace_file
from agent_box.core.settings.home import Home
from agent_box_protocol.errors import BoxError

from ..changes.entries import UNREAD, Entry
from ..changes.log import Log
from ..changes.store import open_store
from ..changes.writing.journal import STAGES, FileWrite, FolderWrite, Journal, JournalFile, Plan
from .ledger import OldEntry
from .old_store import OldStore, finished_ledger, waiting_folder


class _FileWrite(Struct, array_like=True):
    path: bytes
    old: OldEntry | None
    new: OldEntry | None
    near: bytes


class _Plan(Struct):
    files: list[_FileWrite] = []
    folders: list[FolderWrite] = []
    set_aside: dict[bytes, bytes] = {}


class _Journal(Struct):
    action: Literal["apply", "undo"]
    task: int
    folder: str
    identity: tuple[int, int]
    store: str
    ledger: msgspec.Raw
    plan: _Plan
    token: str


def convert_journals(home: Home) -> None:
    """Each gets an empty log, until `give_log` has the task's own."""
    for path in [it for stage in STAGES for it in Path(home.journals).glob(f"*.{stage}")]:
        try:
            old = msgspec.msgpack.decode(path.read_bytes(), type=_Journal)
        except msgspec.DecodeError:
            continue
        if path.suffix == ".done":
            os.makedirs(waiting_folder(home), 0o700, exist_ok=True)
            replace_file(str(finished_ledger(home, old.task)), bytes(old.ledger))
        store = os.path.join(home.snapshots, os.path.basename(old.store))
        plan = Plan(_file_writes(home, store, old.plan), old.plan.folders, old.plan.set_aside)
        log = Log(old.folder, old.folder)
        new = Journal(old.action, old.task, old.folder, old.identity, store, log, plan, old.token)
        replace_file(str(path), msgspec.msgpack.encode(new))


def give_log(home: Home, task: int, log: Log) -> None:
    for file in JournalFile.all_in(home.journals):
        if file.journal.task == task:
            replace_file(str(file.path), msgspec.msgpack.encode(replace(file.journal, log=log)))


def _file_writes(home: Home, path: str, plan: _Plan) -> list[FileWrite]:
    with open_store(path) as store, closing(OldStore(home, store)) as old:

        def carry(entry: OldEntry | None) -> Entry | None:
            # With a damaged store, the rollback still moves back the files that it finds.
            with suppress(BoxError):
                return old.carry(entry)
            return Entry(entry.mode, entry.blob, entry.size, UNREAD) if entry else None

        writes = [FileWrite(it.path, carry(it.old), carry(it.new), it.near) for it in plan.files]
        store.commit()
    return writes
