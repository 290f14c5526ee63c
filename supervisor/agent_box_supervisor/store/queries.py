"""Reading workers and tasks. The store runs each function whole, on its own thread."""

import sqlite3
from collections.abc import Mapping, Sequence
from typing import Any, cast

import msgspec

from agent_box.core.database.liveness import is_alive
from agent_box_protocol.objects import Progress, Task, Usage, Worker

from ..common.size_limits import shorten_worker
from ..events.progress import no_progress
from .records import Db, dump
from .rows import (
    Ending,
    Findings,
    Start,
    Summary,
    TaskSettings,
    project_of,
    to_wire,
    workspace_kind,
)

_WORKERS = "SELECT * FROM workers w CROSS JOIN sessions USING (id)"
_TASKS = "SELECT * FROM tasks LEFT JOIN summaries USING (id)"
# A sum is unknown as soon as one of its parts is.
_USAGE = """
    SELECT iif(count(*) = count(input_tokens), sum(input_tokens), NULL) AS input_tokens,
           iif(count(*) = count(output_tokens), sum(output_tokens), NULL) AS output_tokens,
           iif(count(*) = count(cost_usd), sum(cost_usd), NULL) AS cost_usd
    FROM workers CROSS JOIN sessions USING (id)
    WHERE task = ? AND state != 'running' AND agent_type != 'command'
"""
_IN_PROJECT = """
    substr(coalesce(json_extract(setup, '$.project'), json_extract(setup, '$.repository'),
                    json_extract(setup, '$.cwd')) || '/', 1, length(:project) + 1) = :project || '/'
"""
_RAN_SINCE = """
    EXISTS (SELECT 1 FROM workers w CROSS JOIN sessions USING (id)
            WHERE w.task = tasks.id AND coalesce(exited_at, :since) >= :since)
"""

Stored = tuple[Start, Ending, Findings]


def worker(db: Db, worker_id: int) -> Worker | None:
    row = db.execute(f"{_WORKERS} WHERE id = ?", (worker_id,)).fetchone()
    return _worker(row) if row else None


def newest_worker(db: Db) -> int | None:
    newest: int | None = db.execute("SELECT max(id) FROM workers").fetchone()[0]
    return newest


def id_with_key(db: Db, key: str) -> int | None:
    row = db.execute("SELECT id FROM workers WHERE key = ?", (key,)).fetchone()
    return row[0] if row else None


def unanswered(db: Db) -> list[Stored]:
    return [_parts(row) for row in db.execute(f"{_WORKERS} WHERE wait = 'open'")]


def workers(db: Db, filters: Mapping[str, Any], limit: int) -> list[Worker]:
    """Newest first, abridged. The literal waits let SQLite use its partial indexes."""
    conditions = {
        "before": "id < :before",
        "ids": "id IN (SELECT value FROM json_each(:ids))",
        "profile": "profile = :profile",
        "project": f"(SELECT {_IN_PROJECT} FROM tasks WHERE tasks.id = w.task)",
        "unseen": "wait = 'unseen'",
        "state": {
            "running": "wait = 'open' AND state = 'running'",
            "ended": "state != 'running'",
        }.get(filters.get("state", ""), "state = :state"),
    }
    query = f"{_WORKERS} {_where(conditions, filters)} ORDER BY w.id DESC LIMIT {limit:d}"
    return [shorten_worker(_worker(row), listed=True) for row in db.execute(query, filters)]


def task_of(db: Db, worker_id: int) -> tuple[Task, TaskSettings] | None:
    for row in db.execute(
        f"{_TASKS} WHERE id = (SELECT task FROM workers WHERE id = ?)", (worker_id,)
    ):
        return _task(db, row, listed=False), _load(row["setup"])
    return None


