"""The visible files around a default task's subfolder, which only its set-up and check can write.

They are in none of the task's own trees. What the set-up changed there goes into each later copy,
and what a check changed goes with the copy in which it ran.
"""

from ...changes.entries import Changes, Entry, file_of, folders_above
from ...changes.verdicts import has_moved_around, outdate
from .manifest import Manifest
from .task_copy import TaskCopy


def follow_user(copy: TaskCopy, users: Manifest) -> dict[bytes, Entry | None]:
    """Returns the set-up's changes that a copy of `users` must get. The user's newer ones win."""
    task, log, trees = copy.task, copy.task.log, copy.task.trees
    if not task.prefix:
        return {}
    now = users.tree(trees)
    if log.users_top and has_moved_around(task, now):
        outdate(log)
    wanted = {
        path: change.new
        for path, change in task.changes_around(log.users_top, log.set_up_top).items()
        if trees.get(now, path) == change.old
        and not any(file_of(trees.get(now, above)) for above in folders_above(path))
    }
    log.users_top, log.set_up_top = now, trees.update(now, wanted)
    return wanted


def note_set_up(copy: TaskCopy, manifest: Manifest) -> None:
    """Call before side effects are logged. Once a worker has run, they may be its code's doing."""
    if copy.task.prefix and copy.task.log.last_worker() is None:
        copy.task.log.set_up_top = manifest.tree(copy.task.trees)


def changed_since_set_up(copy: TaskCopy) -> Changes:
    task = copy.task
    if not task.prefix:
        return {}
    return task.changes_around(task.log.set_up_top, copy.folders.load_manifest().tree(task.trees))
