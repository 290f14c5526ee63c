"""What a worker left: its files, the diff, and keeping or taking back its changes."""

import hashlib
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from functools import partial
from typing import TypeVar

import anyio

from agent_box.core.launch.compose import client_umask
from agent_box.text.messages import holds, reading
from agent_box.text.messages import review as messages
from agent_box_protocol.errors import BoxError
from agent_box_protocol.messages import Message
from agent_box_protocol.methods import (
    Applied,
    ApplyParams,
    ChangedFiles,
    Chunk,
    ChunkParams,
    Conflicts,
    DiffParams,
    Files,
    MovedBranch,
    Patch,
    PathParams,
    ReadParams,
    SideParams,
    Undone,
    UndoParams,
)
from agent_box_protocol.objects import Task

from ...changes.apply import apply_selected
from ...changes.commits import ref_name
from ...changes.conflicts import list_conflicts
from ...changes.entries import some
from ...changes.folder_merge import Choices
from ...changes.guards import refuse_failed, refuse_unresolved
from ...changes.holds import reason_to_hold
from ...changes.landing.branch import BranchPlan, make_branch, plan_branch
from ...changes.log import RefMove
from ...changes.review import Review, has_pending, whereabouts
from ...changes.selection import Selection
from ...changes.undo import undo as undo_changes
from ...changes.verdicts import hold_for_verdict, note_applied, standing
from ...common.paths import as_text
from ...common.size_limits import shorten_list
from ...common.threads import in_thread
from ...store import records
from ...store.rows import Summary
from ...tasks import views
from ...workspace import Workspace, open_workspace, task_home
from ...workspace.copying.kept import read_ignored
from ...workspace.copying.task_copy import TaskCopy
from ...workspace.reading import read_chunk, stored_chunk
from ..server import Call
from .landing import commit_for_branch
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
    context, path, offset = call.context, params["path"], params.get("offset", 0)
    worker = await views.worker(call.pool, params["id"])
    if not (cwd := worker["cwd"]):
        raise BoxError("not_found", reading.WORKER_HAS_NO_FOLDER(id=params["id"]))
    if not worker["task"]:
        return await in_thread(partial(read_chunk, cwd, path, offset, skip=context.home.root))
    task, settings = await views.task(call.pool, worker["task"])
    if chunk := await in_thread(partial(task_home.read, context.home, task["id"], path, offset)):
        return chunk
    workspace = open_workspace(context.home, context.config, settings, task["id"])
    return await workspace.read(context.scripts(), cwd, path, offset)


async def diff(call: Call, params: DiffParams) -> Patch:
    """Asking from the start makes the patch anew. It is kept until its end has been read."""
    context, task = call.context, (await views.task(call.pool, params["id"]))[0]["id"]
    asked = repr([params.get(key) for key in ("paths", "cwd", "last")])
    name = f"{hashlib.sha256(asked.encode()).hexdigest()[:16]}.diff"
    folder, offset = context.home.worker(task), params.get("offset", 0)
    file, warnings = anyio.Path(folder, name), []
    async with context.locks.hold("patch", task, name):
        if not (offset and await file.exists()):
            warnings = await _review(call, params, lambda it: it.write_patch(str(file)))
        chunk = await in_thread(partial(read_chunk, folder, name, offset, skip=context.home.root))
        if not chunk["more"]:
            await file.unlink()
    warnings = [] if offset else warnings
    return Patch(data=chunk["data"], size=chunk["size"], more=chunk["more"], warnings=warnings)


async def changes(call: Call, params: DiffParams) -> ChangedFiles:
    def count(review: Review) -> ChangedFiles:
        found, totals, warnings = review.count()
        page = shorten_list(rest := found[params.get("offset", 0) :])
        return {
            "id": review.task.id,
            "folder": review.task.log.folder,
            "files": page,
            "totals": totals,
            "more": len(page) < len(rest),
            "can_branch": any(it.head and not it.path for it in review.task.log.repositories),
            "warnings": warnings,
        }

    return await _review(call, params, count)


async def read_side(call: Call, params: SideParams) -> Chunk:
    def read(review: Review) -> Chunk:
        entry = review.side(params["path"], params["side"])
        return stored_chunk(review.task.store, entry, params.get("offset", 0))

    asked = DiffParams(id=params["id"], last=params.get("last", False), paths=[params["path"]])
    return await _review(call, asked, read)


