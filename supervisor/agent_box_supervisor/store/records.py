"""Writing workers and tasks. The store runs each function as one transaction."""

import os
import sqlite3
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from agent_box.core.database import schema
from agent_box.core.settings.home import Home
from agent_box_protocol.messages import for_wire
from agent_box_protocol.objects import Usage

from ..common.encoding import to_json
from .rows import Ending, Facts, Findings, Start, Summary, TaskSettings

Db = sqlite3.Connection


def begin(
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
        worker_id = db.execute(
            "INSERT INTO sessions (profile, agent_type, cwd, mode, launched_at) "
            "VALUES (:profile, :agent_type, :cwd, :mode, :launched_at)",
            {**vars(start), "mode": mode},
        ).lastrowid
        assert worker_id is not None
        if not os.path.lexists(home.worker(worker_id)):
            break
        # A power cut or a restored backup lost that worker's row. Its folder is still the user's.
        db.execute("DELETE FROM sessions WHERE id = ?", (worker_id,))
    start = replace(start, id=worker_id, task=start.task or worker_id)
    row = {**vars(start), "key": key, "setup": dump(settings), "facts": dump(facts or None)}
    db.execute(
        "INSERT OR IGNORE INTO tasks (id, title, state, worker, setup) "
        "VALUES (:task, :title, 'open', :id, :setup)",
        row,
    )
    db.execute("UPDATE tasks SET worker = :id WHERE id = :task", row)
    db.execute(
        "INSERT INTO workers (id, task, state, wait, key, title, timeout_ms, facts) "
        "VALUES (:id, :task, 'running', 'open', :key, :title, :timeout_ms, :facts)",
        row,
    )
    note(db, start.task, "started", worker_id, by, start.title)
    if start.pid:
        started(db, start, settings)
    return start


def started(db: Db, start: Start, settings: TaskSettings) -> None:
    """A sandbox exists, and so does a first worker's own folder."""
    db.execute("UPDATE sessions SET pid = :pid, cwd = :cwd WHERE id = :id", vars(start))
    save_settings(db, start.id, settings)


def save_settings(db: Db, task: int | None, settings: TaskSettings) -> None:
    db.execute("UPDATE tasks SET setup = ? WHERE id = ?", (dump(settings), task))


def take_over(db: Db, start: Start, settings: TaskSettings) -> None:
    """A follow-up sets its task's options, and marks the reports before it as seen.

    `forget` cannot undo that, so it comes only once nothing can refuse the worker.
    """
    save_settings(db, start.task, settings)
    db.execute("UPDATE workers SET wait = 'seen' WHERE task = :task AND id < :id", vars(start))


def forget(db: Db, start: Start) -> None:
    """Undo `begin` for a worker whose command never ran."""
    row = vars(start)
    db.execute("DELETE FROM history WHERE task = :task AND worker = :id", row)
    db.execute("DELETE FROM workers WHERE id = :id", row)
    db.execute("DELETE FROM sessions WHERE id = :id", row)
    db.execute("DELETE FROM summaries WHERE id = :id", row)
    db.execute("DELETE FROM tasks WHERE id = :id", row)
    _show_latest_work(db, start.task)


def _show_latest_work(db: Db, task: int | None) -> None:
    """An exec is its task's worker only while it runs, so that it never replaces the report."""
    db.execute(
        "UPDATE tasks SET worker = (SELECT max(id) FROM workers CROSS JOIN sessions USING (id) "
        "WHERE task = :task AND (id = :task OR agent_type != 'command' OR wait = 'open')) "
        "WHERE id = :task",
        {"task": task},
    )


def remember(db: Db, worker_id: int, memo: Mapping[str, Any]) -> None:
    """Keep what a follow-up needs to resume the agent's conversation."""
    db.execute("UPDATE workers SET conversation = ? WHERE id = ?", (dump(memo), worker_id))


def open_by_hand(db: Db, task: int, session: int, process: str, by: str | None) -> None:
    """The agent's running totals will be out of date, which its next worker must know."""
    db.execute(
        "UPDATE workers SET conversation = json_set(conversation, '$.taken_over', json('true')) "
        "WHERE id = (SELECT max(id) FROM workers WHERE task = ? AND conversation IS NOT NULL)",
        (task,),
    )
    db.execute("UPDATE workers SET wait = 'seen' WHERE task = ?", (task,))
    summarise(db, task, {"opened": (session, process)})
    note(db, task, "opened", session, by)


def save_facts(db: Db, worker_id: int, facts: Facts) -> None:
    db.execute("UPDATE workers SET facts = ? WHERE id = ?", (dump(facts), worker_id))


def end(
    db: Db, start: Start, ending: Ending, stopped_by: str | None, closes_task: bool = True
) -> None:
    """Record the one ending. A stop that someone asked for leaves nothing to deliver."""
    row = {
        **vars(ending),
        **(ending.progress["usage"] or dict.fromkeys(Usage.__annotations__)),
        "id": start.id,
        "progress": dump(ending.progress),
        "limits": dump(ending.limits),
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
        "UPDATE sessions SET exited_at = :exited_at, exit_code = :exit_code WHERE id = :id", row
    )
    if stopped_by:
        note(db, start.task, "stopped", start.id, stopped_by)
    note(db, start.task, "ended", start.id, detail=ending.state)
    if ending.state == "cancelled":
        take(db, start.id, closes_task)


def answer(db: Db, start: Start, findings: Findings, taken: bool = False) -> None:
    """Add what the worker left, and answer its wait. A closed task's report is not delivered."""
    db.execute(
        "UPDATE workers SET files = ?, warnings = ?, facts = ?, wait = CASE WHEN wait = 'seen' OR "
        "(SELECT state FROM tasks WHERE id = workers.task) != 'open' THEN 'seen' ELSE 'unseen' END "
        "WHERE id = ?",
        (dump(findings.files), dump(findings.warnings), dump(findings.facts or None), start.id),
    )
    if findings.summary:
        summarise(db, start.task, findings.summary)
    if start.id != start.task:
        _show_latest_work(db, start.task)
    if taken:
        take(db, start.id)


def summarise(db: Db, task: int | None, summary: Summary) -> None:
    """Only the keys that are given change."""
    db.execute(
        "INSERT INTO summaries VALUES (:task, json_patch('{}', :new)) "
        "ON CONFLICT (id) DO UPDATE SET summary = json_patch(summary, :new)",
        {"task": task, "new": dump(summary)},
    )


def take(db: Db, worker_id: int, closes_task: bool = True) -> None:
    """Mark a result seen. That is all a plain command's task was waiting for."""
    taken = db.execute(
        "UPDATE workers SET wait = 'seen' WHERE id = ? AND wait != 'seen'", (worker_id,)
    ).rowcount
    kind = db.execute("SELECT agent_type FROM sessions WHERE id = ?", (worker_id,)).fetchone()[0]
    if taken and closes_task and kind == "command":
        reopened = "SELECT 1 FROM history WHERE task = ? AND kind = 'reopened'"
        if not db.execute(reopened, (worker_id,)).fetchone():
            close(db, worker_id, "done", by=None)


def reopen(db: Db, task: int, by: str | None) -> None:
    """From now on the task closes only by hand."""
    if db.execute(
        "UPDATE tasks SET state = 'open' WHERE id = ? AND state != 'open'", (task,)
    ).rowcount:
        note(db, task, "reopened", None, by)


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
    """Add a line to a task's history."""
    db.execute(
        "INSERT INTO history (task, at, kind, worker, by, detail) VALUES (?, ?, ?, ?, ?, ?)",
        (task, schema.timestamp(), kind, worker, by, detail),
    )


def dump(value: object) -> str | None:
    return None if value is None else to_json(for_wire(value)).decode()
