"""Applies or holds changes that no live worker answers for: a terminal's, or those of a crash."""

from collections.abc import Mapping
from dataclasses import replace

from agent_box_protocol.objects import Task

from ..store import records
from ..store.rows import Findings, TaskSettings
from ..workers.context import Context
from ..workspace import Outcome, open_workspace


async def conclude(
    context: Context,
    task: Task,
    settings: TaskSettings,
    outcome: Outcome,
    client_env: Mapping[str, str] | None = None,
) -> None:
    """Bring the task's row up to date. Raises `BoxError` if its changes cannot be recorded."""
    number, findings = task["id"], Findings()
    workspace = open_workspace(context.home, context.config, settings, number)
    has_check = bool(settings["options"].get("check", "").strip())
    outcome = replace(outcome, has_check=has_check, verdict=task["verdict"], is_unwatched=True)
    await workspace.leave(context.scripts(client_env), findings, outcome)
    summary = findings.summary or {}
    await context.store.write_soon(records.summarise, number, summary)
    if task["held"] and not summary.get("held"):
        await context.store.write_soon(records.release_hold, number)
