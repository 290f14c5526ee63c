"""Using an agent by hand: record the session, then become bwrap.

The exec keeps the pid, so the recorded pid is bwrap's, and the terminal, its signals and the exit
code need no go-between. bwrap itself writes down how it ended (`database.status_files`).
"""

import contextlib
import os
import shlex
import subprocess
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import NoReturn, cast

from agent_box.text import profiles as words
from agent_box.text.messages import for_terminal
from agent_box.text.messages.launch import (
    ID_FILE_FOLDER_MISSING,
    ID_FILE_NOT_WRITTEN,
    LAUNCH_TYPE_DIFFERS,
    OPEN_NEEDS_VARIABLE,
)
from agent_box_protocol.errors import BoxError
from agent_box_protocol.messages import warnings_of
from agent_box_protocol.methods import Opening
from agent_box_protocol.objects import Options, ProfileOptions, Task

from .. import database, profiles
from ..agents import agent_for
from ..agents.base import Command, Job
from ..database.schema import CONTINUED, NEW_CONVERSATION, transaction
from ..profiles import Profile, endpoints
from ..proxy.interactive import GATE_FD, GATE_SCRIPT, start_proxy
from ..proxy.process import is_needed
from ..sandbox import PrivateCopy, Sandbox, Spec, start_failure
from ..settings import run_options
from ..settings.client_env import TERMINAL_NAMES, own_env
from ..settings.config import load_config
from ..settings.home import Home, storage_error
from . import project_hosts
from .compose import compose, user_home
from .private_network import as_seen_inside
from .task_home import TaskPlace, in_task

Warn = Callable[[str], None]


def launch(
    home: Home,
    name: str,
    args: Sequence[str],
    *,
    agent_type: str | None,
    cwd: str,
    options: Options,
    env: Mapping[str, str],
    id_file: str | None,
    warn: Warn,
) -> NoReturn:
    """Raises `BoxError` if the agent cannot start."""
    profile = profiles.load(home, name)
    if agent_type and agent_for(agent_type).type != profile.agent_type:
        message = LAUNCH_TYPE_DIFFERS(
            name=name, actual=profile.agent_type, wanted=agent_type, quoted=shlex.quote(name)
        )
        raise BoxError("invalid", message)
    if id_file and not os.path.isdir(folder := os.path.dirname(id_file) or "."):
        raise BoxError("invalid", ID_FILE_FOLDER_MISSING(folder=folder))
    command = profile.agent.interactive(args)
    spec = _with_project_hosts(home, _spec(home, profile, command, cwd, options, env), cwd)
    recorded = (lambda session: _write_id(id_file, session)) if id_file else None
    _exec_sandbox(home, profile, spec, CONTINUED if args else NEW_CONVERSATION, recorded, warn)


def take_over(
    home: Home,
    task: Task,
    ask: Callable[..., Opening],
    options: Options,
    env: Mapping[str, str],
    warn: Warn,
) -> NoReturn:
    """Open a task's conversation in its own sandbox. `ask` calls `task.open`."""
    opening = ask(client_env=own_env())
    for warning in warnings_of(opening):
        warn(for_terminal(warning))
    if missing := [name for name in task["env_names"] if name not in env]:
        raise BoxError("invalid", OPEN_NEEDS_VARIABLE(name=missing[0]))
    kept = cast(ProfileOptions, task["options"])
    profile = replace(profiles.load(home, opening["profile"]), options=kept)
    shape = opening["sandbox"]
    shape["copy"] = shape["copy"] and PrivateCopy(*shape["copy"])
    model, resume_state = task["options"].get("model"), opening["conversation"]
    job = Job("", shape["cwd"], profile.name, model, resume=resume_state)
    command = profile.agent.take_over(job, user_home(os.environ))
    spec = replace(_spec(home, profile, command, shape["cwd"], options, env, of_task=True), **shape)
    if task["project"]:
        spec = _with_project_hosts(home, spec, task["repository"] or shape["cwd"])

    def recorded(session: int) -> None:
        opened = ask(session=session)
        for warning in warnings_of(opened):
            warn(for_terminal(warning))

    place = TaskPlace(task["id"], task["project"], job.session)
    _exec_sandbox(home, profile, spec, CONTINUED, recorded, warn, place=place)


