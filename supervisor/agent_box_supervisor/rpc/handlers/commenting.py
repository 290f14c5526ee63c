"""Gives a follow-up's comments the code that they are about, from the task's files."""

import os
from functools import partial

from agent_box.text.messages import comments as messages
from agent_box_protocol.errors import BoxError
from agent_box_protocol.methods import Chunk, ContinueParams

from ...changes.entries import file_of
from ...common.threads import in_thread
from ...requests.comments import PlacedComment, Places, Side, place
from ...store.rows import TaskSettings
from ...workers.context import Context
from ...workspace import open_workspace
from ...workspace.copying.task_copy import TaskCopy
from ...workspace.reading import stored_chunk


async def placed_comments(
    context: Context, params: ContinueParams, task: int, settings: TaskSettings
) -> list[PlacedComment]:
    """Call it with the task's lock held. Raises `BoxError`."""
    if not params.get("comments"):
        return []
    workspace = open_workspace(context.home, context.config, settings, task)
    on_host = context.home.worker(task, "work") if "repository" in settings else settings["cwd"]
    top = workspace.inside_path.removesuffix(settings["cwd"].removeprefix(on_host))
    clients_cwd = params.get("cwd", "").replace("\0", "")
    places = Places(
        top=top,
        cwd=workspace.inside_path,
        on_host=on_host,
        project=settings.get("copied_top", top),
        clients_cwd=clients_cwd and await in_thread(partial(os.path.realpath, clients_cwd)),
    )

    async def read(side: Side, path: str, offset: int) -> Chunk:
        if side == "new":
            return await workspace.read(context.scripts(), on_host, path, offset)
        return await workspace.review(context.scripts(), partial(_read_old, path, offset))

    return await place(params["comments"], places, read)


def _read_old(path: str, offset: int, copy: TaskCopy) -> Chunk:
    task = copy.task
    entry = file_of(task.trees.get(task.view.base, os.fsencode(path)))
    if not entry or entry.is_unread:
        raise BoxError("not_found", messages.NO_FILE_TO_COMMENT_ON())
    return stored_chunk(task.store, entry, offset)
