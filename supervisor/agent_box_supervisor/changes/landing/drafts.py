"""A commit before it is made, and what the user's hooks may make of it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from agent_box.text.messages import landing as messages
from agent_box_protocol.errors import BoxError

from ..entries import some
from ..git.scripts import sections, users_script
from ..holds import obeyed
from ..task import TaskChanges
from .git_trees import in_repository

_TAKE_COMMIT = users_script("take_commit.sh", __file__)


@dataclass(frozen=True)
class Draft:
    ref: bytes  # the branch that it is meant for
    parents: Sequence[str]
    tree: str
    message: bytes
    author: Sequence[bytes] = ()  # name, address and date, for a commit that a worker made
    by_hooks: Sequence[bytes] = ()  # the paths that hooks have changed, from the repository's top


def as_hooks_left_it(task: TaskChanges, draft: Draft, folder: Path) -> Draft:
    """`folder` has the commit that was made in the sandbox. Only its tree and message are taken.

    Hooks often run the task's code, so they may change only what the task could have changed
    without being held. Raises `BoxError`.
    """
    said = sections(in_repository(task, [*_TAKE_COMMIT, str(folder), draft.tree], folder))
    changed = said["changed"]
    outside = {path for path in changed if not path.startswith(task.prefix)}
    if barred := outside | obeyed(task, set(changed)) | task.log.secrets.intersection(changed):
        raise BoxError("conflict", messages.HOOKS_WENT_TOO_FAR(files=some(barred)))
    tree, message = said["tree"][0].decode(), b"".join(said["message"])
    return replace(draft, tree=tree, message=message or draft.message, by_hooks=changed)
