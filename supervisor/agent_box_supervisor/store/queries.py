"""Reading workers and tasks. No write comes between the statements of one function.

Each statement costs a trip to aiosqlite's thread, so a list is read in a fixed number of them.
"""

import sqlite3
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, cast

import msgspec

from agent_box.core.database.blocking import first_row
from agent_box.core.database.liveness import is_alive
from agent_box.text.messages.common import QUOTED
from agent_box_protocol.messages import message_at, with_code
from agent_box_protocol.objects import HistoryEntry, Progress, Task, Usage, Worker

from ..common.size_limits import shorten_worker
from ..events.progress import no_progress
from .records import Db, dump
from .rows import (
    Ending,
    Findings,
    Start,
    Summary,
    TaskSettings,
    Watched,
    project_of,
    stored_check,
    to_wire,
)

MAX_HISTORY_ENTRIES = 200

_VERDICT = "(SELECT json_extract(summary, '$.verdict') FROM summaries s WHERE s.id = w.task)"
_WORKERS = f"SELECT *, {_VERDICT} AS verdict FROM workers w CROSS JOIN sessions USING (id)"
_TASK_WAIT = "(SELECT wait FROM workers w WHERE w.id = tasks.worker)"
_TASKS = f"SELECT *, {_TASK_WAIT} AS wait FROM tasks LEFT JOIN summaries USING (id)"
_AMONG_IDS = "IN (SELECT value FROM json_each(:ids))"
# A sum is unknown as soon as one of its parts is.
_USAGE = f"""
    SELECT task,
           iif(count(*) = count(input_tokens), sum(input_tokens), NULL) AS input_tokens,
           iif(count(*) = count(output_tokens), sum(output_tokens), NULL) AS output_tokens,
           iif(count(*) = count(cost_usd), sum(cost_usd), NULL) AS cost_usd
    FROM workers CROSS JOIN sessions USING (id)
    WHERE task {_AMONG_IDS} AND state != 'running' AND agent_type != 'command' GROUP BY task
"""
_HISTORY = f"""
    SELECT h.* FROM json_each(:ids) wanted CROSS JOIN history h ON h.id IN (
        SELECT id FROM history WHERE task = wanted.value ORDER BY id DESC
        LIMIT {MAX_HISTORY_ENTRIES})
    ORDER BY h.id
"""
_WORKER_IDS = f"SELECT task, id FROM workers WHERE task {_AMONG_IDS} ORDER BY id"
_IN_PROJECT = """
    substr(coalesce(json_extract(setup, '$.project'), json_extract(setup, '$.repository'),
                    json_extract(setup, '$.cwd')) || '/', 1, length(:project) + 1) = :project || '/'
"""
_RAN_SINCE = """
    EXISTS (SELECT 1 FROM workers w CROSS JOIN sessions USING (id)
            WHERE w.task = tasks.id AND coalesce(exited_at, :since) >= :since)
"""

Stored = tuple[Start, Ending, Findings]


async def worker(db: Db, worker_id: int) -> Worker | None:
    row = await first_row(db, f"{_WORKERS} WHERE id = ?", (worker_id,))
    return _worker(row) if row else None


async def newest_worker(db: Db) -> int | None:
    row = await first_row(db, "SELECT id FROM workers ORDER BY id DESC LIMIT 1")
    return row[0] if row else None


async def id_with_key(db: Db, key: str) -> int | None:
    row = await first_row(db, "SELECT id FROM workers WHERE key = ?", (key,))
    return row[0] if row else None


async def unanswered(db: Db) -> list[Stored]:
    """The workers that still run, or whose findings were never recorded."""
    return [_parts(row) for row in await db.execute_fetchall(f"{_WORKERS} WHERE wait = 'open'")]


async def workers(db: Db, filters: Mapping[str, Any], limit: int) -> list[Worker]:
    """Newest first, abridged. The literal waits let SQLite use its partial indexes."""
    conditions = {
        "before": "id < :before",
        "ids": f"id {_AMONG_IDS}",
        "profile": "profile = :profile",
        "project": f"(SELECT {_IN_PROJECT} FROM tasks WHERE tasks.id = w.task)",
        "unseen": "wait = 'unseen'",
        "state": {
            "running": "wait = 'open' AND state = 'running'",
            "ended": "state != 'running'",
        }.get(filters.get("state", ""), "state = :state"),
    }
    query = f"{_WORKERS} {_where(conditions, filters)} ORDER BY w.id DESC LIMIT {limit:d}"
    return await _shortened_workers(db, query, filters, listed=True)


