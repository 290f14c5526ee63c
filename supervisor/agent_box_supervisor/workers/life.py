"""One worker's life, once the pool has admitted it: prepare, run each step, collect, record."""

from dataclasses import replace

import anyio
import anyio.from_thread

from agent_box.core.host.git_hazards import SEARCH_SECONDS
from agent_box.core.launch.compose import client_umask
from agent_box.text.messages import copies, holds, quota, running, verdicts

from ..changes.entries import some
from ..common.errors import as_box_error
from ..common.logging import log
from ..common.threads import in_thread
from ..requests.project_file import ProjectFileMonitor
from ..store.rows import Findings
from ..workspace import Outcome, task_home
from . import recording
from .disk_guard import guard_disks
from .live_worker import LiveWorker, Result
from .steps import AgentStep, Step


async def live(worker: LiveWorker, steps: list[Step]) -> None:
    """Never raises, and is never cancelled from outside: every stop goes through its `stopper`."""
    with anyio.CancelScope(shield=True), worker.resources:
        worker.context.tasks.start_soon(guard_disks, worker)
        try:
            with worker.stopper.scope:
                for step in steps:
                    step.declare(worker)
                await _prepare(worker, steps)
                try:
                    await _run_steps(worker, steps)
                finally:
                    await worker.servers.stop(has_failed=worker.result.failed)
            # A stop counts only if it left a step unfinished. Otherwise the work ended first.
            worker.stopped = worker.stopper.reason if steps else None
            if not worker.numbered.is_set():
                await worker.take_number()
        except Exception as error:
            failure = as_box_error(error, worker.context.home)
            worker.result = Result(failed=True, report=worker.result.report, error=failure.message)
            worker.refusal = None if worker.started.is_set() else failure
        if worker.refusal:
            await _give_up_workspace(worker)
            await recording.forget(worker)
        else:
            await recording.end(worker)
            await _collect(worker)
            await recording.answer(worker)
    for event in (worker.numbered, worker.started, worker.ended, worker.finished):
        event.set()


async def _prepare(worker: LiveWorker, steps: list[Step]) -> None:
    """Make the task's own folder or bring it up to date, if it has one."""
    request, workspace = worker.request, worker.request.workspace
    if workspace.needs_preparing and not request.landing:  # A landing makes its own copies.
        await workspace.check(worker.scripts)
        await worker.take_number()
        assert worker.start.task
        workspace.is_only_judged = request.only_checks
        prepared = await workspace.prepare(
            worker.start.task, worker.scripts, for_agent=bool(request.prompt), sync=request.sync
        )
        worker.start = replace(worker.start, cwd=workspace.folder)
        for warning in prepared.warnings:
            worker.warn(warning)
        if prepared.conflicts:
            worker.warn(copies.AGENT_ASKED_TO_RESOLVE(files=some(prepared.conflicts)))
        for step in steps:
            if isinstance(step, AgentStep):
                step.tell_of_merge(prepared.merged, prepared.conflicts)
    for step in steps:
        if isinstance(step, AgentStep):
            await step.take_attachments(worker)
    # A copy that changes the project's file is held, so only the other workspaces need a warning.
    if request.prompt and request.settings["workspace"] != "copy" and (folder := workspace.folder):
        worker.project_file_monitor = await in_thread(lambda: ProjectFileMonitor(folder))


async def _run_steps(worker: LiveWorker, steps: list[Step]) -> None:
    """Takes each step off `steps` as it finishes, even if a stop arrives at that moment."""
    noted = 0  # the attempt of the check whose verdict the workspace has
    while steps:
        step = steps[0]
        try:
            await step.run(worker)
        finally:
            run = worker.findings.facts.get("check")
            is_of_task = not worker.request.landing  # A landing judges other files, by itself.
            if is_of_task and run and run["verdict"] and run["attempts"] != noted:
                noted = run["attempts"]
                worker.request.workspace.note_verdict(run)
            if step.finished:
                steps[:] = step.following(worker, steps[1:])


