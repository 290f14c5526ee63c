"""One attempt to land a task, from the tip that its branch has when the attempt begins."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from agent_box.text.messages import landing as messages
from agent_box_protocol.errors import BoxError

from ..commits import landing
from ..log import PullRequest
from ..task import TaskChanges
from .merge import Merged, merge_onto
from .publish import Publisher
from .target import Target, look_at


@dataclass(frozen=True)
class Attempt:
    top: str  # of the user's repository
    onto: str  # the branch that was asked for
    target: Target  # that one, or for a pull request the branch that holds it
    merged: Merged
    url: str | None  # of the pull request that an earlier landing opened


def begin(
    task: TaskChanges, onto: str | None, new_name: Callable[[list[str]], str] | None, umask: int
) -> Attempt:
    """For a pull request, `new_name` chooses a name that no branch has. Raises `BoxError`."""
    asked = target = look_at(task, onto)
    asked.refuse_if_missing()
    earlier = task.log.pull_request
    if new_name:
        if (
            earlier
            and earlier.branch in asked.branches
            and asked.name in (earlier.base, earlier.branch)
        ):
            asked, target = look_at(task, earlier.base), look_at(task, earlier.branch)
        else:
            target = replace(look_at(task, new_name(asked.branches)), tip=asked.tip, is_new=True)
    target.refuse_if_in_use()
    merged = merge_onto(task, target)
    if not (merged.is_new or any(it.is_shown for it in task.changes().values())):
        raise BoxError("conflict", messages.NOTHING_TO_LAND(task=task.id))
    Publisher(task, target, merged, merged.tree, umask).rehearse()
    url = earlier.url if earlier and earlier.branch == target.name else None
    return Attempt(task.log.top, asked.name, target, merged, url)


def publish(
    task: TaskChanges, attempt: Attempt, tree: str, commit: str, umask: int
) -> tuple[bool, list[str]]:
    """Returns False if the branch has moved meanwhile, and warnings. Raises `BoxError`."""
    target, then = look_at(task, attempt.target.name), attempt.target
    if target.tip != ("" if then.is_new else then.tip):
        return False, []
    target.refuse_if_in_use()
    if then.is_new:
        task.log.pull_request = PullRequest(target.name, attempt.onto)
    earlier = landing(task.log)
    if earlier and (earlier.ref, earlier.new) == (target.ref, commit) and not attempt.merged.is_new:
        return True, []  # Only the push or the pull request is left to do.
    warnings = Publisher(task, target, attempt.merged, tree, umask).publish(commit)
    if task.log.operations[-1].moves:
        return True, warnings
    if look_at(task, target.name).tip != target.tip:
        return False, warnings
    raise BoxError("conflict", warnings[0])


def note_pull_request(task: TaskChanges, url: str) -> None:
    assert task.log.pull_request, "its branch was made first"
    task.log.pull_request.url = url
    task.save()
