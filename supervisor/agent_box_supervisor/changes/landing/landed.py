"""Noticing that the user has merged the branch that holds a task's work."""

import os

from msgspec.structs import replace

from ..commits import awaiting_merge
from ..git.scripts import users_script
from ..log import Operation, RefMove
from ..task import TaskChanges
from .git_trees import top_repository

_FIND_MERGED = users_script("find_merged.sh", __file__)


def notice_merge(task: TaskChanges) -> bool:
    """Record it if another branch has now got the work that was put on one. Returns whether."""
    if not (made := awaiting_merge(task.log)):
        return False
    repository, view = top_repository(task), task.view
    argv = [*_FIND_MERGED, os.fsdecode(made.ref), made.new, os.fsdecode(repository.branch)]
    done = task.git.in_project(task.log.top, argv)
    if done.exit_code or not done.stdout:
        return False
    ref, tip, is_checked_out = done.stdout.split(b"\0")[:-1]
    if made.lands and not is_checked_out:
        return False
    # The commits are the user's own now, so `undo` leaves the branch and reverts the files alone.
    move = RefMove(b"", ref, tip.decode(), tip.decode(), repository.last_head, lands=True)
    operation = Operation("apply", view)
    if is_checked_out:
        arrived = task.trees.compare(view.applied, view.work)
        view = replace(view, applied=view.work, undone=frozenset())
        operation = task.write_operation("apply", arrived, view)
    task.log.operations.append(replace(operation, moves=[move]))
    task.save()
    return True