def login(
    home: Home, name: str, *, options: Options, env: Mapping[str, str], warn: Warn
) -> NoReturn:
    """Run the agent's own login, in a scratch folder inside the profile."""
    profile = profiles.load(home, name)
    command = profile.agent.login(name)
    scratch = os.path.join(profile.directory, "login")
    try:
        with contextlib.suppress(FileExistsError):
            os.mkdir(scratch, 0o700)
    except OSError as error:
        raise storage_error(scratch, error) from None
    # A login makes no model call, and must be able to write the files that a gateway would cover.
    plain = {
        name: it
        for name, it in profile.options.items()
        if name not in ("gateway", "max_tokens", "max_cost")
    }
    bare = replace(profile, options=cast(ProfileOptions, plain), gateway_keys=(), endpoint=None)
    spec = replace(
        _spec(home, bare, command, scratch, options | {"gateway": False}, env), own_cwd=True
    )
    endpoints.forget_if_unchanged(profile)
    hints = [words.LOGIN_HINT()]
    if spec.net != "host":
        hints.append(words.LOGIN_NET_HINT(net=spec.net, name=shlex.quote(name)))
    _exec_sandbox(home, profile, spec, NEW_CONVERSATION, None, warn, hints)


def _spec(
    home: Home,
    profile: Profile,
    command: Command,
    cwd: str,
    options: Options,
    env: Mapping[str, str],
    *,
    of_task: bool = False,
) -> Spec:
    terminal = {name: os.environ[name] for name in TERMINAL_NAMES if name in os.environ}
    return compose(
        home,
        load_config(home),
        replace(command, env={**terminal, **command.env}),
        cwd=cwd,
        profile=profile,
        options=run_options.merge(profile.options, options),
        client=os.environ,
        env=env,
        interactive=True,
        of_task=of_task,
    )


def _with_project_hosts(home: Home, spec: Spec, folder: str) -> Spec:
    project = project_hosts.project_at(folder)
    hosts = project_hosts.added_to(spec.allow_hosts, spec.net, home, project)
    return replace(spec, allow_hosts=hosts)


def _exec_sandbox(
    home: Home,
    profile: Profile,
    spec: Spec,
    mode: str,
    recorded: Callable[[int], None] | None,
    warn: Warn,
    hints: Sequence[str] = (),
    place: TaskPlace | None = None,
) -> NoReturn:
    """`recorded` is called with the session's id, before the sandbox starts.

    With a `place`, the sandbox gets that task's folders. They are left alone until then, because
    a worker may have the task until `recorded` has returned.
    """
    if profile.agent_type == "cc" and "ANTHROPIC_BASE_URL" in spec.env:
        profiles.skip_claude_welcome(profile)
    # Programs in the sandbox can read bwrap's environment, so bwrap gets only HOME.
    bare = {"HOME": spec.env["HOME"]}
    _check_sandbox_starts(rehearsal := Sandbox(spec), bare)
    for warning in rehearsal.warnings:
        warn(for_terminal(warning))
    for warning in profiles.broken_links(profile, bare["HOME"], [spec.cwd, *spec.ro, *spec.rw]):
        warn(for_terminal(warning))
    for hint in hints:
        warn(hint)
    script, gate, state = 'exec "$@"', [], None
    if place:
        spec, state = in_task(home, spec, profile, place)
    if is_needed(spec):
        from ..proxy.certificates import new_authority  # It is slow to load.

        start_proxy(spec, authority := new_authority())
        spec = as_seen_inside(spec, authority.certificate)
        script, gate = f"{GATE_SCRIPT}; {script}", [GATE_FD]
    sandbox = Sandbox(spec)
    with database.opened(home) as db, transaction(db):
        cwd = None if spec.own_cwd else spec.cwd
        session_id, status_fd = database.record_own_launch(
            db, home, profile.name, profile.agent_type, cwd, mode
        )
        command = None if place else sandbox.command(script, status_fd)
    # The id is given out after the commit, so that whoever reads it finds the session's row.
    if recorded:
        recorded(session_id)
    if state:
        state.make()
    argv, descriptors = command or sandbox.command(script, status_fd)
    _inherit_only([*descriptors, *gate])
    os.execve(argv[0], argv, bare)


def _check_sandbox_starts(sandbox: Sandbox, env: Mapping[str, str]) -> None:
    """Start an empty sandbox first, because after the exec nobody can explain a failure."""
    with contextlib.closing(sandbox), open(os.devnull, "wb") as status:
        argv, descriptors = sandbox.command("exit 0", status.fileno())
        done = subprocess.run(argv, env=env, pass_fds=descriptors, input=b"", capture_output=True)
    if done.returncode:
        raise start_failure(done.stderr.decode(errors="replace"))


def _write_id(path: str, session_id: int) -> None:
    try:
        with open(path, "w") as file:
            file.write(f"{session_id}\n")
    except OSError as error:
        message = ID_FILE_NOT_WRITTEN(path=path, reason=error.strerror)
        raise BoxError("invalid", message) from None


def _inherit_only(descriptors: Sequence[int]) -> None:
    """Close every other descriptor on exec. One from our parent could lead out of the sandbox."""
    for descriptor in map(int, os.listdir("/proc/self/fd")):
        with contextlib.suppress(OSError):  # The one that listed them is closed already.
            os.set_inheritable(descriptor, descriptor <= 2 or descriptor in descriptors)
