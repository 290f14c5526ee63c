"""What the tools tell a model: little, and always what it can do next."""

from collections.abc import Mapping
from typing import Any

from agent_box.text.messages import for_model
from agent_box_protocol.messages import message_at, warnings_of
from agent_box_protocol.objects import Task, Worker

from ..text.display.results import is_held, running_stage, tells_of_blocked, verdict
from ..text.display.task_view import task_view, worker_shows

MAX_REPORT_CHARS = 16_000
MAX_CHECK_CHARS = 4000
MAX_FILES = 100
MEANINGS = {
    "altered": "The check passes only with the task's changes to the files in `check.altered`. "
    "`check.original_output` is what failed without them. Only the user can accept that.",
    "stale": "The files have changed since `check` ran, so it says nothing of them as they are.",
}
TOOLS = {
    "stop": ("delegate_wait", "delegate_cancel"),
    "continue": ("delegate_continue",),
    "done": ("delegate_close",),
}


def brief(task: Task, worker: Worker) -> dict[str, Any]:
    return {
        "id": worker["id"],
        **({"verdict": found} if (found := verdict(worker)) else {}),
        **_hold(task),
        "task": task["id"],
        "title": task["title"],
        "agent": worker["agent_type"],
        "profile": worker["profile"],
        "state": worker_shows(worker)[0],
        "task_state": task["state"],
        "unread": task["wait"] == "unseen",
    }


def closed(task: Task) -> dict[str, Any]:
    answer = brief(task, task["worker"])
    if task["unapplied"]:
        answer["unapplied"] = "It holds work that is not in the user's folder. Tell the user."
    return answer


def full(task: Task, worker: Worker) -> dict[str, Any]:
    progress = worker["progress"]
    # The verdict and the check's own words come first, ahead of what the worker claims.
    answer: dict[str, Any] = {"id": worker["id"]}
    if (check := task["check"] or worker["check"]) and (found := verdict(worker)):
        outputs = {"output": check["output"], "original_output": check["original_output"]}
        ends = {key: text and text[-MAX_CHECK_CHARS:] for key, text in outputs.items()}
        answer |= {"verdict": found, "check": {**check, **ends}}
        if found in MEANINGS:
            answer["verdict_means"] = MEANINGS[found]
    answer |= brief(task, worker) | {
        "cwd": worker["cwd"],
        "elapsed_ms": worker["elapsed_ms"],
        "usage": progress["usage"],
    }
    extras: dict[str, Any] = {"warnings": warnings(worker), "follow_up": worker["follow_up"]}
    if worker["state"] == "running":
        extras |= {key: progress[key] for key in ("step", "actions", "notice", "todos")}
        notice = message_at(progress, "notice")
        extras["notice"] = None if tells_of_blocked(notice) else for_model(notice)
        extras |= {"silent_ms": worker["silent_ms"], "stage": running_stage(worker)}
    else:
        report, files = worker["report"], worker["files"]
        answer |= {"report": report and report[:MAX_REPORT_CHARS]}
        answer |= {"files": files and files[:MAX_FILES]}
        extras["error"] = for_model(message_at(worker, "error"))
        extras |= {"changes": task["changes"], "applied": task["applied"]}
        if len(report or "") > MAX_REPORT_CHARS:
            extras["report_cut"] = "delegate_read, with no path, gives the report in parts."
        extras["files_cut"] = len(files or ()) > MAX_FILES
    answer |= {key: value for key, value in extras.items() if value}
    return answer | {"next": _next_tools(task)}


def of_write(written: Mapping[str, Any]) -> dict[str, Any]:
    """The answer to a request that changed files, in the user's folder or in the task."""
    answer = {key: written[key] for key in written if key not in ("warning_messages", "abridged")}
    for key in ("files", "changed"):
        if len(written.get(key, ())) > MAX_FILES:
            answer |= {key: written[key][:MAX_FILES], f"{key}_cut": True}
    return answer | {"warnings": warnings(written)}


def warnings(answer: Mapping[str, Any]) -> list[str]:
    return [for_model(warning) for warning in warnings_of(answer)]


def _hold(task: Task) -> dict[str, str]:
    """While a follow-up runs, the reason for which the task was held may be going away."""
    if is_held(task) and task["wait"] != "open":
        return {"held": for_model(message_at(task, "held"))}
    return {}


def _next_tools(task: Task) -> list[str]:
    tools, worker = [], task["worker"]
    if task["wait"] == "open":
        tools += ["delegate_diff"] if task["workspace"] in ("copy", "clone") else []
    elif (changes := task["changes"]) and changes["files"]:
        tools.append("delegate_diff")
        if task["verdict"] == "stale":
            tools.append("delegate_check")
        ended_well = worker["state"] == "done" and verdict(worker) in ("passed", "unchecked", None)
        if task["workspace"] == "clone" and task["applied"] != "all" and ended_well:
            tools.append("delegate_apply")
    return tools + [tool for offer in task_view(task).offers for tool in TOOLS.get(offer, ())]


def doing(worker: Worker) -> str:
    """One line for a progress notification, which the user sees."""
    actions = worker["progress"]["actions"]
    last = f" · {actions[-1]['tool']}: {actions[-1]['title']}" if actions else ""
    last = f" · {stage}" if (stage := running_stage(worker)) else last
    return f"#{worker['id']} {worker_shows(worker)[1]}{last}"
