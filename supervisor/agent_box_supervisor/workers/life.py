"""One worker's life, once the pool has admitted it: prepare, run each step, collect, record."""

from contextlib import suppress
from dataclasses import replace

import anyio

from agent_box.core.host.git_hazards import SEARCH_SECONDS
from agent_box.text.messages import check, pool, quota, running

from ..common.errors import as_box_error
from ..common.logging import log
from ..common.threads import in_thread
from ..requests.project_file import ProjectFileMonitor
from . import recording
from .live_worker import LiveWorker, Result
from .steps import Step


async def live(worker: LiveWorker, steps: list[Step]) -> None:
    """Never raises, and is never cancelled from outside: every stop goes through its `stopper`."""
    with anyio.CancelScope(shield=True), worker.resources:
        try:
            with worker.stopper.scope:
                for step in steps:
                    step.declare(worker)
                await _prepare(worker)
                await _run_steps(worker, steps)
            # A stop counts only if it left a step unfinished. Otherwise the work ended first.
            worker.stopped = worker.stopper.reason if steps else None
            if not worker.numbered.is_set():
                await worker.take_number()
        except Exception as error:
            failure = as_box_error(error, worker.context.home)
            worker.result = Result(failed=True, report=worker.result.report, error=failure.message)
            worker.refusal = None if worker.started.is_set() else failure
        if worker.refusal:
            # Leave the workspace, or the user's next edits would count as this worker's.
            with suppress(Exception):
                await _leave_workspace(worker)
            await recording.forget(worker)
        else:
            await recording.end(worker)
            await _collect(worker)
            await recording.answer(worker)
    for event in (worker.numbered, worker.started, worker.ended, worker.finished):
        event.set()


async def _prepare(worker: LiveWorker) -> None:
    """Make the task's own folder, if it is to have one and does not yet."""
    workspace = worker.request.workspace
    if workspace.folder is None:
        await workspace.check(worker.scripts)
        await worker.take_number()
        for warning in await workspace.create(worker.id, worker.scripts):
            worker.warn(warning)
        worker.start = replace(worker.start, cwd=workspace.folder)
    if worker.request.prompt and (folder := workspace.folder):
        worker.project_file_monitor = await in_thread(lambda: ProjectFileMonitor(folder))


async def _run_steps(worker: LiveWorker, steps: list[Step]) -> None:
    """Takes each step off `steps` as it finishes, even if a stop arrives at that moment."""
    while steps:
        step = steps[0]
        try:
            await step.run(worker)
        finally:
            if step.finished:
                steps[:] = step.following(worker, steps[1:])


async def _collect(worker: LiveWorker) -> None:
    """Find the changed files and the planted files. Each search runs even if the other fails."""
    try:
        await _leave_workspace(worker)
    except Exception:
        log.exception("could not see what was left", worker=worker.id)
    budget = worker.tally["meter"]["budget"] if worker.tally else None
    if budget and budget["used"] > 1 and not worker.stopped:
        worker.warn(quota.BUDGET_OVERRUN())
    planted: list[str] = [running.GIT_SEARCH_UNFINISHED()]
    try:
        with anyio.move_on_after(SEARCH_SECONDS * 3):
            planted = await in_thread(lambda: _planted(worker))
    except Exception:
        log.exception("could not search for git files", worker=worker.id)
    for warning in planted:
        worker.warn(warning)


async def _leave_workspace(worker: LiveWorker) -> None:
    # Neighbours refer to each other. Without this, a long series of workers that overlap in time
    # would never be freed.
    neighbours, worker.neighbours = worker.neighbours, []
    notes = [
        pool.FOLDER_WAS_SHARED(other=other.id, id=worker.id)
        for other in neighbours
        if other.id and not other.refusal
    ]
    workspace, findings = worker.request.workspace, worker.findings
    findings.summary, warnings = await workspace.leave(worker.scripts, findings, notes)
    for warning in warnings:
        worker.warn(warning)
    changes = findings.facts.get("changes")
    if worker.request.outdates_verdict and changes and changes["files"]:
        worker.warn(check.VERDICT_OUTDATED())


def _planted(worker: LiveWorker) -> list[str]:
    """Warnings about files that git or a later task would obey."""
    monitor, sandbox = worker.project_file_monitor, worker.first_sandbox
    return (monitor.warnings() if monitor else []) + (sandbox.planted() if sandbox else [])
