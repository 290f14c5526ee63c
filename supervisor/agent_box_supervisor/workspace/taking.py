"""Taking a task's changes into the user's folder or repository. It blocks."""

from functools import partial

from agent_box_protocol.errors import BoxError

from .base import Workspace
from .clone import Clone
from .cloning.original import find_project
from .in_place import users_repository
from .review import Selection
from .snapshots.clone import CloneTracker
from .snapshots.entries import GitState, shown, some
from .snapshots.tracker import Tracker
from .writing import actions
from .writing.branch import Branched, make_branch
from .writing.commit import users_folder


def apply_changes(
    workspace: Workspace, tracker: Tracker, select: Selection, umask: int
) -> list[str]:
    def sparse() -> set[bytes]:
        folder = tracker.site.project
        git = users_repository(tracker.bench, workspace.settings.get("project", folder), folder)
        return set(git.state(GitState()).sparse)

    if isinstance(tracker, CloneTracker) and not select.paths:
        if gone := tracker.removed_unseen():
            raise actions.left_out_of_checkout(gone)
        if marked := tracker.unresolved():
            raise BoxError(
                "conflict",
                f"Nothing was applied. The conflict markers from --sync are still in "
                f"{some(marked)}. Continue the task to have them resolved, or apply files by name.",
                files=[shown(path) for path in sorted(marked)[: actions.MAX_NAMED]],
            )
    return actions.apply(workspace.home, tracker, select, umask, sparse)


def apply_to_branch(
    workspace: Workspace, tracker: Tracker, select: Selection, name: str, title: str
) -> Branched:
    folder = tracker.site.project
    if "\0" in name:
        raise BoxError("invalid", "The branch's name holds a NUL byte. Remove it.")
    with users_folder(tracker.ledger):
        try:
            project = find_project(folder, workspace.home.root)
        except BoxError:
            message = f"{folder} is in no git repository. Leave --branch out."
            raise BoxError("invalid", message) from None
    in_clone = (
        partial(workspace.run_inside, tracker.bench) if isinstance(workspace, Clone) else None
    )
    message = f"{title[:72]}\n\nWhat agent-box task {tracker.site.task} left uncommitted."
    changes, whole = select(tracker.changes()), not select.paths
    return make_branch(tracker, changes, project, name, message, whole=whole, in_clone=in_clone)
