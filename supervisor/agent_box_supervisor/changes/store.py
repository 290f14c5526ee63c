"""A project's record, as one SQLite file in `snapshots/`, which no worker can see.

    blobs    each content once, under git's name for it, in compressed parts; trees are blobs too
    logs     each task's log of operations
    caches   what spares reading the user's files again; it can be dropped at any time

A commit is on the disk when it returns, so a power cut during a run still leaves the way back.
"""

import hashlib
import os
import sqlite3
import threading
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import closing, contextmanager
from weakref import WeakValueDictionary

import msgspec

from agent_box.core.settings.home import Home, storage_error
from agent_box.text.messages import review as messages
from agent_box_protocol.errors import BoxError

from .log import Log

PART_BYTES = 1024 * 1024
FORMAT = 2

_SCHEMA = f"""
    PRAGMA auto_vacuum = INCREMENTAL;
    BEGIN;
    CREATE TABLE IF NOT EXISTS blobs (
        blob BLOB, part INTEGER, data BLOB NOT NULL, PRIMARY KEY (blob, part));
    CREATE TABLE logs (task INTEGER PRIMARY KEY, folder TEXT NOT NULL, data BLOB NOT NULL);
    CREATE TABLE caches (name TEXT PRIMARY KEY, data BLOB NOT NULL);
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
        self.db = db
        version = db.execute("PRAGMA user_version").fetchone()[0]
        if version > FORMAT:
            raise BoxError("storage", messages.STORE_IS_NEWER(path=path))
        if version < FORMAT:
            db.executescript(_SCHEMA)

    def commit(self) -> None:
        self.db.commit()

    def has(self, blob: bytes) -> bool:
        return bool(self.db.execute("SELECT 1 FROM blobs WHERE blob = ?", (blob,)).fetchone())

    def put(self, data: bytes) -> bytes:
        if not self.has(blob := blob_name(len(data), [data])):
            starts = range(0, len(data) or 1, PART_BYTES)
            self.put_parts(blob, (data[at : at + PART_BYTES] for at in starts))
        return blob

    def put_parts(self, blob: bytes, parts: Iterable[bytes]) -> None:
        rows = ((blob, number, zlib.compress(part, 1)) for number, part in enumerate(parts))
        self.db.executemany("INSERT INTO blobs VALUES (?, ?, ?)", rows)

    def drop(self, blobs: Iterable[bytes]) -> None:
        self.db.executemany("DELETE FROM blobs WHERE blob = ?", ((blob,) for blob in blobs))

    def read(self, blob: bytes) -> Iterator[bytes]:
        query = "SELECT data FROM blobs WHERE blob = ? ORDER BY part"
        if not self.has(blob):
            raise _damaged(self.path)
        for (data,) in self.db.execute(query, (blob,)):
            try:
                yield zlib.decompress(data)
            except zlib.error:
                raise _damaged(self.path) from None

    def read_part(self, blob: bytes, number: int) -> bytes:
        """The `PART_BYTES` of a content that start at `number` times that. Empty past its end."""
        query = "SELECT data FROM blobs WHERE blob = ? AND part = ?"
        row = self.db.execute(query, (blob, number)).fetchone()
        return zlib.decompress(row[0]) if row else b""

    def log(self, task: int) -> Log | None:
        row = self.db.execute("SELECT data FROM logs WHERE task = ?", (task,)).fetchone()
        return msgspec.msgpack.decode(row[0], type=Log) if row else None

    def save_log(self, task: int, log: Log) -> None:
        row = (task, log.folder, msgspec.msgpack.encode(log))
        if row != self.db.execute("SELECT * FROM logs WHERE task = ?", (task,)).fetchone():
            self.db.execute("REPLACE INTO logs VALUES (?, ?, ?)", row)

    def folders(self) -> dict[int, str]:
        """The folder of each task that has a log."""
        return dict(self.db.execute("SELECT task, folder FROM logs"))

    def cache(self, name: str) -> bytes | None:
        row = self.db.execute("SELECT data FROM caches WHERE name = ?", (name,)).fetchone()
        return row[0] if row else None

    def save_cache(self, name: str, data: bytes) -> None:
        self.db.execute("REPLACE INTO caches VALUES (?, ?)", (name, data))

    def keep_only(self, tasks: Collection[int], blobs: Collection[bytes]) -> None:
        """Remove and overwrite every other log and blob, drop the caches, and shrink the file."""
        db = self.db
        db.execute("PRAGMA secure_delete = ON")
        gone = [(task,) for task in self.folders() if task not in tasks]
        db.executemany("DELETE FROM logs WHERE task = ?", gone)
        db.execute("DELETE FROM caches")
        stored = db.execute("SELECT blob FROM blobs WHERE part = 0")
        self.drop([blob for (blob,) in stored if blob not in blobs])
        db.commit()
        db.executescript("PRAGMA incremental_vacuum")


def _damaged(path: str) -> BoxError:
    return BoxError("storage", messages.STORE_IS_DAMAGED(path=path))
