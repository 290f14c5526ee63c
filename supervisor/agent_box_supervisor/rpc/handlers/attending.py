"""`task.shell` and `task.preview`: sessions that last as long as their request does."""

from functools import partial
from typing import cast

import anyio

from agent_box.core.agents.base import Command
from agent_box.core.settings.home import Home
from agent_box.text.messages import shell as messages
from agent_box_protocol.errors import BoxError
from agent_box_protocol.messages import for_wire
from agent_box_protocol.methods import (
    ExecParams,
    PreviewParams,
    SessionEnd,
    ShellParams,
    StartParams,
)
from agent_box_protocol.objects import SessionEvent, Task

from ...common.encoding import to_json
from ...common.shell import read_script
from ...common.threads import in_thread
from ...requests import WorkerRequest, exec_request, project_file
from ...store.rows import TaskSettings
from ...tasks import previewing, session_programs, views
from ...tasks.attended import Session
from ...tasks.session_programs import OnTerminal, start_servers
from ...tasks.terminals import await_leaving
from ...workspace.logged import LoggedWorkspace
from ..messages import notification_lines
from ..server import Call
from .starting import refuse_if_files_replaced
from .tasks import refuse_while_running

USER_SHELL = read_script(session_programs.__file__, "user_shell.sh")


async def shell(call: Call, params: ShellParams) -> SessionEnd:
    """What is changed there is applied or held before this answers."""
    context = call.context
    number = (await views.task(call.pool, params["id"]))[0]["id"]
    client_env = params["client_env"] = {"SHELL": "/bin/bash", **params.get("client_env", {})}
    argv, scripts = ["/bin/sh", "-c", USER_SHELL, "sh", str(number)], context.scripts(client_env)
    async with context.locks.hold("task", number):
        task, settings = await views.task(call.pool, number)
        refuse_while_running(task, messages.SHELL_WOULD_INTERFERE())
        request = await _request(call, params, argv, task, settings)
        session, workspace = _session(call, request), request.workspace
        context.readied.pop(number, None)
        with anyio.CancelScope(shield=True):
            await session.begin(takes_task=True)
            leaving = partial(await_leaving, any_exit_is_good=True)
            await context.tasks.start(leaving, call.pool, number, session.id, client_env)

    async def work() -> None:
        context.feed.task_changed(number)
        warnings = []
        if workspace.needs_preparing:
            warnings += (await workspace.prepare(number, scripts, for_agent=False)).warnings
        await start_servers(session, request)
        for warning in (*warnings, *await workspace.enter("work", session.id, scripts)):
            session.warn(warning)
        await OnTerminal(session, request, params["socket"]).run(Command(argv))

    await session.attend(work)
    await context.in_terminal.wait(number)
    return {"exit_code": session.exit_code}


async def preview(call: Call, params: PreviewParams) -> SessionEnd:
    context, scripts = call.context, call.context.scripts(params.get("client_env"))
    task, settings = await views.task(call.pool, params["id"])
    usual = partial(_preview_of, context.home, task, settings)
    argv = params["argv"] if "argv" in params else await in_thread(usual)
    request = await _request(call, params, argv, task, settings)
    if not isinstance(workspace := request.workspace, LoggedWorkspace):
        raise BoxError("invalid", messages.PREVIEW_NEEDS_COPY(id=task["id"]))
    async with context.locks.hold("task", task["id"]):
        task, _ = await views.task(call.pool, task["id"])
        if not (task["wait"] == "open" or task["opened"]):
            # This records what a person has edited in the task's folder on the host.
            await workspace.review(scripts, lambda _: None)
        session = _session(call, request)
        await session.begin(takes_task=False)
    await session.attend(partial(previewing.preview, session, workspace, argv))
    return {"exit_code": session.exit_code}


async def _request(
    call: Call, params: StartParams, argv: list[str], task: Task, settings: TaskSettings
) -> WorkerRequest:
    await refuse_if_files_replaced()
    as_exec = cast(ExecParams, {**params, "argv": argv})
    return await in_thread(partial(exec_request, call.context.home, as_exec, task, settings))


def _preview_of(home: Home, task: Task, settings: TaskSettings) -> list[str]:
    """The command in the user's own project file. It blocks."""
    command = project_file.read_for_task(home, settings, task["id"]).preview
    if not (command and command.strip()):
        message = messages.PREVIEW_NEEDS_COMMAND(id=task["id"], file=project_file.NAME)
        raise BoxError("invalid", message, reason="no_command")
    return ["/bin/sh", "-c", command]


def _session(call: Call, request: WorkerRequest) -> Session:
    async def send(event: SessionEvent) -> None:
        await call.connection.send(notification_lines(b"session.event", [to_json(for_wire(event))]))

    return Session(call.pool, request, send, call.connection.sent_its_last)