def tasks(db: Db, filters: Mapping[str, Any], limit: int) -> list[Task]:
    conditions = {
        "before": "id < :before",
        "state": {"open": "state = 'open'", "closed": "+state != 'open'", "all": "1"}[
            filters["state"]
        ],
        "wait": "(SELECT wait FROM workers w WHERE w.id = tasks.worker) = :wait",
        "project": _IN_PROJECT,
        "since": _RAN_SINCE,
    }
    query = f"{_TASKS} {_where(conditions, filters)} ORDER BY id DESC LIMIT {limit:d}"
    return [_task(db, row, listed=True) for row in db.execute(query, filters)]


def tasks_by_id(db: Db, ids: Sequence[int]) -> list[Task]:
    rows = db.execute(f"{_TASKS} WHERE id IN (SELECT value FROM json_each(?))", (dump(ids),))
    return [_task(db, row, listed=True) for row in rows]


def latest_memo(db: Db, task: int) -> dict[str, Any] | None:
    row = db.execute(
        "SELECT conversation FROM workers WHERE task = ? AND conversation IS NOT NULL "
        "ORDER BY id DESC LIMIT 1",
        (task,),
    ).fetchone()
    return _load(row[0]) if row else None


def closed_before(db: Db, moment: str) -> list[tuple[int, int, str]]:
    """Each worker, task and state, of the closed tasks whose workers had all ended by `moment`."""
    rows = db.execute(
        "SELECT w.id, t.id, t.state FROM tasks t JOIN workers w ON w.task = t.id "
        "WHERE t.state != 'open' AND NOT EXISTS (SELECT 1 FROM workers x JOIN sessions USING (id) "
        "WHERE x.task = t.id AND NOT coalesce(exited_at <= ?, 0)) ORDER BY t.id, w.id",
        (moment,),
    )
    return [tuple(row) for row in rows]


def _parts(row: sqlite3.Row) -> Stored:
    start = Start(*(row[name] for name in Start.__annotations__))
    ending = Ending(
        row["state"],
        row["exited_at"],
        row["exit_code"],
        row["elapsed_ms"],
        row["report"],
        row["error"],
        _load(row["limits"]),
        cast(Progress, {**no_progress(), **(_load(row["progress"]) or {})}),
    )
    findings = Findings(
        _load(row["files"]), _load(row["warnings"]) or [], _load(row["facts"] or "{}")
    )
    return start, ending, findings


def _worker(row: sqlite3.Row) -> Worker:
    return to_wire(*_parts(row))


def _task(db: Db, row: sqlite3.Row, *, listed: bool) -> Task:
    latest = db.execute(f"{_WORKERS} WHERE id = ?", (row["worker"],)).fetchone()
    settings: TaskSettings = _load(row["setup"])
    summary: Summary = _load(row["summary"] or "{}")
    session, process = summary.get("opened") or (None, None)
    history = db.execute(
        "SELECT at, kind, worker, by, detail FROM history WHERE task = ? "
        "ORDER BY id DESC LIMIT 200",
        (row["id"],),
    ).fetchall()
    ids = db.execute("SELECT id FROM workers WHERE task = ? ORDER BY id", (row["id"],))
    return {
        "id": row["id"],
        "title": row["title"],
        "state": row["state"],
        "wait": latest["wait"],
        "worker": shorten_worker(_worker(latest), listed=listed),
        "workers": [worker_id for (worker_id,) in ids],
        "options": settings["options"],
        "env_names": settings["env_names"],
        "repository": settings.get("repository"),
        "history": [cast(Any, dict(entry)) for entry in reversed(history)],
        "changes": summary.get("changes"),
        "applied": summary.get("applied"),
        "unapplied": summary.get("unapplied", None if "repository" in settings else False),
        "pruned": summary.get("pruned", False),
        "opened": session if is_alive(process) else None,
        "workspace": workspace_kind(settings),
        "project": project_of(settings),
        "usage": cast(Usage, dict(db.execute(_USAGE, (row["id"],)).fetchone())),
    }


def _where(conditions: Mapping[str, str], filters: Mapping[str, Any]) -> str:
    return "WHERE " + " AND ".join(["1", *(conditions[n] for n in conditions if n in filters)])


def _load(stored: str | None) -> Any:
    return stored and msgspec.json.decode(stored)
