"""How a launch's exit code reaches its session's row with no process watching for it.

bwrap writes it to `launches/<session id>.<identity>`, and the next reader moves it into the row.
The folder holds only launches that nobody has seen end, so looking through it costs the same
however many sessions there are.
"""

import contextlib
import os
import re
import sqlite3
import time
from collections.abc import Iterator

from ..settings.home import Home
from .blocking import SharedDb
from .liveness import is_alive
from .schema import TIME_FORMAT, is_locked, timestamp

VANISHED = -1


def create(home: Home, session_id: int, identity: str) -> int:
    """A descriptor for bwrap's `--json-status-fd`."""
    os.makedirs(_folder(home), 0o700, exist_ok=True)
    path = os.path.join(_folder(home), f"{session_id}.{identity}")
    return os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600)


def pending(home: Home) -> list[tuple[int, str]]:
    """The session id and identity of each status file."""
    try:
        names = [name.partition(".") for name in os.listdir(_folder(home))]
    except FileNotFoundError:
        return []
    return [(int(number), identity) for number, _, identity in names if number.isdecimal()]


async def collect(db: SharedDb, home: Home) -> int:
    """Close the row of every launch that has ended, and return how many those were."""
    closed = 0
    for session_id, identity, ending in _ended(home):
        updated = await db.execute(
            "UPDATE sessions SET exited_at = max(?, launched_at), exit_code = ? "
            "WHERE exited_at IS NULL "
            "AND id = (SELECT id FROM launches WHERE id = ? AND identity = ?)",
            (*ending, session_id, identity),
        )
        closed += updated.rowcount
        with contextlib.suppress(FileNotFoundError):  # Another reader has removed it.
            os.unlink(os.path.join(_folder(home), f"{session_id}.{identity}"))
    return closed


async def collect_without_waiting(db: SharedDb, home: Home) -> dict[int, dict[str, object]]:
    """For a reader. Returns the columns that could not be stored, as the database was locked."""
    if not any(_ended(home)):
        return {}
    [(usual_wait_ms,)] = await db.execute_fetchall("PRAGMA busy_timeout")
    try:
        await db.execute_fetchall("PRAGMA busy_timeout = 0")
        await collect(db, home)
        return {}
    except sqlite3.OperationalError as error:
        if not is_locked(error):
            raise
    finally:
        await db.execute_fetchall(f"PRAGMA busy_timeout = {usual_wait_ms:d}")
    return {number: {"exited_at": at, "exit_code": code} for number, _, (at, code) in _ended(home)}


def _ended(home: Home) -> Iterator[tuple[int, str, tuple[str, int]]]:
    for session_id, identity in pending(home):
        # The process is checked before the file is read, as bwrap may write and exit in between.
        alive = is_alive(identity)
        try:
            ending = _ending(os.path.join(_folder(home), f"{session_id}.{identity}"))
        except FileNotFoundError:  # Another reader has removed it.
            continue
        if ending or not alive:
            yield session_id, identity, ending or (timestamp(), VANISHED)


def _ending(path: str) -> tuple[str, int] | None:
    with open(path, "rb") as file:
        found = re.search(rb'"exit-code": *(\d+) *}', file.read())
        written = time.gmtime(os.fstat(file.fileno()).st_mtime)
    return (time.strftime(TIME_FORMAT, written), int(found[1])) if found else None


def _folder(home: Home) -> str:
    return os.path.join(home.root, "launches")
