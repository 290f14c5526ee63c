"""Records and lists sessions, for scripts. It works with or without a supervisor.

Every function blocks, may be called from any thread or process, and reads `$AGENT_BOX_HOME` anew.
Each raises `agent_box_protocol.BoxError`, of kind `storage`, if the database cannot be used.
"""

from typing import Any

from agent_box_protocol.errors import BoxError

from .core import database
from .core.database.schema import transaction
from .core.settings.home import Home

__all__ = [
    "cleanup_stale_sessions",
    "fetch_sessions",
    "latest_cwd_for",
    "record_exit",
    "record_launch",
]


def record_launch(
    profile: str, agent_type: str, cwd: str | None, mode: str | None, pid: int | None
) -> int:
    """Add a session for the running process `pid`, and return its id."""
    with database.opened(Home()) as db, transaction(db):
        return database.record_launch(db, profile, agent_type, cwd, mode, pid)


def record_exit(session_id: int, exit_code: int) -> None:
    """Close a session.

    Nothing changes for an unknown id, a session whose exit code is already known, a supervised
    worker, or an `agent-box launch` that still runs.
    """
    home = Home()
    try:
        with database.opened(home) as db:
            database.record_exit(db, home, session_id, exit_code)
    except BoxError as error:
        if error.kind != "still_running":
            raise


def fetch_sessions(active_only: bool = False, limit: int = 50) -> list[dict[str, Any]]:
    """Sessions, newest first, keyed by column name. A `limit` of 0 is all."""
    home = Home()
    with database.opened(home) as db:
        found = database.list_sessions(db, home, active=active_only, limit=limit)
    return [dict(session) for session in found]


def latest_cwd_for(profile: str) -> str | None:
    """The directory in which `profile` was last used."""
    with database.opened(Home()) as db:
        return database.latest_cwd(db, profile)


def cleanup_stale_sessions() -> int:
    """Close the sessions whose process is gone, and return how many those were.

    One that left no exit code gets -1.
    """
    home = Home()
    with database.opened(home) as db:
        return database.cleanup(db, home)
