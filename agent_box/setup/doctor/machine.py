"""The checks of a Linux machine."""

import os
import re
import shlex
import socket
import subprocess
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

from agent_box.client import Client
from agent_box.core import profiles
from agent_box.core.agents import AGENT_TYPES, agent_for, agent_of_profile
from agent_box.core.host.program import on_windows_drive
from agent_box.core.sandbox import (
    Sandbox,
    Spec,
    can_overlay,
    find_bwrap,
    limit_mechanisms,
    start_failure,
)
from agent_box.core.settings.config import Config, load_config
from agent_box.core.settings.home import Home
from agent_box.core.windows.guest import inside_wsl
from agent_box.text import agents as agent_words
from agent_box.text import setup as words
from agent_box.text.messages import for_terminal
from agent_box_protocol.errors import BoxError
from agent_box_protocol.messages import message_at
from agent_box_protocol.objects import ProfileInfo

from .. import service
from .finding import Finding
from .supervisor import check_supervisor, judge_service
from .wsl import check_wsl

TRY_SECONDS = 30
ANY_MEMORY_LIMIT = 1 << 30


def check_machine(home: Home) -> Iterator[Finding]:
    yield (sandbox := _sandbox(home))
    if inside_wsl():
        yield from check_wsl()
    yield (state := _state(home))
    if sandbox.state == state.state == "ok":
        yield _private_copies(home)
    yield _config(home)
    with Client(home=home.root, start="never", by="doctor") as client:
        yield (supervisor := check_supervisor(client))
        yield judge_service(service.status(), home)
        if sandbox.state == "ok":
            yield _limits(client if supervisor.state == "ok" else None)
    used, acp_profiles = set(), []
    try:
        for profile in profiles.list_profiles(home) if os.path.isdir(home.profiles) else []:
            used.add(profile["agent_type"])
            if profile["agent_type"] == "acp":
                acp_profiles.append(profile)
            if profile["error"]:
                detail = words.PROFILE_BROKEN(name=profile["name"])
                yield Finding(
                    "profiles", "fail", detail, for_terminal(message_at(profile, "error"))
                )
    except BoxError as error:
        yield Finding(
            "profiles", "fail", words.UNREADABLE(path=home.profiles), for_terminal(error.message)
        )
    if sandbox.state == "ok":
        with ThreadPoolExecutor() as pool:
            known = [kind for kind in AGENT_TYPES if kind != "acp"]
            yield from pool.map(lambda kind: _agent(home, kind, kind in used), known)
            yield from pool.map(lambda profile: _acp_agent(home, profile), acp_profiles)


def _run_sandboxed(home: Home, *argv: str, **env: str) -> subprocess.CompletedProcess[str]:
    """Run `argv` in a worker's sandbox, with no network and no profile. Raises `BoxError`."""
    defaults = Config()
    env |= {"PATH": os.environ.get("PATH") or os.defpath, "HOME": os.path.expanduser("~")}
    with tempfile.TemporaryDirectory() as cwd, tempfile.TemporaryFile() as status:
        limits = (defaults.max_processes, defaults.max_tmp_bytes)
        with closing(Sandbox(Spec(argv, cwd, home.root, env, *limits, net="none"))) as sandbox:
            command, descriptors = sandbox.command('exec "$@"', status.fileno())
            try:
                return subprocess.run(
                    command,
                    env={},
                    pass_fds=descriptors,
                    input="",
                    capture_output=True,
                    errors="replace",
                    timeout=TRY_SECONDS,
                )
            except subprocess.TimeoutExpired:
                message = words.NO_ANSWER(program=argv[0], seconds=TRY_SECONDS)
                raise BoxError("sandbox", message) from None


def _sandbox(home: Home) -> Finding:
    try:
        if (done := _run_sandboxed(home, "/bin/true")).returncode:
            raise start_failure(done.stderr)
        version = subprocess.check_output([find_bwrap().path, "--version"], text=True).strip()
    except BoxError as error:
        return Finding("sandbox", "fail", words.SANDBOX_BROKEN(), for_terminal(error.message))
    return Finding("sandbox", "ok", words.SANDBOX_WORKS(version=version))


def _nearest_to_state(home: Home) -> Path:
    """A folder on the disk that will hold agent-box's state. `doctor` does not make the home."""
    root = Path(home.root)
    return next(folder for folder in (root, *root.parents) if os.path.lexists(folder))


