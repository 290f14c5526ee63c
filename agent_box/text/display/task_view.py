"""What a task shows and offers. Every front end asks here, so all offer the same actions."""

from __future__ import annotations

from agent_box_protocol.messages import message_at

from .. import tasks as words
from .results import is_held

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from agent_box_protocol.objects import Event, HistoryEntry, Task, Worker

AGENT_NAMES = {
    "cc": "Claude Code",
    "codex": "Codex",
    "opencode": "OpenCode",
    "hermes": "Hermes",
    "gemini": "Gemini CLI",
    "qwen": "Qwen Code",
    "copilot": "Copilot CLI",
    "acp": "ACP",
}
# These agents have no terminal interface, so their conversations cannot be taken over by hand.
WITHOUT_TERMINAL = ("command", "dsh", "acp")
# The protocol's `EventKind`, repeated because importing it would slow every command.
EVENT_KINDS = {
    *("started", "output", "text", "thought", "action", "todos", "usage", "notice", "ended")
}


class TaskView:
    """`shows` is `running`, `quiet` or how it ended; `offers` maps each action to its label."""

    def __init__(self, shows: str, label: str, offers: dict[str, str]) -> None:
        self.shows = shows
        self.label = label
        self.offers = offers


def task_view(task: Task, *, linked: bool = True, age_ms: int = 0) -> TaskView:
    """`age_ms` is how long ago the supervisor described `task`; `linked`, whether it still can."""
    worker = task["worker"]
    if task["wait"] == "open":
        actions = ["stop"]
    elif task["state"] == "open" and worker["agent_type"] != "command":
        actions = ["continue", "add"]
    else:
        actions = []
    if task["state"] == "open":
        actions += ["done", "drop"]
    agent = agent_name(worker["agent_type"])
    offers = {action: words.OFFERS[action](agent=agent) for action in actions}
    return TaskView(*worker_shows(worker, linked=linked, age_ms=age_ms), offers)


def review_offers(task: Task) -> list[str]:
    """Which of `diff`, `apply` and `undo` would do something."""
    changes, applied = task["changes"], task["applied"]
    if task["wait"] == "open" or task["pruned"]:
        return []
    if changes is None:  # A clone from an older version is not counted until it is looked at.
        return ["diff", "apply"] if task["repository"] else []
    offers = ["diff"] if changes["files"] else []
    if task["workspace"] != "scratch":
        if applied in ("none", "some") or is_held(task):  # It may hold commits alone.
            offers.append("apply")
        if applied in ("all", "some"):
            offers.append("undo")
    return offers


def worker_shows(worker: Worker, *, linked: bool = True, age_ms: int = 0) -> tuple[str, str]:
    """A worker's condition and its label. Silence and a lost link are never an ending."""
    if worker["state"] == "running" and (worker["quiet"] or not linked):
        return "quiet", words.QUIET_FOR(duration=duration((worker["silent_ms"] or 0) + age_ms))
    return worker["state"], state_label(worker["state"])


def state_label(state: str) -> str:
    """A state that only a newer supervisor knows is shown by its name on the wire."""
    return words.STATES[state]() if state in words.STATES else state


def closed_label(state: str) -> str:
    """How a task was closed, with the same rule for a state that is not known here."""
    return words.CLOSED_AS[state]() if state in words.CLOSED_AS else state


def unknown_event_line(event: Event, word: Callable[[str], str]) -> str | None:
    """Plain text for an event whose kind only a newer supervisor knows; None for any other."""
    kind, text = event["kind"], word(message_at(event, "text"))
    if kind in EVENT_KINDS:
        return None
    return f"{kind}: {text}" if text else kind


def closing_question(worker: Worker) -> str:
    return words.STILL_RUNNING(agent=agent_name(worker["agent_type"]), id=worker["id"])


def history_line(entry: HistoryEntry, word: Callable[[str], str]) -> str:
    """`word` is the front end's own way to word a message, such as `for_terminal`."""
    kind, detail = entry["kind"], word(message_at(entry, "detail"))
    names = {"ended": words.STATES, "closed": words.CLOSED_AS}.get(kind, {})
    if detail in names:
        detail = names[detail]()
    if kind in words.HISTORY:
        line = words.HISTORY[kind](worker=entry["worker"], detail=detail)
    else:
        # Only a newer supervisor knows this kind, so its fields are shown as they came.
        line = f"#{entry['worker']} {kind}" if entry["worker"] else kind
        line += f": {detail}" if detail else ""
    return words.ASKED_BY(line=line, by=entry["by"]) if entry["by"] else line


def agent_name(agent_type: str) -> str:
    return words.COMMAND() if agent_type == "command" else AGENT_NAMES.get(agent_type, agent_type)


def duration(ms: int) -> str:
    """`42s`, `3m 07s` or `2h 00m`."""
    minutes, seconds = divmod(ms // 1000, 60)
    hours, minutes = divmod(minutes, 60)
    if hours:
        return f"{hours}h {minutes:02}m"
    return f"{minutes}m {seconds:02}s" if minutes else f"{seconds}s"
