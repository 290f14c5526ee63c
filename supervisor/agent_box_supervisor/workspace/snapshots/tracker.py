"""Follows one task's folder from snapshot to snapshot, and puts each change down to someone."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Literal

from msgspec.structs import replace

from agent_box.core.host.disk import lstat
from agent_box_protocol.errors import BoxError
from agent_box_protocol.objects import ChangeTotals, FileChange, FileDiff

from ..git_scripts import Workbench
from ..listing import Listings
from ..reading import open_without_links
from .capture import Capture
from .entries import (
    SKIPPED,
    UNKNOWN,
    VISIBLE,
    Change,
    Changes,
    Entry,
    Snapshot,
    as_git,
    compare,
    folders_above,
    some,
    split,
)
from .files import folder_of, look
from .ledger import Ledger, Phase, Run
from .merging import Merger
from .only_copies import file_time
from .patch import count_lines
from .refs import note_refs
from .repository import RepositoryReader
from .store import Store

SAMPLE_FILES = 15
LATE = (
    "The end of #{worker} was not seen, so its last snapshot was taken later. Whatever else "
    "changed in the folder until then counts as its doing."
)

Scanned = Sequence[FileChange] | None


@dataclass
class Site:
    """What a workspace tells its tracker."""

    task: int
    folder: str  # the one to take snapshots of
    project: str  # the user's folder, which `apply` and `undo` write
    state_root: str
    max_bytes: int | None
    git: RepositoryReader
    rules: Callable[[], list[tuple[bytes, bytes]]]  # the ignore rules from outside the folder
    identity: Callable[[], tuple[int, int] | None]  # of `project`
    scan_prefix: bytes = b""  # where the worker's own directory lies in `folder`
    patch_prefix: bytes = b""  # where `folder` lies in its repository, as git's patches name paths
    writes_outside: bool = False  # the worker may, so it can move the user's files in


@dataclass
class Tracker(ABC):
    """Only `save` commits."""

    site: Site
    store: Store
    bench: Workbench
    ledger: Ledger
    keep_going: Callable[[], None]
    shared: Listings = field(default_factory=dict)  # with the scan of the same moment
    unreadable: list[bytes] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)  # about the changes that were last asked for

    is_clone = False

    @abstractmethod
    def enter(self, phase: Phase, worker: int, scanned: Scanned = None) -> None:
        """From now on, changes are `worker`'s work or its other steps'. It may raise `TooLarge`.

        `scanned` is what the scan, which sees into ignored folders, found since the last call.
        """

    @abstractmethod
    def refresh(self, *, running: bool) -> None:
        """Bring the ledger up to date for a reader."""

    @abstractmethod
    def changes(self) -> Changes:
        """All of the task's, from the version that it found to the one that it left."""

    @abstractmethod
    def in_folder(self, path: bytes, change: Change) -> Entry | None:
        """Which of the task's versions of `path` was last put in the user's folder."""

    @abstractmethod
    def _previous(self) -> Snapshot: ...

    @abstractmethod
    def _anchor(self) -> Snapshot: ...

    @abstractmethod
    def _remember(self, snapshot: Snapshot) -> None: ...

    def _note_aside(self, changes: Changes) -> None:  # noqa: B027
        """A set-up or a check changed these, and the worker has not."""

    def save(self) -> None:
        self.store.save_ledger(self.site.task, self.ledger)
        self.store.commit()

    def finish(self, scanned: Scanned = None, whole_scan: Scanned = None) -> list[str]:
        """End the latest run. Returns warnings about it."""
        now, run = self._catch_up(scanned), self.ledger.runs[-1]
        self._count_ignored(run, now, whole_scan)
        self.ledger.phase = "idle"
        warnings = []
        if run.has_worked:
            warnings = note_refs(self.ledger, now.git, self.site.git, clone=self.is_clone)
        if self.unreadable:
            warnings.append(f"These cannot be read, so are in no diff: {some(self.unreadable)}.")
        return warnings

    def last_run(self) -> Run:
        return next((run for run in reversed(self.ledger.runs) if run.worker), Run(0))

    def count(self, changes: Changes) -> list[FileDiff]:
        return count_lines(self.store, changes, self.bench)

    def applied(self, changes: Changes) -> Literal["all", "some", "none"] | None:
        """How much of `changes` is in the user's folder. None if there are none."""
        found = set()
        for path, change in changes.items():
            if change.is_whole and not change.is_ignored:
                start, there, end = map(
                    as_git, (change.old, self.in_folder(path, change), change.new)
                )
                if not start == there == end:
                    found.add("all" if there == end else "none" if there == start else "some")
        return (
            "all"
            if found == {"all"}
            else "none"
            if found == {"none"}
            else "some"
            if found
            else None
        )

    def merger(self, umask: int = 0) -> Merger:
        return Merger(self.store, self.bench, umask)

    def _settle(self, worker: int | None = None) -> None:
        """End a run whose end was missed, unless it is that of `worker`."""
        if self.ledger.phase != "idle" and (run := self.ledger.runs[-1]).worker != worker:
            run.notes += [LATE.format(worker=run.worker), *self.finish()]

    def _begin(self, phase: Phase, worker: int, now: Snapshot) -> None:
        ledger = self.ledger
        if ledger.phase == "idle":
            ledger.runs.append(Run(worker, began=file_time()))
        if phase == "work" and not ledger.runs[-1].has_worked:
            ledger.runs[-1].has_worked = True
            ledger.git_at_start = replace(now.git, sparse={})
        ledger.phase = phase

    def _introduce(self, first: Snapshot) -> None:
        """Note what is needed of the project from the task's first snapshot."""
        ledger = self.ledger
        ledger.identity = self.site.identity()
        ledger.first_head = ledger.last_head = first.git.head
        ledger.first_branch = ledger.last_branch = first.git.branch
        folders = list(first.folders)
        chosen = folders[:: len(folders) // SAMPLE_FILES + 1]
        files = [
            (folder + name, entry.blob)
            for folder in chosen
            for name, entry in first.listing(folder).items()
            if entry.kept == VISIBLE and entry.size
        ]
        ledger.sample = dict(files[:: len(files) // SAMPLE_FILES + 1])

    def _capture(
        self, previous: Snapshot, *, goes_on: bool, forced: Collection[bytes] = ()
    ) -> Snapshot:
        site = self.site
        capture = Capture(
            self.store,
            previous,
            self.ledger.rules,
            site.git.state(previous.git),
            site.git.tracked,
            self.keep_going,
            goes_on=goes_on,
            anchor=self._anchor() if goes_on else Snapshot(),
            forced=forced,
            state=lstat(site.state_root),
            shared=self.shared,
        )
        self.shared = {}  # Any further snapshot is of a later moment.
        try:
            snapshot = capture.take(site.folder, site.max_bytes)
        except OSError as error:
            message = f"Could not read {site.folder}: {error.strerror}. Put it back, and try again."
            raise BoxError("not_found", message) from None
        self.unreadable = capture.unreadable
        return snapshot

    def _catch_up(self, scanned: Scanned = None) -> Snapshot:
        """Take a snapshot, and put what changed down to whoever had the folder."""
        ledger, previous = self.ledger, self._previous()
        now = self._capture(previous, goes_on=True)
        changes = compare(previous, now)
        added = {self._scanned_path(file) for file in scanned or () if file["change"] == "added"}
        if moved := self._moved_out_of_sight(changes, added, now):
            changes = compare(previous, now := self._capture(now, goes_on=True, forced=moved))
        for path in added.intersection(changes):
            if changes[path].old == UNKNOWN:
                changes[path] = Change(None, changes[path].new)
        if ledger.phase == "work":
            ledger.runs[-1].add(changes)
        elif ledger.phase == "aside":
            # A check may reformat what the worker wrote. That version is the one that it judged.
            run = ledger.runs[-1]
            self._note_aside({p: change for p, change in changes.items() if p not in run.changes})
            run.add({path: change for path, change in changes.items() if path in run.changes})
        elif changes:
            ledger.runs.append(Run(0, changes))
        self._remember(now)
        return now

    def _moved_out_of_sight(self, changes: Changes, added: set[bytes], now: Snapshot) -> set[bytes]:
        """The ignored new files that are deleted ones under another name."""
        gone = {
            path: change.old
            for path, change in changes.items()
            if change.is_shown and change.old and not change.new
        }
        if not gone:
            return set()
        by_name: dict[bytes, list[bytes]] = {}
        for path in added:
            if (entry := now.get(path)) and entry.kept != VISIBLE:
                by_name.setdefault(split(path)[1], []).append(path)
        moved = {it[0] for path in gone if len(it := by_name.get(split(path)[1], [])) == 1}
        contents = {(entry.size, entry.blob) for entry in gone.values() if entry.size}
        sizes = {size for size, _ in contents}
        with open_without_links(self.site.folder.split("/")) as top:
            for path in (path for paths in by_name.values() for path in paths):
                with suppress(OSError), folder_of(top, path) as (folder, name):
                    found = os.lstat(name, dir_fd=folder).st_size in sizes and look(top, path)
                    if found and (found.size, found.blob) in contents:
                        moved.add(path)
        return moved

    def _count_ignored(self, run: Run, now: Snapshot, scanned: Scanned) -> None:
        ignored = {
            path
            for path, change in run.changes.items()
            if change.is_ignored and (as_git(change.old) or as_git(change.new))
        }
        for path in map(self._scanned_path, scanned or ()):
            if path not in run.changes:
                above = [it for it in folders_above(path) if self._is_skipped(it, run, now)]
                if above:
                    ignored.add(path)
                    run.lost.add(above[-1])
        run.ignored = len(ignored)

    def _is_skipped(self, folder: bytes, run: Run, now: Snapshot) -> bool:
        entry = now.get(folder) or (run.changes[folder].old if folder in run.changes else None)
        return entry is not None and entry.kept == SKIPPED

    def _scanned_path(self, file: FileChange) -> bytes:
        return self.site.scan_prefix + os.fsencode(file["path"])


def totals(files: Sequence[FileDiff], runs: Sequence[Run]) -> ChangeTotals:
    return {
        "files": len(files),
        "added": sum(file["added"] or 0 for file in files),
        "removed": sum(file["removed"] or 0 for file in files),
        "ignored": sum(run.ignored for run in runs),
    }
