"""Which action a task's page puts first, and which others it offers. No Qt here."""

from dataclasses import dataclass

from agent_box.text import gui_review
from agent_box.text import gui_task as words
from agent_box.text import tasks as task_words
from agent_box.text.display.next_steps import CONFLICT_HOLDS, next_steps
from agent_box.text.display.task_view import WITHOUT_TERMINAL, task_view
from agent_box.text.messages import holds
from agent_box_protocol.objects import Task

from .review import can_apply, can_write, has_diff, is_live


@dataclass(frozen=True)
class Actions:
    labels: dict[str, str]  # of all that can be done, in the menu's order
    next: str | None
    beside: list[str]


def check_command(task: Task) -> str:
    """The task's own check, or else the command that last judged it."""
    judged_by = task["check"]["command"] if task["check"] else ""
    return task["options"].get("check", "").strip() or judged_by


def task_actions(task: Task, *, comments: int, is_repository: bool) -> Actions:
    possible = _possible(task, comments, is_repository)
    first = None if is_live(task) else next((it for it in _likely(task) if it in possible), None)
    wanted = {
        "check": task["verdict"] in ("failed", "stale") and not task["landed"],
        "land": task["applied"] == "all" and task["verdict"] != "failed",
        "add": True,
    }
    beside = [name for name, it in wanted.items() if it and name in possible and name != first]
    return Actions({name: _label(name, task, comments) for name in possible}, first, beside[-2:])


def _possible(task: Task, comments: int, is_repository: bool) -> list[str]:
    if task["opened"]:
        return []
    shared = task_view(task).offers
    has_agent, is_open = "continue" in shared, task["state"] == "open"
    has_folder = is_open and not (is_live(task) or task["pruned"])
    has_work = can_apply(task) or bool(task["changes"] and task["changes"]["files"])
    landed = task["landed"]
    conditions = {
        "send_comments": has_agent and comments,
        "send_failure": has_agent and task["verdict"] == "failed",
        "resolve": can_write(task) and _hold(task) == holds.CONFLICTS.code,
        "continue": has_agent,
        "add": has_agent,
        "check": has_folder,
        "apply": can_apply(task),
        "land": is_repository and can_write(task) and has_work and not landed,
        "pull_request": landed and landed["url"],
        "preview": has_folder and has_diff(task),
        "shell": has_folder,
        "open": has_agent and task["worker"]["agent_type"] not in WITHOUT_TERMINAL,
        "hosts": is_open and task["project"],
        "done": "done" in shared,
        "drop": "drop" in shared,
        "leave": landed and not is_open,
        "reopen": not (is_open or is_live(task)),
    }
    return [name for name, holds_true in conditions.items() if holds_true]


def _likely(task: Task) -> list[str]:
    """The first of these that is possible is the next step."""
    mend = ["add"] if _hold(task) in CONFLICT_HOLDS else ["send_failure", "continue"]
    as_actions = {"continue": mend, "logs": ["check"] if task["verdict"] == "failed" else []}
    steps = [name for step in next_steps(task) for name in as_actions.get(step, [step])]
    waiting = ["apply"] if task["unapplied"] else []
    return ["send_comments", "resolve", "pull_request", *steps, *waiting, "done", "leave", "reopen"]


def _hold(task: Task) -> str | None:
    return task["held_message"]["code"] if "held_message" in task else None


def _label(name: str, task: Task, comments: int) -> str:
    if name == "send_comments":
        return gui_review.SEND_COMMENTS(count=comments)
    if name == "check" and not check_command(task):
        return words.ACTIONS["first_check"]()
    return (words.ACTIONS.get(name) or task_words.OFFERS[name])()