async def task_of(db: Db, worker_id: int) -> tuple[Task, TaskSettings] | None:
    query = f"{_TASKS} WHERE id = (SELECT task FROM workers WHERE id = ?)"
    if row := await first_row(db, query, (worker_id,)):
        [task] = await _whole_tasks(db, [row], listed=False)
        return task, _load(row["setup"])
    return None


async def tasks(db: Db, filters: Mapping[str, Any], limit: int) -> list[Task]:
    conditions = {
        "before": "id < :before",
        "state": {"open": "state = 'open'", "closed": "+state != 'open'", "all": "1"}[
            filters["state"]
        ],
        "wait": f"{_TASK_WAIT} = :wait",
        "project": _IN_PROJECT,
        "since": _RAN_SINCE,
        "ids": f"id {_AMONG_IDS}",
    }
    query = f"{_TASKS} {_where(conditions, filters)} ORDER BY id DESC LIMIT {limit:d}"
    return await _whole_tasks(db, await db.execute_fetchall(query, filters), listed=True)


async def tasks_by_id(db: Db, ids: Sequence[int]) -> list[Task]:
    rows = await db.execute_fetchall(f"{_TASKS} WHERE id {_AMONG_IDS}", {"ids": dump(ids)})
    return await _whole_tasks(db, rows, listed=True)


async def latest_resume_state(db: Db, task: int) -> dict[str, Any] | None:
    row = await first_row(
        db,
        "SELECT conversation FROM workers WHERE task = ? AND conversation IS NOT NULL "
        "ORDER BY id DESC LIMIT 1",
        (task,),
    )
    return _load(row[0]) if row else None


async def watched_files(db: Db, tasks: Sequence[int]) -> list[tuple[int, Watched]]:
    """Newest first."""
    rows = await db.execute_fetchall(
        "SELECT id, json_extract(summary, '$.watched') AS watched FROM summaries "
        f"WHERE id {_AMONG_IDS} AND watched IS NOT NULL "
        "AND json_extract(summary, '$.pruned') IS NULL ORDER BY id DESC",
        {"ids": dump(tasks)},
    )
    return [(task, _load(watched)) for task, watched in rows]


async def judged_folders(db: Db, tasks: Sequence[int]) -> list[tuple[int, TaskSettings, str]]:
    """Those whose verdict an edit on the host could outdate, newest first, with their stamps."""
    rows = await db.execute_fetchall(
        "SELECT id, setup, json_extract(summary, '$.stamps') AS stamps "
        f"FROM tasks JOIN summaries USING (id) WHERE id {_AMONG_IDS} AND stamps IS NOT NULL "
        "AND json_extract(summary, '$.verdict') != 'stale' "
        "AND json_extract(summary, '$.pruned') IS NULL ORDER BY id DESC",
        {"ids": dump(tasks)},
    )
    return [(task, _load(settings), stamps) for task, settings, stamps in rows]


class TaskOnDisk(NamedTuple):
    id: int
    title: str
    state: str
    workers: list[int]
    ended_at: str | None  # None while any of its workers runs


async def tasks_on_disk(db: Db, workers: Sequence[int]) -> list[TaskOnDisk]:
    """The tasks that these workers belong to, oldest first."""
    rows = await db.execute_fetchall(
        "SELECT t.id, substr(t.title, 1, 200), t.state, json_group_array(w.id), "
        "iif(count(*) = count(exited_at), max(exited_at), NULL) "
        "FROM tasks t JOIN workers w ON w.task = t.id JOIN sessions s ON s.id = w.id "
        f"WHERE t.id IN (SELECT task FROM workers WHERE id {_AMONG_IDS}) "
        "GROUP BY t.id ORDER BY t.id",
        {"ids": dump(workers)},
    )
    return [
        TaskOnDisk(task, title, state, sorted(_load(ids)), ended_at)
        for task, title, state, ids, ended_at in rows
    ]


async def _shortened_workers(
    db: Db, query: str, parameters: Mapping[str, Any], *, listed: bool
) -> list[Worker]:
    """The rows are fetched a few at a time, because each may hold megabytes until it is cut."""
    # The cursor is made first, so that it is closed even if the query is cancelled.
    async with db.cursor() as rows:
        await rows.execute(query, parameters)
        return [shorten_worker(_worker(row), listed=listed) async for row in rows]


