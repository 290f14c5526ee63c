"""Looking at workers, waiting for them and stopping them."""

from collections.abc import Mapping
from contextlib import aclosing, suppress
from math import inf
from typing import Any

import anyio
import anyio.lowlevel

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

from .. import launches, records, views
from ..brake import Stop
from ..event_log import replay
from ..fit import fit_worker, page, page_size
from ..requests import notification_lines
from ..server import Call

UNNAMED = "a client"


async def status(call: Call, params: IdParams) -> Worker:
    return fit_worker(await views.worker(call.pool, params["id"]))


async def cancel(call: Call, params: AskParams) -> Cancelled:
    pool, number, by = call.pool, params["id"], params.get("by", UNNAMED)
    if run := pool.find(number):
        try:
            stopped = await pool.stop(run, Stop("cancel", by))
        except BoxError as error:
            await pool.note_failed_stop(run.worker, by, error.message)
            raise
        worker = run.worker
    else:
        worker = await views.worker(pool, number)
        is_launch = worker["task"] is None and worker["state"] == "running"
        stopped = is_launch and await launches.stop(call.context, number, by)
    message = f"Worker #{number} {'was stopped' if stopped else 'is not running'}."
    answer: Cancelled = {"id": number, "cancelled": stopped, "message": message}
    if worker["task"] and not stopped:
        await pool.note_failed_stop(worker, by, message)
        if later := pool.running_in(worker["task"]):
            answer["follow_up"] = later.id
    return answer


async def wait(call: Call, params: WaitParams) -> Worker:
    number = params["id"]
    with anyio.move_on_after(params.get("timeout_ms", inf) / 1000):
        if run := call.pool.find(number):
            await run.finished.wait()
    worker = fit_worker(run.view()) if run and run.finished.is_set() else await status(call, params)
    if worker["task"] is None and worker["state"] == "running":
        with anyio.move_on_after(params.get("timeout_ms", inf) / 1000):
            await launches.wait(call.context, number)
        return await status(call, params)
    if worker["task"] and worker["state"] != "running" and params.get("take", True):
        with suppress(BoxError):  # On a full disk it stays in the inbox, and is still delivered.
            await call.context.store.write(records.take, number)
        call.context.feed.task_changed(worker["task"])
    return worker


async def watch(call: Call, params: WatchParams) -> Worker:
    pool, number, after = call.pool, params["id"], params.get("after", 0)
    run = pool.find(number)
    log = run.reporter.log if run and run.reporter else call.connection.own_log
    if log and log.worker_id == number and (run or log.has_tail):
        if run and run.ended.is_set():
            await run.finished.wait()
        batches = log.follow(after, live=params.get("follow", True))
    else:
        worker = await views.worker(pool, number)
        if worker["task"] is None:
            message = f"#{number} is an interactive launch, whose output stays in its terminal."
            raise BoxError("invalid", message)
        batches = replay(call.context.home, worker, after)
    kinds = params.get("kinds")
    async with aclosing(batches):
        async for batch in batches:
            if lines := [entry.line for entry in batch if kinds is None or entry.kind in kinds]:
                await call.connection.send(notification_lines(b"worker.event", lines))
            await anyio.lowlevel.checkpoint()
    return await status(call, params)


async def listing(call: Call, params: WorkerListParams) -> Workers:
    found = await _listed(call, params, page_size(params))
    if state := params.get("state"):  # A worker may have ended ahead of its row.
        running = state == "running"
        found["workers"] = [w for w in found["workers"] if (w["state"] == "running") == running]
    return found


async def inbox(call: Call, params: Page) -> Workers:
    return await _listed(call, {**params, "unseen": True}, page_size(params))


async def _listed(call: Call, filters: Mapping[str, Any], limit: int) -> Workers:
    stored = await call.context.store.read(records.workers, filters, limit + 1)
    workers, more = page([views.fresh_worker(call.pool, worker) for worker in stored], limit)
    return {"workers": workers, "more": more}