def _private_copies(home: Home) -> Finding:
    with tempfile.TemporaryDirectory(dir=_nearest_to_state(home)) as trial:
        Path(trial, "project").mkdir()
        Path(trial, "project/file").touch()
        if can_overlay(f"{trial}/project", trial):
            return Finding("copies", "ok", words.COPIES_WITH_OVERLAY())
    return Finding("copies", "info", words.COPIES_PLAIN(), words.COPIES_PLAIN_FIX())


def _state(home: Home) -> Finding:
    if on_windows_drive(home.root):
        return Finding("state", "fail", words.STATE_ON_WINDOWS(path=home.root), words.STATE_FIX())
    try:
        with tempfile.TemporaryDirectory(dir=_nearest_to_state(home)) as trial:
            Path(trial, "file").write_bytes(bytes(4096))
            folder = os.open(trial, os.O_PATH)  # A socket's address must be short.
            with socket.socket(socket.AF_UNIX) as listener:
                try:
                    listener.bind(f"/proc/self/fd/{folder}/socket")
                finally:
                    os.close(folder)
    except OSError as error:
        detail = words.STATE_BROKEN(path=home.root, cause=error.strerror)
        return Finding("state", "fail", detail, words.STATE_FIX())
    return Finding("state", "ok", home.root)


def _config(home: Home) -> Finding:
    try:
        config = load_config(home)
    except BoxError as error:
        return Finding(
            "config", "fail", words.UNREADABLE(path=home.config), for_terminal(error.message)
        )
    detail = words.CONFIG(workers=config.max_running, minutes=config.job_max_ms / 60_000)
    return Finding("config", "ok", detail)


def _limits(supervisor: Client | None) -> Finding:
    """A running supervisor may have cgroups that this process lacks, so it is asked first."""
    memory: str | None
    memory, processes = limit_mechanisms()
    if supervisor:
        asked = {"argv": ["/bin/true"], "scratch": True, "memory_bytes": ANY_MEMORY_LIMIT}
        try:
            limits = supervisor.call("worker.explain", **asked)["limits"]
        except BoxError as error:
            return Finding("limits", "fail", words.SANDBOX_BROKEN(), for_terminal(error.message))
        memory, processes = limits["memory_by"], limits["processes_by"]
    detail = words.LIMITS(memory=memory, processes=processes or words.NOTHING())
    if processes is None:
        return Finding("limits", "warn", detail, words.NOT_ROOT_FIX())
    if "rlimit" in (memory, processes):
        return Finding("limits", "info", detail, words.CGROUP_FIX())
    return Finding("limits", "ok", detail)


def _agent(home: Home, kind: str, used: bool) -> Finding:
    agent = agent_for(kind)
    install = words.AGENT_FIX(command=agent.install)
    try:
        done = _run_sandboxed(
            home, agent.program, "--version", **agent.env(os.path.expanduser("~"))
        )
    except BoxError as error:
        if error.data.get("program") != agent.program:
            return Finding(kind, "fail", for_terminal(error.message), install)
        folders = filter(None, os.environ.get("PATH", "").split(":"))
        found = [path for folder in folders if os.path.isfile(path := f"{folder}/{agent.program}")]
        if found:  # It is on PATH but unusable: a Windows program, or not executable.
            return Finding(kind, "fail", words.AGENT_UNUSABLE(path=found[0]), install)
        absent = words.AGENT_ABSENT(program=agent.program)
        return Finding(kind, "fail" if used else "info", absent, install)
    if done.returncode:
        said = " ".join((done.stderr or done.stdout).split())[-300:]
        return Finding(kind, "fail", words.AGENT_BROKEN(program=agent.program, said=said), install)
    found_version = _first_line(done.stdout) or agent.program
    same = re.search(rf"(?<![\d.]){re.escape(agent.version)}(?![\w-]|\.\d)", found_version)
    detail = agent_words.VERSION(found=found_version, tested=agent.version)
    return Finding(
        kind, "ok", detail, None if same else agent_words.VERSION_FIX(tested=agent.version)
    )


def _acp_agent(home: Home, profile: ProfileInfo) -> Finding:
    """An ACP agent's program may not know `--version`, so it passes if it starts at all."""
    program, name = agent_of_profile(profile).program, shlex.quote(profile["name"])
    try:
        done = _run_sandboxed(home, os.path.expanduser(program), "--version")
    except BoxError as error:
        return Finding("acp", "fail", for_terminal(error.message), agent_words.ACP_FIX(name=name))
    version = "" if done.returncode else _first_line(done.stdout)
    return Finding(
        "acp", "ok", agent_words.UNTESTED(found=f"{program} {version}".strip(), name=name)
    )


def _first_line(text: str) -> str:
    return text.strip().partition("\n")[0][:100].removesuffix(".")
