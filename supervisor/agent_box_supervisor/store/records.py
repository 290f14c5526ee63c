"""Writing workers and tasks. The store runs each function as one transaction.

Each statement costs a trip to aiosqlite's thread. Every worker passes through `begin`, `end` and
`answer`, so those use as few statements as they can.
"""

import os
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import aiosqlite

from agent_box.core.database import schema
from agent_box.core.settings.home import Home
from agent_box_protocol.messages import code_of, for_wire
from agent_box_protocol.objects import Usage

from ..common.encoding import to_json
from .rows import Ending, Facts, Findings, Start, Summary, TaskSettings

Db = aiosqlite.Connection


async def begin(
    db: Db,
    home: Home,
    start: Start,
    settings: TaskSettings,
    facts: Facts,
    *,
    key: str | None,
    by: str | None,
) -> Start:
    """Number a worker and open its wait. A worker with no task yet starts one."""
    mode = schema.CONTINUED if start.task else schema.NEW_CONVERSATION
    while True:
        added = await db.execute(
            "INSERT INTO sessions (profile, agent_type, cwd, mode, pid, launched_at) "
            "VALUES (:profile, :agent_type, :cwd, :mode, :pid, :launched_at)",
            {**vars(start), "mode": mode},
        )
        worker_id = added.lastrowid
        assert worker_id is not None
        if not os.path.lexists(home.worker(worker_id)):  # noqa: ASYNC240
            break
        # A power cut or a restored backup lost that worker's row. Its folder is still the user's.
        await db.execute("DELETE FROM sessions WHERE id = ?", (worker_id,))
    start = replace(start, id=worker_id, task=start.task or worker_id)
    row = {**vars(start), "key": key, "setup": dump(settings), "facts": dump(facts or None)}
    await db.execute(
        "INSERT INTO tasks (id, title, state, worker, setup) "
        "VALUES (:task, :title, 'open', :id, :setup) ON CONFLICT (id) DO UPDATE SET worker = :id",
        row,
    )
    await db.execute(
        "INSERT INTO workers (id, task, state, wait, key, title, timeout_ms, facts) "
        "VALUES (:id, :task, 'running', 'open', :key, :title, :timeout_ms, :facts)",
        row,
    )
    await note(db, start.task, "started", worker_id, by, start.title)
    return start


async def started(db: Db, start: Start, settings: TaskSettings) -> None:
    """Record the pid of a numbered worker's sandbox, and the folder that was made for its task."""
    await db.execute("UPDATE sessions SET pid = :pid, cwd = :cwd WHERE id = :id", vars(start))
    await save_settings(db, start.id, settings)


async def save_settings(db: Db, task: int | None, settings: TaskSettings) -> None:
    await db.execute("UPDATE tasks SET setup = ? WHERE id = ?", (dump(settings), task))


async def take_over(db: Db, start: Start, settings: TaskSettings) -> None:
    """A follow-up sets its task's options, and marks the reports before it as seen.

    `forget` cannot undo that, so call this only when nothing can refuse the worker any more.
    """
    await save_settings(db, start.task, settings)
    await _begin_anew_if_pruned(db, start.task)
    await db.execute(
        "UPDATE workers SET wait = 'seen' WHERE task = :task AND id < :id", vars(start)
    )


async def _begin_anew_if_pruned(db: Db, task: int | None) -> None:
    """A task in the user's folder can go on after a prune. One with its own folder cannot."""
    await db.execute(
        "UPDATE summaries SET summary = json_remove(summary, '$.pruned', '$.changes', '$.applied') "
        "WHERE id = :task AND json_extract(summary, '$.pruned') AND NOT EXISTS "
        "(SELECT 1 FROM tasks WHERE id = :task AND json_extract(setup, '$.own_cwd'))",
        {"task": task},
    )


