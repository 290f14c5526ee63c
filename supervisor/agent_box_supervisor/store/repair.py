"""What a starting supervisor does about a database that is damaged, or was lost."""

import os
import sqlite3
import time
from contextlib import closing, suppress

from agent_box.core.database import schema
from agent_box.core.settings.home import Home
from agent_box_protocol.errors import BoxError

from ..common.logging import log


def check_at_start(home: Home) -> str | None:
    """Leaves a sound database, and returns what the user must be told. Raises `BoxError`."""
    warning = None
    if not _is_sound(home):
        warning = _set_aside(home)
        schema.connect(home).close()
    elif os.path.exists(home.loss_mark):
        log.error("history lost", path=home.database)
        warning = (
            f"{home.database} was empty or missing, so the history of earlier workers is lost. "
            f"Their logs and folders are still in {home.workers}, and their numbers are not used "
            "again. To restore a backup, run `agent-box shutdown` and copy it over that file."
        )
    for mark in (home.damage_mark, home.loss_mark):
        with suppress(FileNotFoundError):
            os.unlink(mark)
    return warning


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
    aside = f"{home.database}.damaged-{time.time_ns()}"
    for suffix in ("-shm", "-wal", ""):
        with suppress(FileNotFoundError):
            os.rename(home.database + suffix, aside + suffix)
    log.error("database set aside", path=aside)
    return (
        f"{home.database} was damaged. It is kept as {aside}, where sqlite3's .recover "
        "command may rescue its rows. History starts afresh."
    )
