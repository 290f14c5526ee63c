"""Using an agent by hand: record the session, then become bwrap.

The exec keeps the pid, so the recorded pid is bwrap's, and the terminal, its signals and the exit
code need no go-between. bwrap itself writes down how it ended (`history.status_files`).
"""

import contextlib
import os
import shlex
import subprocess
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import NoReturn

from agent_box_protocol.errors import BoxError
from agent_box_protocol.objects import Options

from .. import history, profiles
from ..agents import agent_for
from ..agents.base import Command
from ..history.database import CONTINUED, NEW_CONVERSATION, transaction
from ..network import proxy_env
from ..network.interactive import GATE_FD, GATE_SCRIPT, start_proxy
from ..profiles import Profile
from ..sandbox import Sandbox, Spec, start_failure
from ..settings import run_options
from ..settings.config import load_config
from ..settings.home import Home, storage_error
from ..wording import profiles as words
from .compose import compose

Warn = Callable[[str], None]

_TERMINAL_NAMES = (
    *("TERM", "COLORTERM", "COLORFGBG", "TERM_PROGRAM", "TERM_PROGRAM_VERSION", "WT_SESSION"),
    *("NO_COLOR", "FORCE_COLOR", "EDITOR", "VISUAL"),
)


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
        message = f"Profile {name} is for {profile.agent_type}, not {agent_type}."
        raise BoxError("invalid", f"{message} To use it: agent-box launch {shlex.quote(name)}")
    if id_file and not os.path.isdir(folder := os.path.dirname(id_file) or "."):
        raise BoxError("invalid", f"There is no folder {folder}. Give --id-file another path.")
    command = profile.agent.interactive(args)
    spec = _spec(home, profile, command, cwd, options, env)
    if profile.agent_type == "cc" and "ANTHROPIC_BASE_URL" in spec.env:
        profiles.skip_claude_welcome(profile)
    _exec_sandbox(home, profile, spec, CONTINUED if args else NEW_CONVERSATION, id_file, warn)


def login(
    home: Home, name: str, *, options: Options, env: Mapping[str, str], warn: Warn
) -> NoReturn:
    """The agent's own login, in a folder of no importance."""
    profile = profiles.load(home, name)
    command = profile.agent.login(name)
    scratch = os.path.join(profile.directory, "login")
    try:
        with contextlib.suppress(FileExistsError):
            os.mkdir(scratch, 0o700)
    except OSError as error:
        raise storage_error(scratch, error) from None
    spec = replace(_spec(home, profile, command, scratch, options, env), own_cwd=True)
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
) -> Spec:
    terminal = {name: os.environ[name] for name in _TERMINAL_NAMES if name in os.environ}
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
    )


def _exec_sandbox(
    home: Home,
    profile: Profile,
    spec: Spec,
    mode: str,
    id_file: str | None,
    warn: Warn,
    hints: Sequence[str] = (),
) -> NoReturn:
    # The sandbox can read its init's environment.
    bare = {"HOME": spec.env["HOME"]}
    _check_sandbox_starts(rehearsal := Sandbox(spec), bare)
    for warning in rehearsal.warnings:
        warn(warning)
    for warning in profiles.broken_links(profile, bare["HOME"], [spec.cwd, *spec.ro, *spec.rw]):
        warn(warning)
    for hint in hints:
        warn(hint)
    script, gate = 'exec "$@"', []
    if spec.net == "allow":
        start_proxy(spec.allow_hosts, spec.env)
        spec = replace(spec, env=proxy_env(spec.env))
        script, gate = f"{GATE_SCRIPT}; {script}", [GATE_FD]
    sandbox = Sandbox(spec)
    with history.opened(home) as db, transaction(db):
        cwd = None if spec.own_cwd else spec.cwd
        session_id, status_fd = history.record_own_launch(
            db, home, profile.name, profile.agent_type, cwd, mode
        )
        argv, descriptors = sandbox.command(script, status_fd)
    # After the commit, so that whoever reads the id finds its row.
    if id_file:
        _write_id(id_file, session_id)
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
        message = f"Could not write {path}: {error.strerror}. Give --id-file another path."
        raise BoxError("invalid", message) from None


def _inherit_only(descriptors: Sequence[int]) -> None:
    """Whatever else our own parent left open would be a way out of the sandbox."""
    for descriptor in map(int, os.listdir("/proc/self/fd")):
        with contextlib.suppress(OSError):  # The one that listed them is closed already.
            os.set_inheritable(descriptor, descriptor <= 2 or descriptor in descriptors)
