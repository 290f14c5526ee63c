"""What one worker spends of the user's quota, and the usage limit that it meets."""

import time
from datetime import UTC, datetime, tzinfo
from typing import Any

from agent_box.core.database.schema import TIME_FORMAT
from agent_box.core.proxy.gateway import Tally
from agent_box_protocol.objects import Usage
from agent_box_protocol.usage import Meter

# An agent handles a shorter wait by itself, and reports it as a retry.
LONG_WAIT_SECONDS = 60
BY_AGENT: Meter = {
    "source": "agent",
    "complete": None,
    "requests": None,
    "cached_tokens": None,
    "models": [],
    "budget": None,
}


def usage_of(tally: Tally) -> Usage:
    """The gateway's totals. A total is None if requests were made and gave no figure for it."""
    meter = tally["meter"]

    def total(key: str) -> Any:
        figures = [row[key] for row in meter["models"]]  # type: ignore[literal-required]
        unknown = None in figures or not (figures or meter["complete"])
        return None if unknown else round(sum(figures), 9)

    return Usage(
        input_tokens=total("input_tokens"),
        output_tokens=total("output_tokens"),
        cost_usd=total("cost_usd"),
    )


def stored_time(moment: float | None) -> str | None:
    return None if moment is None else time.strftime(TIME_FORMAT, time.gmtime(moment))


def clock_time(moment: float, zone: tzinfo | None) -> str:
    """For a message, in the client's time zone if that is known."""
    return f"{datetime.fromtimestamp(moment, UTC).astimezone(zone):%Y-%m-%d %H:%M %Z}"
