"""Workers and tasks in the database. The store runs each function whole, on its own thread."""

import os
import sqlite3
from collections.abc import Mapping, Sequence
from typing import Any, NotRequired, TypedDict, cast

import msgspec

from agent_box.history.database import timestamp
from agent_box.settings.home import Home
from agent_box_protocol.objects import HistoryEntry, Options, Session, Task, Usage, Worker

from ..common.size_limits import fit_worker
from ..events.progress import no_progress

Db = sqlite3.Connection

MAX_STORY = 200

_WORKERS = "SELECT * FROM workers w CROSS JOIN sessions USING (id)"


class Setup(TypedDict):
    """What a follow-up inherits. Of the variables, only names are kept."""

    profile: str | None
    cwd: str
    options: Options
    env_names: list[str]
    own_cwd: NotRequired[bool]
    repository: NotRequired[str]


def begin(
    db: Db, home: Home, worker: Worker, *, mode: str, setup: Setup, key: str | None, by: str | None
) -> int:
    """Number a worker and open its wait. A worker with no task yet starts one."""
    while True:
        worker_id = db.execute(
            "INSERT INTO sessions (profile, agent_type, cwd, mode, launched_at) "
            "VALUES (:profile, :agent_type, :cwd, :mode, :launched_at)",
            {**worker, "mode": mode},
        ).lastrowid
        assert worker_id is not None
        if not os.path.lexists(home.worker(worker_id)):
            break
        # A power cut or a restored backup lost that worker's row. Its folder is still the user's.
        db.execute("DELETE FROM sessions WHERE id = ?", (worker_id,))
    row = {**worker, "id": worker_id, "task": worker["task"] or worker_id, "key": key}
    db.execute(
        "INSERT OR IGNORE INTO tasks VALUES (:task, :title, 'open', :id, :setup)",
        row | {"setup": _dump(setup)},
    )
    db.execute("UPDATE tasks SET worker = :id WHERE id = :task", row)
    db.execute(
        "INSERT INTO workers (id, task, state, wait, key, title, timeout_ms) "
        "VALUES (:id, :task, 'running', 'open', :key, :title, :timeout_ms)",
        row,
    )
    note(db, worker["task"] or worker_id, "started", worker_id, by, worker["title"])
    if worker["pid"]:
        started(db, cast(Worker, row), setup)
    return worker_id


def started(db: Db, worker: Worker, setup: Setup) -> None:
    """The sandbox exists, and so does a first worker's own folder."""
    db.execute("UPDATE sessions SET pid = :pid, cwd = :cwd WHERE id = :id", worker)
    db.execute("UPDATE tasks SET setup = ? WHERE id = ?", (_dump(setup), worker["id"]))


def take_over(db: Db, worker: Worker, setup: Setup) -> None:
    """A follow-up sets its task's options and takes the reports before it. `forget` cannot undo
    that, so it comes only once nothing can refuse the worker."""
    db.execute("UPDATE tasks SET setup = ? WHERE id = ?", (_dump(setup), worker["task"]))
    db.execute("UPDATE workers SET wait = 'seen' WHERE task = :task AND id < :id", worker)


def forget(db: Db, worker: Worker) -> None:
    """Undo `begin` for a worker whose command never ran."""
    db.execute("DELETE FROM history WHERE task = :task AND worker = :id", worker)
    db.execute("DELETE FROM workers WHERE id = :id", worker)
    db.execute("DELETE FROM sessions WHERE id = :id", worker)
    db.execute("DELETE FROM tasks WHERE id = :id", worker)
    db.execute(
        "UPDATE tasks SET worker = (SELECT max(id) FROM workers WHERE task = :task) "
        "WHERE id = :task",
        worker,
    )


def remember(db: Db, worker_id: int, memo: Mapping[str, Any]) -> None:
    db.execute("UPDATE workers SET conversation = ? WHERE id = ?", (_dump(memo), worker_id))


