"""Giving one job to several profiles, as separate tasks that start together or not at all."""

import hashlib
from contextlib import AsyncExitStack
from typing import Any

from agent_box_protocol.errors import BoxError
from agent_box_protocol.methods import RunEachParams, RunParams, Started

from ...common.size_limits import shorten_worker
from ...common.threads import in_thread
from ...store import queries
from ...tasks import views
from ...workers.request import WorkerRequest, first_request
from ...workers.steps import Step, plan_steps
from ..server import Call
from .starting import explain

MAX_PROFILES = 64


async def run_each(call: Call, params: RunEachParams) -> Started:
    runs, context = _runs(params), call.context

    def plan() -> list[tuple[WorkerRequest, list[Step]]]:
        requests = [first_request(context.home, run) for run in runs]
        return [(request, plan_steps(request)) for request in requests]

    async with AsyncExitStack() as stack:
        if "key" in params:
            await stack.enter_async_context(context.locks.hold("key", params["key"]))
            earlier = [await context.store.read(queries.id_with_key, run["key"]) for run in runs]
            if all(earlier):
                found = [await views.worker(call.pool, number) for number in earlier if number]
                return {"workers": [shorten_worker(worker, listed=True) for worker in found]}
        for run in runs:
            # A clone's sandbox is otherwise first planned once the clone is made. By then the
            # others would be under way, though this one's agent may not even be installed.
            await explain(call, run)
        started = await call.pool.admit_all(await in_thread(plan))
    return {"workers": [shorten_worker(worker.view(), listed=True) for worker in started]}


def _runs(params: RunEachParams) -> list[RunParams]:
    shared: Any = dict(params)
    names = shared.pop("profiles")
    if not 0 < len(names) <= MAX_PROFILES or "profile" in params:
        raise BoxError("invalid", f"Name 1 to {MAX_PROFILES} `profiles`, and no `profile`.")
    if "argv" in params:
        raise BoxError("invalid", "Several profiles are for comparing agents. Give them a prompt.")
    if not (params.get("worktree") or params.get("scratch")):
        message = "In one folder the agents would overwrite each other's work."
        raise BoxError("invalid", f"{message} Add --worktree, which gives each its own clone.")
    runs: list[RunParams] = [shared | {"profile": name} for name in names]
    if "key" in params:
        for place, run in enumerate(runs):
            run["key"] = hashlib.sha256(f"{place}:{params['key']}".encode()).hexdigest()
    return runs
