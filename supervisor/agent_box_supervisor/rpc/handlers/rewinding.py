"""`task.rewind`: a task's files and verdict as one of its workers left them."""

import anyio

from agent_box.text.messages import holds
from agent_box.text.messages import review as messages
from agent_box_protocol.errors import BoxError
from agent_box_protocol.methods import RewindParams, Rewound
from agent_box_protocol.objects import Task

from ...changes.holds import reason_to_hold
from ...changes.review import has_pending, summarise
from ...changes.rewind import before_last_rewind, end_of_worker
from ...changes.task import TaskChanges
from ...changes.verdicts import hold_for_verdict
from ...common.size_limits import FILES_BYTES, shorten_list
from ...store import records
from ...store.rows import Summary
from ...tasks import views
from ...workspace import Workspace, open_workspace
from ...workspace.copying import rewinding
from ...workspace.copying.task_copy import TaskCopy
from ..server import Call
from .review import hold_for_ending, moved_branches
from .tasks import refuse_while_running


async def rewind(call: Call, params: RewindParams) -> Rewound:
    context = call.context
    number = (await views.task(call.pool, params["id"]))[0]["id"]
    async with context.locks.hold("task", number):
        task, settings = await views.task(call.pool, number)
        refuse_while_running(task, messages.WORK_IS_UNFINISHED())
        workspace = open_workspace(context.home, context.config, settings, number)
        with anyio.CancelScope(shield=True):
            return await _rewind(call, params, task, workspace)
        raise AssertionError("nobody can cancel that scope")


async def _rewind(call: Call, params: RewindParams, task: Task, workspace: Workspace) -> Rewound:
    context, number, dry_run = call.context, task["id"], params.get("dry_run", False)
    summary = Summary()

    def hold(then: TaskChanges) -> str | None:
        """Why the work of that earlier state would not be applied unasked."""
        has_check = bool(task["options"].get("check", "").strip())
        ended_badly = hold_for_ending(task, then.log.last_worker())
        return reason_to_hold(then) or hold_for_verdict(then, has_check=has_check) or ended_badly

    def run(copy: TaskCopy) -> Rewound:
        changes, length = copy.task, len(copy.task.log.operations)
        is_back = params.get("back", False)
        end = before_last_rewind(changes) if is_back else end_of_worker(changes.log, params["id"])
        keep_both = params.get("keep_both", False)
        done = rewinding.rewind(
            copy, end, lambda then: bool(hold(then)), dry_run=dry_run, keep_both=keep_both
        )
        if len(changes.log.operations) > length:
            summary.update(summarise(changes)[0])
            if changes.log.applies_at_end and has_pending(changes):
                summary["held"] = hold(changes) or holds.REWOUND(task=number)
        changed, files = (shorten_list(it, FILES_BYTES) for it in (done.changed, done.files))
        return Rewound(
            id=number,
            worker=done.worker,
            changed=changed,
            folder=workspace.destination,
            files=files,
            abridged=(changed, files) != (done.changed, done.files),
            moved=moved_branches(done.moves),
            warnings=done.warnings,
        )

    if dry_run:
        return await workspace.review(context.scripts(), run)
    await context.store.write(records.summarise, number, Summary(rewinding=True))
    try:
        answer = await workspace.review(context.scripts(), run)
    except BoxError:
        await context.store.write_soon(records.summarise, number, Summary(rewinding=None))
        raise
    if summary:
        summary["stamps"] = await workspace.stamps() if summary.get("verdict") else None
    await context.store.write_soon(
        records.rewound, number, summary, answer["worker"], params.get("by")
    )
    context.feed.task_changed(number)
    return answer
