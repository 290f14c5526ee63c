"""The stores of format 2, which wait in `earlier/` until their last task is converted.

There no new task and no `prune` meets them, and a damaged one does not block its project.
"""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import msgspec

from agent_box.core.settings.home import Home
from agent_box.text.messages import converting as messages
from agent_box_protocol.errors import BoxError

from ..changes.entries import UNREAD, Entry
from ..changes.store import Store
from .ledger import SKIPPED, Ledger, OldEntry, Snapshot

OLD_STORE_VERSION = 1


def waiting_folder(home: Home) -> Path:
    return Path(home.root, "earlier")


def old_store_path(home: Home, new_path: str) -> Path:
    return waiting_folder(home) / os.path.basename(new_path)


def finished_ledger(home: Home, task: int) -> Path:
    """The ledger from the journal of a write that was done, which its store may never have got."""
    return waiting_folder(home) / f"{task}.ledger"


def move_old_stores(home: Home) -> None:
    for path in Path(home.snapshots).glob("*.db"):
        # Reading also rolls back a transaction that a kill cut short.
        with suppress(sqlite3.DatabaseError), closing(sqlite3.connect(path)) as db:
            if db.execute("PRAGMA user_version").fetchone()[0] > OLD_STORE_VERSION:
                continue
        os.makedirs(folder := waiting_folder(home), 0o700, exist_ok=True)
        for name in (f"{path.name}-journal", path.name):
            if not (folder / name).exists():
                with suppress(FileNotFoundError):
                    path.with_name(name).rename(folder / name)


class OldStore:
    """Each call raises `BoxError` if the store is damaged. One that is not there is empty."""

    def __init__(self, home: Home, new: Store) -> None:
        self._home = home
        self._new = new
        self._path = old_store_path(home, new.path)
        self._db: sqlite3.Connection | None = None

    def close(self) -> None:
        if self._db:
            self._db.close()

    def ledger(self, task: int) -> Ledger | None:
        with self._reading():
            data = self._value("SELECT data FROM ledgers WHERE task = ?", task)
            with suppress(FileNotFoundError):
                data = finished_ledger(self._home, task).read_bytes()
            return msgspec.msgpack.decode(data, type=Ledger) if data else None

    def snapshot(self, name: str) -> Snapshot | None:
        query = "SELECT data FROM snapshots JOIN names ON snapshot = id WHERE name = ?"
        with self._reading():
            return Snapshot.decode(data) if (data := self._value(query, name)) else None

    def carry(self, entry: OldEntry | None) -> Entry | None:
        """The entry as format 3 has it. Its content is copied to the new store."""
        if entry is None:
            return None
        if entry.is_folder:
            return Entry(entry.mode)
        if entry.kept == SKIPPED:
            return Entry(entry.mode, entry.blob, entry.size, UNREAD)
        if not self._new.has(entry.blob):
            self._copy(entry.blob)
        return Entry(entry.mode, entry.blob, entry.size)

    def _copy(self, blob: bytes) -> None:
        """Both formats hold a content in the same compressed parts."""
        part = 0
        while True:
            with self._reading():
                data = self._value("SELECT data FROM blobs WHERE blob = ? AND part = ?", blob, part)
                if not (data or part):
                    raise sqlite3.DatabaseError(blob.hex())
            if not data:
                return
            self._new.db.execute("INSERT INTO blobs VALUES (?, ?, ?)", (blob, part, data))
            part += 1

    def _value(self, query: str, *parameters: object) -> bytes | None:
        if not self._db and self._path.exists() and self._path.stat().st_size:
            self._db = sqlite3.connect(self._path)
        row = self._db.execute(query, parameters).fetchone() if self._db else None
        return row[0] if row else None

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.DatabaseError, msgspec.DecodeError) as error:
            message = messages.RECORD_UNREADABLE(path=self._path, cause=error)
            raise BoxError("storage", message) from None
