"""From the parameters of `run` or `continue` to a checked request. These functions block."""

import os
import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from agent_box.core import profiles
from agent_box.core.database.schema import timestamp
from agent_box.core.launch.compose import check_variables
from agent_box.core.launch.model_access import free_port
from agent_box.core.profiles.default import default_name, no_default
from agent_box.core.settings import run_options
from agent_box.core.settings.allowed_hosts import check_hosts
from agent_box.core.settings.config import Config, load_config
from agent_box.core.settings.home import Home
from agent_box.text.display.task_view import duration
from agent_box_protocol.errors import BoxError
from agent_box_protocol.methods import ContinueParams, ExecParams, RunParams, StartParams
from agent_box_protocol.objects import Options, Task

from ..events.progress import clip
from ..store.rows import Start, TaskSettings
from ..workspace import Workspace, kind_asked_for, open_workspace
from ..workspace.reading import as_text
from . import project_file
from .roots import refuse_outside

CARRY_ON = "Continue the task from where you left off."
NUL_IN_PROMPT = (
    "The prompt holds NUL bytes, as text saved in UTF-16 does, or a file that is not text. "
    "Save it as UTF-8."
)
TITLE_CHARS = 200
MAX_ARGUMENT_BYTES = 128 * 1024 - 1  # the kernel's
MAX_OPTIONS_BYTES = 256 * 1024


@dataclass
class WorkerRequest:
    home: Home
    config: Config
    params: StartParams = field(repr=False)
    settings: TaskSettings
    profile: profiles.Profile | None = field(repr=False)
    argv: list[str] | None = None
    prompt: str | None = None
    task: int | None = None
    resume: dict[str, Any] | None = None
    setup: str | None = None
    without_login: bool = False  # A command gets neither the profile's login nor its variables.
    outdates_verdict: bool = False  # if it changes files: it runs no check, and its task did
    warnings: list[str] = field(default_factory=list)
    workspace: Workspace = field(init=False)

    def __post_init__(self) -> None:
        self.workspace = open_workspace(self.home, self.config, self.settings, self.task)
        if self.settings["options"].get("snapshot", self.argv is None or self.without_login):
            self.workspace.takes_snapshots = True
        if self.settings["options"].get("gateway"):
            if not self.profile:
                raise _invalid("The gateway and budgets need a profile's key. Name one with -p.")
            self.settings["gateway_port"] = free_port(self.settings.get("gateway_port"))

    @property
    def agent_type(self) -> str:
        return self.profile.agent_type if self.profile and not self.argv else "command"

    @property
    def title(self) -> str:
        text = shlex.join(self.argv) if self.argv else self.prompt or ""
        return clip(" ".join(text[: TITLE_CHARS * 20].split()), TITLE_CHARS)

    @property
    def timeout_ms(self) -> int:
        most = self.config.job_max_ms
        return min(self.settings["options"].get("timeout_ms", most), most)

    @property
    def check(self) -> str | None:
        return self.settings["options"].get("check", "").strip() or None

    @property
    def retries(self) -> int:
        return self.settings["options"].get("retry", 0) if self.prompt else 0

    def new_start(self) -> Start:
        return Start(
            id=0,
            task=self.task,
            profile=self.settings["profile"] or "default",
            agent_type=self.agent_type,
            title=self.title,
            cwd=self.workspace.folder,
            pid=None,
            launched_at=timestamp(),
            timeout_ms=self.timeout_ms,
        )


