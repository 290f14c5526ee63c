"""What a starting supervisor repairs before it answers anyone."""

from contextlib import suppress

import anyio
import msgspec

from agent_box.core.database.schema import timestamp
from agent_box.core.settings.home import Home
from agent_box.text.messages import holds
from agent_box.text.messages.common import QUOTED
from agent_box.text.messages.storage import CUT_WRITE_WAITS
from agent_box.text.messages.task_state import DIED_WITH_SUPERVISOR
from agent_box_protocol.errors import BoxError
from agent_box_protocol.messages import Message, message_at
from agent_box_protocol.objects import Progress, Worker
from agent_box_protocol.states import advance

from ..changes.writing.commit import settle_all
from ..common.errors import as_box_error
from ..common.logging import log
from ..common.threads import in_thread
from ..events.entries import log_path
from ..events.progress import ProgressTracker
from ..events.replay import stored_batches
from ..store import queries, records
from ..store.connection import Store
from ..store.rows import Ending, Findings, Start, to_wire
from ..workers.context import Context
from ..workers.finish_hook import announce
from ..workers.pool import Pool
from ..workspace import Outcome, task_home
from . import views
from .concluding import conclude

SETTLE_SECONDS = 20


async def recover(home: Home, store: Store) -> list[Worker]:
    """End the workers that died with the last supervisor. Their stored pids are never signalled."""
    workers = []
    for start, ending, findings in await store.read(queries.unanswered):
        if ending.state == "running":
            ending = Ending(
                advance(ending.state, "supervisor_gone"),
                ending.exited_at or max(timestamp(), start.launched_at),
                error=DIED_WITH_SUPERVISOR(),
                progress=_progress_from_log(home, start, findings),
            )
            await store.write(records.end, start, ending, None)
            log.warning("interrupted", worker=start.id)
        found = await store.read(queries.task_of, start.id)
        if found and found[1]["workspace"] == "copy":
            # `catch_up` lifts this again if it finds that nothing waits to be applied.
            findings.facts["held"] = held = holds.CUT_SHORT(task=start.task)
            findings.summary = {"held": held}
        await store.write(records.answer, start, findings)
        workers.append(to_wire(start, ending, findings))
    await _hold_left_terminals(store)
    return workers


async def _hold_left_terminals(store: Store) -> None:
    """A terminal may have been left long ago, and nobody now expects its changes to arrive."""
    for task, _ in await store.read(queries.opened_tasks):
        found = await store.read(queries.task_of, task)
        is_default = found and found[1]["workspace"] == "copy"
        if found and is_default and not (found[0]["opened"] or found[0]["held"]):
            held = holds.ENDED_UNSUPERVISED(task=task)
            await store.write(records.summarise, task, {"held": held})


def _progress_from_log(home: Home, start: Start, findings: Findings) -> Progress:
    """Rebuild a worker's progress from its log, and put the gateway's last count in `findings`."""
    tracker = ProgressTracker(counts_steps=start.agent_type != "command")
    with suppress(OSError, KeyError, TypeError):  # A damaged log gives what comes before that.
        for batch in stored_batches(log_path(home, start.id)):
            for entry in batch:
                if entry.kind not in ("output", "damaged"):
                    event = msgspec.json.decode(entry.line)
                    if "message" in event:
                        event["text"] = message_at(event, "text")
                    tracker.apply(event, event["at"])
                    if "meter" in event:
                        findings.facts["meter"] = event["meter"] | {"complete": False}
    return tracker.progress


async def end_cut_writes(home: Home, store: Store) -> tuple[list[int], list[str]]:
    """Finish or take back each apply or undo that died with the last supervisor.

    Returns their tasks, and what to tell the user.
    """
    with anyio.move_on_after(SETTLE_SECONDS):
        settled, troubles = await in_thread(lambda: settle_all(home))
        for task, kind, folder, message in settled:
            await store.write(records.note, task, kind, None, None, folder)
            log.warning("write cut short", task=task, outcome=message)
        news = [*(it.message for it in settled), *troubles]
        coded: list[str] = [it if isinstance(it, Message) else QUOTED(text=it) for it in news]
        return [it.task for it in settled], coded
    return [], [CUT_WRITE_WAITS()]


async def catch_up(context: Context, task_id: int) -> None:
    """Record what a task's last worker left if that was missed, and bring its row up to date."""
    with context.catching_up.during(task_id):
        try:
            found = await context.store.read(queries.task_of, task_id)
            if found and not found[0]["opened"]:
                with suppress(BoxError):  # Its agent may have renewed the login at the last moment.
                    await in_thread(lambda: task_home.leave(context.home, task_id))
                hold = message_at(found[0], "held") or holds.CUT_SHORT(task=task_id)
                last = await context.store.read(queries.worker, found[0]["workers"][-1])
                ended = last if last and last["state"] in ("done", "failed") else None
                await conclude(context, *found, Outcome(hold, cut_short=ended))
        except Exception as error:
            as_box_error(error, context.home)  # Whoever asks for the task's diff hears the cause.
    context.feed.task_changed(task_id)


async def announce_recovered(pool: Pool, worker_id: int) -> None:
    """Run the finish hook once `catch_up` knows whether the worker's task holds anything."""
    context = pool.context
    try:
        announce(context.tasks, context.config, await views.worker(pool, worker_id))
    except BoxError as error:
        log.warning("on_finish did not start", worker=worker_id, reason=error.message)
