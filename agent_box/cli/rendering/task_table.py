"""The list of tasks. In a narrow terminal facts move under their row, so no command is cut."""

from __future__ import annotations

import sys
from datetime import UTC, datetime

from agent_box.text import cli as words
from agent_box.text import cli_tasks
from agent_box.text.display.next_steps import next_steps
from agent_box.text.display.results import age_label, cost_label, is_held, lines_changed, verdict
from agent_box.text.display.task_view import closed_label, task_view
from agent_box.text.results import APPLIED, HELD, REWOUND_TO, SHORT_VERDICTS

from .describe import STATE_STYLES, VERDICT_STYLES, who
from .next_steps import command_for
from .output import columns, fit, note, one_line, paint, say, table, width

TYPE_CHECKING = False
if TYPE_CHECKING:
    from agent_box_protocol.objects import Task

    Facts = dict[str, str | None]

HEADERS = words.HEADERS | cli_tasks.HEADERS
# The columns that leave the row when it is too wide, in the order in which they do.
MOVABLE = ("agent", "task", "project", "cost", "age", "lines", "applied", "check", "state")
MIN_TITLE_CELLS = 24
PROJECT_CELLS = 20
GAP = 2


def print_tasks(tasks: list[Task]) -> None:
    now, limit = datetime.now(UTC), columns(sys.stdout)
    rows = [_facts(task, now) for task in tasks]
    names = [name for name in rows[0] if any(row[name] for row in rows)]
    kept = _fit_columns(rows, names, limit) if limit else names
    moved = [name for name in names if name not in kept]
    head, *lines = table([HEADERS[n]() for n in kept], [[row[n] for n in kept] for row in rows])
    say("".join(head), "dim")
    for task, row, cells in zip(tasks, rows, lines, strict=True):
        styles = {
            "state": "yellow" if _is_only_held(task) else STATE_STYLES.get(task_view(task).shows),
            "check": VERDICT_STYLES.get(verdict(task["worker"])),
        }
        named = zip(kept, cells, strict=True)
        print("".join(paint(cell, styles.get(name), sys.stdout) for name, cell in named).rstrip())
        for line in _below(row, moved, limit) if limit else ():
            say(line, "dim")
    if limit and (command := next(filter(None, (row["next"] for row in rows)), None)):
        sys.stdout.flush()
        note(cli_tasks.NEXT_HINT(command=command), "dim")


def next_command(task: Task) -> str | None:
    """The likeliest thing to type next, without the leading `agent-box`."""
    if task["state"] != "open" and task["wait"] != "open":
        return None
    if task["wait"] == "unseen":
        return f"wait {task['worker']['id']}"
    steps = next_steps(task)
    if is_held(task) and steps[:1] == ["diff"]:
        return f"status {task['id']}"  # It gives the reason, and the way to go on.
    if "done" in steps:
        return command_for("done", task)  # Whoever has read the result has seen the other step.
    return command_for(steps[0], task) if steps else None


def _is_only_held(task: Task) -> bool:
    return is_held(task) and task["worker"]["state"] == "done"


def _facts(task: Task, now: datetime) -> Facts:
    worker = task["worker"]
    state = [task_view(task).label]
    if task.get("rewound_to") and task["wait"] != "open":
        state.append(REWOUND_TO(id=task["rewound_to"]))
    if is_held(task) and task["wait"] != "open":
        state.append(HELD())
    if task["wait"] == "unseen":
        state.append(words.UNREAD())
    if task["state"] != "open":
        state.append(words.TASK_CLOSED(outcome=closed_label(task["state"])))
    moment = datetime.fromisoformat(worker["exited_at"] or worker["launched_at"])
    project = task["project"]
    kind, changes = verdict(worker), task["changes"]
    applied = APPLIED.get(task["applied"] or "") if changes and changes["files"] else None
    return {
        "id": f"#{task['id']}" + (f" → #{worker['id']}" if task["id"] != worker["id"] else ""),
        "age": age_label((now - moment.replace(tzinfo=UTC)).total_seconds()),
        "project": project and fit(one_line(project.rpartition("/")[2]), PROJECT_CELLS),
        "state": " · ".join(state),
        "check": kind and SHORT_VERDICTS[kind](),
        "lines": lines_changed(changes),
        "cost": cost_label(task["usage"]["cost_usd"]),
        "applied": applied() if applied else None,
        "agent": who(worker),
        "task": one_line(task["title"]),
        "next": next_command(task),
    }


def _fit_columns(rows: list[Facts], names: list[str], limit: int) -> list[str]:
    """The columns that stay in the row. A title that stays is cut to the room that is left."""
    wide = {n: max(width(HEADERS[n]()), *(width(row[n] or "") for row in rows)) for n in names}
    wide["task"] = min(wide.get("task", 0), MIN_TITLE_CELLS)
    kept = names.copy()

    def spare() -> int:
        return limit - sum(wide[name] + GAP for name in kept) + GAP

    for name in MOVABLE:
        if name in kept and spare() < 0:
            kept.remove(name)
    for row in rows if "task" in kept else ():
        row["task"] = fit(row["task"] or "", wide["task"] + spare())
    return kept


def _below(row: Facts, moved: list[str], limit: int) -> list[str]:
    """The lines under a row, with the facts that left it."""
    if "task" not in moved:
        return []  # Only the agent's column was dropped, which is not worth an extra line.
    lines = [fit(f"  └ {row['agent']}: {row['task']}", limit)]
    facts = [f"{HEADERS[n]()} {row[n]}" for n in moved if n not in ("agent", "task") and row[n]]
    for at, fact in enumerate(facts):
        if at and width(joined := f"{lines[-1]} · {fact}") <= limit:
            lines[-1] = joined
        else:
            lines.append(f"    {fact}")
    return lines
