"""What a starting supervisor repairs before it answers anyone."""

from contextlib import suppress

import anyio
import msgspec

from agent_box.core import database
from agent_box.core.database.schema import timestamp
from agent_box.core.settings.home import Home
from agent_box_protocol.errors import BoxError
from agent_box_protocol.objects import Progress, Worker
from agent_box_protocol.states import advance

from ..common.errors import as_box_error
from ..common.logging import log
from ..common.threads import in_thread
from ..events.entries import log_path
from ..events.progress import Tracker
from ..events.replay import stored_batches
from ..store import queries, records
from ..store.connection import Store
from ..store.rows import Ending, Findings, Start, to_wire
from ..workers.context import Context
from ..workspace import open_workspace
from ..workspace.review import summarise
from ..workspace.writing.commit import settle_all

SETTLE_SECONDS = 20
INTERRUPTED = "The supervisor went away while this worker ran, and the worker was killed with it."


async def recover(home: Home, store: Store) -> list[Worker]:
    """End the workers that died with the last supervisor. Their stored pids are never signalled."""
    try:
        await store.change(database.import_earlier, home)
    except BoxError as error:
        log.warning("earlier history not imported", reason=error.message)
    workers = []
    for start, ending, findings in await store.read(queries.unanswered):
        if ending.state == "running":
            ending = Ending(
                advance(ending.state, "supervisor_gone"),
                ending.exited_at or max(timestamp(), start.launched_at),
                error=INTERRUPTED,
                progress=_progress_from_log(home, start, findings),
            )
            await store.write(records.end, start, ending, None)
            log.warning("interrupted", worker=start.id)
        await store.write(records.answer, start, findings)
        workers.append(to_wire(start, ending, findings))
    return workers


def _progress_from_log(home: Home, start: Start, findings: Findings) -> Progress:
    """The gateway's last count goes to `findings`."""
    tracker = Tracker(counts_steps=start.agent_type != "command")
    with suppress(OSError, KeyError, TypeError):  # A damaged log gives what comes before that.
        for batch in stored_batches(log_path(home, start.id)):
            for entry in batch:
                if entry.kind not in ("output", "damaged"):
                    event = msgspec.json.decode(entry.line)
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
        return [it.task for it in settled], [*(it.message for it in settled), *troubles]
    return [], ["An apply or undo was cut short, and its drive does not answer. It waits."]


async def catch_up(context: Context, task_id: int) -> None:
    """Take a task's last snapshot if that was missed, and bring its row in line with its ledger."""
    async with context.locks.hold("task", task_id):
        found = await context.store.read(queries.task_of, task_id)
        if not found or found[0]["wait"] == "open" or found[0].get("opened"):
            return
        workspace = open_workspace(context.home, context.config, found[1], task_id)
        try:
            summary, _ = await workspace.review(context.scripts(), summarise, running=False)
            await context.store.write_soon(records.summarise, task_id, summary)
        except Exception as error:
            # Most often it has no snapshot. Any other cause is told to whoever asks for its diff.
            as_box_error(error, context.home)
    context.feed.task_changed(task_id)
