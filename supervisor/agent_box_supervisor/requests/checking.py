"""From the parameters of `run`, `continue` or `exec` to a checked request.

These functions block, and raise `BoxError` for a request that cannot be met.
"""

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, cast

from agent_box.core import profiles
from agent_box.core.host.disk import Disk
from agent_box.core.host.paths import within_any
from agent_box.core.host.project import repository_top
from agent_box.core.launch import project_hosts
from agent_box.core.launch.compose import user_home
from agent_box.core.profiles.default import default_name, no_default
from agent_box.core.settings.config import Config, load_config
from agent_box.core.settings.home import Home
from agent_box.core.settings.run_options import inherited
from agent_box.text.messages import check, follow_up, starting
from agent_box.text.messages.attachments import SLASH_STANDS_ALONE
from agent_box_protocol.errors import BoxError
from agent_box_protocol.messages import message_at
from agent_box_protocol.methods import (
    CheckParams,
    ContinueParams,
    ExecParams,
    RunParams,
    StartParams,
)
from agent_box_protocol.objects import Task

from ..store.rows import TaskSettings, project_of
from ..workspace import open_workspace
from ..workspace.way_to_top import way_to_top
from . import attachments, project_file, values
from .agent_notes import notes_for
from .comments import PlacedComment, paragraphs
from .request import WorkerRequest
from .roots import refuse_outside
from .usual_check import usual_check

CARRY_ON = "Continue the task from where you left off."
ADDRESS_COMMENTS = "Address the review comments."


def first_request(home: Home, params: RunParams) -> WorkerRequest:
    config = load_config(home)
    argv, prompt, name = params.get("argv"), params.get("prompt"), params.get("profile")
    if (argv is None) == (prompt is None):
        raise BoxError("invalid", starting.PROMPT_OR_COMMAND())
    if argv is not None:
        values.check_command(argv, params)
    else:
        values.check_prompt(prompt or "")
        if (name := name or default_name(home, config)) is None:
            raise no_default(home, params.get("client_env", {}).get("PATH"))
    profile = profiles.load(home, name) if name else None
    defaults = profile.options if profile else {}
    options = values.merged_options(inherited(defaults), params, config, argv or ())
    is_logged = options.get("snapshot", argv is None)
    kind = values.workspace_kind(params, defaults, is_logged=is_logged)
    settings: TaskSettings = {
        "profile": profile.name if profile else None,
        "cwd": "" if kind == "scratch" else values.working_directory(params.get("cwd")),
        "options": options,
        "env_names": sorted(params.get("env", {})),
        "workspace": kind,
    }
    if params.get("uncommitted"):
        settings["uncommitted"] = True
    if kind == "scratch" and is_logged:
        settings["logs_scratch"] = True
    request = _new_request(home, config, params, settings, profile, argv=argv, prompt=prompt)
    request = replace(request, setup=params.get("setup"))
    if settings["cwd"]:
        settings["project"] = top = project_file.project_top(settings["cwd"])
        refuse_outside(request.roots, settings["cwd"])
        if kind == "clone":
            refuse_outside(request.roots, top, starting.REPOSITORY_OUTSIDE_ROOTS)
        if kind == "copy":
            _note_repository_around(request)
        if prompt:
            request = _with_project_commands(request, params, top)
        if kind in ("copy", "clone"):
            request = _with_test_patterns(request, top)
    if request.setup:
        settings["setup"] = request.setup
    _refuse_retry_without_check(request, params)
    return _with_attachments(request, params)


def follow_up_request(
    home: Home,
    params: ContinueParams,
    task: Task,
    settings: TaskSettings,
    resume: dict[str, Any] | None,
    comments: Sequence[PlacedComment],
) -> WorkerRequest:
    config = load_config(home)
    name, resume = refuse_without_conversation(task, settings, resume)
    if missing := [it for it in settings["env_names"] if it not in params.get("env", {})]:
        message = follow_up.VARIABLES_NOT_STORED(names=missing, first=missing[0])
        raise BoxError("invalid", message, missing=missing)
    _refuse_other_workspace(params, task, settings)
    if params.get("sync") and settings["workspace"] not in ("clone", "copy"):
        raise BoxError("invalid", follow_up.SYNC_NEEDS_COPY(task=task["id"]))
    _refuse_repository_outside_roots(params, settings)
    if params.get("keep_check") and "check" in params:
        own = check_of(home, task, settings)
        params = {**params, "check": values.both_checks(own, params["check"])}
    elif "check" not in params and "check" not in settings["options"]:
        params = {**params, "check": own} if (own := check_of(home, task, settings)) else params
    profile = _profile_of_agent(home, name, task["worker"]["agent_type"])
    settings = {
        **settings,
        "options": values.merged_options(settings["options"], params, config),
        "env_names": sorted(params.get("env", {})),
    }
    text = params.get("text", "")
    prompt = text if text.strip() else ADDRESS_COMMENTS if comments else CARRY_ON
    values.check_prompt(prompt)
    request = _new_request(home, config, params, settings, profile, task=task["id"], prompt=prompt)
    _refuse_retry_without_check(request, params)
    request = replace(
        request,
        resume=resume,
        sync=params.get("sync", False),
        earlier_verdict=task["verdict"],
        comments=[it.comment for it in comments],
        notes=[*paragraphs(comments), *notes_for(task)],
    )
    return _with_attachments(request, params)