async def _whole_tasks(db: Db, task_rows: Iterable[sqlite3.Row], *, listed: bool) -> list[Task]:
    """Add to each task its latest worker, its workers' ids, its history and its usage."""
    if not (rows := list(task_rows)):
        return []
    latest_ids = {"ids": dump([row["worker"] for row in rows])}
    task_ids = {"ids": dump([row["id"] for row in rows])}
    query = f"{_WORKERS} WHERE id {_AMONG_IDS}"
    latest = {it["id"]: it for it in await _shortened_workers(db, query, latest_ids, listed=listed)}
    found = {row["id"]: _task(row, latest[row["worker"]]) for row in rows}
    for row in await db.execute_fetchall(_WORKER_IDS, task_ids):
        found[row["task"]]["workers"].append(row["id"])
    for row in await db.execute_fetchall(_HISTORY, task_ids):
        found[row["task"]]["history"].append(_history_entry(row))
    for row in await db.execute_fetchall(_USAGE, task_ids):
        found[row["task"]]["usage"] = cast(Usage, {key: row[key] for key in Usage.__annotations__})
    return list(found.values())


def _parts(row: sqlite3.Row) -> Stored:
    start = Start(*(row[name] for name in Start.__annotations__))
    progress = {**no_progress(), **(_load(row["progress"]) or {})}
    if coded := progress.pop("notice_message", None):
        progress["notice"] = with_code(progress["notice"], coded)
    error = row["error"]
    if error:
        codes = row["error_message"] and [_load(row["error_message"])]
        [error] = _with_stored_codes([error], codes)
    ending = Ending(
        row["state"],
        row["exited_at"],
        row["exit_code"],
        row["elapsed_ms"],
        row["report"],
        error,
        _load(row["limits"]),
        cast(Progress, progress),
    )
    warnings = _with_stored_codes(_load(row["warnings"]) or [], _load(row["warning_messages"]))
    facts = _load(row["facts"] or "{}")
    return start, ending, Findings(_load(row["files"]), warnings, facts, verdict=row["verdict"])


def _with_stored_codes(texts: list[str], codes: list[Any] | None) -> list[str]:
    """A row of an older format has no `codes`. Its texts are then quoted as they were stored."""
    if codes is None:
        codes = [QUOTED(text=text).coded for text in texts]
    return [with_code(text, coded) for text, coded in zip(texts, codes, strict=True)]


def _worker(row: sqlite3.Row) -> Worker:
    return to_wire(*_parts(row))


def _history_entry(row: sqlite3.Row) -> HistoryEntry:
    return {
        "at": row["at"],
        "kind": row["kind"],
        "worker": row["worker"],
        "by": row["by"],
        "detail": with_code(row["detail"], _load(row["detail_message"])),
    }


async def rewinding_tasks(db: Db) -> list[int]:
    """Each task that was being rewound when the last supervisor ended."""
    query = "SELECT id FROM summaries WHERE json_extract(summary, '$.rewinding')"
    return [task for (task,) in await db.execute_fetchall(query)]


async def opened_tasks(db: Db) -> list[tuple[int, int]]:
    """Each task that a terminal had when the last supervisor ended, and that session."""
    rows = await db.execute_fetchall(
        "SELECT id, json_extract(summary, '$.opened[0]') AS session FROM summaries "
        "WHERE session IS NOT NULL"
    )
    return [(task, session) for task, session in rows]


def _task(row: sqlite3.Row, latest: Worker) -> Task:
    """A task whose `workers`, `history` and `usage` are still empty."""
    settings: TaskSettings = _load(row["setup"])
    summary: Summary = _load(row["summary"] or "{}")
    session, process = summary.get("opened") or (None, None)
    landed = summary.get("landed")
    has_check = "check" in settings["options"]  # An empty one means that the user wants none.
    return {
        "id": row["id"],
        "title": row["title"],
        "state": row["state"],
        "wait": row["wait"],
        "worker": latest,
        "workers": [],
        "options": settings["options"],
        "env_names": settings["env_names"],
        "repository": settings.get("repository"),
        "history": [],
        "changes": summary.get("changes"),
        "applied": summary.get("applied"),
        "verdict": summary.get("verdict"),
        "check": stored_check(check) if (check := summary.get("check")) else None,
        "unapplied": summary.get("unapplied", False),
        "held": message_at(summary, "held") or None,
        "rewound_to": summary.get("rewound_to"),
        "landed": landed and {**landed, "url": landed.get("url")},  # A stored null is dropped.
        "pruned": summary.get("pruned", False),
        "opened": session if is_alive(process) else None,
        "workspace": settings["workspace"],
        "project": project_of(settings),
        "suggested_check": None if has_check else settings.get("suggested_check"),
        "usage": {"input_tokens": None, "output_tokens": None, "cost_usd": None},
    }


def _where(conditions: Mapping[str, str], filters: Mapping[str, Any]) -> str:
    return "WHERE " + " AND ".join(["1", *(conditions[n] for n in conditions if n in filters)])


def _load(stored: str | None) -> Any:
    return stored and msgspec.json.decode(stored)