def first_request(home: Home, params: RunParams) -> WorkerRequest:
    config = load_config(home)
    argv, prompt, name = params.get("argv"), params.get("prompt"), params.get("profile")
    if (argv is None) == (prompt is None):
        raise _invalid("Give either a prompt for an agent, or `argv` for a command.")
    if argv is not None:
        _check_command(argv, params)
    elif not prompt or prompt.isspace():
        raise _invalid("The prompt is empty. Say what the agent should do.")
    elif "\0" in prompt:
        raise _invalid(NUL_IN_PROMPT)
    elif (name := name or default_name(home, config)) is None:
        raise no_default(home, params.get("client_env", {}).get("PATH"))
    kind = kind_asked_for(params)
    profile = profiles.load(home, name) if name else None
    settings: TaskSettings = {
        "profile": profile.name if profile else None,
        "cwd": "" if kind == "scratch" else _directory(params.get("cwd")),
        "options": _options(profile.options if profile else {}, params, config, argv or []),
        "env_names": sorted(params.get("env", {})),
        "workspace": kind,
    }
    if params.get("uncommitted"):
        if kind != "clone":
            raise _invalid("--uncommitted says what a private clone starts from. Add --worktree.")
        settings["uncommitted"] = True
    request = WorkerRequest(home, config, params, settings, profile, argv, prompt)
    request.setup = params.get("setup")
    if settings["cwd"]:
        settings["project"] = project_file.project_top(settings["cwd"])
        refuse_outside(params, settings["cwd"])
        if kind == "clone":
            refuse_outside(params, settings["project"], "repository that a worktree would copy")
        if prompt:
            _use_project_file(request, params, settings["project"])
    return _with_check_to_retry(request)


def follow_up_request(
    home: Home,
    params: ContinueParams,
    task: Task,
    settings: TaskSettings,
    memo: dict[str, Any] | None,
) -> WorkerRequest:
    config = load_config(home)
    name, memo = refuse_without_conversation(task, settings, memo)
    if missing := [it for it in settings["env_names"] if it not in params.get("env", {})]:
        raise BoxError(
            "invalid",
            f"This task was started with {', '.join(missing)}, whose value is never stored. "
            f"Set it in your environment again, or pass --env {missing[0]}=VALUE.",
            missing=missing,
        )
    if not os.path.isdir(os.path.join(home.profiles, name)):
        again = f"agent-box create {name} --type {task['worker']['agent_type']}"
        raise BoxError("not_found", f"There is no profile {name!r} any more. To make it: {again}")
    profile = profiles.load(home, name)
    if profile.agent_type != task["worker"]["agent_type"]:
        message = f"Profile {profile.name} is now another agent's. Start anew with `agent-box run`."
        raise BoxError("conflict", message)
    settings = {
        **settings,
        "options": _options(settings["options"], params, config, []),
        "env_names": sorted(params.get("env", {})),
    }
    text = params.get("text", "")
    if "\0" in text:
        raise _invalid(NUL_IN_PROMPT)
    prompt = text if text.strip() else CARRY_ON
    request = WorkerRequest(home, config, params, settings, profile, None, prompt, task["id"], memo)
    return _with_check_to_retry(request)


def refuse_without_conversation(
    task: Task, settings: TaskSettings, memo: dict[str, Any] | None
) -> tuple[str, dict[str, Any]]:
    """The profile and the memo with which the task can go on. Raises `BoxError` if it cannot."""
    number = task["worker"]["id"]
    if task["worker"]["agent_type"] == "command" or settings["profile"] is None:
        raise _invalid(
            f"#{number} ran a command, which has no conversation. To run another in its folder: "
            f"`agent-box exec {number} -- COMMAND`."
        )
    if task["state"] != "open":
        raise BoxError(
            "conflict",
            f"Task #{task['id']} is closed as {task['state']}, and its conversation is kept. "
            f"To go on with it, first use `agent-box reopen {task['id']}`.",
            reason="closed",
        )
    if memo is None:
        raise BoxError(
            "not_found",
            f"#{number} ended before the agent began a conversation, so there is none to "
            "continue. Start again with `agent-box run`.",
        )
    return settings["profile"], memo