async def forget(db: Db, start: Start) -> None:
    """Undo `begin` for a worker whose command never ran."""
    row = vars(start)
    await db.execute("DELETE FROM history WHERE task = :task AND worker = :id", row)
    await db.execute("DELETE FROM workers WHERE id = :id", row)
    await db.execute("DELETE FROM sessions WHERE id = :id", row)
    await db.execute("DELETE FROM summaries WHERE id = :id", row)
    await db.execute("DELETE FROM tasks WHERE id = :id", row)
    await _show_latest_work(db, start.task)


async def _show_latest_work(db: Db, task: int | None) -> None:
    """An exec is its task's worker only while it runs, so that it never replaces the report."""
    await db.execute(
        "UPDATE tasks SET worker = (SELECT max(id) FROM workers CROSS JOIN sessions USING (id) "
        "WHERE task = :task AND (id = :task OR agent_type != 'command' OR wait = 'open')) "
        "WHERE id = :task",
        {"task": task},
    )


async def remember(db: Db, worker_id: int, resume_state: Mapping[str, Any]) -> None:
    """Keep what a follow-up needs to resume the agent's conversation."""
    await db.execute(
        "UPDATE workers SET conversation = ? WHERE id = ?", (dump(resume_state), worker_id)
    )


async def open_by_hand(
    db: Db, task: int, session: int, process: str, by: str | None, *, has_agent: bool = True
) -> None:
    """Record that a terminal has the task. After an agent there, its totals are not trusted."""
    if has_agent:
        await db.execute(
            "UPDATE workers SET conversation = "
            "json_set(conversation, '$.taken_over', json('true')) "
            "WHERE id = (SELECT max(id) FROM workers "
            "WHERE task = ? AND conversation IS NOT NULL)",
            (task,),
        )
    await db.execute("UPDATE workers SET wait = 'seen' WHERE task = ?", (task,))
    await _begin_anew_if_pruned(db, task)
    await summarise(db, task, {"opened": (session, process)})
    await note(db, task, "opened", session, by)


async def save_facts(db: Db, worker_id: int, facts: Facts) -> None:
    await db.execute("UPDATE workers SET facts = ? WHERE id = ?", (dump(facts), worker_id))


async def end(
    db: Db, start: Start, ending: Ending, stopped_by: str | None, closes_task: bool = True
) -> None:
    """Record how a worker ended, once. A cancelled worker has no result for the inbox."""
    row = {
        **vars(ending),
        **(ending.progress["usage"] or dict.fromkeys(Usage.__annotations__)),
        "id": start.id,
        "progress": dump(ending.progress),
        "limits": dump(ending.limits),
        "error_message": to_json(code_of(ending.error)).decode(),
    }
    updated = await db.execute(
        "UPDATE workers SET state = :state, elapsed_ms = :elapsed_ms, report = :report, "
        "error = :error, error_message = :error_message, progress = :progress, limits = :limits, "
        "input_tokens = :input_tokens, output_tokens = :output_tokens, cost_usd = :cost_usd "
        "WHERE id = :id AND state = 'running'",
        row,
    )
    if not updated.rowcount:
        return
    await db.execute(
        "UPDATE sessions SET exited_at = :exited_at, exit_code = :exit_code WHERE id = :id", row
    )
    if stopped_by:
        await note(db, start.task, "stopped", start.id, stopped_by)
    await note(db, start.task, "ended", start.id, detail=ending.state)
    if ending.state == "cancelled":
        await take(db, start.id, closes_task)


async def answer(db: Db, start: Start, findings: Findings, result_seen: bool = False) -> None:
    """Add what the worker left, and put its result in the inbox unless its task is closed."""
    await db.execute(
        "UPDATE workers SET files = :files, warnings = :warnings, warning_messages = :codes, "
        "facts = :facts, wait = CASE WHEN wait = 'seen' OR "
        "(SELECT state FROM tasks WHERE id = workers.task) != 'open' THEN 'seen' ELSE 'unseen' END "
        "WHERE id = :id",
        {
            "id": start.id,
            "files": dump(findings.files),
            "warnings": dump(findings.warnings),
            "codes": to_json([code_of(text) for text in findings.warnings]).decode(),
            "facts": dump(findings.facts or None),
        },
    )
    if findings.summary:
        await summarise(db, start.task, findings.summary)
        if start.task and not findings.summary.get("held", True):
            await release_hold(db, start.task)
    if start.id != start.task:
        await _show_latest_work(db, start.task)
    if result_seen:
        await take(db, start.id)


