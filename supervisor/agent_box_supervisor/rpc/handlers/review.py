"""What a worker left: its files and, for a private clone, the diff and its acceptance."""

from agent_box_protocol.errors import BoxError
from agent_box_protocol.methods import Applied, AskParams, Chunk, ChunkParams, Files, ReadParams

from ...common.size_limits import shorten_list
from ...common.threads import in_thread
from ...store import records
from ...tasks import views
from ...workspace import open_workspace
from ...workspace.reading import read_chunk
from ..server import Call
from .tasks import refuse_while_running

DIFF = "changes.diff"


async def files(call: Call, params: ChunkParams) -> Files:
    changed = (await views.worker(call.pool, params["id"]))["files"]
    if changed is None:
        return {"files": None, "more": False}
    rest = changed[params.get("offset", 0) :]
    kept = shorten_list(rest)
    return {"files": kept, "more": len(kept) < len(rest)}


async def read(call: Call, params: ReadParams) -> Chunk:
    if not (cwd := (await views.worker(call.pool, params["id"]))["cwd"]):
        raise BoxError("not_found", f"Worker #{params['id']} has no folder.")
    return await _chunk(call, cwd, params["path"], params.get("offset", 0))


async def diff(call: Call, params: ChunkParams) -> Chunk:
    """Asking from the start makes the diff anew."""
    context = call.context
    task, settings = await views.task(call.pool, params["id"])
    folder, offset = context.home.worker(task["id"]), params.get("offset", 0)
    async with context.locks.hold("workspace", task["id"]):
        if not offset:
            workspace = open_workspace(context.home, context.config, settings, task["id"])
            await workspace.write_diff(f"{folder}/{DIFF}", context.scripts())
        return await _chunk(call, folder, DIFF, offset)


async def apply(call: Call, params: AskParams) -> Applied:
    context = call.context
    number = (await views.task(call.pool, params["id"]))[0]["id"]
    async with context.locks.hold("task", number), context.locks.hold("workspace", number):
        task, settings = await views.task(call.pool, number)
        refuse_while_running(task, "Its work is unfinished.")
        repository = task["repository"] or settings["cwd"]
        workspace = open_workspace(context.home, context.config, settings, number)
        async with context.locks.hold("repository", repository):
            paths = await workspace.apply(context.scripts())
        if paths:
            entry = ("applied", task["worker"]["id"], params.get("by"), repository)
            await context.store.write(records.note, number, *entry)
    context.feed.task_changed(number)
    return {"id": number, "repository": repository, "files": shorten_list(paths)}


async def _chunk(call: Call, folder: str, path: str, offset: int) -> Chunk:
    state = call.context.home.root
    return await in_thread(lambda: read_chunk(folder, path, offset, skip=state))
