"""What every kind of workspace can do."""

import os
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from typing import TypeVar

import anyio
from anyio.from_thread import check_cancelled

from agent_box.core.profiles.files import remove_tree
from agent_box.core.sandbox import Spec
from agent_box.core.settings.config import Config
from agent_box.core.settings.home import Home, storage_error
from agent_box.core.settings.units import format_size
from agent_box.text.display.task_view import duration
from agent_box_protocol.errors import BoxError
from agent_box_protocol.objects import FileChange

from ..common.threads import in_thread
from ..process.scripts import ScriptRunner
from ..store.rows import Findings, Summary, TaskSettings, project_of
from . import scan
from .git_scripts import Workbench
from .listing import Listings
from .reading import open_without_links
from .review import summarise
from .snapshots.capture import TooLarge
from .snapshots.in_place import InPlaceTracker
from .snapshots.ledger import Ledger, Phase, Run
from .snapshots.store import open_store, store_path
from .snapshots.tracker import Site, Tracker
from .writing import linux
from .writing.commit import settle_leftovers

T = TypeVar("T")
# The last snapshot decides whether there is a way back at all, so it gets more time than the first.
LAST_SNAPSHOT_PATIENCE = 3


class Workspace(ABC):
    """One object serves one worker or one request. What outlasts that is kept in `settings`."""

    tracker_type: type[Tracker] = InPlaceTracker
    takes_snapshots = False  # of this worker
    users_ignore_rules = ""

    def __init__(
        self, home: Home, config: Config, settings: TaskSettings, task: int | None
    ) -> None:
        self.home = home
        self.config = config
        self.settings = settings
        self.task = task
        self._worker = 0
        self._phase: Phase = "idle"
        self._before: scan.Scan | None = None
        self._scanned: list[list[FileChange] | None] = []  # one for each stretch of work
        self._untold: list[FileChange] | None = None  # the last, until a snapshot has used it
        self._has_snapshot = False

    @property
    @abstractmethod
    def folder(self) -> str | None:
        """The working directory on the host, or None while it has yet to be made."""

    @abstractmethod
    def site(self, bench: Workbench) -> Site:
        """What its snapshots are of. It blocks."""

    @property
    def inside_path(self) -> str:
        """The working directory as the worker sees it."""
        return self.settings["cwd"]

    @property
    def destination(self) -> str | None:
        """The user's folder that `apply` and `undo` write, if there is one."""
        return None

    @property
    def store_path(self) -> str:
        return store_path(self.home, project_of(self.settings) or f"scratch {self.task}")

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

    async def enter(self, phase: Phase, task: int, worker: int, scripts: ScriptRunner) -> list[str]:
        """Say whose doing the changes are from now on. Returns warnings for the user."""
        if phase == self._phase:
            return []
        self.task, self._worker = task, worker
        shared = await self._end_scan()
        self._phase, warnings = phase, []
        if self.takes_snapshots and (reason := await self._snapshot(phase, scripts, shared)):
            # A snapshot that was given up may have listed its folders long ago.
            self.takes_snapshots, shared = self._has_snapshot, {}
            if not self._has_snapshot:
                warnings.append(f"There is no snapshot, so this run cannot be undone. {reason}")
        if phase == "work":
            self._before = await self._scan(shared)
            self._scanned.append(None)
        return warnings

    async def leave(
        self, scripts: ScriptRunner, findings: Findings, notes: Sequence[str] = ()
    ) -> tuple[Summary | None, list[str]]:
        """Add what the worker changed to `findings`. Returns the task's new summary, and warnings.

        `notes` are kept with the changes, for whoever compares or undoes them.
        """
        shared = await self._end_scan()
        findings.files = scan.combine(self._scanned)
        follows_up = bool(self._scanned) and self._worker != self.task
        if not (self._worker and (self.takes_snapshots or follows_up)):
            return None, []

        def finish(tracker: Tracker) -> tuple[Summary | None, list[str]]:
            ledger, warnings, tracker.shared = tracker.ledger, [], shared
            if ledger.phase != "idle" and ledger.runs[-1].worker == self._worker:
                ledger.runs[-1].notes += notes
                warnings = tracker.finish(self._untold, findings.files)
            elif ledger.runs and self._scanned:
                note = f"#{self._worker} ran with no snapshot, so its changes are left out."
                ledger.runs.append(Run(self._worker, notes=[note]))
            else:
                return None, []
            tracker.save()
            summary, facts = summarise(tracker)
            findings.facts.update(facts)
            return summary, warnings

        if not self.takes_snapshots and not await anyio.Path(self.store_path).exists():
            return None, []
        reason = "It took too long."
        with anyio.move_on_after(self._patience(LAST_SNAPSHOT_PATIENCE)):
            try:
                return await self.with_tracker(scripts, finish)
            except BoxError as error:
                reason = error.message
        return {"changes": None}, [f"The last snapshot is left to the next diff or undo. {reason}"]

    async def with_tracker(self, scripts: ScriptRunner, work: Callable[[Tracker], T]) -> T:
        """Run `work` on a thread, with the project's store to itself. Raises `BoxError`."""

        task = self.task
        assert task
        bench = Workbench(scripts, self.home.worker(task))

        def run() -> T:
            try:
                with open_store(self.store_path, check_cancelled) as store:
                    settle_leftovers(self.home, store)
                    site = self.site(bench)
                    ledger = store.ledger(task) or Ledger(site.project)
                    return work(self.tracker_type(site, store, bench, ledger, check_cancelled))
            except OSError as error:
                raise storage_error(os.fsdecode(error.filename or bench.parent), error) from None

        return await in_thread(run)

    async def review(
        self, scripts: ScriptRunner, work: Callable[[Tracker], T], *, running: bool
    ) -> T:
        """As `with_tracker`, brought up to date first. Raises `BoxError` if it has no snapshot."""

        def run(tracker: Tracker) -> T:
            if not (
                tracker.is_clone or any(it.has_worked or it.aside for it in tracker.ledger.runs)
            ):
                raise self._no_snapshot()
            tracker.refresh(running=running)
            if not running:
                tracker.save()
            return work(tracker)

        await in_thread(self._check_reviewable)
        return await self.with_tracker(scripts, run)

    async def has_unapplied_work(self, scripts: ScriptRunner) -> bool:
        """Whether removing it would lose changes that the user has not taken."""
        return False

    def remove(self) -> None:
        """Delete the task's own folder, and nothing of the user's. It blocks."""
        assert self.task
        remove_tree(self.home.worker(self.task))

    def _check_reviewable(self) -> None:
        if not os.path.isdir(self.home.worker(self.task or 0)):
            raise BoxError("not_found", f"Task #{self.task} was pruned, and its snapshots with it.")
        if not os.path.exists(self.store_path):
            raise self._no_snapshot()

    def _patience(self, times: int = 1) -> float | None:
        return self.config.snapshot_max_ms / 1000 * times

    async def _snapshot(self, phase: Phase, scripts: ScriptRunner, shared: Listings) -> str | None:
        """Returns why there is none, if so."""

        def enter(tracker: Tracker) -> None:
            tracker.shared = shared
            tracker.enter(phase, self._worker, self._untold)
            if tracker.ledger.phase != "idle":
                tracker.save()
                self._has_snapshot, self._untold = True, None

        limits, way_out = self.config, "Ignore large folders in .gitignore, or raise"
        with anyio.move_on_after(
            self._patience(LAST_SNAPSHOT_PATIENCE if self._has_snapshot else 1)
        ):
            try:
                await self.with_tracker(scripts, enter)
                return None
            except TooLarge:
                most = format_size(limits.snapshot_max_bytes)
                return f"The folder holds over {most}. {way_out} snapshot_max_bytes in config.toml."
            except BoxError as error:
                return error.message
        most = duration(limits.snapshot_max_ms)
        return f"It was not ready after {most}. {way_out} snapshot_max_ms in config.toml."

    async def _end_scan(self) -> Listings:
        """Returns the folders as it found them. If it is cancelled, it may be called again."""
        shared: Listings = {}
        if self._before:
            after = await self._scan(shared)
            compare = after and partial(scan.compare, self._before, after)
            self._scanned[-1] = self._untold = await in_thread(compare) if compare else None
            self._before = None
        return shared

    async def _scan(self, shared: Listings) -> scan.Scan | None:
        folder, max_ms = self.settings["cwd"], self.config.scan_max_ms
        # The scan keeps to its own limit, unless a drive hangs.
        with anyio.move_on_after(max_ms / 1000 * 3):
            return await in_thread(
                lambda: scan.scan(folder, skip=self.home.root, max_ms=max_ms, shared=shared)
            )
        return None

    def _no_snapshot(self) -> BoxError:
        return BoxError(
            "invalid",
            f"Task #{self.task} has no snapshot or private clone to compare: that takes "
            f"--snapshot or --worktree. `agent-box files {self.task}` lists what changed.",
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


def identity_of(folder: str) -> tuple[int, int] | None:
    with suppress(OSError), open_without_links(folder.split("/")) as top:
        return linux.identity(top)
    return None
