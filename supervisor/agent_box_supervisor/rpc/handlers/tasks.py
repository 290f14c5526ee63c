"""Looking at tasks and closing them."""

from agent_box.core.database.schema import timestamp
from agent_box.text.messages import task_state
from agent_box_protocol.errors import BoxError
from agent_box_protocol.methods import AskParams, CloseParams, IdParams, TaskListParams, Tasks
from agent_box_protocol.objects import Task

from ...common.size_limits import page, page_size
from ...store import queries, records
from ...tasks import views
from ...tasks.discards import notice_discards
from ...tasks.merges import notice_merges
from ...tasks.outside_edits import notice_edits
from ...tasks.searching import matching_tasks
from ..server import Call
from . import workers

_CLOSED_ALREADY = {
    "done": task_state.CLOSED_AS_DONE_ALREADY,
    "dropped": task_state.CLOSED_AS_DROPPED_ALREADY,
}


async def status(call: Call, params: IdParams) -> Task:
    task = await _stored(call, params)
    is_merged = await notice_merges(call.pool, [task])
    is_edited = await notice_edits(call.pool, [task["worker"]])
    is_discarded = await notice_discards(call.pool, [task])
    return await _stored(call, params) if is_merged or is_edited or is_discarded else task


async def _stored(call: Call, params: IdParams) -> Task:
    return (await views.task(call.pool, params["id"]))[0]


async def listing(call: Call, params: TaskListParams) -> Tasks:
    limit = page_size(params)
    filters = {"state": "open", **params}
    if "since_ms" in params:
        filters["since"] = timestamp(ago_ms=params["since_ms"])
    if "project" in params:
        filters["project"] = await workers.project_filter(params["project"])
    if params.get("search", "").strip():
        filters["ids"] = records.dump(await matching_tasks(call.context, params["search"]))
    stored = await call.context.store.read(queries.tasks, filters, limit + 1)
    is_merged = await notice_merges(call.pool, stored)
    is_edited = await notice_edits(call.pool, [task["worker"] for task in stored], for_list=True)
    still_open = [task for task in stored if task["state"] == "open"]
    if await notice_discards(call.pool, still_open) or is_merged or is_edited:
        stored = await call.context.store.read(queries.tasks, filters, limit + 1)
    tasks, more = page([views.fresh_task(call.pool, task) for task in stored], limit)
    return {"tasks": tasks, "more": more}


async def close(call: Call, params: CloseParams) -> Task:
    outcome, by = params.get("outcome", "done"), params.get("by", workers.UNNAMED)
    number = (await _stored(call, params))["id"]
    async with call.context.locks.hold("task", number):
        task = await _stored(call, params)
        if task["state"] not in ("open", outcome):
            raise BoxError("conflict", _CLOSED_ALREADY[task["state"]](id=number))
        if_running, worker = params.get("if_running", "refuse"), task["worker"]
        if if_running == "refuse" and task["state"] == "open":
            refuse_while_running(task, task_state.CLOSING_NEEDS_A_CHOICE())
        elif if_running == "stop" and task["wait"] == "open":
            # A stopped command's task would close itself, and with another outcome.
            if live := call.pool.find(worker["id"]):
                live.closes_task = False
            if not (await workers.cancel(call, {"id": worker["id"], "by": by}))["cancelled"]:
                message = task_state.ENDED_BEFORE_THE_STOP(id=worker["id"], task=number)
                raise BoxError("conflict", message)
        await call.context.store.write(records.close, number, outcome, by)
    call.context.feed.task_changed(number)
    return await _stored(call, params)


async def reopen(call: Call, params: AskParams) -> Task:
    number = (await _stored(call, params))["id"]
    async with call.context.locks.hold("task", number):
        await call.context.store.write(records.reopen, number, params.get("by", workers.UNNAMED))
    call.context.feed.task_changed(number)
    return await _stored(call, params)


def refuse_while_running(task: Task, why: str) -> None:
    """Raises `BoxError` if a worker or a terminal has the task. `why` is a coded sentence."""
    if task["wait"] == "open":
        number = task["worker"]["id"]
        message = task_state.WORKER_STILL_RUNNING(id=number, why=why)
        raise BoxError("still_running", message, running=[number])
    if session := task["opened"]:
        message = task_state.TASK_OPEN_IN_TERMINAL(id=task["id"], session=session, why=why)
        raise BoxError("still_running", message, running=[session])
