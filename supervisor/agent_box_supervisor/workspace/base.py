"""What every kind of workspace can do."""

import os
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

import anyio

from agent_box.profiles.files import remove_tree
from agent_box.sandbox import Spec
from agent_box.settings.config import Config
from agent_box.settings.home import Home, storage_error
from agent_box_protocol.errors import BoxError
from agent_box_protocol.objects import FileChange

from ..common.threads import in_thread
from ..process.scripts import ScriptRunner
from ..store.rows import Findings, TaskSettings
from . import scan


class Workspace(ABC):
    """One object serves one worker or one request. What outlasts that is kept in `settings`."""

    def __init__(
        self, home: Home, config: Config, settings: TaskSettings, task: int | None
    ) -> None:
        self.home = home
        self.config = config
        self.settings = settings
        self.task = task
        self._working = False
        self._before: scan.Scan | None = None
        self._changes: list[list[FileChange] | None] = []  # one for each stretch of work

    @property
    @abstractmethod
    def folder(self) -> str | None:
        """The working directory on the host, or None while it has yet to be made."""

    @property
    def inside_path(self) -> str:
        """The working directory as the worker sees it."""
        return self.settings["cwd"]

    async def check(self, scripts: ScriptRunner) -> None:  # noqa: B027
        """Raises `BoxError` if the folder could not be made, before a worker's number is spent."""

    async def create(self, task: int, scripts: ScriptRunner) -> list[str]:
        """Make the folder for a new task. Returns warnings for the user."""
        return []

    def shape(self, spec: Spec) -> Spec:
        """`spec`, with what a sandbox needs to work here."""
        return spec

    @contextmanager
    def rehearsal(self) -> Iterator[Callable[[str], str]]:
        """Lets a sandbox be planned before the folder exists. Yields how to show its paths."""
        yield lambda text: text

    async def begin_work(self, scripts: ScriptRunner) -> None:
        """From here to `end_work`, whatever changes in the folder counts as the worker's doing."""
        if not self._working:
            self._before = await self._scan()
            self._working = True

    async def end_work(self, scripts: ScriptRunner) -> None:
        """Does nothing unless work has begun. If it is cancelled, it may be called again."""
        if self._working:
            after = self._before and await self._scan()
            compare = self._before and after and partial(scan.compare, self._before, after)
            self._changes.append(await in_thread(compare) if compare else None)
            self._working, self._before = False, None

    async def describe(self, findings: Findings) -> None:
        """Add what the worker changed, once its work has ended."""
        findings.files = scan.combine(self._changes)

    async def write_diff(self, out_path: str, scripts: ScriptRunner) -> None:
        """Write the task's changes as a patch. `out_path` lies in the task's own folder."""
        raise self._no_clone()

    async def apply(self, scripts: ScriptRunner) -> list[str]:
        """Bring the task's changes into the user's folder, and return the paths written."""
        raise self._no_clone()

    def has_unapplied_work(self) -> bool:
        """Whether removing it would lose changes that the user has not taken. It blocks."""
        return False

    def remove(self) -> None:
        """Delete all that agent-box keeps for the task, and nothing of the user's. It blocks."""
        assert self.task
        remove_tree(self.home.worker(self.task))

    async def _scan(self) -> scan.Scan | None:
        folder, max_ms = self.settings["cwd"], self.config.scan_max_ms
        # The scan keeps to its own limit, unless a drive hangs.
        with anyio.move_on_after(max_ms / 1000 * 3):
            return await in_thread(lambda: scan.scan(folder, skip=self.home.root, max_ms=max_ms))
        return None

    def _no_clone(self) -> BoxError:
        return BoxError(
            "invalid",
            f"Task #{self.task} has no private clone to compare: that takes `run --worktree`. "
            f"`agent-box files {self.task}` lists what changed in its folder.",
        )


class OwnFolder(Workspace):
    """A workspace whose folder agent-box makes, as `workers/ID/work`."""

    @property
    def folder(self) -> str | None:
        return self.settings["cwd"] if self.settings.get("own_cwd") else None

    def shape(self, spec: Spec) -> Spec:
        return replace(spec, own_cwd=True)

    @contextmanager
    def rehearsal(self) -> Iterator[Callable[[str], str]]:
        workers = self.home.workers
        try:
            os.makedirs(workers, 0o700, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=workers, prefix=".explain-") as stand_in:
                self.settings["cwd"] = stand_in
                yield lambda text: text.replace(stand_in, os.path.join(workers, "ID", "work"))
        except OSError as error:
            raise storage_error(workers, error) from None

    def _made(self, task: int, cwd: str) -> None:
        self.task = task
        self.settings["cwd"], self.settings["own_cwd"] = cwd, True
