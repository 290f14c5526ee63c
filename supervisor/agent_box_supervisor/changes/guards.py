"""Refuses a request to bring failed work or unresolved conflicts to a folder or a branch."""

from agent_box.text.messages import verdicts as messages
from agent_box_protocol.errors import BoxError
from agent_box_protocol.objects import Check

from ..common.paths import as_text
from .entries import Change, some
from .selection import Selection
from .task import TaskChanges

MAX_NAMED = 20


def refuse_failed(task: int, check: Check | None, *, is_stale: bool) -> None:
    """`check` is the run that the task's verdict comes from. Raises `BoxError`."""
    if check and check["verdict"] == "failed":
        wording = messages.FAILED_BEFORE_NEEDS_FORCE if is_stale else messages.FAILED_NEEDS_FORCE
        message = wording(task=task, command=check["command"])
        raise BoxError("conflict", message, files=[], needs_force=True)


def refuse_unresolved(
    task: TaskChanges, selection: Selection, *, to_commit: bool, force: bool = False
) -> None:
    """Raises `BoxError` if the selected files hold a conflict, unless each is asked for by name.

    Markers that git does not know as a conflict may be meant as text, so `force` takes those too.
    """
    known = task.known_conflicts()
    marked = _marked_for_commit(task) if to_commit else task.marked()
    for paths, wording, needs_force in (
        (known, messages.UNRESOLVED_CONFLICTS, False),
        ([] if force else marked, messages.MARKERS_NEED_FORCE, True),
    ):
        if refused := [path for path in selection.among(paths) if not selection.names(path)]:
            named = [as_text(path) for path in sorted(refused)[:MAX_NAMED]]
            message = wording(task=task.id, files=some(refused))
            raise BoxError("conflict", message, files=named, needs_force=needs_force)


def _marked_for_commit(task: TaskChanges) -> list[bytes]:
    """A commit also takes in the markers of a conflict that the user had when the task began."""
    theirs = {it.path + path for it in task.log.repositories for path in it.unmerged}
    changes = {
        path: Change(None, change.new) if task.prefix + path in theirs else change
        for path, change in task.changes().items()
    }
    return task.marker_search.gained(changes)
