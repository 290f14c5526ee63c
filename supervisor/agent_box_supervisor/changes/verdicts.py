"""A task's verdict, which belongs to one exact tree of its work.

The log keeps the latest judgement of each tree, and the verdict is derived from them. Nothing has
to mark it stale when the work changes, and work that goes back to a judged tree has its verdict
again. Only what no tree shows is noted here: ignored files, and the folder that the work went to.
"""

from agent_box.text.messages import holds
from agent_box.text.messages import verdicts as messages
from agent_box.text.messages.common import some_of
from agent_box_protocol.errors import BoxError
from agent_box_protocol.messages import code_of
from agent_box_protocol.objects import Check

from ..store.rows import Summary, stored_check
from .log import Judgement, Log, Tree
from .task import TaskChanges

_HOLDS = {
    wording.code
    for wording in (
        *(holds.CHECK_DID_NOT_PASS, holds.CHECK_FAILED_BEFORE, holds.CHECK_ALTERED),
        *(holds.NOT_CHECKED, holds.CHECKED_LATER),
    )
}


def record_verdict(
    task: TaskChanges, check: Check, left_out: frozenset[bytes] = frozenset()
) -> None:
    """`check` has judged the task's work but for `left_out`. The caller saves the log."""
    assert check["verdict"], "a check that was stopped judges nothing"
    earlier = task.log.judgements.get(task.view.work)
    is_accepted = earlier is not None and earlier.is_accepted
    task.log.judgements[task.view.work] = Judgement(
        dict(check), is_accepted=is_accepted, left_out=left_out
    )


def outdate(log: Log) -> None:
    """The work is the same tree, but something else that its check saw has changed."""
    if judgement := log.judgements.get(log.view.work):
        judgement.is_outdated = True


def note_applied(task: TaskChanges) -> list[str]:
    """Work has gone into the user's folder. Returns a warning if that made the verdict stale."""
    log, warnings = task.log, list[str]()
    if not (judgement := latest_judgement(log)):
        return warnings
    judgement.is_accepted = judgement.is_accepted or not task.pending()
    if is_current(log) and _has_moved_on(task):
        outdate(log)
        warnings.append(messages.FOLDER_MOVED_ON(task=task.id))
    task.save()
    return warnings


def _has_moved_on(task: TaskChanges) -> bool:
    """Whether the user's folder holds anything but what the task began with and brought."""
    try:
        if task.log.users_top and has_moved_around(task, task.users_top()):
            return True
        others = task.trees.compare(task.view.applied, task.users_files())
    except BoxError:
        return True
    secrets = task.log.secrets
    return any(it.is_shown and task.prefix + path not in secrets for path, it in others.items())


def has_moved_around(task: TaskChanges, users_top: Tree) -> bool:
    """Whether the user has changed a file outside the task's subfolder, which its check saw."""
    changes = task.changes_around(task.log.users_top, users_top)
    return any(it.is_shown and path not in task.log.secrets for path, it in changes.items())


def hold_for_verdict(task: TaskChanges, *, has_check: bool) -> str | None:
    """Why the verdict keeps the task's work from being applied unasked."""
    judgement, number = latest_judgement(task.log), task.id
    if not judgement:
        return holds.NOT_CHECKED(task=number) if has_check else None
    check = stored_check(judgement.check)
    if is_current(task.log):
        if check["verdict"] == "altered":
            return holds.CHECK_ALTERED(task=number, files=some_of(check["altered"], 3))
        return None if check["passed"] else holds.CHECK_DID_NOT_PASS(task=number)
    # Dropping the check must not bring in work that did not pass it.
    if not has_check and (check["passed"] or judgement.is_accepted):
        return None
    wording = holds.CHECK_FAILED_BEFORE if check["verdict"] == "failed" else holds.NOT_CHECKED
    return wording(task=number)


def is_hold_for_verdict(hold: str) -> bool:
    """Such a reason is worded anew whenever the verdict may have changed."""
    return (coded := code_of(hold)) is not None and coded["code"] in _HOLDS


def latest_judgement(log: Log) -> Judgement | None:
    """That of the work as it is now, or else the one that held before the work changed."""
    judged = (it.view.work for it in reversed(log.lineage()) if it.view.work in log.judgements)
    return next((log.judgements[tree] for tree in judged), None)


def is_current(log: Log) -> bool:
    judgement = log.judgements.get(log.view.work)
    if judgement is None or judgement.is_outdated:
        return False
    return judgement.left_out <= log.view.undone


def standing(log: Log) -> Summary:
    """The task's `verdict` and the `check` that it comes from. Empty if no check has judged it."""
    if not (judgement := latest_judgement(log)):
        return {}
    check = stored_check(judgement.check)
    return {"verdict": (is_current(log) and check["verdict"]) or "stale", "check": check}
