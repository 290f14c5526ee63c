"""Freeing the logs, folders and snapshots of closed tasks. The history stays."""

import os
import time
from contextlib import suppress
from functools import partial
from itertools import groupby

from agent_box.core.database.schema import TIME_FORMAT
from agent_box.core.profiles.files import remove_tree
from agent_box_protocol.methods import Prunable, Pruned, PruneParams

from ...common.threads import in_thread
from ...store import queries, records
from ...store.rows import Summary
from ...tasks import views
from ...workspace import open_workspace
from ...workspace.pruning import list_stores
from ..server import Call

MAX_LISTED = 5000


async def prune(call: Call, params: PruneParams) -> Pruned:
    context, removing = call.context, "ids" in params
    moment = time.gmtime(max(time.time() - params["older_than_ms"] / 1000, 0))
    old = await context.store.read(queries.closed_before, time.strftime(TIME_FORMAT, moment))
    named = set(params.get("ids", ()))
    chosen = [row for row in old if row[0] in named or not removing]
    kept = await in_thread(
        lambda: [it for it in chosen if os.path.isdir(context.home.worker(it[0]))]
    )
    found: list[Prunable] = []
    spared: list[Prunable] = []
    for (task, state), rows in groupby(kept, key=lambda row: row[1:]):
        if len(found) >= MAX_LISTED:
            break
        async with context.locks.hold("task", task):
            now, settings = await views.task(call.pool, task)
            if now["state"] == "open" or now["wait"] == "open" or now.get("opened"):
                continue
            workspace = open_workspace(context.home, context.config, settings, task)
            unapplied = bool(await workspace.why_unapplied(context.scripts()))
            spare = unapplied and state != "dropped" and not params.get("unapplied")
            for number, *_ in rows:
                path = context.home.worker(number)
                size, holds = await in_thread(partial(_size, path)), unapplied and number == task
                item: Prunable = {"id": number, "path": path, "bytes": size, "unapplied": holds}
                (spared if spare else found).append(item)
                if removing and not spare:
                    await in_thread(
                        workspace.remove if number == task else partial(remove_tree, path)
                    )
            if removing and not spare:
                gone: Summary = {"pruned": True, "unapplied": False}
                await context.store.write_soon(records.summarise, task, gone)
                context.feed.task_changed(task)
    return {
        "workers": found,
        "more": len(found) >= MAX_LISTED,
        "spared": spared[:MAX_LISTED],
        "stores": await in_thread(partial(list_stores, context.home, free=removing)),
    }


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
