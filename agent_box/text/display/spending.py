"""What a worker has spent, how that is known, and when its usage limit ends."""

from __future__ import annotations

from .. import usage as words

TYPE_CHECKING = False
if TYPE_CHECKING:
    from agent_box_protocol.objects import Worker


def has_gap(worker: Worker) -> bool:
    """Whether some reply gave no figure. One that is under way is not yet a gap."""
    meter = worker["meter"]
    return bool(meter and meter["complete"] is False and worker["state"] != "running")


def source_label(worker: Worker) -> str | None:
    """`measured`, or `as the agent reports`."""
    if not (meter := worker["meter"]):
        return None
    label = words.SOURCES.get("incomplete" if has_gap(worker) else meter["source"])
    return label() if label else meter["source"]


def budget_label(worker: Worker) -> str | None:
    budget = meter["budget"] if (meter := worker["meter"]) else None
    return words.BUDGET(percent=int(budget["used"] * 100)) if budget else None


def limit_label(worker: Worker) -> str | None:
    if not (at := worker["limit_resets_at"]):
        return None
    from datetime import UTC, datetime

    moment = datetime.fromisoformat(at).replace(tzinfo=UTC).astimezone()
    return words.RESETS_AT(time=f"{moment:%Y-%m-%d %H:%M}")