def end(db: Db, worker: Worker, stopped_by: str | None, closes_task: bool = True) -> None:
    """Record the one ending. A stop that someone asked for leaves nothing to deliver."""
    usage = worker["progress"]["usage"] or dict.fromkeys(Usage.__annotations__)
    row = {
        **worker,
        **usage,
        "progress": _dump(worker["progress"]),
        "limits": _dump(worker["limits"]),
    }
    changed = db.execute(
        "UPDATE workers SET state = :state, elapsed_ms = :elapsed_ms, report = :report, "
        "error = :error, progress = :progress, limits = :limits, input_tokens = :input_tokens, "
        "output_tokens = :output_tokens, cost_usd = :cost_usd WHERE id = :id AND state = 'running'",
        row,
    ).rowcount
    if not changed:
        return
    db.execute(
        "UPDATE sessions SET exited_at = :exited_at, exit_code = :exit_code WHERE id = :id", worker
    )
    if stopped_by:
        note(db, worker["task"], "stopped", worker["id"], stopped_by)
    note(db, worker["task"], "ended", worker["id"], detail=worker["state"])
    if worker["state"] == "cancelled":
        take(db, worker["id"], closes_task)


def answer(db: Db, worker: Worker, taken: bool = False) -> None:
    """Add what the worker left, and answer its wait. A closed task's report is not delivered."""
    db.execute(
        "UPDATE workers SET files = ?, warnings = ?, wait = CASE WHEN wait = 'seen' OR "
        "(SELECT state FROM tasks WHERE id = workers.task) != 'open' THEN 'seen' ELSE 'unseen' END "
        "WHERE id = ?",
        (_dump(worker["files"]), _dump(worker["warnings"]), worker["id"]),
    )
    if taken:
        take(db, worker["id"])


def take(db: Db, worker_id: int, closes_task: bool = True) -> None:
    """Mark a result seen. That is all a plain command's task was waiting for."""
    taken = db.execute(
        "UPDATE workers SET wait = 'seen' WHERE id = ? AND wait != 'seen'", (worker_id,)
    ).rowcount
    kind = db.execute("SELECT agent_type FROM sessions WHERE id = ?", (worker_id,)).fetchone()[0]
    if taken and closes_task and kind == "command":
        close(db, worker_id, "done", by=None)


def close(db: Db, task: int, outcome: str, by: str | None) -> None:
    if db.execute(
        "UPDATE tasks SET state = ? WHERE id = ? AND state = 'open'", (outcome, task)
    ).rowcount:
        db.execute(
            "UPDATE workers SET wait = 'seen' WHERE task = ? AND state != 'running'", (task,)
        )
        note(db, task, "closed", None, by, outcome)


def note(
    db: Db,
    task: int | None,
    kind: str,
    worker: int | None,
    by: str | None = None,
    detail: str | None = None,
) -> None:
    db.execute(
        "INSERT INTO history (task, at, kind, worker, by, detail) VALUES (?, ?, ?, ?, ?, ?)",
        (task, timestamp(), kind, worker, by, detail),
    )


def worker(db: Db, worker_id: int) -> Worker | None:
    row = db.execute(f"{_WORKERS} WHERE id = ?", (worker_id,)).fetchone()
    return _worker(row) if row else None


def id_with_key(db: Db, key: str) -> int | None:
    row = db.execute("SELECT id FROM workers WHERE key = ?", (key,)).fetchone()
    return row[0] if row else None


def unanswered(db: Db) -> list[Worker]:
    return [_worker(row) for row in db.execute(f"{_WORKERS} WHERE wait = 'open'")]


def workers(db: Db, filters: Mapping[str, Any], limit: int) -> list[Worker]:
    """Newest first, abridged. The literal waits let SQLite use its partial indexes."""
    conditions = {
        "before": "id < :before",
        "profile": "profile = :profile",
        "unseen": "wait = 'unseen'",
        "state": {
            "running": "wait = 'open' AND state = 'running'",
            "ended": "state != 'running'",
        }.get(filters.get("state", ""), "state = :state"),
    }
    query = f"{_WORKERS} {_where(conditions, filters)} ORDER BY w.id DESC LIMIT {limit:d}"
    return [fit_worker(_worker(row), listed=True) for row in db.execute(query, filters)]


def task_of(db: Db, worker_id: int) -> tuple[Task, Setup] | None:
    row = db.execute(
        "SELECT * FROM tasks WHERE id = (SELECT task FROM workers WHERE id = ?)", (worker_id,)
    ).fetchone()
    return (_task(db, row, listed=False), _load(row["setup"])) if row else None


