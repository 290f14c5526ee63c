"""Closing sessions, without ever overruling a live supervisor or bwrap."""

from __future__ import annotations

import os
import sqlite3
from typing import TYPE_CHECKING, cast

from agent_box_protocol.errors import BoxError

from .. import linux
from ..settings.home import Home
from . import rows, status_files
from .liveness import is_alive, may_be_alive
from .schema import timestamp, transaction
from .status_files import VANISHED

if TYPE_CHECKING:
    from agent_box_protocol.objects import Session

_OPEN = """
    SELECT s.id, s.pid, s.launched_at, l.identity,
           l.id IS NOT NULL AS identified, w.id IS NOT NULL AS supervised
    FROM sessions s INDEXED BY sessions_active
    LEFT JOIN launches l ON l.id = s.id LEFT JOIN workers w ON w.id = s.id
    WHERE s.exited_at IS NULL
"""


def cleanup(db: sqlite3.Connection, home: Home) -> int:
    """Close every session whose process is gone, and return how many those were."""
    _, gone = _running_and_gone(db, home)
    # Status files are read second, so a launch that has just ended gets its real exit code.
    closed = status_files.collect(db, home)
    if gone:
        with transaction(db):
            closed += db.executemany(
                "UPDATE sessions SET exited_at = ?, exit_code = ? "
                "WHERE id = ? AND exited_at IS NULL",
                [(timestamp(), VANISHED, session_id) for session_id in gone],
            ).rowcount
    return closed


def running_sessions(db: sqlite3.Connection, home: Home, profile: str) -> list[int]:
    """The sessions of `profile` that still run."""
    return _running_and_gone(db, home, "AND s.profile = ?", profile)[0]


def record_exit(db: sqlite3.Connection, home: Home, session_id: int, code: int) -> None:
    """Close a session. A known exit code is never replaced, and an unknown id changes nothing.

    Raises `BoxError` (`still_running`) for a worker or launch that runs.
    """
    status_files.collect(db, home)
    row = rows.get(db, session_id)
    if row is None:
        return
    supervised = db.execute("SELECT 1 FROM workers WHERE id = ?", (session_id,)).fetchone()
    if row["exited_at"] is None:
        running = (
            home.is_served()
            if supervised
            else (session_id, _identity(db, session_id)) in status_files.pending(home)
        )
        if running:
            message = (
                f"Session #{session_id} is still running, and records its own exit. "
                f"To stop it: agent-box cancel {session_id}"
            )
            raise BoxError("still_running", message, running=[session_id])
    if not supervised:
        db.execute(
            "UPDATE sessions SET exited_at = coalesce(exited_at, ?), exit_code = ? "
            "WHERE id = ? AND (exited_at IS NULL OR exit_code = ?)",
            (timestamp(), code, session_id, VANISHED),
        )


def close_if_ended(db: sqlite3.Connection, home: Home, session_id: int) -> Session | None:
    """The row, closed first if it is a launch that has ended."""
    unstored = status_files.collect_without_waiting(db, home)
    row = rows.get(db, session_id)
    return row and cast("Session", {**row, **unstored.get(session_id, {})})


def open_launch(db: sqlite3.Connection, session_id: int) -> tuple[int, int] | None:
    """The pid of a live launch, and a pidfd for the caller to close."""
    row = rows.get(db, session_id)
    if row is None or row["pid"] is None or not is_alive(recorded := _identity(db, session_id)):
        return None
    try:
        pidfd = linux.pidfd_open(row["pid"])
    except ProcessLookupError:
        return None
    # The pid may have been reused before it was opened, so the identity is checked again.
    if is_alive(recorded):
        return row["pid"], pidfd
    os.close(pidfd)
    return None


def _identity(db: sqlite3.Connection, session_id: int) -> str | None:
    row = db.execute(
        "SELECT identity FROM launches JOIN sessions USING (id) WHERE id = ? AND exited_at IS NULL",
        (session_id,),
    ).fetchone()
    return row["identity"] if row else None


def _running_and_gone(
    db: sqlite3.Connection, home: Home, condition: str = "", *values: str
) -> tuple[list[int], list[int]]:
    """The ids of the open rows: those that run, and those that are gone."""
    found = db.execute(_OPEN + condition, values).fetchall()
    # Asked after the rows are read: none of them can belong to a supervisor that starts later.
    supervised = any(row["supervised"] for row in found) and home.is_served()
    running: list[int] = []
    gone: list[int] = []
    for row in found:
        if row["supervised"]:
            alive = supervised
        elif row["identified"]:
            alive = is_alive(row["identity"])
        else:
            alive = may_be_alive(row["pid"], row["launched_at"])
        (running if alive else gone).append(row["id"])
    return running, gone
