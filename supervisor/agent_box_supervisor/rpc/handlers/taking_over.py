"""`task.open`: a person takes a task's conversation over, in a launch of their own."""

from agent_box.core.database.liveness import identity
from agent_box.core.sandbox import Spec
from agent_box_protocol.errors import BoxError
from agent_box_protocol.methods import Opening, OpenParams

from ...common.errors import as_box_error
from ...common.threads import in_thread
from ...requests import refuse_without_conversation
from ...store import queries, records
from ...store.rows import Findings
from ...tasks import launches, views
from ...workers.context import Context
from ...workspace import Workspace, open_workspace
from ..server import Call
from .tasks import refuse_while_running


async def take_over(call: Call, params: OpenParams) -> Opening:
    context = call.context
    number = (await views.task(call.pool, params["id"]))[0]["id"]
    async with context.locks.hold("task", number):
        task, settings = await views.task(call.pool, number)
        refuse_while_running(task, "Two cannot hold one conversation.")
        resume_state = await context.store.read(queries.latest_resume_state, number)
        profile, resume_state = refuse_without_conversation(task, settings, resume_state)
        workspace = open_workspace(context.home, context.config, settings, number)
        spec = await in_thread(lambda: workspace.shape(Spec([], settings["cwd"], "", {}, 0, 0)))
        opening: Opening = {
            "profile": profile,
            "conversation": resume_state,
            "gateway_port": settings.get("gateway_port"),
            "sandbox": {name: getattr(spec, name) for name in Spec.OF_WORKSPACE},
            "warnings": [],
        }
        if "session" not in params:
            return opening
        session = await views.worker(call.pool, params["session"])
        if (
            session["task"]
            or session["state"] != "running"
            or not (process := identity(session["pid"]))
        ):
            raise BoxError("invalid", f"#{session['id']} is not an interactive launch that runs.")
        if settings["options"].get("snapshot", True):
            workspace.takes_snapshots = True
        workspace.users_ignore_rules = params.get("ignore_rules", "")
        opening["warnings"] = await workspace.enter(
            "work", number, session["id"], context.scripts()
        )
        context.tasks.start_soon(_await_leaving, context, workspace, number, session["id"])
        await context.store.write(
            records.open_by_hand, number, session["id"], process, params.get("by")
        )
    context.feed.task_changed(number)
    return opening


async def _await_leaving(context: Context, workspace: Workspace, task: int, session: int) -> None:
    try:
        await launches.wait(context, session)
        async with context.locks.hold("task", task):
            summary, _ = await workspace.leave(context.scripts(), Findings())
            await context.store.write_soon(
                records.summarise, task, {**(summary or {}), "opened": None}
            )
    except Exception as error:
        as_box_error(error, context.home)  # The next diff or undo takes the last snapshot.
    context.feed.task_changed(task)
