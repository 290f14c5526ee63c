"""What most likely comes next for a task. Every front end asks here, and names its own controls."""

from __future__ import annotations

from .results import has_failed, is_held

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

    from agent_box_protocol.objects import Task

    NextStep = Literal[
        "watch", "stop", "logs", "diff", "check", "continue", "apply", "land", "undo", "done"
    ]

# The holds that the agent can remove.
CONFLICT_HOLDS = ("holds.conflicts", "holds.unresolved", "holds.stashed")


def next_steps(task: Task) -> list[NextStep]:
    """At most two steps, the likelier one first. There are none for a task that is over."""
    if task["wait"] == "open":
        return ["watch", "stop"]
    worker, verdict = task["worker"], task.get("verdict")
    is_open = task["state"] == "open"
    changes = task["changes"]
    # A clone from an older version is not counted until it is looked at.
    has_diff = not task["pruned"] and bool(changes["files"] if changes else task["repository"])
    can_apply = task["workspace"] in ("copy", "clone") and task["applied"] != "all"
    waits = is_held(task) or (has_diff and can_apply and task["unapplied"])
    if task["state"] == "dropped" or not (is_open or waits):
        return []

    mend: NextStep = "continue" if is_open and worker["agent_type"] != "command" else "logs"
    look: list[NextStep] = ["diff"] if has_diff else []
    hold = task["held_message"]["code"] if "held_message" in task else None
    if verdict == "stale" and has_failed(task) and waits:
        return ["check", *look]
    if verdict == "failed" or hold in CONFLICT_HOLDS or (worker["state"] != "done" and not verdict):
        return [mend, *look]
    if worker["state"] != "done" and not _was_judged_since(task):
        return [mend, *look]
    if not waits:
        return [*look, "done"]
    if verdict == "stale" or (verdict is None and task["options"].get("check", "").strip()):
        return [*look, "check"]
    return [*look, "land" if task["workspace"] == "clone" else "apply"]


def _was_judged_since(task: Task) -> bool:
    """Whether a person took up the task after its agent had ended badly, and it now passes."""
    return task["workers"][-1] != task["worker"]["id"] and task["verdict"] in ("passed", "altered")
