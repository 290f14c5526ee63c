"""Turns the runs and the writes in a ledger into the operations of a log."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from msgspec.structs import replace

from ..changes.entries import Change, Changes, Entry, file_of, folders_above, same
from ..changes.log import EMPTY, Operation, Tree, View
from ..changes.task import TaskChanges
from ..changes.trees import USUAL_FOLDER
from .ledger import Ledger, OldChange, Snapshot
from .old_store import OldStore

_ANY_FILE = Entry(0o100644)


@dataclass
class History:
    task: TaskChanges
    old: OldStore
    ledger: Ledger

    def carry(self, change: OldChange) -> Change:
        return Change(self.old.carry(change.old), self.old.carry(change.new))

    def tree_of(self, snapshot: Snapshot) -> Tree:
        entries = {path: self.old.carry(entry) for path, entry in snapshot.visible().items()}
        return self.task.trees.update(EMPTY, entries)

    def all_runs(self) -> Changes:
        """The diff of a task in a folder that others could change between its workers.

        What they did to a file is on both sides, unless it overlaps the task's own edits.
        """
        chains: dict[bytes, list[OldChange]] = defaultdict(list)
        for run in self.ledger.runs:
            for path, change in run.changes.items():
                chains[path].append(change)
        shown = {
            path: [self.carry(it) for it in chain]
            for path, chain in chains.items()
            if OldChange(chain[0].old, chain[-1].new).is_in_diff
            and not (chain[0].is_ignored and not chain[-1].new)
        }
        merger = self.task.merger()

        def start(path: bytes) -> Entry | None:
            *earlier, last = shown[path]
            if any(it and it.is_unread for one in shown[path] for it in (one.old, one.new)):
                return shown[path][0].old
            version = last.old
            for change in reversed(earlier):
                if same(version, change.new):
                    version = change.old
                elif not same(version, change.old):
                    version = merger.merge(version, change.new, change.old)
            return version

        starts, _ = merger.each(shown, start)
        return {p: Change(starts.get(p, chain[0].old), chain[-1].new) for p, chain in shown.items()}

    def sides(self, around: Tree, changes: Changes) -> tuple[Tree, Tree]:
        """Two trees that differ by `changes`, and elsewhere have the files of `around`."""
        trees = self.task.trees
        # `around` may be of a later time, when a file had replaced a folder or the other way round.
        above = {folder for path in changes for folder in folders_above(path)}
        room = {it: USUAL_FOLDER for it in above if file_of(trees.get(around, it))}
        room |= {
            path: _ANY_FILE
            for path, change in changes.items()
            if path not in above and (file_of(change.old) or file_of(change.new))
        }
        room |= {it: USUAL_FOLDER for it in above if not trees.get(around, it)}
        around = trees.update(around, room)
        return (
            trees.update(around, {path: change.old for path, change in changes.items()}),
            trees.update(around, {path: change.new for path, change in changes.items()}),
        )

    def record(self, view: View, writes: Mapping[bytes, list[Change]]) -> None:
        """The states in between were never stored, so every operation gets the final `view`."""
        task, log = self.task, self.task.log
        log.identity = self.ledger.identity
        log.operations = [Operation("start", View(view.base, view.base, view.base, view.base))]
        for run in self.ledger.runs:
            # `undo --last` goes by these changes, and must not remove the user's only copy.
            changes = {
                path: self.carry(change)
                for path, change in run.changes.items()
                if change.is_in_diff and path not in run.only_copies
            }
            log.operations.append(Operation("work", view, run.worker, *self.sides(EMPTY, changes)))
            log.ignored_counts[run.worker] = log.ignored_counts.get(run.worker, 0) + run.ignored
        # A tree cannot hold both a file and a path below it, and paths of one depth never clash.
        steps: dict[tuple[int, int], Changes] = defaultdict(dict)
        for path, chain in writes.items():
            for number, change in enumerate(chain):
                steps[number, path.count(b"/")][path] = change
        log.operations += [task.write_operation("apply", steps[it], view) for it in sorted(steps)]
        log.operations[-1] = replace(log.operations[-1], view=view)
