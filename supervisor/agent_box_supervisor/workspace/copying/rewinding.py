"""Takes a task's copy, its git state and the user's folder back to an earlier moment.

The log and the user's folder change first, in one journalled write. Whoever opens the task next
finishes the rest, so a kill at any moment leaves the task as it was or wholly rewound.
"""

from collections.abc import Callable
from contextlib import suppress

from agent_box.text.messages import rewinding as messages
from agent_box_protocol.errors import BoxError

from ...changes.apply import apply_pending
from ...changes.commits import has_waiting
from ...changes.entries import some
from ...changes.log import RefMove
from ...changes.rewind import Rewind, Rewound
from ...changes.task import TaskChanges
from . import checkpoints
from .check_out import check_out
from .git import git_dir
from .task_copy import TaskCopy


def rewind(
    copy: TaskCopy,
    end: int,
    is_held: Callable[[TaskChanges], bool],
    *,
    dry_run: bool,
    keep_both: bool,
) -> Rewound:
    """`end` is how many operations the log had at that moment. Raises `BoxError`."""
    task, log = copy.task, copy.task.log
    later = {it.worker for it in log.operations[end:] if it.kind == "work"}
    if not dry_run:
        checkpoints.save(copy)
    done = Rewind(task, end, checkpoints.as_it_was(copy, end), is_held, keep_both).run(
        dry_run=dry_run
    )
    if log.ignored and any(log.ignored_counts.get(worker) for worker in later):
        done.warnings.append(messages.IGNORED_FILES_STAY(files=some(log.ignored)))
    apart = checkpoints.kept_apart(copy)
    if paths := [
        it.path for it in log.repositories if it.path in apart and it.last_head != it.head
    ]:
        done.warnings.append(messages.INNER_COMMITS_STAY(folders=some(paths)))
    if task.log.rewinding is not None:
        done = done._replace(moves=done.moves + finish_rewind(copy))
    return done


def finish_rewind(copy: TaskCopy) -> list[RefMove]:
    """Returns the moves that it made in the user's repository."""
    task, log, folders, moves = copy.task, copy.task.log, copy.folders, list[RefMove]()
    assert log.rewinding is not None
    checkpoints.restore(copy, log.rewinding)
    if folders.has_copy:
        manifest = check_out(copy, folders.load_manifest())
        git_dir.show_head(folders.work, folders.git)
        # Until the log says so, a later open would repeat this, so the manifest may go first here.
        folders.save_manifest(manifest)
    folders.save_layout(copy.layout)
    latest = next(it for it in reversed(log.operations) if it.kind == "rewind")
    if latest.keeps_work and has_waiting(log) and not task.pending():
        # Its commits had arrived in one move with later ones, and went off with them.
        with suppress(BoxError):
            moves = apply_pending(task, 0).moves
    task.log.rewinding = None
    task.save()
    return moves
