"""A worker's stage and its check's verdict, and what a task left, in a few words."""

from __future__ import annotations

from agent_box_protocol.messages import code_of, message_at, warnings_of

from .. import results as words

TYPE_CHECKING = False
if TYPE_CHECKING:
    from agent_box_protocol.objects import ChangeTotals, Check, Stage, Task, Worker

CHECK_FAILED_CODES = ("check.failed", "check.failed_after_tries")
CHECK_PASSED_CODES = ("check.passed", "check.passed_after_tries")
BLOCKED_CODE = "blocked.result"


def stage_label(stage: Stage | None) -> str | None:
    """`set-up` or `check 2 of 3`. A stage that only a newer supervisor knows keeps its name."""
    if not stage:
        return None
    name = stage["name"]
    if stage["attempts"] > 1 and name in words.STAGE_TRIES:
        return words.STAGE_TRIES[name](attempt=stage["attempt"], attempts=stage["attempts"])
    return words.STAGES[name]() if name in words.STAGES else name


def running_stage(worker: Worker) -> str | None:
    """The stage's label. It is None once the worker has ended, or if it has only one step."""
    stage = worker["progress"]["stage"]
    if worker["state"] != "running" or not stage:
        return None
    if stage["name"] == "agent" and stage["attempts"] == 1:
        return None
    return stage_label(stage)


def verdict(worker: Worker) -> str | None:
    """Its task's verdict, or else as `check_verdict`, or `unchecked`; None if there is none to say.

    An agent that is `done` with no check is done on its own word, which `unchecked` tells.
    """
    if worker["state"] == "running":
        return None
    if found := worker.get("verdict"):
        return found
    if check := worker["check"]:
        return check_verdict(check)
    by_agent = worker["agent_type"] != "command" and worker["task"] is not None
    return "unchecked" if by_agent and worker["state"] == "done" else None


def check_verdict(check: Check) -> str:
    """How one run went: `passed`, `failed`, `altered`, `unfinished` or `not_run`."""
    if check["passed"] is None:
        return "unfinished" if check["attempts"] else "not_run"
    # A supervisor of an older version says only whether it passed.
    return check.get("verdict") or ("passed" if check["passed"] else "failed")


def verdict_label(worker: Worker) -> str | None:
    """`check passed`, `check failed after 3 tries` or `not checked`."""
    if (kind := verdict(worker)) is None:
        return None
    check = worker["check"]
    return check_label(check) if check and check_verdict(check) == kind else words.VERDICTS[kind]()


def check_label(check: Check) -> str:
    kind = check_verdict(check)
    if kind in words.VERDICTS_AFTER_TRIES and check["attempts"] > 1:
        return words.VERDICTS_AFTER_TRIES[kind](attempts=check["attempts"])
    return words.VERDICTS[kind]()


def has_failed(task: Task) -> bool:
    """Whether its verdict is `failed`, or was until it went stale. Applying it then needs force."""
    return (check := task.get("check")) is not None and check["verdict"] == "failed"


def is_held(holder: Worker | Task) -> bool:
    """Whether its changes wait for the user. A supervisor of an older version holds nothing."""
    return bool(holder.get("held"))


def tells_of_blocked(message: str) -> bool:
    return (coded := code_of(message)) is not None and coded["code"] == BLOCKED_CODE


def blocked_warning(worker: Worker) -> str | None:
    """The one warning that names all that its network refused, and how to admit that."""
    return next(filter(tells_of_blocked, warnings_of(worker)), None)


def admittable_hosts(task: Task) -> dict[str, str]:
    """What its latest worker was refused and its project's list can admit, each with the reason."""
    if not task["project"] or task["options"].get("net", "standard") not in ("standard", "public"):
        return {}
    blocked = task["worker"].get("blocked") or ()
    return {it["host"]: it["reason"] for it in blocked if not it["admitted"]}


def other_error(worker: Worker) -> str | None:
    """The worker's error with its code, unless the error only repeats the check's verdict."""
    code = worker["error_message"]["code"] if "error_message" in worker else None
    if code in CHECK_FAILED_CODES and verdict(worker) == "failed":
        return None
    return message_at(worker, "error") or None


def lines_changed(changes: ChangeTotals | None) -> str | None:
    """`+12 -3`, or None if that is unknown."""
    return f"+{changes['added']} -{changes['removed']}" if changes else None


def changes_label(changes: ChangeTotals | None) -> str | None:
    """`3 files, +12 -3`, or None if that is unknown."""
    if not changes:
        return None
    files = words.ONE_FILE() if changes["files"] == 1 else words.FILES(count=changes["files"])
    return f"{files}, {lines_changed(changes)}"


def cost_label(cost: float | None) -> str | None:
    return None if cost is None else f"${cost:.{2 if cost >= 0.1 else 4}f}"


def age_label(seconds: float) -> str:
    """`40s`, `5m`, `3h` or `2d`: one unit, for a narrow column."""
    for unit, length in (("d", 86_400), ("h", 3600), ("m", 60)):
        if seconds >= length:
            return f"{int(seconds // length)}{unit}"
    return f"{max(int(seconds), 0)}s"
