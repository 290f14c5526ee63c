"""Keeps a task's `applied` true when the user throws its changes away, or brings them back."""

from collections.abc import Sequence
from contextlib import suppress

import anyio

from agent_box_protocol.errors import BoxError
from agent_box_protocol.objects import Task

from ..changes.discards import stamps_of
from ..changes.review import whereabouts
from ..common.threads import in_thread
from ..store import queries, records
from ..workers.pool import Pool
from ..workspace import open_workspace
from . import views

# No answer waits longer for a slow drive, or for a store that another task is using.
MAX_SECONDS = 2


async def notice_discards(pool: Pool, tasks: Sequence[Task]) -> bool:
    """Returns whether any of these tasks' rows may have changed."""
    numbers = [it["id"] for it in tasks if it["applied"] and it["wait"] != "open"]
    changed: list[int] = []
    if numbers:
        watched = await pool.context.store.read(queries.watched_files, numbers)
        with anyio.move_on_after(MAX_SECONDS):
            changed = await in_thread(
                lambda: [n for n, (top, paths, known) in watched if stamps_of(top, paths) != known]
            )
            for number in changed:
                with suppress(BoxError):  # Whoever asks for the task's diff hears the cause.
                    await _look_again(pool, number)
    return bool(changed)


async def _look_again(pool: Pool, number: int) -> None:
    context = pool.context
    async with context.locks.hold("task", number):
        task, settings = await views.task(pool, number)
        if task["wait"] == "open" or task["opened"]:
            return
        workspace = open_workspace(context.home, context.config, settings, number)
        now = await workspace.review(context.scripts(), lambda copy: whereabouts(copy.task))
        await context.store.write_soon(records.summarise, number, now)
    if now["applied"] != task["applied"]:
        context.feed.task_changed(number)
