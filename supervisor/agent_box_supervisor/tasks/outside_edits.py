"""Notices that someone has edited a judged task's own folder on the host, where no worker saw it.

A digest of the folder's stamps is kept beside the verdict, so an unchanged folder costs one scan.
"""

from collections.abc import Iterable
from contextlib import suppress

import anyio

from agent_box_protocol.errors import BoxError
from agent_box_protocol.objects import Worker

from ..store import queries, records
from ..store.rows import Summary
from ..workers.pool import Pool
from ..workspace import open_workspace
from . import views

# A list does not wait longer than this for large folders. Its newest tasks are looked at first.
LIST_SECONDS = 2


async def notice_edits(pool: Pool, workers: Iterable[Worker], *, for_list: bool = False) -> bool:
    """Bring the verdicts of these workers' tasks up to date. Returns whether any row changed."""
    context, has_changed = pool.context, False
    judged = (it["task"] for it in workers if it["verdict"] not in (None, "stale"))
    if not (numbers := list(set(filter(None, judged)))):
        return False
    deadline = anyio.current_time() + LIST_SECONDS
    scanned: dict[str, str | None] = {}  # Tasks in the user's own folder share one scan.
    for number, settings, stamps in await context.store.read(queries.judged_folders, numbers):
        if anyio.current_time() > deadline:
            break
        if pool.running_in(number):
            continue
        if (folder := settings["cwd"]) not in scanned:
            workspace = open_workspace(context.home, context.config, settings, number)
            scanned[folder] = await workspace.stamps(for_list=for_list)
        if scanned[folder] not in (stamps, None):
            with suppress(BoxError):  # Whoever asks for the task's diff hears the cause.
                has_changed |= await _record_edits(pool, number)
    return has_changed


async def _record_edits(pool: Pool, number: int) -> bool:
    context = pool.context
    async with context.locks.hold("task", number):
        task, settings = await views.task(pool, number)
        if task["wait"] == "open" or task["opened"]:
            return False
        workspace = open_workspace(context.home, context.config, settings, number)
        # A worker may have ended since the first scan, and the stamps are read before the files.
        now: Summary = {"stamps": await workspace.stamps()}
        judged = await context.store.read(queries.judged_folders, [number])
        if not judged or now["stamps"] in (judged[0][2], None):
            return True
        now |= await workspace.after_edits(context.scripts())
        await context.store.write_soon(records.summarise, number, now)
    context.feed.task_changed(number)
    return True
