"""A task's verdict, which belongs to one exact tree of its work.

The log keeps the latest judgement of each tree, and the verdict is derived from them. Nothing has
to mark it stale when the work changes, and work that goes back to a judged tree has its verdict
again. Only what no tree shows is noted here: ignored files, and the folder that the work went to.
"""

from agent_box_protocol.objects import Check

from ..store.rows import Summary, stored_check
from .log import Judgement, Log
from .task import TaskChanges


def record_verdict(task: TaskChanges, check: Check) -> None:
    """`check` has judged the task's work as it is now. The caller saves the log."""
    assert check["verdict"], "a check that was stopped judges nothing"
    task.log.judgements[task.view.work] = Judgement(dict(check))


def outdate(log: Log) -> None:
    """The work is the same tree, but something else that its check saw has changed."""
    if judgement := log.judgements.get(log.view.work):
        judgement.is_outdated = True


def note_applied(task: TaskChanges) -> None:
    """Work has gone into the user's folder. No check has seen it there if that had moved on."""
    log = task.log
    if not (judgement := latest_judgement(log)):
        return
    judgement.is_accepted = judgement.is_accepted or not task.pending()
    if is_current(log):
        others = task.trees.compare(task.view.applied, task.users_files())
        if any(it.is_shown and task.prefix + p not in log.secrets for p, it in others.items()):
            outdate(log)
    task.save()


def latest_judgement(log: Log) -> Judgement | None:
    """That of the work as it is now, or else the one that held before the work changed."""
    judged = (it.view.work for it in reversed(log.operations) if it.view.work in log.judgements)
    return next((log.judgements[tree] for tree in judged), None)


def is_current(log: Log) -> bool:
    judgement = log.judgements.get(log.view.work)
    return judgement is not None and not judgement.is_outdated


def standing(log: Log) -> Summary:
    """The task's `verdict` and the `check` that it comes from. Empty if no check has judged it."""
    if not (judgement := latest_judgement(log)):
        return {}
    check = stored_check(judgement.check)
    return {"verdict": check["verdict"] if is_current(log) else "stale", "check": check}
