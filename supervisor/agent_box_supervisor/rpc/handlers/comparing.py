"""Giving one job to several profiles, as separate tasks that start together or not at all."""

from contextlib import AsyncExitStack

from agent_box_protocol.methods import RunEachParams, Started

from ...common.size_limits import shorten_worker
from ...common.threads import in_thread
from ...requests import first_request
from ...requests.comparison import run_for_each_profile
from ...store import queries
from ...tasks import views
from ..server import Call
from .starting import explain, refuse_if_files_replaced


async def run_each(call: Call, params: RunEachParams) -> Started:
    runs, context = run_for_each_profile(params), call.context
    async with AsyncExitStack() as stack:
        if "key" in params:
            await stack.enter_async_context(context.locks.hold("key", params["key"]))
            earlier = [await context.store.read(queries.id_with_key, run["key"]) for run in runs]
            if all(earlier):
                found = [await views.worker(call.pool, number) for number in earlier if number]
                return {"workers": [shorten_worker(worker, listed=True) for worker in found]}
        await refuse_if_files_replaced()
        for run in runs:
            # Plan each sandbox now, to find out early if, say, an agent is not installed. A clone's
            # sandbox is otherwise planned after the clone is made, when the others already run.
            await explain(call, run)
        requests = await in_thread(lambda: [first_request(context.home, run) for run in runs])
        started = await call.pool.admit_all(requests)
    return {"workers": [shorten_worker(worker.view(), listed=True) for worker in started]}
