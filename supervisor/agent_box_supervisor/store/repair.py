"""What a starting supervisor does to the database before it connects to it.

No client is served yet, so this blocks, and uses the code that the commands use to open it.
"""

import os
import sqlite3
import time
from contextlib import closing, suppress

from agent_box.core import database
from agent_box.core.database import schema
from agent_box.core.settings.home import Home
from agent_box.text.messages.storage import DATABASE_LOST, DATABASE_SET_ASIDE
from agent_box_protocol.errors import BoxError

from ..common.logging import log


def check_at_start(home: Home) -> str | None:
    """Leave a sound, migrated database, and return any warning for the user. Raises `BoxError`."""
    warning = None
    if not _is_sound(home):
        warning = _set_aside(home)
        schema.connect(home).close()
    elif os.path.exists(home.loss_mark):
        log.error("database lost", path=home.database)
        warning = DATABASE_LOST(path=home.database, workers=home.workers)
    for mark in (home.damage_mark, home.loss_mark):
        with suppress(FileNotFoundError):
            os.unlink(mark)
    _import_earlier_sessions(home)
    return warning


def _import_earlier_sessions(home: Home) -> None:
    try:
        with closing(schema.connect(home)) as db:
            database.import_earlier(db, home)
    except (BoxError, sqlite3.Error) as error:
        problem = error if isinstance(error, BoxError) else schema.explain(home, error)
        log.warning("earlier sessions not imported", reason=problem.message)


def _is_sound(home: Home) -> bool:
    """A full check reads the whole file, so it runs only after some query has met damage."""
    try:
        with closing(schema.connect(home)) as db:
            suspect = os.path.exists(home.damage_mark)
            return not suspect or db.execute("PRAGMA integrity_check(1)").fetchone()[0] == "ok"
    except (BoxError, sqlite3.Error) as error:
        problem = error if isinstance(error, BoxError) else schema.explain(home, error)
        if not problem.data.get("damaged"):
            raise problem from None
    return False


def _set_aside(home: Home) -> str:
    kept = f"{home.database}.damaged-{time.time_ns()}"
    for suffix in ("-shm", "-wal", ""):
        with suppress(FileNotFoundError):
            os.rename(home.database + suffix, kept + suffix)
    log.error("database set aside", path=kept)
    return DATABASE_SET_ASIDE(path=home.database, kept=kept)
