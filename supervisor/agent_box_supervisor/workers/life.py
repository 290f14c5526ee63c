"""One worker's life, once the pool has admitted it: prepare, run each step, collect, record."""

from contextlib import suppress
from dataclasses import replace

import anyio

from agent_box.core.host.git_hazards import SEARCH_SECONDS

from ..common.errors import as_box_error
from ..common.logging import log
from ..common.threads import in_thread
from . import project_file, recording
from .live_worker import LiveWorker, Result
from .spending import OVERRUN
from .steps import Step

UNCHECKED_GIT = (
    "The search for git files that the worker created or changed did not finish. They can make git "
    "run programs: look at each .git folder there before you use git."
)
STALE_VERDICT = (
    "This changed files after the task's check had run, so its verdict is of the files as they "
    "were. Give `exec` a --check to judge them again."
)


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
            with suppress(Exception):  # Or the user's next edits would count as its work.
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
        worker.project_file = await in_thread(lambda: project_file.Watch(folder))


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
    """Find what the worker left. Neither search failing keeps the other from being made."""
    try:
        await _leave_workspace(worker)
    except Exception:
        log.exception("could not see what was left", worker=worker.id)
    budget = worker.tally["meter"]["budget"] if worker.tally else None
    if budget and budget["used"] > 1 and not worker.stopped:
        worker.warn(OVERRUN)
    planted = [UNCHECKED_GIT]
    try:
        with anyio.move_on_after(SEARCH_SECONDS * 3):
            planted = await in_thread(lambda: _planted(worker))
    except Exception:
        log.exception("could not search for git files", worker=worker.id)
    for warning in planted:
        worker.warn(warning)


async def _leave_workspace(worker: LiveWorker) -> None:
    # Each refers to the other, and a long overlapping series would otherwise never be freed.
    neighbours, worker.neighbours = worker.neighbours, []
    notes = [
        f"Worker #{other.id} ran in the same folder as #{worker.id}. A snapshot cannot tell who "
        "wrote what, so these changes may hold some of its."
        for other in neighbours
        if other.id and not other.refusal
    ]
    workspace, findings = worker.request.workspace, worker.findings
    findings.summary, warnings = await workspace.leave(worker.scripts, findings, notes)
    for warning in warnings:
        worker.warn(warning)
    changes = findings.facts.get("changes")
    if worker.request.outdates_verdict and changes and changes["files"]:
        worker.warn(STALE_VERDICT)


def _planted(worker: LiveWorker) -> list[str]:
    """Warnings about files that git or a later task would obey."""
    watches = worker.project_file.warnings() if worker.project_file else []
    return watches + (worker.first_sandbox.planted() if worker.first_sandbox else [])
