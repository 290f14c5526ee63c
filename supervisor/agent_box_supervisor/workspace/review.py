"""What a client may ask of a task's changes. Everything here blocks, with the task's store open."""

import os
from collections.abc import Sequence
from dataclasses import dataclass

from agent_box.core.host.paths import within
from agent_box_protocol.errors import BoxError
from agent_box_protocol.objects import ChangeTotals, FileDiff

from ..store.rows import Facts, Summary
from .snapshots.clone import CloneTracker
from .snapshots.entries import Changes, folders_above, shown, some
from .snapshots.merging import file_of
from .snapshots.patch import write_patch
from .snapshots.tracker import Tracker, totals

DIFFSTAT_FILES = 20


@dataclass
class Selection:
    """The files and folders that a request names. With none, it selects everything."""

    paths: Sequence[str] = ()
    cwd: str | None = None  # where relative paths start, if it lies in one of `tops`
    tops: Sequence[str] = ()  # the user's folder, and the task's own
    must_match: bool = False

    def __call__(self, changes: Changes) -> Changes:
        if not self.paths:
            return changes
        wanted = {self._relative(path): path for path in self.paths}
        chosen, matched = {}, set()
        for path, change in changes.items():
            if hits := wanted.keys() & {".", shown(path), *map(shown, folders_above(path))}:
                chosen[path] = change
                matched |= hits
        if self.must_match and (missed := [wanted[it] for it in wanted.keys() - matched]):
            message = (
                f"Nothing was changed, because the task has no change to give at {min(missed)}."
            )
            raise BoxError("invalid", f"{message} `agent-box diff ID --stat` lists its files.")
        for folder in {folder for path in chosen for folder in folders_above(path)}:
            if (it := changes.get(folder)) and not (file_of(it.old) or file_of(it.new)):
                chosen[folder] = it
        return chosen

    def _relative(self, path: str) -> str:
        cwd = self.cwd and os.path.realpath(self.cwd)
        start = cwd if cwd and any(within(cwd, top) for top in self.tops) else self.tops[0]
        if path and "\0" not in path:
            parent, name = os.path.split(whole := os.path.normpath(os.path.join(start, path)))
            for spelling in (whole, os.path.join(os.path.realpath(parent), name)):
                for top in self.tops:
                    if within(spelling, top):
                        return os.path.relpath(spelling, top)
        raise BoxError("invalid", f"{path!r} is not a path inside {self.tops[0]}.")


@dataclass
class Review:
    tracker: Tracker
    select: Selection
    last: bool = False  # the latest worker alone

    def write_patch(self, out_path: str) -> list[str]:
        """Returns warnings."""
        prefix = self.tracker.site.patch_prefix
        changes = {prefix + path: change for path, change in self._changes().items()}
        write_patch(self.tracker.store, changes, self.tracker.bench, out_path)
        return self._warnings()

    def count(self) -> tuple[list[FileDiff], ChangeTotals, list[str]]:
        files = self.tracker.count(self._changes())
        runs = [self.tracker.last_run()] if self.last else self.tracker.ledger.runs
        return files, totals(files, () if self.select.paths else runs), self._warnings()

    def _changes(self) -> Changes:
        return self.select(self.tracker.last_run().changes if self.last else self.tracker.changes())

    def _warnings(self) -> list[str]:
        tracker = self.tracker
        runs = [tracker.last_run()] if self.last else tracker.ledger.runs
        warnings = [note for run in runs for note in run.notes] + tracker.warnings
        if refs := [
            ref.removeprefix(b"refs/").removeprefix(b"heads/") for ref in tracker.ledger.side_refs
        ]:
            warnings.append(f"This leaves out the work on {some(refs)}, which is not checked out.")
        if isinstance(tracker, CloneTracker):
            warnings += tracker.warn_of_markers()
            if unseen := tracker.removed_unseen():
                warnings.append(f"Also removed, outside the sparse checkout: {some(unseen)}.")
        return warnings


def summarise(tracker: Tracker) -> tuple[Summary, Facts]:
    """What is kept for lists: of the whole task, and of its latest worker."""
    changes, last = tracker.changes(), tracker.last_run()
    summary: Summary = {"changes": None, **whereabouts(tracker, changes)}
    facts: Facts = {}
    try:
        files = tracker.count(changes)
        summary["changes"] = totals(files, tracker.ledger.runs)
        if last.has_worked or tracker.is_clone:
            files = files if last.changes == changes else tracker.count(last.changes)
            facts = {"changes": totals(files, [last]), "diffstat": files[:DIFFSTAT_FILES]}
    except BoxError as error:
        if error.kind == "storage":
            raise  # Without git there is still an undo, though no count.
    return summary, facts


def whereabouts(tracker: Tracker, changes: Changes) -> Summary:
    unapplied = isinstance(tracker, CloneTracker) and tracker.holds_unapplied_work(changes)
    return {"applied": tracker.applied(changes), "unapplied": unapplied}
