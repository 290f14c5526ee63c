"""Closes a task once the user has merged its branch by hand. It looks when a client asks."""

import os
from collections.abc import Iterable
from contextlib import suppress

import anyio

from agent_box.core.host.disk import Disk
from agent_box.core.host.repository import find_repository
from agent_box_protocol.errors import BoxError
from agent_box_protocol.objects import Task

from ..changes.landing.landed import notice_merge
from ..changes.review import whereabouts
from ..common.threads import in_thread
from ..store import records
from ..store.rows import Summary
from ..workers.pool import Pool
from ..workspace import open_workspace
from ..workspace.copying.task_copy import TaskCopy
from . import views

MAX_TASKS = 10  # The next request looks at the next ones.
MAX_SECONDS = 20


async def notice_merges(pool: Pool, tasks: Iterable[Task]) -> bool:
    """Returns whether any of `tasks` is out of date now. Git runs only where a branch has moved."""
    context, waiting = pool.context, list(filter(_may_be_merged, tasks))
    has_changed = False
    with anyio.move_on_after(MAX_SECONDS):
        projects = {it["project"] or "" for it in waiting}
        stamps = await in_thread(lambda: {it: _stamp(it) for it in projects}) if waiting else {}
        due = [
            it
            for it in waiting
            if context.merge_stamps.get(it["id"]) != stamps[it["project"] or ""]
        ]
        for task in due[:MAX_TASKS]:
            with suppress(BoxError):  # Whoever asks for the task's diff hears the cause.
                has_changed |= await _look_at(pool, task["id"])
            context.merge_stamps[task["id"]] = stamps[task["project"] or ""]
    return has_changed


def _may_be_merged(task: Task) -> bool:
    if task["pruned"] or task["wait"] == "open" or task["opened"] or not task["project"]:
        return False
    if task["landed"]:
        return task["applied"] != "all"
    return any(it["kind"] == "branched" for it in task["history"])


def _stamp(project: str) -> int:
    """It changes when a branch moves, or when another is checked out."""
    disk, found = Disk(), list[object]()
    if repository := find_repository(disk, project):
        head = disk.read(f"{repository.git_dir}/HEAD", 4096).strip()
        names = (head.removeprefix("ref: "), "refs/heads", "packed-refs", "reftable")
        found.append(head)
        for name in names:
            with suppress(OSError, ValueError):
                info = os.lstat(f"{repository.common_dir}/{name}")
                found.append((info.st_ino, info.st_ctime_ns))
    return hash(tuple(found))


async def _look_at(pool: Pool, number: int) -> bool:
    context = pool.context

    def look(copy: TaskCopy) -> Summary | None:
        return whereabouts(copy.task) if notice_merge(copy.task) else None

    async with context.locks.hold("task", number):
        task, settings = await views.task(pool, number)
        if not _may_be_merged(task):
            return False
        workspace = open_workspace(context.home, context.config, settings, number)
        if not (summary := await workspace.review(context.scripts(), look)):
            return False
        with anyio.CancelScope(shield=True):
            await context.store.write_soon(_record, number, summary)
    context.feed.task_changed(number)
    return True


async def _record(db: records.Db, task: int, summary: Summary) -> None:
    await records.summarise(db, task, summary)
    if landed := summary.get("landed"):
        await records.note(db, task, "landed", None, None, landed["branch"])
        await records.release_hold(db, task)
        await records.close(db, task, "done", None)
