"""What every kind of workspace can do. On its own it only lists the files that changed."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Literal, TypeVar

import anyio

from agent_box.core.sandbox import Spec
from agent_box.core.sandbox.shared_mounts import SharedMounts
from agent_box.core.settings.config import Config
from agent_box.core.settings.home import Home
from agent_box.text.messages import review as messages
from agent_box_protocol.errors import BoxError
from agent_box_protocol.methods import Chunk
from agent_box_protocol.objects import Check, Explanation, FileChange, Verdict, Worker

from ..common.threads import in_thread
from ..process.scripts import ScriptRunner
from ..store.rows import Findings, Summary, TaskSettings
from . import scan
from .copying.dependencies import is_cache
from .copying.making import Prepared
from .copying.task_copy import TaskCopy
from .reading import read_chunk
from .trash import discard

T = TypeVar("T")

# What a change in the folder counts as: a worker's work, or the doing of a set-up or a check.
Phase = Literal["work", "side_effects"]


@dataclass(frozen=True)
class Outcome:
    """What the workspace must know of how a worker went."""

    hold: str | None = None  # why its work is not to be applied
    check_failed: bool = False
    has_check: bool = False  # The task has one, whether or not this worker ran it.
    verdict: Verdict | None = None  # the task's, before this worker
    is_unwatched: bool = False  # A terminal had the folder, or its worker died in a crash.
    cut_short: Worker | None = None  # It had ended, but a crash came before its files were seen.
    only_checks: bool = False
    is_visit: bool = False  # An exec or a terminal is held itself only if it changed something.
    umask: int = 0
    # Called on the thread, just before the apply. It gives a reason to hold that has come since.
    before_applying: Callable[[], str | None] = lambda: None


@dataclass
class Workspace(ABC):
    """One object serves one worker or one request. What outlasts that is kept in `settings`."""

    home: Home
    config: Config
    settings: TaskSettings
    task: int | None
    shared_mounts: SharedMounts | None = None  # while a set-up's sandbox lives
    is_only_judged: bool = False  # Its worker runs a check, and no work.
    files_of_servers: set[str] | None = None  # as a sandbox sees them; None if there are no servers

    _phase: Phase | None = None
    _judged: Check | None = None  # It judged the files as the present phase leaves them.
    _judged_after: int = 0  # how many stretches of work that check had seen
    _before: scan.Scan | None = None
    _stretches: list[list[FileChange] | None] = field(default_factory=list)  # of work

    @property
    @abstractmethod
    def folder(self) -> str | None:
        """The worker's `cwd` on the host, or None while it has yet to be made."""

    @property
    def needs_preparing(self) -> bool:
        return self.folder is None

    @property
    def inside_path(self) -> str:
        """The working directory as the worker sees it."""
        return self.settings["cwd"]

    @property
    def destination(self) -> str | None:
        """The user's folder that `apply` and `undo` write, if there is one."""
        return None

    async def check(self, scripts: ScriptRunner) -> None:  # noqa: B027
        """Raises `BoxError` if the folder could not be made, before a worker's number is spent."""

    async def prepare(
        self, task: int, scripts: ScriptRunner, *, for_agent: bool, sync: bool = False
    ) -> Prepared:
        """Make the folder, or bring it up to date. Only an agent is given conflicts to resolve."""
        return Prepared()

    def shape(self, spec: Spec) -> Spec:
        """`spec`, with what a sandbox needs to work here. It blocks."""
        return spec

    @contextmanager
    def rehearsal(self) -> Iterator[Callable[[str], str]]:
        """Lets a sandbox be planned before the folder exists. Yields how to show its paths."""
        yield lambda text: text

    def explain(self, explanation: Explanation) -> None:  # noqa: B027
        """Add what the plan of a rehearsal cannot know."""

    async def enter(self, phase: Phase, worker: int, scripts: ScriptRunner) -> list[str]:
        """Say whose doing the changes are from now on. Returns warnings for the user."""
        if phase != self._phase:
            await self._end_stretch()
            self._phase = phase
            if phase == "work":
                self._before = await self._scan()
                self._stretches.append(None)
        return []

    def note_verdict(self, check: Check) -> None:
        """`check` has just judged the task's files as they are."""
        self._judged, self._judged_after = check.copy(), len(self._stretches)

    async def leave(self, scripts: ScriptRunner, findings: Findings, outcome: Outcome) -> list[str]:
        """Add what the worker changed to `findings`. Returns warnings for the user."""
        await self._end_stretch()
        findings.files = scan.combine(self._stretches)
        summary: Summary = {}
        if (check := self._judged) and check["verdict"]:
            summary = {"verdict": check["verdict"], "check": check, "stamps": await self.stamps()}
        if (check or outcome.verdict) and (self._has_changed_since_check() or outcome.is_unwatched):
            summary["verdict"] = "stale"
        findings.summary = (findings.summary or {}) | summary
        return []

    async def stamps(self, *, for_list: bool = False) -> str | None:
        """A digest that changes with the files of the task's own folder. None if it is unknown."""
        found = await self._scan(None if for_list else self._stamps_max_ms)
        return await in_thread(found.digest) if found else None

    async def after_edits(self, scripts: ScriptRunner) -> Summary:
        """What the task's row must say now that its `stamps` have changed. Raises `BoxError`."""
        return {"verdict": "stale"}

    async def review(
        self, scripts: ScriptRunner, work: Callable[[TaskCopy], T], *, running: bool = False
    ) -> T:
        """Run `work` on a thread, with the task's log up to date. Raises `BoxError`."""
        raise BoxError("invalid", messages.NOTHING_TO_COMPARE(task=self.task))

    async def read(self, scripts: ScriptRunner, cwd: str, path: str, offset: int) -> Chunk:
        """Part of a file as the task has it. `cwd` is that of the worker who is asked for."""
        return await in_thread(partial(read_chunk, cwd, path, offset, skip=self.home.root))

    async def why_unapplied(self, scripts: ScriptRunner) -> str | None:
        """What removing the task would lose that the user has not taken."""
        return None

    def remove(self) -> None:
        """Delete the task's own folder, and nothing of the user's. It blocks."""
        assert self.task
        discard(self.home, self.home.worker(self.task))

    def _has_changed_since_check(self) -> bool:
        return any(
            files is None or not all(is_cache(it["path"].encode()) for it in files)
            for files in self._stretches[self._judged_after :]
        )

    async def _end_stretch(self) -> None:
        """If it is cancelled, it may be called again."""
        if self._before:
            after = await self._scan()
            compare = after and partial(scan.compare, self._before, after)
            self._stretches[-1] = await in_thread(compare) if compare else None
            self._before = None

    @property
    def _scanned_folder(self) -> str:
        return self.settings["cwd"]

    @property
    def _stamps_max_ms(self) -> float:
        return self.config.scan_max_ms

    async def _scan(self, max_ms: float | None = None) -> scan.Scan | None:
        folder, max_ms = self._scanned_folder, max_ms or self.config.scan_max_ms
        # The scan keeps to its own limit, unless a drive hangs.
        with anyio.move_on_after(max_ms / 1000 * 3):
            return await in_thread(lambda: scan.scan(folder, skip=self.home.root, max_ms=max_ms))
        return None
