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
from ..events.event_log import log_path, stored_batches
from ..events.progress import Tracker
from ..store import records
from ..store.connection import Store

INTERRUPTED = "The supervisor went away while this worker ran, and the worker was killed with it."


async def recover(home: Home, store: Store) -> list[Worker]:
    """End the workers that died with the last supervisor. Their stored pids are never signalled."""
    try:
        await store.read(history.import_earlier, home)
    except BoxError as error:
        log.warning("earlier history not imported", reason=error.message)
    workers = await store.read(records.unanswered)
    for worker in workers:
        if worker["state"] == "running":
            worker["state"] = advance(worker["state"], "supervisor_gone")
            worker["error"] = INTERRUPTED
            worker["exit_code"] = None
            worker["exited_at"] = worker["exited_at"] or max(timestamp(), worker["launched_at"])
            worker["progress"] = _progress_from_log(home, worker)
            await store.write(records.end, worker, None)
            log.warning("interrupted", worker=worker["id"])
        await store.write(records.answer, worker)
    return workers


def _progress_from_log(home: Home, worker: Worker) -> Progress:
    tracker = Tracker(counts_steps=worker["agent_type"] != "command")
    with suppress(OSError, msgspec.DecodeError):
        for batch in stored_batches(log_path(home, worker["id"])):
            for entry in batch:
                if entry.kind != "output":
                    event = msgspec.json.decode(entry.line)
                    tracker.apply(event, event["at"])
    return tracker.progress
