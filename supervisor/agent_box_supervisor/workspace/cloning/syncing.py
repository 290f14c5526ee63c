"""`continue --sync`: merges the user's newer commits into a clone.

A worker's git settings can run programs, so no sandbox holds both them and the user's repository.
The user's side is read into the pool and our record first. The merge then runs in a sandbox like
the worker's own.
"""

import os
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from anyio.to_thread import run_sync

from agent_box.core.sandbox import Spec
from agent_box_protocol.errors import BoxError

from ...process.scripts import ScriptResult, ScriptRunner
from ..git_scripts import failure
from ..reading import as_text
from . import pool
from .metadata import lines
from .original import MAX_LISTING_BYTES, MissingRevision, Original, Project, inspect, script
from .record import Part, Record

_ADVANCE = script("trees.sh", "advance.sh")
_SYNC = script("trees.sh", "sync.sh")


@dataclass
class Synced:
    """Paths are from the clone's top."""

    paths: list[str] = field(default_factory=list)  # what the user's commits changed
    conflicts: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


@dataclass
class Syncer:
    scripts: ScriptRunner
    project: Project
    inside: str  # the clone's top, as its worker sees it
    shape: Callable[[Spec], Spec]  # what makes a sandbox the worker's
    pool: str
    record: Record
    parts: list[Part]
    result: Synced = field(default_factory=Synced)

    async def sync(self) -> None:
        """Bring `parts` up to date. The new versions of the files go to `record.moved`."""
        branch = self.parts[0].branch
        try:
            original = await inspect(self.scripts, self.project, "", branch or "HEAD")
        except MissingRevision:
            original, branch = await inspect(self.scripts, self.project), None
        if branch and original.branch != branch:
            name = as_text(branch.removeprefix("refs/heads/"))
            self._warn(f"--sync follows {name}, where the task began, and not your checkout.")
        elif original.head == self.parts[0].head:
            left = " Your uncommitted changes are not merged." if original.changed else ""
            self._warn(f"--sync found no newer commit in {self.project.top}.{left}")
        await self._sync_part(0, original)

    async def _sync_part(self, number: int, original: Original) -> None:
        part, kept = self.parts[number], self.record.repository(number)
        refs = {ref.name: ref.object for ref in original.refs if not ref.target}
        moved = (name for name in refs if refs[name] != part.refs.get(name))
        lists = await self.record.lists(
            tips=lines(pool.tips(original)),
            refs=lines(f"{name} {refs[name]} {part.refs.get(name, '')}" for name in moved),
            shallow=lines(original.shallow),
        )
        await pool.fill(self.scripts, self.pool, self.project, original, lists)

        await run_sync(lambda: os.makedirs(self.record.moved, exist_ok=True))
        files = f"{self.record.moved}/{part.path}"
        done = await self.scripts.run(
            [*_ADVANCE, kept, part.head, part.start, original.head, files],
            cwd=self.project.top,
            ro=[*self.project.readable, self.pool],
            rw=[kept, self.record.moved],
            as_user=True,
            kept_bytes=MAX_LISTING_BYTES,
        )
        start, *paths = _records(done, f"--sync could not read the commits in {original.folder}")

        folder = f"{self.inside}/{part.path}"
        done = await self.scripts.run(
            [*_SYNC, folder, part.head, original.head, part.start, start, kept, lists],
            cwd=self.project.top,
            ro=[kept, lists],
            as_user=True,
            shape=self.shape,
        )
        if done.exit_code == 3:
            raise BoxError(
                "conflict",
                "The worker left a merge or a rebase unfinished in its clone. Continue without "
                "--sync, and have it finish or abort that.",
            )
        conflicts = _records(done, "--sync could not merge into the clone")
        self.result.paths += [part.path + path for path in paths]
        self.result.conflicts += [as_text(part.path + path) for path in conflicts]
        self.parts[number] = replace(part, head=original.head, start=start, refs=refs)
        if original.head != part.head:
            await self._sync_submodules(part.path, original)

    async def _sync_submodules(self, parent: str, original: Original) -> None:
        numbers = {part.path: number for number, part in enumerate(self.parts)}
        for module in original.submodules:
            path = f"{parent}{module.path}/"
            if not await run_sync(os.path.lexists, f"{self.project.top}/{path}.git"):
                continue
            if path not in numbers:
                self._warn(f"The submodule {as_text(path)} is new, and is empty in the clone.")
            elif self.parts[numbers[path]].head != module.commit:
                try:
                    inner = await inspect(self.scripts, self.project, path, module.commit)
                    await self._sync_part(numbers[path], inner)
                except BoxError as error:
                    self._warn(f"The submodule {as_text(path)} was not synced. {error.message}")

    def _warn(self, text: str) -> None:
        self.result.warnings.append(text)


def _records(done: ScriptResult, what_failed: str) -> list[str]:
    if done.exit_code:
        raise failure(what_failed, done.stderr)
    return os.fsdecode(done.stdout).split("\0")[:-1]
