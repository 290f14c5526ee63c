"""Closing sessions, without ever overruling a live supervisor or bwrap."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, cast

from agent_box_protocol.errors import BoxError

from ...text.messages.storage import SESSION_RECORDS_OWN_EXIT
from ..settings.home import Home
from . import rows, status_files
from .blocking import SharedDb, first_row
from .liveness import is_alive, may_be_alive
from .schema import timestamp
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


async def cleanup(db: SharedDb, home: Home) -> int:
    """Close every session whose process is gone, and return how many those were."""
    _, gone = await _running_and_gone(db, home)
    # Status files are read second, so a launch that has just ended gets its real exit code.
    closed = await status_files.collect(db, home)
    if gone:
        updated = await db.execute(
            "UPDATE sessions SET exited_at = ?, exit_code = ? "
            "WHERE id IN (SELECT value FROM json_each(?)) AND exited_at IS NULL",
            (timestamp(), VANISHED, str(gone)),
        )
        closed += updated.rowcount
    return closed


async def running_sessions(db: SharedDb, home: Home, profile: str) -> list[int]:
    """The sessions of `profile` that still run."""
    running, _ = await _running_and_gone(db, home, "AND s.profile = ?", profile)
    return running


async def record_exit(db: SharedDb, home: Home, session_id: int, code: int) -> None:
    """Close a session. A known exit code is never replaced, and an unknown id changes nothing.

    Raises `BoxError` (`still_running`) for a worker or launch that runs.
    """
    await status_files.collect(db, home)
    row = await rows.get(db, session_id)
    if row is None:
        return
    supervised = await first_row(db, "SELECT 1 FROM workers WHERE id = ?", (session_id,))
    if row["exited_at"] is None:
        running = (
            home.is_served()
            if supervised
            else (session_id, await _identity(db, session_id)) in status_files.pending(home)
        )
        if running:
            message = SESSION_RECORDS_OWN_EXIT(id=session_id)
            raise BoxError("still_running", message, running=[session_id])
    if not supervised:
        await db.execute(
            "UPDATE sessions SET exited_at = coalesce(exited_at, ?), exit_code = ? "
            "WHERE id = ? AND (exited_at IS NULL OR exit_code = ?)",
            (timestamp(), code, session_id, VANISHED),
        )


async def close_if_ended(db: SharedDb, home: Home, session_id: int) -> Session | None:
    """The row, closed first if it is a launch that has ended."""
    unstored = await status_files.collect_without_waiting(db, home)
    row = await rows.get(db, session_id)
    return row and cast("Session", {**row, **unstored.get(session_id, {})})


async def open_launch(db: SharedDb, session_id: int) -> tuple[int, int] | None:
    """The pid of a live launch, and a pidfd for the caller to close."""
    from .. import linux  # It loads ctypes, which no other user of the database needs.

    row, recorded = await rows.get(db, session_id), await _identity(db, session_id)
    if row is None or row["pid"] is None or not is_alive(recorded):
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


async def _identity(db: SharedDb, session_id: int) -> str | None:
    row = await first_row(
        db,
        "SELECT identity FROM launches JOIN sessions USING (id) WHERE id = ? AND exited_at IS NULL",
        (session_id,),
    )
    return row["identity"] if row else None


async def _running_and_gone(
    db: SharedDb, home: Home, condition: str = "", *values: str
) -> tuple[list[int], list[int]]:
    """The ids of the open rows: those that run, and those that are gone."""
    found = list(await db.execute_fetchall(_OPEN + condition, values))
    # The lock is tested after the rows are read, so that none belongs to a later supervisor.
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
