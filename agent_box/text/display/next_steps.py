"""What most likely comes next for a task. Every front end asks here, and names its own controls."""

from __future__ import annotations

from .results import has_failed, is_held

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

    from agent_box_protocol.objects import Task

    NextStep = Literal[
        "watch", "stop", "logs", "diff", "check", "continue", "apply", "land", "done"
    ]

# The holds that the agent can remove.
CONFLICT_HOLDS = ("holds.conflicts", "holds.unresolved", "holds.stashed")


def next_steps(task: Task) -> list[NextStep]:
    """At most two steps, the likelier one first. There are none for a task that is over."""
    if task["wait"] == "open":
        return ["watch", "stop"]
    is_open, changes = task["state"] == "open", task["changes"]
    # A clone from an older version is not counted until it is looked at.
    has_diff = not task["pruned"] and bool(changes["files"] if changes else task["repository"])
    waits = is_held(task) or (has_diff and _waits_in_its_copy(task))
    if task["state"] == "dropped" or not (is_open or waits):
        return []

    look: list[NextStep] = ["diff"] if has_diff else []
    by_agent = task["worker"]["agent_type"] != "command"
    verdict = task.get("verdict")
    is_unjudged = verdict == "stale" or (not verdict and task["options"].get("check", "").strip())
    if verdict == "stale" and has_failed(task) and waits:
        return ["check", *look]
    if _needs_more_work(task):
        return ["continue" if is_open and by_agent else "logs", *look]
    if not waits:
        if verdict == "stale":
            return ["check", "done"] if by_agent else ["check"]
        # A plain command's task closes by itself once its result is read.
        return [*look, "done"] if by_agent or task["wait"] == "seen" else look
    if is_unjudged:
        return ["check", *look]
    return [*look, "land" if task["workspace"] == "clone" else "apply"]


def _waits_in_its_copy(task: Task) -> bool:
    can_be_applied = task["workspace"] in ("copy", "clone") and task["applied"] != "all"
    return can_be_applied and (task["unapplied"] or task["changes"] is None)


def _needs_more_work(task: Task) -> bool:
    worker, verdict = task["worker"], task.get("verdict")
    hold = task["held_message"]["code"] if "held_message" in task else None
    if verdict == "failed" or hold in CONFLICT_HOLDS:
        return True
    # A person may have taken up the task after its agent had ended badly, and made it pass.
    was_mended = task["workers"][-1] != worker["id"] and verdict in ("passed", "altered")
    return worker["state"] != "done" and not (was_mended or task.get("rewound_to"))
