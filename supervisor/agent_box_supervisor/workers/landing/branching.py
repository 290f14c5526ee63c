"""`apply --branch`: each of the new branch's commits passes the user's hooks and is signed."""

from dataclasses import replace

import anyio

from agent_box.text.messages import common, running
from agent_box.text.messages import landing as messages
from agent_box_protocol.errors import BoxError

from ...changes.entries import some
from ...changes.landing.branch import BranchPlan
from ...changes.landing.drafts import Draft
from ...process.scripts import MAX_SECONDS
from ...requests import WorkerRequest
from ...store.rows import Findings
from ...workspace.logged import LoggedWorkspace
from ..context import Context
from ..network import WorkerNetwork
from .copies import copy_with
from .hooks import Hooks
from .signing import signs, write_commit
from .texts import tidy
from .users_git import open_users_git

_SET_UP_AND_CHECK = 'sh -c "$1" && sh -c "$2"'


async def commit_branch(
    context: Context, request: WorkerRequest, plan: BranchPlan, message: str
) -> tuple[str, list[str]]:
    """Returns the tip of the branch that is yet to be made, and warnings. Raises `BoxError`."""
    workspace = request.workspace
    assert isinstance(workspace, LoggedWorkspace), "only a task with a log has a plan"
    git = await open_users_git(request, plan.top)
    hooks = Hooks(context, request, workspace, git, WorkerNetwork(request, Findings()))
    drafts = plan.commits.copy()
    if plan.rest:
        drafts[""] = Draft(plan.ref, [plan.last], plan.rest, tidy(message))
    made: dict[str, str] = {}
    by_hooks: set[bytes] = set()
    with anyio.move_on_after(MAX_SECONDS):
        for own, first in drafts.items():
            draft = replace(first, parents=[made.get(it, it) for it in first.parents])
            draft = await hooks.commit(draft, plan.began)
            by_hooks.update(draft.by_hooks)
            is_as_it_was = (
                own and draft == replace(first, by_hooks=draft.by_hooks) and not signs(git)
            )
            made[own] = own if is_as_it_was else await write_commit(git, draft)
        if not drafts:
            return plan.last, []
        if draft.by_hooks and request.check:
            await _check_again(hooks, draft, request.check)
        return made[own], [messages.HOOKS_CHANGED_FILES(files=some(by_hooks))] if by_hooks else []
    raise BoxError("sandbox", running.GIT_SCRIPT_TIMED_OUT(folder=plan.top, seconds=MAX_SECONDS))


async def _check_again(hooks: Hooks, draft: Draft, check: str) -> None:
    """The task's verdict says nothing of what a hook has written."""
    request = hooks.request
    argv = ["/bin/sh", "-c", _SET_UP_AND_CHECK, "sh", request.settings.get("setup", ""), check]
    async with copy_with(hooks.workspace, hooks.context.scripts(request.client_env), draft) as copy:
        run = await hooks.run_in(copy, argv)
    if run.exit_code:
        failed = messages.HOOKS_BROKE_THE_CHECK(files=some(draft.by_hooks))
        raise BoxError("conflict", common.WITH_OUTPUT(message=failed, output=run.output))
