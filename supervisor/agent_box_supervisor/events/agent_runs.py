"""Joins the events of several runs of an agent, as after a failed check, into one worker's."""

from typing import Any

from agent_box_protocol.objects import EventBody, Usage

UNKNOWN: Usage = {"input_tokens": None, "output_tokens": None, "cost_usd": None}


class AgentRuns:
    """Each run counts its usage from zero, and may give its tool calls the same ids again."""

    def __init__(self) -> None:
        self._number = 0
        self._earlier = self._total = UNKNOWN
        self._reported = False

    def begin(self) -> None:
        self._number += 1
        self._earlier, self._reported = self._total, False

    def adjust(self, event: EventBody) -> EventBody:
        if event["kind"] == "usage":
            usage = event["usage"]
            self._total = _sum(self._earlier, usage) if self._number > 1 else usage
            self._reported = True
            return {**event, "usage": self._total}
        if event["kind"] == "action" and self._number > 1:
            action = event["action"]
            return {**event, "action": {**action, "call": f"{self._number}:{action['call']}"}}
        return event

    def end(self) -> list[EventBody]:
        """If a later run gave no figure, the earlier runs' is no longer the worker's total."""
        lacking = self._number > 1 and not self._reported and self._total != UNKNOWN
        return [{"kind": "usage", "usage": UNKNOWN}] if lacking else []


def _sum(first: Any, second: Any) -> Any:
    return {
        key: None if first[key] is None or second[key] is None else first[key] + second[key]
        for key in UNKNOWN
    }
