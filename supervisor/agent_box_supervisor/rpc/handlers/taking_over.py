"""`task.open`: a person takes a task's conversation over, in a launch of their own."""

from agent_box.core.database.liveness import identity
from agent_box.core.sandbox import Spec
from agent_box.text.messages import review as messages
from agent_box.text.messages.task_state import COPY_TAKEN_MEANWHILE
from agent_box_protocol.errors import BoxError
from agent_box_protocol.methods import Opening, OpenParams

from ...common.threads import in_thread
from ...requests import refuse_without_conversation
from ...store import queries, records
from ...tasks import views
from ...tasks.terminals import await_leaving
from ...workspace import open_workspace
from ..server import Call
from .tasks import refuse_while_running


async def take_over(call: Call, params: OpenParams) -> Opening:
    """The first call gets the task's folder ready. The second, with `session`, hands it over."""
    context = call.context
    number = (await views.task(call.pool, params["id"]))[0]["id"]
    async with context.locks.hold("task", number):
        task, settings = await views.task(call.pool, number)
        refuse_while_running(task, messages.CONVERSATION_IS_TAKEN())
        resume_state = await context.store.read(queries.latest_resume_state, number)
        profile, resume_state = refuse_without_conversation(task, settings, resume_state)
        workspace = open_workspace(context.home, context.config, settings, number)
        ready_for = context.readied.pop(number, None)
        client_env = params.get("client_env") or ready_for or {}
        scripts = context.scripts(client_env)
        opening: Opening = {
            "profile": profile,
            "conversation": resume_state,
            "sandbox": {},
            "warnings": [],
        }
        if "session" not in params:
            if workspace.needs_preparing:
                prepared = await workspace.prepare(number, scripts, for_agent=False)
                opening["warnings"] = prepared.warnings
            spec = await in_thread(lambda: workspace.shape(Spec([], settings["cwd"], "", {}, 0, 0)))
            opening["sandbox"] = {name: getattr(spec, name) for name in Spec.OF_WORKSPACE}
            context.readied[number] = client_env
            return opening
        session = await views.worker(call.pool, params["session"])
        is_launch = not session["task"] and session["state"] == "running"
        if not (is_launch and (process := identity(session["pid"]))):
            raise BoxError("invalid", messages.NOT_A_RUNNING_LAUNCH(id=session["id"]))
        if ready_for is None and settings["workspace"] == "copy":
            # The copy that the terminal was to get may serve another task by now.
            raise BoxError("conflict", COPY_TAKEN_MEANWHILE(task=number))
        opening["warnings"] = await workspace.enter("work", session["id"], scripts)
        await context.store.write(
            records.open_by_hand, number, session["id"], process, params.get("by")
        )
        await context.tasks.start(await_leaving, call.pool, number, session["id"], client_env)
    context.feed.task_changed(number)
    return opening
