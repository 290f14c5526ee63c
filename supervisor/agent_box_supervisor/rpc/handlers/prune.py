"""Freeing the logs and folders of closed tasks. The history stays."""

import os
import time
from contextlib import suppress
from functools import partial

from agent_box.history.database import TIME_FORMAT
from agent_box.profiles.files import remove_tree
from agent_box.settings.home import Home
from agent_box_protocol.methods import Prunable, Pruned, PruneParams

from ...common.threads import in_thread
from ...store import queries
from ...tasks import views
from ...workspace import Workspace
from ..server import Call

MAX_LISTED = 5000


async def prune(call: Call, params: PruneParams) -> Pruned:
    context = call.context
    moment = time.gmtime(max(time.time() - params["older_than_ms"] / 1000, 0))
    old = await context.store.read(queries.closed_before, time.strftime(TIME_FORMAT, moment))
    chosen = set(old) & set(params.get("ids", old))
    kept = await in_thread(partial(_still_on_disk, context.home, chosen))
    found = []
    for number in kept[:MAX_LISTED]:
        if call.pool.find(number):
            continue
        path, workspace = context.home.worker(number), await views.workspace(context, number)
        found.append(await in_thread(partial(_measure, number, path, workspace)))
        if "ids" in params:
            async with context.locks.hold("workspace", number):
                await in_thread(workspace.remove if workspace else partial(remove_tree, path))
    return {"workers": found, "more": len(kept) > MAX_LISTED}


def _still_on_disk(home: Home, chosen: set[int]) -> list[int]:
    return [number for number in sorted(chosen) if os.path.isdir(home.worker(number))]


def _measure(number: int, path: str, workspace: Workspace | None) -> Prunable:
    unapplied = workspace is not None and workspace.has_unapplied_work()
    return {"id": number, "path": path, "bytes": _size(path), "unapplied": unapplied}


def _size(top: str) -> int:
    """Not `os.walk`, which recurses and so fails on a very deep folder."""
    total, folders = 0, [top]
    while folders:
        with suppress(OSError), os.scandir(folders.pop()) as entries:
            for entry in entries:
                total += entry.stat(follow_symlinks=False).st_blocks * 512
                if entry.is_dir(follow_symlinks=False):
                    folders.append(entry.path)
    return total
