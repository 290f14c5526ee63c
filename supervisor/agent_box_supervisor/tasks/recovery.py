"""What a starting supervisor repairs before it answers anyone."""

from contextlib import suppress

import msgspec

from agent_box import history
from agent_box.history.database import timestamp
from agent_box.settings.home import Home
from agent_box_protocol.errors import BoxError
from agent_box_protocol.objects import Progress, Worker
from agent_box_protocol.states import advance

from ..common.logging import log
from ..events.entries import log_path
from ..events.progress import Tracker
from ..events.replay import stored_batches
from ..store import queries, records
from ..store.connection import Store
from ..store.rows import Ending, Start, to_wire

INTERRUPTED = "The supervisor went away while this worker ran, and the worker was killed with it."


async def recover(home: Home, store: Store) -> list[Worker]:
    """End the workers that died with the last supervisor. Their stored pids are never signalled."""
    try:
        await store.change(history.import_earlier, home)
    except BoxError as error:
        log.warning("earlier history not imported", reason=error.message)
    workers = []
    for start, ending, findings in await store.read(queries.unanswered):
        if ending.state == "running":
            ending = Ending(
                advance(ending.state, "supervisor_gone"),
                ending.exited_at or max(timestamp(), start.launched_at),
                error=INTERRUPTED,
                progress=_progress_from_log(home, start),
            )
            await store.write(records.end, start, ending, None)
            log.warning("interrupted", worker=start.id)
        await store.write(records.answer, start, findings)
        workers.append(to_wire(start, ending, findings))
    return workers


def _progress_from_log(home: Home, start: Start) -> Progress:
    tracker = Tracker(counts_steps=start.agent_type != "command")
    with suppress(OSError, KeyError, TypeError):  # A damaged log gives what comes before that.
        for batch in stored_batches(log_path(home, start.id)):
            for entry in batch:
                if entry.kind not in ("output", "damaged"):
                    event = msgspec.json.decode(entry.line)
                    tracker.apply(event, event["at"])
    return tracker.progress