def exec_request(
    home: Home, params: ExecParams, task: Task, settings: TaskSettings
) -> WorkerRequest:
    """The command inherits the task's sandbox but not its check, and changes no task setting."""
    config, argv = load_config(home), params["argv"]
    values.check_command(argv, params)
    _refuse_other_workspace(params, task, settings)
    kept = settings["options"].copy()
    task_has_check = bool(kept.pop("check", None))
    settings = {**settings, "options": values.merged_options(kept, params, config, argv)}
    profile = profiles.load(home, settings["profile"]) if settings["profile"] else None
    of_agent = task["worker"]["agent_type"] != "command"
    request = _new_request(
        home, config, params, settings, profile, task=task["id"], argv=argv, without_login=of_agent
    )
    if not (request.workspace.folder and os.path.isdir(request.workspace.folder)):
        raise BoxError("not_found", follow_up.NO_FOLDER_FOR_COMMAND(task=task["id"]))
    return replace(
        request,
        task_has_check=task_has_check,
        earlier_verdict=task["verdict"],
        earlier_hold=message_at(task, "held") or None,
    )


def check_request(
    home: Home, params: CheckParams, task: Task, settings: TaskSettings
) -> WorkerRequest:
    given = params.get("command", params.get("check"))
    keeps_own = given is None or params.get("keep_check")
    own = None
    if keeps_own:
        own = check_of(home, task, settings) or _projects_check(home, task, settings)
    if not (command := values.both_checks(own, given)):
        raise BoxError("invalid", check.TASK_LACKS_CHECK(id=task["id"]))
    as_exec = cast(ExecParams, {**params, "check": command, "argv": ["/bin/sh", "-c", command]})
    return replace(exec_request(home, as_exec, task, settings), only_checks=True)


def check_of(home: Home, task: Task, settings: TaskSettings) -> str:
    """The task's check, or else the one that last judged it. Empty if there is neither.

    An agent's task that never had one gets its project's, if the user has set that since.
    """
    own = task["options"].get("check", "").strip()
    own = own or (task["check"]["command"] if task["check"] else "")
    may_adopt = "check" not in task["options"] and task["worker"]["agent_type"] != "command"
    return own or (_projects_check(home, task, settings) if may_adopt else "")


def _projects_check(home: Home, task: Task, settings: TaskSettings) -> str:
    return project_file.read_for_task(home, settings, task["id"]).check or ""


def refuse_without_conversation(
    task: Task, settings: TaskSettings, resume: dict[str, Any] | None
) -> tuple[str, dict[str, Any]]:
    """The name of the task's profile, and what its agent needs to resume the conversation."""
    number = task["worker"]["id"]
    if task["worker"]["agent_type"] == "command" or settings["profile"] is None:
        raise BoxError("invalid", follow_up.COMMAND_HAS_NO_CONVERSATION(id=number))
    if task["state"] != "open":
        message = follow_up.CLOSED_TASK_CANNOT_GO_ON(task=task["id"], state=task["state"])
        raise BoxError("conflict", message, reason="closed")
    if resume is None:
        raise BoxError("not_found", follow_up.CONVERSATION_NEVER_BEGAN(id=number))
    return settings["profile"], resume


def hosts_project(settings: TaskSettings) -> str | None:
    """The project whose allowed hosts hold for a task. A scratch task has none."""
    if settings["workspace"] == "scratch":
        return None
    return project_hosts.project_at(settings.get("repository") or settings["cwd"])


