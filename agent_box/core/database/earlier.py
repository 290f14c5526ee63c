"""`agent-box.db`, where the earlier launcher kept sessions and profiles from its version 0.5 on.

It is only ever read. Version 0.4 needs no import: its `sessions.db` is the one we use.
"""

import os
import sqlite3
from collections import defaultdict
from contextlib import closing
from typing import Any

from agent_box_protocol.errors import BoxError

from ...text.messages.storage import EARLIER_SESSIONS_UNREADABLE
from ..settings.home import Home
from .rows import COLUMNS
from .schema import CONTINUED, NEW_CONVERSATION, transaction

FILE_NAME = "agent-box.db"
_AGENT_TYPES = {"claude": "cc"}
_MODES = {"new": NEW_CONVERSATION, "resume": CONTINUED}


def source(home: Home) -> str:
    return os.path.join(home.root, FILE_NAME)


def read_table(home: Home, table: str, columns: str) -> list[sqlite3.Row]:
    """Its rows, oldest first; none if the file or the table is missing. Raises `sqlite3.Error`."""
    path = source(home)
    if not os.path.exists(path):
        return []
    from urllib.parse import quote

    # Even a read-only connection leaves a -wal and a -shm file behind, unless it is immutable.
    mode = "mode=ro" if os.path.exists(f"{path}-wal") else "immutable=1"
    with closing(sqlite3.connect(f"file:{quote(os.fsencode(path))}?{mode}", uri=True)) as old:
        old.row_factory = sqlite3.Row
        old.text_factory = lambda raw: raw.decode(errors="replace")
        if not old.execute("SELECT 1 FROM sqlite_master WHERE name = ?", (table,)).fetchone():
            return []
        return old.execute(f"SELECT {columns} FROM {table} ORDER BY id").fetchall()


def import_earlier(db: sqlite3.Connection, home: Home) -> None:
    """Copy the sessions that are not here yet. Raises `BoxError` if the file cannot be read."""
    stamp = _fingerprint(source(home))
    seen = "SELECT 1 FROM imports WHERE key = ? AND value = ?"
    if not stamp or db.execute(seen, (FILE_NAME, stamp)).fetchone():
        return
    try:
        theirs = read_table(home, "sessions", COLUMNS)
    except sqlite3.Error as error:
        message = EARLIER_SESSIONS_UNREADABLE(path=source(home), cause=error)
        raise BoxError("storage", message) from None
    with transaction(db):
        _merge(db, theirs)
        db.execute("INSERT OR REPLACE INTO imports VALUES (?, ?)", (FILE_NAME, stamp))


def _fingerprint(path: str) -> str:
    """Changes whenever the database does. Empty if there is none."""
    found = [os.stat(name) for name in (path, f"{path}-wal") if os.path.exists(name)]
    return " ".join(f"{stat.st_size}:{stat.st_mtime_ns}" for stat in found)


def _merge(db: sqlite3.Connection, theirs: list[sqlite3.Row]) -> None:
    # Rows are matched by content, since 0.5 renumbered those that it took from 0.4.
    ours = defaultdict(list)
    for row in db.execute(f"SELECT {COLUMNS} FROM sessions ORDER BY id DESC"):
        ours[_content(row)].append(row["id"])
    sequence = db.execute("SELECT seq FROM sqlite_sequence WHERE name = 'sessions'").fetchone()
    last = sequence["seq"] if sequence else 0
    for row in theirs:
        if same := ours.get(_content(row)):
            db.execute(
                "UPDATE sessions SET exited_at = ?, exit_code = ? "
                "WHERE id = ? AND exited_at IS NULL",
                (row["exited_at"], row["exit_code"], same.pop()),
            )
            continue
        last = max(row["id"], last + 1)  # a session keeps its number where that is still free
        ported = dict(row) | {
            "id": last,
            "agent_type": _AGENT_TYPES.get(row["agent_type"], row["agent_type"]),
            "mode": _MODES.get(row["mode"], row["mode"]),
        }
        db.execute(
            f"INSERT INTO sessions ({COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            tuple(ported.values()),
        )


def _content(row: sqlite3.Row) -> tuple[Any, ...]:
    return row["profile"], row["launched_at"], row["pid"], row["cwd"]