async def _collect(worker: LiveWorker) -> None:
    """Find the changed files and the planted files. Each search runs even if the other fails."""
    await _leave_workspace(worker)
    await _leave_home(worker)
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
    request, findings = worker.request, worker.findings
    run = findings.facts.get("check")
    outcome = Outcome(
        hold=_reason_to_hold(worker),
        check_failed=run is not None and run["verdict"] == "failed",
        has_check=bool(request.check) or request.task_has_check,
        verdict=request.earlier_verdict,
        only_checks=request.only_checks,
        is_visit=bool(request.task and request.argv),
        umask=client_umask(request.client_env) or 0,
        before_applying=lambda: anyio.from_thread.run_sync(_hold_if_stopped, worker),
    )
    if request.settings["workspace"] == "copy" and not request.task:
        findings.summary = {"held": None}  # A task that never got its copy holds nothing.
    try:
        warnings = await request.workspace.leave(worker.scripts, findings, outcome)
    except Exception as error:
        cause = as_box_error(error, request.home).message
        warnings = [copies.CHANGES_NOT_RECORDED(reason=cause)]
        if request.settings["workspace"] == "copy":
            held = holds.COULD_NOT_BE_APPLIED(task=worker.start.task, reason=cause)
            findings.facts["held"], findings.summary = held, {"held": held}
        if request.earlier_verdict:  # Nobody knows what the worker changed.
            findings.summary = (findings.summary or {}) | {"verdict": "stale"}
    for warning in warnings:
        worker.warn(warning)
    if request.only_checks:
        findings.files = []
    findings.verdict = (findings.summary or {}).get("verdict", request.earlier_verdict)
    if findings.verdict == "stale" != request.earlier_verdict and not run:
        worker.warn(verdicts.FILES_CHANGED(task=worker.start.task))


async def _leave_home(worker: LiveWorker) -> None:
    home, task = worker.request.home, worker.start.task
    if not task or not task_home.exists(home, task):
        return
    try:
        for warning in await in_thread(
            lambda: task_home.name_left_files(home, task, worker.id, worker.began_ns)
        ):
            worker.warn(warning)
        await in_thread(lambda: task_home.leave(home, task))
    except Exception as error:
        reason = as_box_error(error, home).message
        log.warning("home not left", worker=worker.id, reason=reason)


def _reason_to_hold(worker: LiveWorker) -> str | None:
    """Why the way that a worker ended keeps its work from being applied unasked."""
    request, task, run = worker.request, worker.start.task, worker.findings.facts.get("check")
    if request.earlier_hold:
        return request.earlier_hold
    if run and run["verdict"] == "failed":
        return holds.CHECK_DID_NOT_PASS(task=task)
    if not worker.ending or worker.ending.state != "done":
        return holds.DID_NOT_END_WELL(task=task, id=worker.id)
    return None


def _hold_if_stopped(worker: LiveWorker) -> str | None:
    """A stop that comes too late to end the work still keeps it from being applied."""
    if worker.stopper.begin_applying():
        return None
    return holds.STOPPED_BEFORE_APPLYING(task=worker.start.task, id=worker.id)


async def _give_up_workspace(worker: LiveWorker) -> None:
    """The worker was refused, so a new task's folder goes, and an old one's is as it was."""
    workspace = worker.request.workspace
    try:
        if task := worker.request.task:
            outcome = Outcome(hold=holds.DID_NOT_END_WELL(task=task, id=worker.id))
            await workspace.leave(worker.scripts, Findings(), outcome)
        elif workspace.task:
            await in_thread(workspace.remove)
    except Exception as error:
        reason = as_box_error(error, worker.context.home).message
        log.warning("workspace not given up", worker=worker.id, reason=reason)


def _planted(worker: LiveWorker) -> list[str]:
    """Warnings about files that git or a later task would obey."""
    monitor, sandbox = worker.project_file_monitor, worker.first_sandbox
    return (monitor.warnings() if monitor else []) + (sandbox.git_warnings() if sandbox else [])
