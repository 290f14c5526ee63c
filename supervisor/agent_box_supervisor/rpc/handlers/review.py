"""What a worker left: its files, the diff, and keeping or taking back its changes."""

import hashlib
import os
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import TypeVar

import anyio

from agent_box.core.launch.compose import client_umask
from agent_box_protocol.errors import BoxError
from agent_box_protocol.methods import (
    Applied,
    ApplyParams,
    ChangedFiles,
    Chunk,
    ChunkParams,
    DiffParams,
    Files,
    Patch,
    PathParams,
    ReadParams,
    Undone,
    UndoParams,
)
from agent_box_protocol.objects import Task

from ...common.size_limits import shorten_list
from ...common.threads import in_thread
from ...store import records
from ...tasks import views
from ...workspace import Workspace, open_workspace
from ...workspace.reading import read_chunk
from ...workspace.review import Review, Selection, whereabouts
from ...workspace.snapshots.tracker import Tracker
from ...workspace.taking import apply_changes, apply_to_branch
from ...workspace.writing import actions
from ..server import Call
from .tasks import refuse_while_running

T = TypeVar("T")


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


async def diff(call: Call, params: DiffParams) -> Patch:
    """Asking from the start makes the patch anew. It is kept until its end has been read."""
    task = (await views.task(call.pool, params["id"]))[0]["id"]
    asked = repr([params.get(key) for key in ("paths", "cwd", "last")])
    name = f"{hashlib.sha256(asked.encode()).hexdigest()[:16]}.diff"
    folder, offset = call.context.home.worker(task), params.get("offset", 0)
    file, warnings = anyio.Path(folder, name), []
    async with call.context.locks.hold("patch", task, name):
        if not (offset and await file.exists()):
            warnings = await _review(call, params, lambda it: it.write_patch(str(file)))
        chunk = await _chunk(call, folder, name, offset)
        if not chunk["more"]:
            await file.unlink()
    return Patch(
        data=chunk["data"],
        size=chunk["size"],
        more=chunk["more"],
        warnings=[] if offset else warnings,
    )


async def changes(call: Call, params: DiffParams) -> ChangedFiles:
    def count(review: Review) -> ChangedFiles:
        found, totals, warnings = review.count()
        page = shorten_list(rest := found[params.get("offset", 0) :])
        site, more = review.tracker.site, len(page) < len(rest)
        return {
            "id": site.task,
            "folder": site.project,
            "files": page,
            "totals": totals,
            "more": more,
            "warnings": warnings,
        }

    return await _review(call, params, count)


async def apply(call: Call, params: ApplyParams) -> Applied:
    env, branch = params.get("client_env", {}), params.get("branch")
    async with _at_rest(call, params) as (task, workspace, folder):
        select = _selection(params, workspace, must_match=True)
        answer: Applied = {"id": task["id"], "repository": folder, "files": [], "warnings": []}

        def write(tracker: Tracker) -> None:
            if branch:
                made = apply_to_branch(workspace, tracker, select, branch, task["title"])
                answer.update({"files": made.files, "warnings": made.warnings})
                if made.commit:
                    answer.update({"branch": branch, "commit": made.commit})
            else:
                answer["files"] = apply_changes(workspace, tracker, select, client_umask(env) or 0)

        await _write(call, task, workspace, write, env)
        if "commit" in answer:
            await _note(call, task, "branched", params.get("by"), f"{branch}")
        elif answer["files"]:
            await _note(call, task, "applied", params.get("by"), folder)
    return {**answer, "files": shorten_list(answer["files"])}


async def undo(call: Call, params: UndoParams) -> Undone:
    dry_run, keep_both = params.get("dry_run", False), params.get("keep_both", False)
    async with _at_rest(call, params) as (task, workspace, folder):
        select = _selection(params, workspace, must_match=True)

        def write(tracker: Tracker) -> Undone:
            found, warnings = actions.undo(
                call.context.home, tracker, select, dry_run=dry_run, keep_both=keep_both
            )
            kept = shorten_list(found)
            cut = len(kept) < len(found)
            return Undone(id=task["id"], folder=folder, files=kept, abridged=cut, warnings=warnings)

        answer = await _write(call, task, workspace, write, {})
        if answer["files"] and not dry_run:
            await _note(call, task, "undone", params.get("by"), folder)
    return answer


async def _review(call: Call, params: DiffParams, work: Callable[[Review], T]) -> T:
    context = call.context
    task, settings = await views.task(call.pool, params["id"])
    workspace = open_workspace(context.home, context.config, settings, task["id"])
    select, last = _selection(params, workspace), params.get("last", False)

    def run(tracker: Tracker) -> T:
        return work(Review(tracker, select, last))

    # A worker may start while this waits for the store, and its run must not be taken for ended.
    async with context.locks.hold("task", task["id"]):
        task, _ = await views.task(call.pool, task["id"])
        running = task["wait"] == "open" or task.get("opened") is not None
        return await workspace.review(context.scripts(), run, running=running)


@asynccontextmanager
async def _at_rest(call: Call, params: PathParams) -> AsyncIterator[tuple[Task, Workspace, str]]:
    """A task on which no worker can start meanwhile, and the user's folder."""
    context = call.context
    number = (await views.task(call.pool, params["id"]))[0]["id"]
    async with context.locks.hold("task", number):
        task, settings = await views.task(call.pool, number)
        refuse_while_running(task, "Its work is unfinished.")
        workspace = open_workspace(context.home, context.config, settings, number)
        if not (folder := workspace.destination):
            message = f"Task #{number} has no folder of yours to change. Its files are in"
            raise BoxError("invalid", f"{message} {workspace.folder or 'no folder'}.")
        yield task, workspace, folder


async def _write(
    call: Call, task: Task, workspace: Workspace, work: Callable[[Tracker], T], env: dict[str, str]
) -> T:
    """However `work` ends, the task's row then says where its changes are."""
    context, found = call.context, []

    def run(tracker: Tracker) -> T:
        try:
            return work(tracker)
        finally:
            tracker.ledger = tracker.store.ledger(task["id"]) or tracker.ledger
            found.append(whereabouts(tracker, tracker.changes()))

    try:
        with anyio.CancelScope(shield=True):
            return await workspace.review(context.scripts(env), run, running=False)
        raise AssertionError("nobody can cancel that scope")
    finally:
        for summary in found:
            await context.store.write_soon(records.summarise, task["id"], summary)
        context.feed.task_changed(task["id"])


async def _note(call: Call, task: Task, kind: str, by: str | None, detail: str) -> None:
    entry = (task["id"], kind, task["worker"]["id"], by, detail)
    await call.context.store.write_soon(records.note, *entry)
    call.context.feed.task_changed(task["id"])


def _selection(params: PathParams, workspace: Workspace, *, must_match: bool = False) -> Selection:
    own = os.path.join(workspace.home.worker(workspace.task or 0), "work")
    tops = [*filter(None, [workspace.destination]), own]
    return Selection(params.get("paths", ()), params.get("cwd"), tops, must_match)


async def _chunk(call: Call, folder: str, path: str, offset: int) -> Chunk:
    state = call.context.home.root
    return await in_thread(lambda: read_chunk(folder, path, offset, skip=state))
