"""The workspace of a task that has a private clone."""

import os
from dataclasses import dataclass

from anyio.to_thread import run_sync

from agent_box.sandbox.disk import Disk
from agent_box.sandbox.repository import find_repository
from agent_box.settings.home import storage_error
from agent_box_protocol.errors import BoxError

from ...common.shell import read_script
from ...process.scripts import ScriptRunner
from ..base import OwnFolder
from ..git_scripts import failure

_INSPECT = ["/bin/sh", "-ec", read_script(__file__, "prelude.sh", "inspect.sh"), "sh"]
_CLONE = ["/bin/sh", "-ec", read_script(__file__, "prelude.sh", "clone.sh"), "sh"]

_WARNINGS = {
    "uncommitted": "Uncommitted changes in {top} are left out: the worker has a clone at HEAD.",
    "submodules": "Submodules are empty folders in the worker's clone.",
    "lfs": "Git LFS files are only pointers in the worker's clone.",
}


@dataclass(frozen=True)
class Source:
    top: str
    subfolder: str  # relative to `top`; "" for the top itself
    head: str
    readable: list[str]  # what cloning it needs to see
    settings: list[str]  # `key=value` for the clone's config
    warnings: list[str]


class ClonedFolder(OwnFolder):
    _source: Source

    async def check(self, scripts: ScriptRunner) -> None:
        self._source = await _inspect(self.settings["cwd"], scripts)

    async def create(self, task: int, scripts: ScriptRunner) -> list[str]:
        self._made(task, await _clone(self._source, self.home.worker(task, "work"), scripts))
        self.settings["repository"] = self._source.top
        return self._source.warnings


async def _inspect(cwd: str, scripts: ScriptRunner) -> Source:
    """Raises `BoxError` unless `cwd` is a committed folder of a repository."""
    real, readable = await run_sync(_locate, cwd)
    top = readable[0]
    subfolder = real.removeprefix(top).lstrip("/")
    done = await scripts.run([*_INSPECT, subfolder], cwd=top, ro=readable)
    if done.exit_code == 3:
        raise BoxError(
            "invalid", f"{top} has no commit yet, and --worktree clones HEAD. Commit first."
        )
    if done.exit_code == 4:
        message = f"{subfolder} is not in the last commit of {top}, which --worktree clones."
        raise BoxError("invalid", f"{message} Commit it, or start from {top}.")
    if done.exit_code:
        raise failure(f"--worktree could not read the repository {top}", done.stderr)
    head, *lines = os.fsdecode(done.stdout).split("\n")
    settings = [line for line in lines if line.startswith(("user.", "core.autocrlf="))]
    warnings = [text.format(top=top) for word, text in _WARNINGS.items() if word in lines]
    return Source(top, subfolder, head, readable, settings, warnings)


async def _clone(source: Source, dest: str, scripts: ScriptRunner) -> str:
    """Clone into `dest`, and return the worker's directory."""
    try:
        await run_sync(lambda: os.makedirs(dest, exist_ok=True))
    except OSError as error:
        raise storage_error(dest, error) from None
    settings = [f"--config={setting}" for setting in source.settings]
    command = [*_CLONE, source.top, source.head, *settings]
    done = await scripts.run(command, cwd=dest, own_cwd=True, ro=source.readable)
    if done.exit_code:
        raise failure(f"Could not clone {source.top}", done.stderr)
    cwd = f"{dest}/{source.subfolder}".rstrip("/")
    if await run_sync(os.path.realpath, cwd) != cwd:
        raise BoxError("invalid", f"{source.subfolder} is a symbolic link in the last commit.")
    return cwd


def _locate(cwd: str) -> tuple[str, list[str]]:
    """The real `cwd`; and its repository's top, then any metadata that lies outside that."""
    top = real = os.path.realpath(cwd)
    if not os.path.isdir(real):
        raise BoxError("invalid", f"The working directory {cwd} is not a folder. Check --cwd.")
    while not os.path.lexists(os.path.join(top, ".git")):
        if top == "/":
            raise BoxError(
                "invalid",
                f"--worktree needs a git repository, and {cwd} is not in one. "
                "Run `git init` and commit, or leave --worktree out.",
            )
        top = os.path.dirname(top)
    found = find_repository(Disk(), top)
    outside = [found.common_dir] if found and not found.common_dir.startswith(f"{top}/") else []
    return real, [top, *outside]
