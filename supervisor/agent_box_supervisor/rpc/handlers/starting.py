"""Requests that start a worker."""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial

from agent_box.core.launch import project_hosts
from agent_box.text.messages import follow_up as messages
from agent_box.text.messages.upgrade import SUPERVISOR_FILES_REPLACED
from agent_box_protocol.errors import BoxError
from agent_box_protocol.methods import (
    CheckParams,
    ContinueParams,
    ExecParams,
    RunParams,
    StartParams,
)
from agent_box_protocol.objects import Explanation, Task, Worker

from ...common import own_build
from ...common.size_limits import shorten_worker
from ...common.threads import in_thread
from ...requests import WorkerRequest, check_request, exec_request, first_request, follow_up_request
from ...store import queries
from ...store.rows import TaskSettings
from ...tasks import views
from ...workers import explain as explaining
from ..server import Call
from .commenting import placed_comments
from .tasks import refuse_while_running


async def run(call: Call, params: RunParams) -> Worker:
    def request() -> WorkerRequest:
        return replace(first_request(call.context.home, params), batch_key=params.get("batch_key"))

    async def start() -> Worker:
        return await _start(call, request)

    return await _once(call, params, start)


async def follow_up(call: Call, params: ContinueParams) -> Worker:
    context = call.context

    async def start() -> Worker:
        task, _ = await views.task(call.pool, params["id"])
        async with context.locks.hold("task", task["id"]):
            task, settings = await views.task(call.pool, task["id"])
            refuse_while_running(task, messages.ORDERS_NOT_SENT())
            resume = await context.store.read(queries.latest_resume_state, task["id"])
            comments = await placed_comments(context, params, task["id"], settings)
            request = partial(
                follow_up_request, context.home, params, task, settings, resume, comments
            )
            return await _start(call, request)

    return await _once(call, params, start)


async def execute(call: Call, params: ExecParams) -> Worker:
    return await visit(call, params, params["id"], partial(exec_request, call.context.home, params))


async def check(call: Call, params: CheckParams) -> Worker:
    return await visit(
        call, params, params["id"], partial(check_request, call.context.home, params)
    )


async def visit(
    call: Call,
    params: StartParams,
    number: int,
    make_request: Callable[[Task, TaskSettings], WorkerRequest],
) -> Worker:
    """Start a worker with no agent in a task that is at rest."""
    context = call.context

    async def start() -> Worker:
        task, _ = await views.task(call.pool, number)
        async with context.locks.hold("task", task["id"]):
            task, settings = await views.task(call.pool, task["id"])
            refuse_while_running(task, messages.COMMAND_WOULD_INTERFERE())
            return await _start(call, partial(make_request, task, settings))

    return await _once(call, params, start)


async def explain(call: Call, params: RunParams) -> Explanation:
    request = await in_thread(lambda: first_request(call.context.home, params))
    await request.workspace.check(call.context.scripts(request.client_env))
    found = await in_thread(lambda: explaining.explain(request))
    of_project = (found["net"], request.home, request.hosts_project)
    found["allow_hosts"] = project_hosts.added_to(found["allow_hosts"], *of_project)
    return found


async def refuse_if_files_replaced() -> None:
    """An outdated supervisor is replaced only when idle, and new work would put that off."""
    if await in_thread(own_build.files_replaced):
        raise BoxError("busy", SUPERVISOR_FILES_REPLACED())


async def _once(call: Call, params: StartParams, start: Callable[[], Awaitable[Worker]]) -> Worker:
    """Start a worker, unless an earlier request with the same `key` already has."""
    if "key" not in params:
        return await start()
    async with call.context.locks.hold("key", params["key"]):
        earlier = await call.context.store.read(queries.id_with_key, params["key"])
        return shorten_worker(await views.worker(call.pool, earlier)) if earlier else await start()


async def _start(call: Call, make_request: Callable[[], WorkerRequest]) -> Worker:
    await refuse_if_files_replaced()
    started = await call.pool.admit(await in_thread(make_request))
    call.connection.own_log = started.reporter.log if started.reporter else None
    return shorten_worker(started.view())
