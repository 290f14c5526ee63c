"""What the tools tell a model: little, and always what it can do next."""

from typing import Any

from agent_box_protocol.objects import Task, Worker

from ..display.task_view import task_view, worker_shows

MAX_REPORT_CHARS = 16_000
MAX_FILES = 100
TOOLS = {
    "stop": ("delegate_wait", "delegate_cancel"),
    "continue": ("delegate_continue",),
    "done": ("delegate_close",),
}


def brief(task: Task, worker: Worker) -> dict[str, Any]:
    return {
        "id": worker["id"],
        "task": task["id"],
        "title": task["title"],
        "agent": worker["agent_type"],
        "profile": worker["profile"],
        "state": worker_shows(worker)[0],
        "task_state": task["state"],
        "unread": task["wait"] == "unseen",
    }


def full(task: Task, worker: Worker) -> dict[str, Any]:
    progress = worker["progress"]
    answer = brief(task, worker) | {
        "cwd": worker["cwd"],
        "elapsed_ms": worker["elapsed_ms"],
        "usage": progress["usage"],
    }
    extras: dict[str, Any] = {"warnings": worker["warnings"], "follow_up": worker["follow_up"]}
    if worker["state"] == "running":
        extras |= {key: progress[key] for key in ("step", "actions", "notice", "todos")}
        extras["silent_ms"] = worker["silent_ms"]
    else:
        report, files = worker["report"], worker["files"]
        answer |= {"report": report and report[:MAX_REPORT_CHARS]}
        answer |= {"files": files and files[:MAX_FILES]}
        extras["error"] = worker["error"]
        if len(report or "") > MAX_REPORT_CHARS:
            extras["report_cut"] = "delegate_read, with no path, gives the report in parts."
        extras["files_cut"] = len(files or ()) > MAX_FILES
    offers = task_view(task).offers
    answer |= {key: value for key, value in extras.items() if value}
    return answer | {"next": [tool for offer in offers for tool in TOOLS.get(offer, ())]}


def doing(worker: Worker) -> str:
    """One line for a progress notification, which the user sees."""
    actions = worker["progress"]["actions"]
    last = f" · {actions[-1]['tool']}: {actions[-1]['title']}" if actions else ""
    return f"#{worker['id']} {worker_shows(worker)[1]}{last}"
