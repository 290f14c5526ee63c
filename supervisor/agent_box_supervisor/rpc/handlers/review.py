"""What a worker left: its files and, for a private clone, the diff and its acceptance."""

import os

from agent_box_protocol.errors import BoxError
from agent_box_protocol.methods import Applied, AskParams, Chunk, ChunkParams, Files, ReadParams
from agent_box_protocol.objects import Task

from ...common.size_limits import fit_list
from ...process.scripts import Errands
from ...store import records
from ...tasks import views
from ...workers.context import in_thread
from ...workspace import apply as merging
from ...workspace import changes, worktree
from ..server import Call
from .tasks import refuse_while_running

DIFF = "changes.diff"


async def files(call: Call, params: ChunkParams) -> Files:
    changed = (await views.worker(call.pool, params["id"]))["files"]
    if changed is None:
        return {"files": None, "more": False}
    rest = changed[params.get("offset", 0) :]
    kept = fit_list(rest)
    return {"files": kept, "more": len(kept) < len(rest)}


async def read(call: Call, params: ReadParams) -> Chunk:
    if not (cwd := (await views.worker(call.pool, params["id"]))["cwd"]):
        raise BoxError("not_found", f"Worker #{params['id']} has no folder.")
    return await _chunk(call, cwd, params["path"], params.get("offset", 0))


async def diff(call: Call, params: ChunkParams) -> Chunk:
    """Asking from the start makes the diff anew."""
    task, _ = await views.task(call.pool, params["id"])
    folder, offset = call.context.home.worker(task["id"]), params.get("offset", 0)
    async with call.context.locks.hold("clone", task["id"]):
        clone, _ = _clone_of(call, task)
        if not offset:
            await worktree.write_diff(clone, f"{folder}/{DIFF}", Errands(call.context, {}))
        return await _chunk(call, folder, DIFF, offset)


async def apply(call: Call, params: AskParams) -> Applied:
    context = call.context
    number = (await views.task(call.pool, params["id"]))[0]["id"]
    async with context.locks.hold("task", number), context.locks.hold("clone", number):
        task, _ = await views.task(call.pool, number)
        clone, repository = _clone_of(call, task)
        refuse_while_running(task, "Its work is unfinished.")
        async with context.locks.hold("repository", repository):
            paths = await merging.apply(clone, repository, Errands(context, {}))
        if paths:
            entry = ("applied", task["worker"]["id"], params.get("by"), repository)
            await context.store.write(records.note, number, *entry)
    context.feed.task_changed(number)
    return {"id": number, "repository": repository, "files": fit_list(paths)}


def _clone_of(call: Call, task: Task) -> tuple[str, str]:
    """The task's clone, and the repository that it came from."""
    number = task["id"]
    if task["repository"] is None:
        raise BoxError(
            "invalid",
            f"Task #{number} has no private clone to compare: that takes `run --worktree`. "
            f"`agent-box files {number}` lists what changed in its folder.",
        )
    clone = call.context.home.worker(number, "work")
    if not os.path.isdir(clone):
        raise BoxError("not_found", f"The clone of task #{number} was removed: {clone}.")
    return clone, task["repository"]


async def _chunk(call: Call, folder: str, path: str, offset: int) -> Chunk:
    state = call.context.home.root
    return await in_thread(lambda: changes.read_chunk(folder, path, offset, skip=state))