async def summarise(db: Db, task: int | None, summary: Summary) -> None:
    """Only the keys that are given change."""
    await db.execute(
        "INSERT INTO summaries VALUES (:task, json_patch('{}', :new)) "
        "ON CONFLICT (id) DO UPDATE SET summary = json_patch(summary, :new)",
        {"task": task, "new": dump(summary)},
    )


async def release_hold(db: Db, task: int) -> None:
    """Nothing of the task waits to be applied any more."""
    await summarise(db, task, {"held": None})
    await db.execute(
        "UPDATE workers SET facts = json_remove(facts, '$.held', '$.held_message') WHERE task = ?",
        (task,),
    )


async def rewound(db: Db, task: int, summary: Summary, worker: int, by: str | None) -> None:
    """`summary` is empty if the rewind had nothing to do."""
    if summary:
        await release_hold(db, task)
        await note(db, task, "rewound", worker, by)
        await reopen(db, task, by)  # Whoever rewinds a task is not done with it.
    await summarise(db, task, summary | {"rewinding": None})


async def mark_pruned(db: Db, task: int) -> None:
    await release_hold(db, task)
    await summarise(db, task, {"pruned": True, "unapplied": False})


async def take(db: Db, worker_id: int, closes_task: bool = True) -> None:
    """Mark a result seen. That closes a plain command's task, unless it is held or was reopened."""
    taken = await db.execute(
        "UPDATE workers SET wait = 'seen' WHERE id = ? AND wait != 'seen'", (worker_id,)
    )
    if taken.rowcount and closes_task:
        closed = await db.execute(
            "UPDATE tasks SET state = 'done' WHERE id = :id AND state = 'open' "
            "AND (SELECT agent_type FROM sessions WHERE id = :id) = 'command' "
            "AND (SELECT json_extract(summary, '$.held') FROM summaries WHERE id = :id) IS NULL "
            "AND NOT EXISTS (SELECT 1 FROM history WHERE task = :id AND kind = 'reopened')",
            {"id": worker_id},
        )
        if closed.rowcount:
            await _after_closing(db, worker_id, "done", by=None)


async def reopen(db: Db, task: int, by: str | None) -> None:
    """From now on the task closes only by hand."""
    reopened = await db.execute(
        "UPDATE tasks SET state = 'open' WHERE id = ? AND state != 'open'", (task,)
    )
    if reopened.rowcount:
        await note(db, task, "reopened", None, by)


async def close(db: Db, task: int, outcome: str, by: str | None) -> None:
    closed = await db.execute(
        "UPDATE tasks SET state = ? WHERE id = ? AND state = 'open'", (outcome, task)
    )
    if closed.rowcount:
        await _after_closing(db, task, outcome, by)


async def _after_closing(db: Db, task: int, outcome: str, by: str | None) -> None:
    await db.execute(
        "UPDATE workers SET wait = 'seen' WHERE task = ? AND state != 'running'", (task,)
    )
    await note(db, task, "closed", None, by, outcome)


async def note(
    db: Db,
    task: int | None,
    kind: str,
    worker: int | None,
    by: str | None = None,
    detail: str | None = None,
) -> None:
    """Add a line to a task's history."""
    await db.execute(
        "INSERT INTO history (task, at, kind, worker, by, detail, detail_message) "
        "VALUES (?, ?, ?, ?, ?, ?, ?)",
        (task, schema.timestamp(), kind, worker, by, detail, to_json(code_of(detail)).decode()),
    )


def dump(value: object) -> str | None:
    return None if value is None else to_json(for_wire(value)).decode()
