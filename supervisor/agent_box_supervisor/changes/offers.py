"""What `apply` would bring to the user's folder: all of a task's work, or its latest worker's."""

from typing import NamedTuple

from agent_box.text.messages import review as messages
from agent_box_protocol.errors import BoxError

from .entries import Change, Changes, some
from .log import Tree
from .merging import has_markers
from .rebasing import Merged, merge_trees
from .selection import Selection
from .task import TaskChanges


class Offer(NamedTuple):
    changes: Changes  # A path that is applied already has its applied version on both sides.
    goal: Tree  # what the view's `applied` becomes at those paths
    restored: Changes  # what was written before, and comes again if the user threw it away


def offer_of(task: TaskChanges, selection: Selection, *, last: bool) -> Offer:
    """Raises `BoxError` if the latest worker's changes cannot go without earlier ones."""
    view, trees, written = task.view, task.trees, task.written()
    goal, unready = with_last_worker(task) if last else (view.work, [])
    if unready := selection.among(unready):
        raise BoxError("conflict", messages.BUILDS_ON_EARLIER_WORK(files=some(unready)), files=[])
    in_folder, waiting = trees.compare(view.base, view.applied), trees.compare(view.applied, goal)
    if last:
        in_folder = {path: it for path, it in task.last_changes().items() if path not in waiting}
    changes = {path: Change(*[trees.get(view.applied, path)] * 2) for path in in_folder}
    changes = selection.of(changes | waiting)
    restored = {path: it for path, it in in_folder.items() if path in changes and path in written}
    return Offer(changes, goal, restored)


def with_last_worker(task: TaskChanges) -> Merged:
    """What is applied, with the latest worker's changes. A conflict builds on unapplied work."""
    applied, changes = task.view.applied, task.last_changes()
    for path, change in changes.items():
        if has_markers(task.store, change.old):
            # The worker began with a conflict, and its version settles that.
            changes[path] = Change(task.trees.get(applied, path), change.new)
    start = task.trees.update(task.view.work, {path: it.old for path, it in changes.items()})
    return merge_trees(task, applied, start, changes)