def exec_request(
    home: Home, params: ExecParams, task: Task, settings: TaskSettings
) -> WorkerRequest:
    """It inherits the task's sandbox but not its check, and leaves the task's settings alone."""
    config, argv = load_config(home), params["argv"]
    _check_command(argv, params)
    inherited = settings["options"].copy()
    has_verdict = bool(inherited.pop("check", None))
    settings = {**settings, "options": _options(inherited, params, config, argv)}
    profile = profiles.load(home, settings["profile"]) if settings["profile"] else None
    of_agent = task["worker"]["agent_type"] != "command"
    request = WorkerRequest(
        home, config, params, settings, profile, argv, task=task["id"], without_login=of_agent
    )
    if not (request.workspace.folder and os.path.isdir(request.workspace.folder)):
        message = f"The folder of task #{task['id']} is gone, or was never made. Start a new task."
        raise BoxError("not_found", message)
    request.outdates_verdict = has_verdict and not request.check
    return request


def _use_project_file(request: WorkerRequest, params: RunParams, top: str) -> None:
    """What the request does not say itself comes from the project's `.agent-box.toml`."""
    if "setup" in params and "check" in params:
        return
    commands, options = project_file.read(top), request.settings["options"]
    request.setup = params.get("setup", commands.setup)
    if commands.check and "check" not in params:
        options["check"] = commands.check
        if top != request.settings["cwd"]:
            request.warnings.append(
                f"The check from {top}/{project_file.NAME} will run in {request.settings['cwd']}, "
                "not at the project's top."
            )


def _with_check_to_retry(request: WorkerRequest) -> WorkerRequest:
    if request.params.get("retry") and not request.check:
        raise _invalid(
            "--retry sends a failed check back to the agent, and there is no check. "
            f"Add --check, or set check in {project_file.NAME}."
        )
    return request


def _check_command(argv: list[str], params: Mapping[str, Any]) -> None:
    if not argv or not argv[0]:
        raise _invalid("The command is empty. Name a program.")
    for option in run_options.TABLE:
        if option.agent_only and params.get(option.name) not in (None, False, []):
            raise _invalid(f"--{option.flag} is for an agent, not a command. Leave it out.")


def _directory(cwd: str | None) -> str:
    if cwd is None:
        raise _invalid("Give `cwd`, the working directory, or ask for `scratch`.")
    if "\0" in cwd or not os.path.isabs(cwd):
        raise _invalid(f"The working directory must be an absolute path, not {cwd!r}.")
    if not os.path.isdir(cwd):
        raise _invalid(f"There is no directory {cwd}. Create it, or use --cwd or --scratch.")
    real = os.path.realpath(cwd)
    if as_text(real) != real:
        raise _invalid(f"{cwd} leads to {as_text(real)}, which is not UTF-8. Rename that folder.")
    return real


def _options(defaults: Options, params: StartParams, config: Config, argv: list[str]) -> Options:
    asked = run_options.inherited(params)
    if asked.get("timeout_ms", 0) > config.job_max_ms:
        raise _invalid(
            f"No worker may run longer than {duration(config.job_max_ms)}. "
            "Ask for less, or raise job_max_ms in config.toml."
        )
    if len(str(asked)) > MAX_OPTIONS_BYTES:
        raise _invalid(f"The options are over {MAX_OPTIONS_BYTES >> 10} KiB. Give fewer.")
    options = run_options.merge(defaults, asked)
    check_hosts(options.get("allow_hosts", []))
    variables = params.get("client_env", {}) | params.get("env", {})
    check_variables(params.get("env", {}))
    values = [
        value if isinstance(value, list) else [value]
        for value in (*options.values(), params.get("setup"))
    ]
    words = [word for value in values for word in value if isinstance(word, str)]
    for word in [*argv, *words, *map("=".join, variables.items())]:
        if "\0" in word:
            raise _invalid("An argument, path or variable holds a NUL byte. Remove it.")
        if len(word.encode()) > MAX_ARGUMENT_BYTES:
            raise _invalid("An argument or variable is over Linux's 128 KiB. Pass it in a file.")
    return options


def _invalid(message: str) -> BoxError:
    return BoxError("invalid", message)
