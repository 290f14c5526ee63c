"""A project's snapshots, as one SQLite file in `snapshots/`, which no worker can see.

    blobs       each content once, under git's name for it, in compressed parts
    snapshots   the listings, for as long as `names` has a name for them
    ledgers     what each task changed (see `ledger`)

A commit is on the disk when it returns, so a power cut during a run still leaves the way back.
"""

import hashlib
import os
import sqlite3
import threading
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from weakref import WeakValueDictionary

import msgspec

from agent_box.core.settings.home import Home, storage_error
from agent_box_protocol.errors import BoxError

from .entries import Snapshot
from .ledger import Ledger

PART_BYTES = 1024 * 1024
FORMAT = 1

_SCHEMA = f"""
    PRAGMA auto_vacuum = INCREMENTAL;
    BEGIN;
    CREATE TABLE blobs (blob BLOB, part INTEGER, data BLOB NOT NULL, PRIMARY KEY (blob, part));
    CREATE TABLE snapshots (id INTEGER PRIMARY KEY AUTOINCREMENT, data BLOB NOT NULL);
    CREATE TABLE names (name TEXT PRIMARY KEY, snapshot INTEGER NOT NULL, task INTEGER NOT NULL);
    CREATE TABLE ledgers (task INTEGER PRIMARY KEY, project TEXT NOT NULL, data BLOB NOT NULL);
    PRAGMA user_version = {FORMAT};
    COMMIT;
"""

_locks: WeakValueDictionary[str, threading.Semaphore] = WeakValueDictionary()
_finding_lock = threading.Lock()


def store_path(home: Home, project: str) -> str:
    name = hashlib.sha256(project.encode()).hexdigest()[:16]
    return os.path.join(home.snapshots, f"{name}.db")


def blob_name(size: int, parts: Iterable[bytes]) -> bytes:
    digest = hashlib.sha1(b"blob %d\0" % size, usedforsecurity=False)
    for part in parts:
        digest.update(part)
    return digest.digest()


@contextmanager
def open_store(path: str, while_waiting: Callable[[], None] = lambda: None) -> Iterator["Store"]:
    """One thread at a time has a store. What it does not commit is dropped.

    Raises `BoxError` if the disk fails. `while_waiting` may raise, to give up the wait.
    """
    with _finding_lock:
        lock = _locks.setdefault(path, threading.Semaphore())
    while not lock.acquire(timeout=0.05):
        while_waiting()
    try:
        os.makedirs(os.path.dirname(path), 0o700, exist_ok=True)
        with closing(sqlite3.connect(path)) as db:
            yield Store(db, path)
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorcode & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            raise _damaged(path) from None
        raise storage_error(path, error) from None
    finally:
        lock.release()


