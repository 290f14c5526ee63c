"""What the window may show of a task's changes, and offer to do with them. No Qt here."""

from agent_box.text import review as words
from agent_box.text.display.task_view import review_offers
from agent_box.text.messages import holds
from agent_box_protocol.messages import code_of, message_at
from agent_box_protocol.methods import Applied, Rewound, Undone
from agent_box_protocol.objects import Task

COMMIT_CHARS = 12
# After these holds the agent has to go on, because applying the whole task would be refused.
_NEED_A_FOLLOW_UP = (holds.CONFLICTS.code, holds.UNRESOLVED.code)


def is_live(task: Task) -> bool:
    """Whether a worker or a terminal may be changing the task's files."""
    return task["wait"] == "open" or bool(task["opened"])


def has_agent(task: Task) -> bool:
    """Whether a follow-up could reach an agent. A plain command has nobody to tell."""
    return task["worker"]["agent_type"] != "command"


def has_diff(task: Task) -> bool:
    """Whether the task's changes are recorded. They are first counted when a worker ends."""
    if task["changes"] or task["workspace"] == "clone":
        return True
    is_recorded = task["options"].get("snapshot", task["worker"]["agent_type"] != "command")
    return is_live(task) and is_recorded and task["workspace"] != "in_place"


def hold_of(task: Task) -> str:
    """Why the task's changes wait, with its code. It is empty while the work goes on."""
    return "" if is_live(task) or task["pruned"] else message_at(task, "held")


def needs_follow_up(hold: str) -> bool:
    coded = code_of(hold)
    return coded is not None and coded["code"] in _NEED_A_FOLLOW_UP


def can_write(task: Task) -> bool:
    """Whether the supervisor would now write to the user's folder for this task."""
    return not (is_live(task) or task["pruned"] or task["workspace"] == "scratch")


def can_apply(task: Task) -> bool:
    if not can_write(task):
        return False
    if "apply" in review_offers(task):
        return True
    # A task that changed no file may still have commits, which wait or were taken off again.
    writes = [it["kind"] for it in task["history"] if it["kind"] in ("applied", "undone")]
    has_ignored = bool(task["changes"] and task["changes"]["ignored"])
    waits = (task["unapplied"] and not has_ignored) or writes[-1:] == ["undone"]
    return task["applied"] is None and waits


def branch_lines(answer: Applied | Undone | Rewound) -> list[str]:
    """A line for each branch that gets or loses commits. An older supervisor names none."""
    lines = []
    for move in answer.get("moved", []):
        named = words.BRANCH if move["repository"] == "." else words.BRANCH_IN
        branch = named(branch=move["branch"], repository=move["repository"])
        old, new = (move["old"] or "")[:COMMIT_CHARS], (move["new"] or "")[:COMMIT_CHARS]
        how = "moved" if old and new else "made" if new else "removed"
        lines.append(words.MOVES[how](branch=branch, old=old, new=new))
    return lines
