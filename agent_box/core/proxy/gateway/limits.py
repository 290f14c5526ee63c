"""When a provider says that a refused request may be made again. No I/O."""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from email.utils import parsedate_to_datetime
from typing import Any

from .formats import Call

MAX_WAIT_SECONDS = 400 * 86_400
_AT = re.compile(rb'"resets_at": *(\d{9,11})\b')
_AFTER = re.compile(rb'"(?:resets_in_seconds|retryDelay)": *"?(\d{1,9})')
_SPAN = re.compile(r"(\d+(?:\.\d+)?)(ms|s|m|h|d)")
_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86_400}


class LimitWatch:
    """Tells a limit that holds up the agent's conversation from one on a side request.

    The conversation is with the first model that is offered tools. A request for a title, a
    summary or a count of tokens offers none, and a helper's model has limits of its own.
    """

    def __init__(self) -> None:
        self._main_model: str | None = None
        self._is_limited = False

    def refused(self, call: Call, resets_at: float) -> dict[str, Any] | None:
        """The report to make, if any. Before a conversation is seen, any request may be it."""
        if not self._may_be_main(call):
            return None
        self._is_limited = True
        return {"limit": resets_at, "is_certain": call.offers_tools}

    def answered(self, call: Call) -> dict[str, Any] | None:
        """The report to make, if this answer shows that the limit is lifted."""
        is_lifted = (self._may_be_main(call) or call.offers_tools) and self._is_limited
        if is_lifted:
            self._is_limited = False
        return {"limit": None} if is_lifted else None

    def _may_be_main(self, call: Call) -> bool:
        if call.is_free:
            return False
        if self._main_model is None and call.offers_tools:
            self._main_model = call.model
        return self._main_model is None or (call.offers_tools and call.model == self._main_model)


def reset_time(headers: Mapping[str, str], body: bytes, now: float) -> float | None:
    """A Unix time, from the reply that refused it. The most exact source that is sound wins."""
    at, after = _AT.search(body), _AFTER.search(body)
    found = [
        _moment(headers.get("anthropic-ratelimit-unified-reset", ""), now),
        at and float(at[1]),
        after and now + float(after[1]),
        _moment(headers.get("retry-after-ms", "") + "ms", now),
        _moment(headers.get("retry-after", ""), now),
        _reset_of_spent_quota(headers, now),
    ]
    return next((it for it in found if it and now < it < now + MAX_WAIT_SECONDS), None)


def _reset_of_spent_quota(headers: Mapping[str, str], now: float) -> float | None:
    """Each quota has its own header. The request waits for all that are spent, and no other."""
    spent, others = list[float](), list[float]()
    for name, value in headers.items():
        if "ratelimit" in name and "reset" in name and (moment := _moment(value, now)):
            is_spent = headers.get(name.replace("reset", "remaining")) == "0"
            (spent if is_spent else others).append(moment)
    return max(spent) if spent else min(others, default=None)


def _moment(text: str, now: float) -> float | None:
    """Providers write seconds, a Unix time in seconds or milliseconds, `6m0s`, or a date."""
    with suppress(ValueError):
        number = float(text)
        return number / 1000 if number >= 1e12 else number if number >= 1e9 else now + number
    if text and not _SPAN.sub("", text):
        return now + sum(float(count) * _SECONDS[unit] for count, unit in _SPAN.findall(text))
    for parse in (datetime.fromisoformat, parsedate_to_datetime):
        with suppress(ValueError, OverflowError):
            return parse(text).timestamp()
    return None