class Store:
    def __init__(self, db: sqlite3.Connection, path: str) -> None:
        self.path = path
        self._db = db
        self._loaded: dict[int, Snapshot] = {}
        version = db.execute("PRAGMA user_version").fetchone()[0]
        if version > FORMAT:
            raise BoxError("storage", f"{path} is from a newer agent-box. Upgrade agent-box.")
        if not version:
            db.executescript(_SCHEMA)

    def commit(self) -> None:
        self._db.commit()

    def has(self, blob: bytes) -> bool:
        return bool(self._db.execute("SELECT 1 FROM blobs WHERE blob = ?", (blob,)).fetchone())

    def put(self, data: bytes) -> bytes:
        if not self.has(blob := blob_name(len(data), [data])):
            starts = range(0, len(data) or 1, PART_BYTES)
            self.put_parts(blob, (data[at : at + PART_BYTES] for at in starts))
        return blob

    def put_parts(self, blob: bytes, parts: Iterable[bytes]) -> None:
        rows = ((blob, number, zlib.compress(part, 1)) for number, part in enumerate(parts))
        self._db.executemany("INSERT INTO blobs VALUES (?, ?, ?)", rows)

    def drop(self, blobs: Iterable[bytes]) -> None:
        self._db.executemany("DELETE FROM blobs WHERE blob = ?", ((blob,) for blob in blobs))

    def read(self, blob: bytes) -> Iterator[bytes]:
        query = "SELECT data FROM blobs WHERE blob = ? ORDER BY part"
        if not self.has(blob):
            raise _damaged(self.path)
        for (data,) in self._db.execute(query, (blob,)):
            try:
                yield zlib.decompress(data)
            except zlib.error:
                raise _damaged(self.path) from None

    def snapshot(self, name: str) -> Snapshot | None:
        row = self._db.execute("SELECT snapshot FROM names WHERE name = ?", (name,)).fetchone()
        return self._load(row[0]) if row else None

    def name_snapshot(self, name: str, task: int, snapshot: Snapshot | None) -> None:
        """The name lasts until `task` is pruned. None takes it away."""
        db = self._db
        if snapshot is None:
            db.execute("DELETE FROM names WHERE name = ?", (name,))
        elif snapshot is not self.snapshot(name) or not self._is_named_by(name, task):
            number = next((n for n, known in self._loaded.items() if known is snapshot), None)
            if number is None:
                data = msgspec.msgpack.encode(snapshot)
                number = db.execute("INSERT INTO snapshots VALUES (NULL, ?)", (data,)).lastrowid
                assert number
                self._loaded[number] = snapshot
            db.execute("REPLACE INTO names VALUES (?, ?, ?)", (name, number, task))
        self._drop_unnamed()

    def ledger(self, task: int) -> Ledger | None:
        row = self._db.execute("SELECT data FROM ledgers WHERE task = ?", (task,)).fetchone()
        return msgspec.msgpack.decode(row[0], type=Ledger) if row else None

    def save_ledger(self, task: int, ledger: Ledger) -> None:
        row = (task, ledger.project, msgspec.msgpack.encode(ledger))
        stored = self._db.execute("SELECT * FROM ledgers WHERE task = ?", (task,)).fetchone()
        if row != stored:
            self._db.execute("REPLACE INTO ledgers VALUES (?, ?, ?)", row)

    def projects(self) -> dict[int, str]:
        """The folder of each task that has a ledger."""
        return dict(self._db.execute("SELECT task, project FROM ledgers"))

    def keep_only(self, tasks: Iterable[int]) -> None:
        """Remove the other tasks, overwrite all that only they needed, and shrink the file."""
        db, wanted = self._db, set(tasks)
        db.execute("PRAGMA secure_delete = ON")
        for table in ("ledgers", "names"):
            gone = set(db.execute(f"SELECT task FROM {table}")) - {(task,) for task in wanted}
            db.executemany(f"DELETE FROM {table} WHERE task = ?", gone)
        self._drop_unnamed()
        unused = {blob for (blob,) in db.execute("SELECT blob FROM blobs WHERE part = 0")}
        for task in wanted:
            if ledger := self.ledger(task):
                unused.difference_update(entry.blob for entry in ledger.entries())
        for (data,) in db.execute("SELECT data FROM snapshots"):
            snapshot = msgspec.msgpack.decode(data, type=Snapshot)
            unused.difference_update(entry.blob for _, entry in snapshot.items())
        self.drop(unused)
        db.commit()
        db.executescript("PRAGMA incremental_vacuum")

    def _is_named_by(self, name: str, task: int) -> bool:
        query = "SELECT 1 FROM names WHERE name = ? AND task = ?"
        return bool(self._db.execute(query, (name, task)).fetchone())

    def _drop_unnamed(self) -> None:
        query = "SELECT id FROM snapshots WHERE id NOT IN (SELECT snapshot FROM names)"
        for (number,) in self._db.execute(query).fetchall():
            self._db.execute("DELETE FROM snapshots WHERE id = ?", (number,))
            self._loaded.pop(number, None)

    def _load(self, number: int) -> Snapshot:
        if number not in self._loaded:
            row = self._db.execute("SELECT data FROM snapshots WHERE id = ?", (number,)).fetchone()
            self._loaded[number] = msgspec.msgpack.decode(row[0], type=Snapshot)
        return self._loaded[number]


def _damaged(path: str) -> BoxError:
    return BoxError(
        "storage",
        f"The snapshots in {path} are damaged. Move that file away to start afresh; the tasks "
        "that it held can then no longer be compared or undone.",
    )
