"""Tasks side by side: how each ended, what it changed, how long it took and what it cost."""

from __future__ import annotations

from agent_box_protocol.messages import message_at

from .spending import has_gap

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from agent_box_protocol.objects import Task, Worker


def comparison_row(task: Task, workers: Sequence[Worker]) -> dict[str, Any]:
    """What `compare --json` gives for a task, whose `workers` are all given. Unknown is None.

    The state and the report are the latest worker's. The verdict and the figures are the whole
    task's, less the commands that someone ran in an agent's task afterwards.
    """
    own = [worker for worker in workers if worker["agent_type"] == workers[0]["agent_type"]]
    latest = own[-1]
    changes: Any = task["changes"] or {}
    usages: list[Any] = [worker["progress"]["usage"] or {} for worker in own]
    cost = _total([usage.get("cost_usd") for usage in usages])
    return {
        "id": task["id"],
        "title": task["title"],
        "profile": latest["profile"],
        "agent_type": latest["agent_type"],
        "model": task["options"].get("model"),
        "worker": latest["id"],
        "workers": len(own),
        "state": latest["state"],
        "verdict": task.get("verdict"),
        "check": task.get("check") or latest["check"],
        "files": changes.get("files"),
        "added": changes.get("added"),
        "removed": changes.get("removed"),
        "elapsed_ms": _total([worker["elapsed_ms"] for worker in own]),
        "input_tokens": _total([usage.get("input_tokens") for usage in usages]),
        "output_tokens": _total([usage.get("output_tokens") for usage in usages]),
        "cost_usd": cost and round(cost, 9),
        "at_least": any(map(has_gap, own)),
        "report": latest["report"],
        "error": message_at(latest, "error") or None,
    }


def spent_cell(row: dict[str, Any], text: str | None) -> str | None:
    """The tokens or the cost of `row`, marked if they are a lower bound."""
    return f"≥{text}" if text and row["at_least"] else text


def _total(figures: list[Any]) -> Any:
    """A sum that lacks a part would make its task look better than it was."""
    return None if None in figures else sum(figures)
