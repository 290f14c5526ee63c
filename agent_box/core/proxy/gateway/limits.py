"""When a provider says that a refused request may be made again. No I/O."""

import re
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime

MAX_WAIT_SECONDS = 400 * 86_400
_AT = re.compile(rb'"resets_at": *(\d{9,11})\b')
_AFTER = re.compile(rb'"(?:resets_in_seconds|retryDelay)": *"?(\d{1,9})')


def reset_time(headers: Mapping[str, str], body: bytes, now: float) -> float | None:
    """A Unix time, from the reply that refused it."""
    found = None
    with suppress(ValueError):
        if at := headers.get("anthropic-ratelimit-unified-reset"):
            found = float(at)
        elif named := _AT.search(body):
            found = float(named[1])
        elif named := _AFTER.search(body):
            found = now + float(named[1])
        elif (after := headers.get("retry-after", "")).replace(".", "").isdecimal():
            found = now + float(after)
        elif after:
            found = parsedate_to_datetime(after).timestamp()
    return found if found and now < found < now + MAX_WAIT_SECONDS else None