def _new_request(
    home: Home,
    config: Config,
    params: StartParams,
    settings: TaskSettings,
    profile: profiles.Profile | None,
    *,
    task: int | None = None,
    argv: list[str] | None = None,
    prompt: str | None = None,
    without_login: bool = False,
) -> WorkerRequest:
    """Read the parameters that every kind of request has, and open the task's workspace."""
    workspace = open_workspace(home, config, settings, task)
    if settings["options"].get("gateway") and not profile:
        raise BoxError("invalid", starting.GATEWAY_NEEDS_PROFILE())
    return WorkerRequest(
        home=home,
        config=config,
        settings=settings,
        workspace=workspace,
        hosts_project=hosts_project(settings),
        profile=profile,
        task=task,
        argv=argv,
        prompt=prompt,
        slash=params.get("slash", False),
        env=params.get("env", {}),
        client_env=params.get("client_env", {}),
        without_login=without_login,
        roots=params.get("roots"),
        key=params.get("key"),
        by=params.get("by"),
    )


def _with_attachments(request: WorkerRequest, params: StartParams) -> WorkerRequest:
    paths = params.get("attach", ())
    if request.slash and (paths or request.comments):
        raise BoxError("invalid", SLASH_STANDS_ALONE())
    found = attachments.checked(paths, request.home, project_of(request.settings), request.roots)
    return replace(request, attachments=found)


def _note_repository_around(request: WorkerRequest) -> None:
    """A copy of a subfolder shows the rest of its repository, unless that must stay unseen."""
    settings, homes = request.settings, [os.path.realpath(user_home(request.client_env))]
    top = repository_top(Disk(), settings["cwd"], homes)
    if top and top != settings["cwd"]:
        settings["copied_top"] = top
        if request.roots is not None and not within_any(top, request.roots):
            request.options["repo"] = False


def _refuse_repository_outside_roots(params: StartParams, settings: TaskSettings) -> None:
    """A task that was started with no roots may show more of its repository than these allow."""
    if (top := settings.get("copied_top")) and settings["options"].get("repo", True):
        refuse_outside(params.get("roots"), top, starting.REPOSITORY_OUTSIDE_ROOTS)


def _refuse_other_workspace(params: StartParams, task: Task, settings: TaskSettings) -> None:
    is_logged = settings["workspace"] in ("copy", "clone") or settings.get("logs_scratch", False)
    if params.get("snapshot", is_logged) != is_logged and settings["workspace"] != "clone":
        raise BoxError("invalid", follow_up.TASK_KEEPS_ITS_WORKSPACE(task=task["id"]))


def _profile_of_agent(home: Home, name: str, agent_type: str) -> profiles.Profile:
    """Load a task's profile, which the user may have deleted or replaced since the task began."""
    if not os.path.isdir(os.path.join(home.profiles, name)):
        raise BoxError("not_found", follow_up.TASKS_PROFILE_GONE(name=name, agent_type=agent_type))
    profile = profiles.load(home, name)
    if profile.agent_type != agent_type:
        raise BoxError("conflict", follow_up.TASKS_PROFILE_CHANGED_AGENT(name=profile.name))
    return profile


def _with_project_commands(request: WorkerRequest, params: RunParams, top: str) -> WorkerRequest:
    """Take the set-up and the check from `.agent-box.toml`, unless the request has its own."""
    uses_check = "check" not in params or params.get("keep_check")
    if "setup" in params and not uses_check:
        return request
    written, cwd, warnings = project_file.read(top), request.settings["cwd"], []
    commands = written.after(way := way_to_top(request.home, request.settings, None))
    if commands.check and uses_check:
        if params.get("keep_check") and params.get("setup", written.setup) != written.setup:
            # What a set-up writes is not the task's work, so it could rewrite the tests unseen.
            raise BoxError("invalid", check.SETUP_IS_THE_USERS(file=project_file.NAME))
        request.options["check"] = values.both_checks(commands.check, params.get("check"))
        if top != cwd and not way:
            path = os.path.join(top, project_file.NAME)
            warnings.append(check.CHECK_RUNS_IN_SUBFOLDER(file=path, folder=cwd))
    elif commands.check is None and uses_check:
        usual = usual_check(cwd)
        # It is offered both as a command for this folder and as a line for the project's file.
        if usual and (not way or usual == usual_check(top)):
            request.settings["suggested_check"] = usual
    return replace(request, setup=params.get("setup", commands.setup), warnings=warnings)


def _with_test_patterns(request: WorkerRequest, top: str) -> WorkerRequest:
    """They hold for any check of the task. A run that needs no more of the file is not refused."""
    try:
        if patterns := project_file.read(top).tests:
            request.settings["tests"] = patterns
    except BoxError as error:
        if request.check:
            return replace(request, warnings=[*request.warnings, error.message])
    return request


def _refuse_retry_without_check(request: WorkerRequest, params: StartParams) -> None:
    """Retries that were only inherited are no mistake, so this looks at `params`."""
    if params.get("retry") and not request.check:
        raise BoxError("invalid", check.RETRY_NEEDS_CHECK(file=project_file.NAME))
