"""Looking at workers, waiting for them and stopping them."""

import json
import os
from collections.abc import Mapping
from contextlib import aclosing, suppress
from math import inf
from typing import Any

import anyio
import anyio.lowlevel

from agent_box.text.messages import task_state
from agent_box.text.messages.wire import PROJECT_NOT_ABSOLUTE
from agent_box_protocol.errors import BoxError
from agent_box_protocol.methods import (
    AskParams,
    Cancelled,
    IdParams,
    Page,
    WaitParams,
    WatchParams,
    WorkerListParams,
    Workers,
)
from agent_box_protocol.objects import Worker

from ...common.paths import as_text
from ...common.size_limits import page, page_size, shorten_worker
from ...common.threads import in_thread
from ...events.entries import for_watcher
from ...events.replay import replay
from ...requests.project_file import project_top
from ...store import queries, records
from ...tasks import launches, views
from ...tasks.outside_edits import notice_edits
from ...workers.live_worker import LiveWorker
from ...workers.stopping import Stop
from ..messages import notification_lines
from ..server import Call

UNNAMED = "a client"


async def status(call: Call, params: IdParams) -> Worker:
    return shorten_worker(await _with_edits(call, await views.worker(call.pool, params["id"])))


async def _with_edits(call: Call, worker: Worker) -> Worker:
    is_outdated = await notice_edits(call.pool, [worker])
    return await views.worker(call.pool, worker["id"]) if is_outdated else worker


async def cancel(call: Call, params: AskParams) -> Cancelled:
    pool, number, by = call.pool, params["id"], params.get("by", UNNAMED)
    if isinstance(found := await views.locate(pool, number), LiveWorker):
        try:
            stopped = await pool.stop(found, Stop("cancel", by))
        except BoxError as error:
            await pool.note_failed_stop(found.view(), by, error.message)
            raise
        worker = found.view()
    else:
        worker = found
        is_launch = worker["task"] is None and worker["state"] == "running"
        stopped = is_launch and await launches.stop(call.context, number, by)
    message = (task_state.WORKER_WAS_STOPPED if stopped else task_state.WORKER_NOT_RUNNING)(
        id=number
    )
    answer: Cancelled = {"id": number, "cancelled": stopped, "message": message}
    if stopped and isinstance(found, LiveWorker) and not found.recorded:
        answer["recorded"] = False
        answer["message"] = task_state.STOP_NOT_YET_RECORDED(id=number)
    if worker["task"] and not stopped:
        await pool.note_failed_stop(worker, by, message)
        if later := pool.running_in(worker["task"]):
            answer["follow_up"] = later.id
    return answer


async def wait(call: Call, params: WaitParams) -> Worker:
    number, take = params["id"], params.get("take", True)
    found = await views.locate(call.pool, number)
    with anyio.move_on_after(params.get("timeout_ms", inf) / 1000):
        if isinstance(found, LiveWorker):
            found.waiting_clients += take
            try:
                await found.finished.wait()
            finally:
                found.waiting_clients -= take
            take = take and not found.result_seen
        elif found["state"] == "running":
            await launches.wait(call.context, number)
            found = await views.locate(call.pool, number)
    worker = await views.settled(call.pool, found)
    # A worker that has only just ended has looked at its folder itself.
    worker = shorten_worker(
        worker if isinstance(found, LiveWorker) else await _with_edits(call, worker)
    )
    if worker["task"] and worker["state"] != "running" and take:
        with suppress(BoxError):  # On a full disk it stays in the inbox, and is still delivered.
            await call.context.store.write_soon(records.take, number)
        call.context.feed.task_changed(worker["task"])
    return worker


async def watch(call: Call, params: WatchParams) -> Worker:
    pool, number, after = call.pool, params["id"], params.get("after", 0)
    found, log = await views.locate(pool, number), call.connection.own_log
    live = params.get("follow", True)
    if isinstance(found, LiveWorker) and found.reporter:
        await views.settled(pool, found)
        batches = found.reporter.log.follow(after, live=live)
    elif log and log.worker_id == number and log.has_tail:
        batches = log.follow(after, live=live)
    elif (worker := await views.settled(pool, found))["task"]:
        batches = replay(call.context.home, worker, after)
    else:
        raise BoxError("invalid", task_state.LAUNCH_HAS_NO_EVENTS(id=number))
    kinds, raw = params.get("kinds"), params.get("raw", False)
    async with aclosing(batches):
        async for batch in batches:
            parts = []
            for entry in batch:
                if kinds is None or entry.kind in kinds:
                    event, data = for_watcher(call.context.home, number, entry, raw=raw)
                    parts += [notification_lines(b"worker.event", [event]), data]
            await call.connection.send(b"".join(parts))
            await anyio.lowlevel.checkpoint()
    return shorten_worker(await views.settled(pool, found))


async def listing(call: Call, params: WorkerListParams) -> Workers:
    limit, state = page_size(params), params.get("state")
    filters = dict(params)
    if "project" in params:
        filters["project"] = await project_filter(params["project"])
    found = await _listed(call, filters, limit)
    if not state:
        return found
    # The query files a worker under the state of its row, which may be behind it or ahead of it.
    oldest = found["workers"][-1]["id"] if found["more"] else 0
    by_id = {worker["id"]: worker for worker in found["workers"]}
    if others := [live.id for live in call.pool.stored_otherwise() if live.id > oldest]:
        in_any_state = {name: filters[name] for name in filters if name != "state"}
        also = await _listed(call, in_any_state | {"ids": json.dumps(others)}, len(others))
        by_id |= {worker["id"]: worker for worker in also["workers"]}
    newest_first = (by_id[number] for number in sorted(by_id, reverse=True))
    workers, more = page([worker for worker in newest_first if _is_in(worker, state)], limit)
    return {"workers": workers, "more": more or found["more"]}


async def project_filter(folder: str) -> str:
    """The top of the project that holds `folder`, as the queries compare it."""
    if "\0" in folder or not os.path.isabs(folder):
        raise BoxError("invalid", PROJECT_NOT_ABSOLUTE(given=repr(folder)))
    return as_text(await in_thread(lambda: project_top(os.path.realpath(folder)))).rstrip("/")


def _is_in(worker: Worker, state: str) -> bool:
    return worker["state"] != "running" if state == "ended" else worker["state"] == state


async def inbox(call: Call, params: Page) -> Workers:
    return await _listed(call, {**params, "unseen": True}, page_size(params))


async def _listed(call: Call, filters: Mapping[str, Any], limit: int) -> Workers:
    stored = await call.context.store.read(queries.workers, filters, limit + 1)
    if await notice_edits(call.pool, stored, for_list=True):
        stored = await call.context.store.read(queries.workers, filters, limit + 1)
    workers, more = page([views.fresh_worker(call.pool, worker) for worker in stored], limit)
    return {"workers": workers, "more": more}
