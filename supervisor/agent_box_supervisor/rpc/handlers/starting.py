"""Requests that start a worker."""

from collections.abc import Awaitable, Callable
from functools import partial

from agent_box_protocol.methods import ContinueParams, RunParams, StartParams
from agent_box_protocol.objects import Explanation, Worker

from ...common.size_limits import fit_worker
from ...store import records
from ...tasks import views
from ...workers import sandboxes
from ...workers.context import in_thread
from ...workers.request import Order, first_order, follow_up_order
from ..server import Call
from .tasks import refuse_while_running


async def run(call: Call, params: RunParams) -> Worker:
    async def start() -> Worker:
        return await _start(call, lambda: first_order(call.context.home, params))

    return await _once(call, params, start)


async def follow_up(call: Call, params: ContinueParams) -> Worker:
    context = call.context

    async def start() -> Worker:
        task, _ = await views.task(call.pool, params["id"])
        async with context.locks.hold("task", task["id"]):
            task, setup = await views.task(call.pool, task["id"])
            refuse_while_running(task, "New orders cannot reach it.")
            memo = await context.store.read(records.latest_memo, task["id"])
            order = partial(follow_up_order, context.home, params, task, setup, memo)
            return await _start(call, order)

    return await _once(call, params, start)


async def explain(call: Call, params: RunParams) -> Explanation:
    return await in_thread(lambda: sandboxes.explain(first_order(call.context.home, params)))


async def _once(call: Call, params: StartParams, start: Callable[[], Awaitable[Worker]]) -> Worker:
    if "key" not in params:
        return await start()
    async with call.context.locks.hold("key", params["key"]):
        earlier = await call.context.store.read(records.id_with_key, params["key"])
        return fit_worker(await views.worker(call.pool, earlier)) if earlier else await start()


async def _start(call: Call, make_order: Callable[[], Order]) -> Worker:
    def prepare() -> tuple[Order, sandboxes.Box | None]:
        order = make_order()
        return order, None if order.scratch or order.worktree else sandboxes.build_box(order)

    started = await call.pool.start(*await in_thread(prepare))
    call.connection.own_log = started.reporter.log if started.reporter else None
    return fit_worker(started.view())
