"""Showing what each task holds on the disk, and freeing old, closed ones. The history stays."""

import os
import time
from dataclasses import dataclass, field
from functools import partial

from agent_box.core.database.schema import TIME_FORMAT
from agent_box.core.launch.task_home import AGENT_FOLDER
from agent_box.core.profiles.task_state import keep_conversation
from agent_box.core.settings.home import Home, storage_error
from agent_box_protocol.methods import KeptFor, Prunable, Pruned, PruneParams, TaskSpace
from agent_box_protocol.objects import Task

from ...common.threads import in_own_thread, in_thread
from ...store import queries, records
from ...tasks import views
from ...workspace import open_workspace, pruning, task_home
from ...workspace.disk_usage import DiskUsage
from ...workspace.trash import discarding
from ..server import Call

MAX_LISTED = 5000
MAX_TASKS_LISTED = 1000  # for each of those that go and those that stay


async def prune(call: Call, params: PruneParams) -> Pruned:
    context = call.context
    round_ = _Round(call, params)
    try:
        async with context.locks.hold("prune"):
            numbers = await in_thread(partial(_numbered_folders, context.home))
            for stored in await context.store.read(queries.tasks_on_disk, numbers):
                await round_.visit(stored)
            return await in_own_thread(round_.finish)
    except OSError as error:
        raise storage_error(os.fsdecode(error.filename or context.home.root), error) from None


@dataclass
class _Round:
    """One request's pass over the tasks, and then over what they share."""

    call: Call
    params: PruneParams
    going: list[TaskSpace] = field(default_factory=list)
    staying: list[TaskSpace] = field(default_factory=list)
    workers: list[Prunable] = field(default_factory=list)
    spared: list[Prunable] = field(default_factory=list)
    more: bool = False

    def __post_init__(self) -> None:
        self.home = self.call.context.home
        self.named = set(self.params["ids"]) if "ids" in self.params else None
        moment = max(time.time() - self.params["older_than_ms"] / 1000, 0)
        self.ended_by = time.strftime(TIME_FORMAT, time.gmtime(moment))

    async def visit(self, stored: queries.TaskOnDisk) -> None:
        if kept := self._kept_for(stored):
            await self._note(stored, kept, None)
            return
        context = self.call.context
        # While this lock is held, nothing can reopen, continue or apply the task.
        async with context.locks.hold("task", stored.id):
            task, settings = await views.task(self.call.pool, stored.id)
            for now in await context.store.read(queries.tasks_on_disk, stored.workers):
                stored = now
            is_previewed = any(it.task == stored.id for it in context.attended.values())
            if kept := "running" if _is_in_use(task) or is_previewed else self._kept_for(stored):
                await self._note(stored, kept, None)
                return
            workspace = open_workspace(self.home, context.config, settings, stored.id)
            loss = await workspace.why_unapplied(context.scripts())
            loss = loss or await in_thread(partial(task_home.why_kept, self.home, stored.id))
            if loss and task["state"] != "dropped" and not self.params.get("unapplied"):
                await self._note(stored, "unapplied", loss)
                return
            await self._note(stored, None, loss)
            if self.named is not None:
                # If a kill comes between these two, the next prune still finds the folders.
                await context.store.write_soon(records.mark_pruned, stored.id)
                context.feed.task_changed(stored.id)
                await in_thread(partial(_remove, self.home, stored.workers))

    def finish(self) -> Pruned:
        """It blocks."""
        home, free = self.home, self.named is not None
        going = set() if free else {it["id"] for it in self.going}
        copies = pruning.warm_copies(home, free=free)
        pools = pruning.pools(home, going, free=free)
        trash = pruning.leftovers(home, free=free)
        stores = pruning.stores(home, going, free=free)
        shared = [*copies, *pools, *trash, *stores]
        return {
            "workers": self.workers,
            "more": self.more,
            "spared": self.spared[:MAX_LISTED],
            "tasks": [*_largest(self.going), *_largest(self.staying)],
            "stores": stores,
            "copies": copies,
            "pools": pools,
            "trash": trash,
            "freed": sum(it["bytes"] for it in self.going) + sum(it["freed"] for it in shared),
            "bytes": sum(it["bytes"] for it in self.staying) + sum(it["bytes"] for it in shared),
        }

    def _kept_for(self, stored: queries.TaskOnDisk) -> KeptFor | None:
        if stored.ended_at is None:
            return "running"
        if stored.state == "open":
            return "open"
        if stored.ended_at > self.ended_by:
            return "recent"
        if self.named is not None and self.named.isdisjoint(stored.workers):
            return "not_chosen"
        if len(self.workers) >= MAX_LISTED:
            self.more = True
            return "not_chosen"
        return None

    async def _note(
        self, stored: queries.TaskOnDisk, kept: KeptFor | None, loss: str | None
    ) -> None:
        folders = await in_thread(partial(_measure, self.home, stored, is_unapplied=bool(loss)))
        if kept == "unapplied":
            self.spared += folders
        elif not kept:
            self.workers += folders
        (self.staying if kept else self.going).append(
            {
                "id": stored.id,
                "title": stored.title,
                "path": self.home.worker(stored.id),
                "bytes": sum(it["bytes"] for it in folders),
                "kept": kept,
                "detail": loss,
            }
        )


def _is_in_use(task: Task) -> bool:
    return task["wait"] == "open" or task["opened"] is not None


def _numbered_folders(home: Home) -> list[int]:
    names = os.listdir(home.workers) if os.path.isdir(home.workers) else []
    return [int(name) for name in names if name.isdecimal()]


def _measure(home: Home, task: queries.TaskOnDisk, *, is_unapplied: bool) -> list[Prunable]:
    usage = DiskUsage()
    return [
        {
            "id": it,
            "task": task.id,
            "path": path,
            "bytes": usage.of(path),
            "unapplied": is_unapplied and it == task.id,
        }
        for it in task.workers
        if os.path.isdir(path := home.worker(it))
    ]


def _remove(home: Home, workers: list[int]) -> None:
    with discarding(home) as set_aside:
        for worker in workers:
            keep_conversation(home.worker(worker, AGENT_FOLDER))
            set_aside(home.worker(worker))


def _largest(tasks: list[TaskSpace]) -> list[TaskSpace]:
    return sorted(tasks, key=lambda it: -it["bytes"])[:MAX_TASKS_LISTED]
