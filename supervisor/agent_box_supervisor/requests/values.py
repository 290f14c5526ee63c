"""Checks of single parameters. Each raises `BoxError` for a value that no worker could run with."""

import os
import shlex
from collections.abc import Mapping, Sequence
from typing import Any

from agent_box.core.launch.compose import check_variables
from agent_box.core.settings import run_options
from agent_box.core.settings.allowed_hosts import check_hosts
from agent_box.core.settings.config import Config
from agent_box.text.display.task_view import duration
from agent_box.text.messages import starting
from agent_box_protocol.errors import BoxError
from agent_box_protocol.methods import RunParams, StartParams
from agent_box_protocol.objects import Options, ProfileOptions, WorkspaceKind

from ..common.paths import as_text

MAX_ARGUMENT_BYTES = 128 * 1024 - 1  # the kernel's limit for one argument or variable
MAX_OPTIONS_BYTES = 256 * 1024


def check_prompt(prompt: str) -> None:
    if not prompt.strip():
        raise BoxError("invalid", starting.EMPTY_PROMPT())
    if "\0" in prompt:
        raise BoxError("invalid", starting.NUL_IN_PROMPT())


def check_command(argv: Sequence[str], params: Mapping[str, Any]) -> None:
    if not argv or not argv[0]:
        raise BoxError("invalid", starting.EMPTY_COMMAND())
    for option in run_options.TABLE:
        if option.agent_only and params.get(option.name) not in (None, False, []):
            message = starting.OPTION_NEEDS_AGENT(flag=option.flag, name=option.name)
            raise BoxError("invalid", message)


def workspace_kind(
    params: RunParams, defaults: ProfileOptions, *, is_logged: bool
) -> WorkspaceKind:
    """A profile's `worktree` holds for an agent, unless the request names another place."""
    is_elsewhere = "argv" in params or params.get("scratch") or params.get("snapshot") is False
    is_clone = params.get("worktree", not is_elsewhere and defaults.get("worktree"))
    if params.get("scratch") and params.get("worktree"):
        raise BoxError("invalid", starting.SCRATCH_AND_WORKTREE())
    if params.get("uncommitted") and not is_clone:
        raise BoxError("invalid", starting.UNCOMMITTED_NEEDS_CLONE())
    if params.get("scratch"):
        return "scratch"
    if is_clone:
        return "clone"
    return "copy" if is_logged else "in_place"


def working_directory(cwd: str | None) -> str:
    """The real path of `cwd`. It blocks."""
    if cwd is None:
        raise BoxError("invalid", starting.NO_WORKING_DIRECTORY_GIVEN())
    if "\0" in cwd or not os.path.isabs(cwd):
        raise BoxError("invalid", starting.WORKING_DIRECTORY_RELATIVE(path=repr(cwd)))
    if not os.path.isdir(cwd):
        raise BoxError("invalid", starting.WORKING_DIRECTORY_MISSING(path=cwd))
    real = os.path.realpath(cwd)
    if as_text(real) != real:
        raise BoxError("invalid", starting.WORKING_DIRECTORY_NOT_UTF8(path=cwd, real=as_text(real)))
    return real


def merged_options(
    defaults: Options, params: StartParams, config: Config, argv: Sequence[str] = ()
) -> Options:
    """The options in `params`, laid over those of the profile or the task."""
    asked = run_options.inherited(params)
    if asked.get("timeout_ms", 0) > config.job_max_ms:
        raise BoxError("invalid", starting.TIME_LIMIT_TOO_LONG(most=duration(config.job_max_ms)))
    if len(str(asked)) > MAX_OPTIONS_BYTES:
        raise BoxError("invalid", starting.OPTIONS_TOO_LARGE(kib=MAX_OPTIONS_BYTES >> 10))
    options = run_options.merge(defaults, asked)
    check_hosts(options.get("allow_hosts", []))
    check_variables(params.get("env", {}))
    variables = params.get("client_env", {}) | params.get("env", {})
    values = [
        value if isinstance(value, list) else [value]
        for value in (*options.values(), params.get("setup"))
    ]
    words = [word for value in values for word in value if isinstance(word, str)]
    for word in [*argv, *words, *map("=".join, variables.items())]:
        _check_argument(word)
    return options


def both_checks(users: str | None, added: str | None) -> str:
    """One shell command that passes only if both do. Neither can end or comment out the other."""
    users, added = (users or "").strip(), (added or "").strip()
    if not (users and added) or added == users:
        return users or added
    second = f" && /bin/sh -c {shlex.quote(added)}"
    return users if users.endswith(second) else f"/bin/sh -c {shlex.quote(users)}{second}"


def _check_argument(word: str) -> None:
    """Refuse what the kernel would not pass to a program."""
    if "\0" in word:
        raise BoxError("invalid", starting.NUL_IN_ARGUMENT())
    if len(word.encode()) > MAX_ARGUMENT_BYTES:
        raise BoxError("invalid", starting.ARGUMENT_TOO_LARGE())
