"""A worker's events, folded into the few facts that a display needs. Its size is bounded."""

from agent_box_protocol.messages import code_of, message_at, with_code
from agent_box_protocol.objects import Action, EventBody, Progress

RECENT_ACTIONS = 10
MAX_TODOS = 50
MAX_CHARS = 500
MAX_OPEN_CALLS = 1000


def no_progress() -> Progress:
    return {
        "step": None,
        "actions": [],
        "thought": None,
        "text": None,
        "notice": None,
        "todos": [],
        "usage": None,
        "last_event_at": None,
        "stage": None,
    }


def clip(text: str, most: int = MAX_CHARS) -> str:
    return text if len(text) <= most else with_code(text[: most - 1] + "…", code_of(text))


class ProgressTracker:
    def __init__(self, *, counts_steps: bool) -> None:
        self.progress = no_progress()
        self.progress["step"] = 0 if counts_steps else None
        self._calls: dict[str, None] = {}

    def apply(self, event: EventBody, at: str) -> None:
        progress, kind = self.progress, event["kind"]
        progress["last_event_at"] = at
        if kind in ("text", "thought", "action"):
            progress["notice"] = None
        if kind == "text" or kind == "thought":
            progress[kind] = clip(event["text"])
        elif kind == "action":
            self._act(event["action"])
        elif kind == "todos":
            progress["todos"] = [
                {"text": clip(todo["text"]), "status": todo["status"]}
                for todo in event["todos"][:MAX_TODOS]
            ]
        elif kind == "usage":
            progress["usage"] = event["usage"]
        elif "stage" in event:
            progress["stage"], progress["notice"] = event["stage"], None
        elif kind == "notice" and event.get("code") in ("retry", "login", "blocked_host"):
            progress["notice"] = clip(message_at(event, "text"))

    def _act(self, action: Action) -> None:
        progress = self.progress
        action = {
            "call": clip(action["call"]),
            "tool": clip(action["tool"]),
            "title": clip(action["title"]),
            "status": action["status"],
        }
        call = action["call"]
        if call in self._calls:
            progress["actions"] = [action if a["call"] == call else a for a in progress["actions"]]
            return
        self._calls[call] = None
        if len(self._calls) > MAX_OPEN_CALLS:
            del self._calls[next(iter(self._calls))]
        progress["step"] = (progress["step"] or 0) + 1
        progress["actions"] = [*progress["actions"], action][-RECENT_ACTIONS:]
