"""Adding and reading sessions."""

from __future__ import annotations

import os
import sqlite3
from typing import TYPE_CHECKING, cast

from ..settings.home import Home
from . import status_files
from .blocking import SharedDb, first_row
from .liveness import identity
from .schema import timestamp

if TYPE_CHECKING:
    from agent_box_protocol.objects import Session

COLUMNS = "id, profile, agent_type, cwd, mode, pid, launched_at, exited_at, exit_code"
MAX_ID = 2**63 - 1


def record_launch(
    db: sqlite3.Connection,
    profile: str,
    agent_type: str,
    cwd: str | None,
    mode: str | None,
    pid: int | None,
) -> int:
    """Add a session that no supervisor watches. Call it inside a transaction."""
    folder = None if cwd is None else os.fsencode(cwd).decode(errors="replace")
    added = db.execute(
        "INSERT INTO sessions (profile, agent_type, cwd, mode, pid, launched_at) "
        "VALUES (?, ?, ?, ?, ?, ?)",
        (profile, agent_type, folder, mode, pid, timestamp()),
    )
    session_id = cast(int, added.lastrowid)
    if pid:
        db.execute("INSERT INTO launches (id, identity) VALUES (?, ?)", (session_id, identity(pid)))
    return session_id


def record_own_launch(
    db: sqlite3.Connection, home: Home, profile: str, agent_type: str, cwd: str | None, mode: str
) -> tuple[int, int]:
    """Add this process, which is about to become bwrap. Returns the id and the status file."""
    session_id = record_launch(db, profile, agent_type, cwd, mode, os.getpid())
    return session_id, status_files.create(home, session_id, str(identity(os.getpid())))


async def list_sessions(
    db: SharedDb, home: Home, *, active: bool, limit: int, before: int | None = None
) -> list[Session]:
    """Newest first. A `limit` of 0 is all."""
    unstored = await status_files.collect_without_waiting(db, home)
    only_active = "AND exited_at IS NULL" if active else ""
    rows = await db.execute_fetchall(
        f"SELECT {COLUMNS} FROM sessions WHERE id < ? {only_active} ORDER BY id DESC LIMIT ?",
        (MAX_ID if before is None else before, min(limit, MAX_ID) or -1),
    )
    sessions = (cast("Session", dict(row) | unstored.get(row["id"], {})) for row in rows)
    return [session for session in sessions if not (active and session["exited_at"])]


async def get(db: SharedDb, session_id: int) -> Session | None:
    if abs(session_id) > MAX_ID:
        return None
    row = await first_row(db, f"SELECT {COLUMNS} FROM sessions WHERE id = ?", (session_id,))
    return cast("Session", dict(row)) if row else None


def latest_cwd(db: sqlite3.Connection, profile: str) -> str | None:
    """The folder in which `profile` last ran. A clone counts as its repository, scratch as none."""
    row = db.execute(
        "SELECT coalesce(json_extract(setup, '$.repository'), cwd) FROM sessions "
        "LEFT JOIN workers USING (id) LEFT JOIN tasks ON tasks.id = workers.task "
        "WHERE profile = ? AND cwd != '' AND (json_extract(setup, '$.own_cwd') IS NULL "
        "OR json_extract(setup, '$.repository') IS NOT NULL) ORDER BY sessions.id DESC LIMIT 1",
        (profile,),
    ).fetchone()
    return str(row[0]) if row else None
