"""Landing a task on a branch of the user's."""

from functools import partial

from agent_box_protocol.methods import LandingPlan, LandingPlanParams, LandParams
from agent_box_protocol.objects import Task, Worker

from ...changes.landing.branch import BranchPlan
from ...changes.landing.target import look_at
from ...common.threads import in_thread
from ...requests import WorkerRequest
from ...requests.landing import land_request
from ...store.rows import TaskSettings
from ...tasks import views
from ...workers.landing.branching import commit_branch
from ...workers.landing.forges import PROGRAMS, forge_of
from ...workers.landing.remotes import remote_for
from ...workers.landing.users_git import open_users_git
from ...workspace.logged import LoggedWorkspace
from ..server import Call
from .starting import visit

MAX_BRANCHES = 200


async def land(call: Call, params: LandParams) -> Worker:
    return await visit(call, params, params["id"], partial(land_request, call.context.home, params))


async def plan(call: Call, params: LandingPlanParams) -> LandingPlan:
    context, env = call.context, params.get("client_env", {})
    task, settings = await views.task(call.pool, params["id"])
    request = await _usual_request(call, task, settings, env)
    workspace = request.workspace
    assert request.landing
    assert isinstance(workspace, LoggedWorkspace)
    top, target = await workspace.with_copy(
        context.scripts(env), lambda copy: (copy.task.log.top, look_at(copy.task, None))
    )
    git = await open_users_git(request, top)
    remote = remote_for(git, target.name)
    forge = remote and await forge_of(git, remote.url)
    return {
        "message": request.landing.message,
        "branch": target.name if target.ref else None,
        "branches": target.branches[:MAX_BRANCHES],
        "remote": remote.name if remote else None,
        "forge": forge.kind if forge and git.programs.find(PROGRAMS[forge.kind]) else None,
    }


async def commit_for_branch(
    call: Call, task: Task, settings: TaskSettings, plan: BranchPlan, env: dict[str, str]
) -> tuple[str, list[str]]:
    """For `task.apply` with a `branch`. Returns that branch's tip, and warnings."""
    request = await _usual_request(call, task, settings, env)
    assert request.landing
    return await commit_branch(call.context, request, plan, request.landing.message)


async def _usual_request(
    call: Call, task: Task, settings: TaskSettings, env: dict[str, str]
) -> WorkerRequest:
    params = LandParams(id=task["id"], client_env=env)
    return await in_thread(partial(land_request, call.context.home, params, task, settings))