def tasks(db: Db, filters: Mapping[str, Any], limit: int) -> list[Task]:
    conditions = {
        "before": "id < :before",
        "state": {"open": "state = 'open'", "closed": "+state != 'open'", "all": "1"}[
            filters["state"]
        ],
        "wait": "(SELECT wait FROM workers w WHERE w.id = tasks.worker) = :wait",
    }
    query = f"SELECT * FROM tasks {_where(conditions, filters)} ORDER BY id DESC LIMIT {limit:d}"
    return [_task(db, row, listed=True) for row in db.execute(query, filters).fetchall()]


def tasks_by_id(db: Db, ids: Sequence[int]) -> list[Task]:
    rows = db.execute(
        "SELECT * FROM tasks WHERE id IN (SELECT value FROM json_each(?))", (_dump(ids),)
    ).fetchall()
    return [_task(db, row, listed=True) for row in rows]


def latest_memo(db: Db, task: int) -> dict[str, Any] | None:
    row = db.execute(
        "SELECT conversation FROM workers WHERE task = ? AND conversation IS NOT NULL "
        "ORDER BY id DESC LIMIT 1",
        (task,),
    ).fetchone()
    return _load(row[0]) if row else None


def closed_before(db: Db, moment: str) -> list[int]:
    """The workers of closed tasks whose every worker had ended by `moment`."""
    rows = db.execute(
        "SELECT w.id FROM tasks t JOIN sessions s ON s.id = t.worker "
        "JOIN workers w ON w.task = t.id "
        "WHERE t.state != 'open' AND s.exited_at <= ? ORDER BY w.id",
        (moment,),
    )
    return [row[0] for row in rows]


def blank_worker(session: Session) -> Worker:
    """A running worker of which only its session's row is known."""
    return {
        "id": session["id"],
        "task": None,
        "state": "running",
        "exit_code": session["exit_code"],
        "profile": session["profile"],
        "agent_type": session["agent_type"],
        "title": None,
        "cwd": session["cwd"],
        "pid": session["pid"],
        "launched_at": session["launched_at"],
        "exited_at": session["exited_at"],
        "elapsed_ms": None,
        "timeout_ms": None,
        "silent_ms": None,
        "quiet": False,
        "follow_up": None,
        "report": None,
        "error": None,
        "warnings": [],
        "files": None,
        "abridged": False,
        "limits": None,
        "progress": no_progress(),
    }


def _worker(row: sqlite3.Row) -> Worker:
    plain = ("task", "state", "title", "elapsed_ms", "timeout_ms", "report", "error")
    stored = {name: row[name] for name in plain}
    for name in ("warnings", "files", "limits", "progress"):
        if row[name] is not None:
            stored[name] = _load(row[name])
    return cast(Worker, {**blank_worker(cast(Session, row)), **stored})


def _task(db: Db, row: sqlite3.Row, *, listed: bool) -> Task:
    latest = db.execute(f"{_WORKERS} WHERE id = ?", (row["worker"],)).fetchone()
    setup: Setup = _load(row["setup"])
    story = db.execute(
        "SELECT at, kind, worker, by, detail FROM history WHERE task = ? ORDER BY id DESC LIMIT ?",
        (row["id"], MAX_STORY),
    ).fetchall()
    ids = db.execute("SELECT id FROM workers WHERE task = ? ORDER BY id", (row["id"],))
    return {
        "id": row["id"],
        "title": row["title"],
        "state": row["state"],
        "wait": latest["wait"],
        "worker": fit_worker(_worker(latest), listed=listed),
        "workers": [worker_id for (worker_id,) in ids],
        "options": setup["options"],
        "env_names": setup["env_names"],
        "repository": setup.get("repository"),
        "history": [cast(HistoryEntry, dict(entry)) for entry in reversed(story)],
    }


def _where(conditions: Mapping[str, str], filters: Mapping[str, Any]) -> str:
    return "WHERE " + " AND ".join(["1", *(conditions[n] for n in conditions if n in filters)])


def _dump(value: object) -> str | None:
    return None if value is None else msgspec.json.encode(value).decode()


_load = msgspec.json.decode