async def conflicts(call: Call, params: DiffParams) -> Conflicts:
    def find(review: Review) -> Conflicts:
        found = list_conflicts(review.task, review.selection, last=review.last)
        page = shorten_list(rest := found[params.get("offset", 0) :])
        return {"id": review.task.id, "files": page, "more": len(page) < len(rest)}

    return await _review(call, params, find)


async def apply(call: Call, params: ApplyParams) -> Applied:
    env, branch = params.get("client_env", {}), params.get("branch")
    cautious = params.get("cautious", False)
    force = params.get("force", False) and not cautious
    last = params.get("last", False)
    choices = Choices(params.get("on_conflict"), params.get("choices", {}))
    if branch and (last or choices):
        raise BoxError("invalid", messages.NO_CHOICES_FOR_BRANCH())
    async with _at_rest(call, params) as (task, workspace, folder):
        selection = _selection(params, workspace)
        answer = Applied(id=task["id"], repository=folder, files=[], moved=[], warnings=[])

        def write(copy: TaskCopy) -> BranchPlan | None:
            if cautious and (reason := _reason_to_refuse(task, copy, to_branch=bool(branch))):
                raise BoxError("conflict", reason, files=[], held=True)
            refuse_unresolved(copy.task, selection, to_commit=bool(branch), force=force)
            if not force:
                now = standing(copy.task.log) or task
                refuse_failed(task["id"], now["check"], is_stale=now["verdict"] == "stale")
            if branch:
                return plan_branch(copy.task, selection, branch)
            umask = client_umask(env) or 0
            read = partial(read_ignored, copy)
            done = apply_selected(
                copy.task,
                selection,
                umask,
                read,
                cautious=cautious,
                last=last,
                choices=None if cautious else choices,
            )
            answer.update({"files": done.files, "warnings": done.warnings})
            answer["moved"] = moved_branches(done.moves)
            answer["warnings"] += note_applied(copy.task)
            return None

        if (plan := await _write(call, task, workspace, write, env)) and branch:
            commit, warnings = await commit_for_branch(call, task, workspace.settings, plan, env)
            await _write(call, task, workspace, lambda it: make_branch(it.task, plan, commit), env)
            answer.update({"branch": branch, "commit": commit, "files": plan.files})
            answer["warnings"] = plan.warnings + warnings
        if task["held"] and not (branch or selection.paths or last):
            # Commits that cannot arrive stay in the task, but nothing waits for the user's word.
            await call.context.store.write_soon(records.release_hold, task["id"])
            call.context.feed.task_changed(task["id"])
        if "commit" in answer:
            await _note(call, task, "branched", params.get("by"), f"{branch}")
        elif answer["files"] or answer["moved"]:
            await _note(call, task, "applied", params.get("by"), folder)
    return {**answer, "files": shorten_list(answer["files"])}


async def undo(call: Call, params: UndoParams) -> Undone:
    dry_run = params.get("dry_run", False)
    async with _at_rest(call, params) as (task, workspace, folder):

        def write(copy: TaskCopy) -> Undone:
            done = undo_changes(
                copy.task,
                _selection(params, workspace),
                last=params.get("last", False),
                dry_run=dry_run,
                keep_both=params.get("keep_both", False),
            )
            return Undone(
                id=task["id"],
                folder=folder,
                files=(kept := shorten_list(done.files)),
                abridged=len(kept) < len(done.files),
                moved=moved_branches(done.moves),
                warnings=done.warnings,
            )

        answer = await _write(call, task, workspace, write, {})
        if (answer["files"] or answer["moved"]) and not dry_run:
            await _note(call, task, "undone", params.get("by"), folder)
    return answer


def _reason_to_refuse(task: Task, copy: TaskCopy, *, to_branch: bool) -> str | None:
    """Why only a person may apply the task. It holds for a clone too, though that is never held."""
    worker, number = task["worker"], task["id"]
    has_check = bool(task["check"] or task["options"].get("check", "").strip())
    for_verdict = hold_for_verdict(copy.task, has_check=has_check)
    if to_branch:  # The user's files stay as they are, so only the work's quality matters.
        unresolved = copy.task.unresolved()
        return holds.UNRESOLVED(task=number, files=some(unresolved)) if unresolved else for_verdict
    is_latest = all(it.worker == worker["id"] for it in copy.task.log.of_last_worker())
    # The user may have removed a conflict since, and applying finds one that is still there.
    held = task["held"]
    is_conflict = isinstance(held, Message) and held.coded["code"] == holds.CONFLICTS.code
    if held and not (is_conflict and is_latest):
        return held
    if not has_pending(copy.task):
        return None
    ended_badly = hold_for_ending(task, task["rewound_to"] or worker["id"])
    return for_verdict or ended_badly or reason_to_hold(copy.task)


