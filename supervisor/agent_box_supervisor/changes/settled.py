"""Conflicts that the user has settled with `apply`, which a landing or a sync then meets again."""

from .adjacent import merge_closely
from .entries import Entry, file_of
from .merging import Merger, has_markers
from .task import TaskChanges


class SettledFiles:
    def __init__(self, task: TaskChanges, merger: Merger) -> None:
        self._task, self._merger, self._writes = task, merger, task.writes()
        in_folder = task.trees.compare(task.view.base, task.view.applied)
        self.paths = {p for it in task.log.operations for p in it.settled if p in in_folder}
        self.marked = {
            path
            for path in self.paths
            if any(has_markers(task.store, it.new) for it in self._writes.get(path, ()))
        }

    def onto(self, path: bytes, committed: Entry | None) -> Entry | None:
        """`committed`, with what `apply` wrote into the user's file. Call it below `Merger.each`.

        Those writes hold the user's choice, and none of their other lines.
        """
        for write in self._writes.get(path, ()):
            old, new = file_of(write.old), file_of(write.new)
            committed = merge_closely(self._merger, self._task.store, committed, old, new)
        return committed
