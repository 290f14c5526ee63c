"""Freeing the logs and folders of closed tasks. The history stays."""

import os
import time
from contextlib import suppress
from functools import partial

from agent_box.history.database import TIME_FORMAT
from agent_box.profiles.files import remove_tree
from agent_box.settings.home import Home
from agent_box_protocol.methods import Prunable, Pruned, PruneParams

from ...store import records
from ...workers.context import in_thread
from ...workspace.worktree import is_unapplied
from ..server import Call

MAX_LISTED = 5000


async def prune(call: Call, params: PruneParams) -> Pruned:
    context = call.context
    moment = time.gmtime(max(time.time() - params["older_than_ms"] / 1000, 0))
    old = await context.store.read(records.closed_before, time.strftime(TIME_FORMAT, moment))
    chosen = set(old) & set(params.get("ids", old))
    found, more = await in_thread(partial(_measure, context.home, chosen))
    found = [item for item in found if not call.pool.find(item["id"])]
    if "ids" in params:
        for item in found:
            async with context.locks.hold("clone", item["id"]):
                await in_thread(partial(remove_tree, item["path"]))
    return {"workers": found, "more": more}


def _measure(home: Home, chosen: set[int]) -> tuple[list[Prunable], bool]:
    kept = [number for number in sorted(chosen) if os.path.isdir(home.worker(number))]
    return [_prunable(home, number) for number in kept[:MAX_LISTED]], len(kept) > MAX_LISTED


def _prunable(home: Home, number: int) -> Prunable:
    path = home.worker(number)
    return {"id": number, "path": path, "bytes": _size(path), "unapplied": is_unapplied(path)}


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