def hold_for_ending(task: Task, worker: int | None) -> str | None:
    endings = (it for it in task["history"] if (it["kind"], it["worker"]) == ("ended", worker))
    states = [it["detail"] for it in endings]
    state = task["worker"]["state"] if worker == task["worker"]["id"] else [None, *states][-1]
    return (
        holds.DID_NOT_END_WELL(task=task["id"], id=worker) if state not in ("done", None) else None
    )


async def _review(call: Call, params: DiffParams, work: Callable[[Review], T]) -> T:
    context = call.context
    task, settings = await views.task(call.pool, params["id"])
    workspace = open_workspace(context.home, context.config, settings, task["id"])
    selection, last = _selection(params, workspace), params.get("last", False)
    found: list[Summary] = []

    def run(copy: TaskCopy) -> T:
        if not (running or selection.paths):
            found.append(whereabouts(copy.task))
        return work(Review(copy.task, selection, last))

    # A worker may start while this waits for the store, and its run must not be taken for ended.
    async with context.locks.hold("task", task["id"]):
        task, _ = await views.task(call.pool, task["id"])
        running = task["wait"] == "open" or task["opened"] is not None
        answer = await workspace.review(context.scripts(), run, running=running)
        # A person may have edited the task's folder on the host.
        if found and any(task.get(key, it) != it for key, it in found[0].items()):
            with suppress(BoxError):
                await context.store.write_soon(records.summarise, task["id"], found[0])
            context.feed.task_changed(task["id"])
        return answer


@asynccontextmanager
async def _at_rest(call: Call, params: PathParams) -> AsyncIterator[tuple[Task, Workspace, str]]:
    """A task on which no worker can start meanwhile, and the user's folder."""
    context = call.context
    number = (await views.task(call.pool, params["id"]))[0]["id"]
    async with context.locks.hold("task", number):
        task, settings = await views.task(call.pool, number)
        refuse_while_running(task, messages.WORK_IS_UNFINISHED())
        workspace = open_workspace(context.home, context.config, settings, number)
        if not (folder := workspace.destination):
            own = workspace.folder or "-"
            raise BoxError("invalid", messages.NO_FOLDER_TO_CHANGE(task=number, folder=own))
        yield task, workspace, folder


async def _write(
    call: Call, task: Task, workspace: Workspace, work: Callable[[TaskCopy], T], env: dict[str, str]
) -> T:
    """However `work` ends, the task's row then says where its changes are."""
    context, found = call.context, []

    def run(copy: TaskCopy) -> T:
        try:
            return work(copy)
        finally:
            copy.task.log = copy.task.store.log(task["id"]) or copy.task.log
            found.append((whereabouts(copy.task), has_pending(copy.task)))

    try:
        with anyio.CancelScope(shield=True):
            return await workspace.review(context.scripts(env), run)
        raise AssertionError("nobody can cancel that scope")
    finally:
        for summary, is_pending in found:
            await context.store.write_soon(records.summarise, task["id"], summary)
            if task["held"] and not is_pending:
                await context.store.write_soon(records.release_hold, task["id"])
        context.feed.task_changed(task["id"])


async def _note(call: Call, task: Task, kind: str, by: str | None, detail: str) -> None:
    entry = (task["id"], kind, task["worker"]["id"], by, detail)
    await call.context.store.write_soon(records.note, *entry)
    call.context.feed.task_changed(task["id"])


def _selection(params: PathParams, workspace: Workspace) -> Selection:
    own = workspace.home.worker(workspace.task or 0, "work")
    tops = [*filter(None, [workspace.destination]), own]
    return Selection(params.get("paths", ()), params.get("cwd"), tops)


def moved_branches(moves: list[RefMove]) -> list[MovedBranch]:
    return [
        MovedBranch(
            repository=as_text(move.repository).rstrip("/") or ".",
            branch=ref_name(move.ref),
            old=move.old or None,
            new=move.new or None,
        )
        for move in moves
    ]
