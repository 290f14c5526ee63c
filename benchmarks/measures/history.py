"""`status`, `sessions`, `tasks` and start-up with 100,000 rows, beside 100."""

import sqlite3
from contextlib import closing
from functools import partial

from ..sampling import medians, timed
from ..table import compare
from ..user import new_user

FEW, MANY = 100, 100_000
# `tasks` prints every open one, so both have as many. They are the oldest, which a scan finds last.
OPEN = 10
# For each table: the column that holds a worker's number, and what differs in the copy numbered n.
COPIES = {
    "sessions": ("id", {"id": "n"}),
    "tasks": ("id", {"id": "n", "worker": "n"}),
    "workers": ("id", {"id": "n", "task": "n", "key": "key || n"}),
    "history": ("task", {"id": "NULL", "task": "n", "worker": "iif(worker, n, NULL)"}),
}


def copy_worker(user, model, last):
    """Copy the rows of the newest worker, `model`, until the newest is `last`."""
    with closing(sqlite3.connect(user.home / "sessions.db", timeout=30)) as db, db:
        for table, (number, changed) in COPIES.items():
            columns = [column[1] for column in db.execute(f"PRAGMA table_info({table})")]
            db.execute(
                "WITH RECURSIVE copies(n) AS "
                "(SELECT :model + 1 UNION ALL SELECT n + 1 FROM copies WHERE n < :last) "
                f"INSERT INTO {table} SELECT {', '.join(changed.get(c, c) for c in columns)} "
                f"FROM copies CROSS JOIN {table} WHERE {number} = :model",
                {"model": model, "last": last},
            )


def fill(user, rows):
    """Run real workers, then copy the last one's rows until there are `rows` sessions."""
    for _ in range(OPEN):
        user.call("worker.wait", id=user.start(argv=["true"]), take=False)
    model = user.finish(argv=["true"], key="model")["id"]
    user.agent_box("shutdown")
    copy_worker(user, model, rows)
    assert user.json("status")[0]["id"] == rows
    assert len(user.json("tasks")) == OPEN


def command(name, user):
    return timed(user.agent_box, name)


def start_up(user):
    user.agent_box("shutdown")
    return command("status", user)


def measure():
    with new_user() as few, new_user() as many:
        fill(few, FEW)
        fill(many, MANY)
        cases = [(f"`{n}`", partial(command, n), 15) for n in ("status", "sessions", "tasks")]
        for title, sample, rounds in [*cases, ("Start-up and a first `status`", start_up, 7)]:
            ms = medians({FEW: partial(sample, few), MANY: partial(sample, many)}, rounds)
            title = f"{title}, {MANY:,} rows"
            yield compare(title, ms[MANY], f"{FEW} rows", ms[FEW], at_most=1.5)
