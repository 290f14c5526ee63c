"""A worker's private clone, and what changed in it.

Git runs only in sandboxes, and once the worker has started its `.git` is never used as a
repository. Beside the clone, out of the worker's sight, is the *store*: a bare repository of ours
that holds the files as they were checked out. Every comparison is with that, byte for byte, so no
history, setting, attribute or hook of the worker's has a say.
"""

import os
from dataclasses import dataclass
from pathlib import Path

from anyio.to_thread import run_sync

from agent_box.sandbox.disk import Disk
from agent_box.sandbox.repository import find_repository
from agent_box.settings.home import storage_error
from agent_box_protocol.errors import BoxError

from ..process.scripts import ScriptRunner
from . import apply
from .base import OwnFolder
from .git_scripts import failure, git_script

_INSPECT = git_script("inspect.sh")
_CLONE = git_script("clone.sh")
_RECORD = git_script("record.sh")
_DIFF = git_script("present.sh", "diff.sh")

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


class Clone(OwnFolder):
    _source: Source

    async def check(self, scripts: ScriptRunner) -> None:
        self._source = await _inspect(self.settings["cwd"], scripts)

    async def create(self, task: int, scripts: ScriptRunner) -> list[str]:
        self._made(task, await _clone(self._source, self.home.worker(task, "work"), scripts))
        self.settings["repository"] = self._source.top
        return self._source.warnings

    async def write_diff(self, out_path: str, scripts: ScriptRunner) -> None:
        top = self._existing_top()
        done = await scripts.run([*_DIFF, top, out_path], cwd=os.path.dirname(top), own_cwd=True)
        if done.exit_code:
            raise failure(f"Could not read the changes in {top}", done.stderr)

    async def apply(self, scripts: ScriptRunner) -> list[str]:
        return await apply.apply(self._existing_top(), self.settings["repository"], scripts)

    def has_unapplied_work(self) -> bool:
        store = Path(self.home.worker(self.task or 0, "store"))
        try:
            return (store / "base").read_bytes() == (store / "applied").read_bytes()
        except OSError:
            return False

    def _existing_top(self) -> str:
        top = self.home.worker(self.task or 0, "work")
        if not (self.folder and os.path.isdir(top)):
            raise BoxError("not_found", f"The clone of task #{self.task} was removed: {top}.")
        return top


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
    """Clone into `dest`, make the store beside it, and return the worker's directory."""
    try:
        await run_sync(lambda: os.makedirs(dest, exist_ok=True))
    except OSError as error:
        raise storage_error(dest, error) from None
    settings = [f"--config={setting}" for setting in source.settings]
    command = [*_CLONE, source.top, source.head, *settings]
    done = await scripts.run(command, cwd=dest, own_cwd=True, ro=source.readable)
    if not done.exit_code:
        done = await scripts.run([*_RECORD, dest], cwd=os.path.dirname(dest), own_cwd=True)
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
