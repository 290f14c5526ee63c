"""The row that says whether tasks of an older stored format wait to be converted.

It is `due` from the migration to format 3, and `begun` once each such task is marked in its
settings. It goes when the last of them is converted.
"""

import os

from ..settings.home import Home
from .blocking import SharedDb, first_row


async def stage(db: SharedDb) -> str | None:
    row = await first_row(db, "SELECT value FROM imports WHERE key = 'conversion'")
    return row[0] if row else None


async def is_new_home(db: SharedDb, home: Home) -> bool:
    """A home that lost its database has no task, but may still have a write to finish."""
    return not await first_row(db, "SELECT 1 FROM tasks LIMIT 1") and not _has_stores(home)


async def begin(db: SharedDb) -> None:
    await db.execute("UPDATE imports SET value = 'begun' WHERE key = 'conversion'")


async def end(db: SharedDb) -> None:
    await db.execute("DELETE FROM imports WHERE key = 'conversion'")


def _has_stores(home: Home) -> bool:
    return os.path.isdir(home.snapshots)
