"""Writes how a worker ended. Nothing here raises: a failure costs that one worker its result."""

from dataclasses import replace
from functools import partial

from agent_box.core.database.schema import timestamp
from agent_box.core.profiles.files import remove_tree
from agent_box.text.messages import holds
from agent_box.text.messages.storage import ENDING_NOT_RECORDED, FINDINGS_NOT_RECORDED
from agent_box_protocol.states import advance

from ..common.errors import as_box_error
from ..common.logging import log
from ..common.size_limits import shorten_text
from ..common.threads import in_thread
from ..events.entries import ended_event
from ..events.progress import clip
from ..store import records
from ..store.records import Db
from ..store.rows import Ending, Findings
from .live_worker import MESSAGE_CHARS, LiveWorker


async def end(worker: LiveWorker) -> None:
    """Commit the ending, and only then show it and free the slot."""
    ending = Ending("failed", max(timestamp(), worker.start.launched_at))
    try:
        worker.announce_start()
        whole = _ending(worker, ending)
        await worker.write(_record_ending, worker, whole)
        ending = whole
    except Exception as error:
        cause = as_box_error(error, worker.context.home).message
        ending = replace(ending, error=ENDING_NOT_RECORDED(cause=cause))
        worker.recorded = False
    worker.ending = ending
    worker.started.set()
    worker.ended.set()
    worker.context.feed.task_changed(worker.start.task)


async def answer(worker: LiveWorker) -> None:
    """Commit what the worker left, which puts its result in the inbox, and end its log."""
    worker.result_seen = worker.waiting_clients > 0
    try:
        if worker.recorded:
            await worker.write(records.answer, worker.start, worker.findings, worker.result_seen)
        worker.is_answered = True
        if worker.reporter:
            worker.reporter.log.append(ended_event(worker.view()))
    except Exception as error:
        cause = as_box_error(error, worker.context.home).message
        held = worker.findings.facts.get("held")
        worker.findings = Findings(warnings=[FINDINGS_NOT_RECORDED(cause=cause)])
        if held:
            worker.findings.facts["held"], worker.findings.summary = held, {"held": held}
        worker.is_answered = True
        worker.recorded = False


async def forget(worker: LiveWorker) -> None:
    """Remove every trace of a worker that was refused."""
    if not (worker.numbered.is_set() and worker.refusal):
        return
    log.info("not started", worker=worker.id, kind=worker.refusal.kind)
    try:
        await in_thread(partial(remove_tree, worker.context.home.worker(worker.id)))
    except Exception as failure:  # What refused the start may refuse a thread or `rm` too.
        log.warning("folder left", worker=worker.id, reason=str(failure))
    try:
        await worker.write(records.forget, worker.start)
    except Exception:
        log.exception("not recorded", worker=worker.id)
        worker.recorded = False


async def write_again(worker: LiveWorker) -> None:
    """Write all of a finished worker that is not `recorded`. This waits for the database."""
    try:
        await worker.context.store.write_or_withdraw(_record_everything, worker)
    except Exception as error:
        reason = as_box_error(error, worker.context.home).message
        log.error("not recorded", worker=worker.id, reason=reason)
    else:
        worker.recorded = True


def _ending(worker: LiveWorker, bare: Ending) -> Ending:
    result, stop = worker.result, worker.stopped
    cause, error = "failed" if result.failed else "succeeded", result.error
    if stop:
        cause, error = stop.cause, stop.error
    return replace(
        bare,
        state=advance("running", cause),
        exit_code=result.exit_code,
        elapsed_ms=worker.elapsed_ms,
        report=result.report and shorten_text(result.report),
        error=error and clip(shorten_text(error), MESSAGE_CHARS),
        limits=worker.first_sandbox.limits if worker.first_sandbox else None,
        progress=worker.reporter.tracker.progress.copy() if worker.reporter else bare.progress,
    )


async def _record_ending(db: Db, worker: LiveWorker, ending: Ending) -> None:
    stopped_by = worker.stopped.by if worker.stopped else None
    if worker.stopped:  # It may have been stopped between making its folder and recording that.
        await records.started(db, worker.start, worker.request.settings)
    await records.end(db, worker.start, ending, stopped_by, worker.closes_task)
    if ending.state == "cancelled" and worker.request.settings["workspace"] == "copy":
        # No later supervisor looks at a cancelled worker, so a crash must find its work held.
        held = holds.DID_NOT_END_WELL(task=worker.start.task, id=worker.id)
        await records.summarise(db, worker.start.task, {"held": held})
    if worker.findings.facts:
        await records.save_facts(db, worker.id, worker.findings.facts)


async def _record_everything(db: Db, worker: LiveWorker) -> None:
    if worker.ending is None:
        await records.forget(db, worker.start)
        return
    if worker.resume_state is not worker.request.resume and worker.resume_state is not None:
        await records.remember(db, worker.id, worker.resume_state)
    await _record_ending(db, worker, worker.ending)
    await records.answer(db, worker.start, worker.findings, worker.result_seen)
