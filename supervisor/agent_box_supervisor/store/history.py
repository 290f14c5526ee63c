"""A task's history as it goes on the wire.

Released clients fail on a kind of history that they do not know, so the newer kinds go in a list
of their own.
"""

from typing import Any, get_args

from agent_box_protocol.objects import HistoryKind

from .records import Db

MAX_ENTRIES = 200


def history_of(db: Db, task: int) -> tuple[list[Any], list[Any]]:
    """The latest entries, oldest first: those of the released kinds, and the others."""
    rows = db.execute(
        "SELECT at, kind, worker, by, detail FROM history WHERE task = ? ORDER BY id DESC LIMIT ?",
        (task, MAX_ENTRIES),
    ).fetchall()
    released, extra = [], []
    for row in reversed(rows):
        if row["kind"] in get_args(HistoryKind):
            released.append(dict(row))
        else:
            extra.append({**row, "after": len(released)})
    return released, extra
