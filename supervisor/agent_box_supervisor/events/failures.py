"""Keeps the end of what a program printed, and what an agent's failed tool calls said."""

from collections import deque

from agent_box_protocol.objects import EventBody

TAIL_BYTES = 16 * 1024
MAX_CALLS = 20


class FailureText:
    def __init__(self) -> None:
        self._tails: dict[str, bytes] = {}
        self._calls: deque[str] = deque(maxlen=MAX_CALLS)

    def add_output(self, stream: str, data: bytes) -> None:
        self._tails[stream] = (self._tails.get(stream, b"") + data[-TAIL_BYTES:])[-TAIL_BYTES:]

    def add_event(self, event: EventBody) -> None:
        if (action := event.get("action")) and action["status"] == "failed":
            # Only a command reports its output. A file tool's title is the path it was given.
            self._calls.append(action.get("output", f"not found: {action['title']}: "))

    def text(self, *, has_failed: bool) -> str:
        """The program's own output counts only if it `has_failed`."""
        tails = [tail.decode(errors="replace") for tail in self._tails.values() if has_failed]
        return "\n".join([*self._calls, *tails])
