"""Values as the window writes them."""

import re
from datetime import UTC, datetime

from agent_box.text import gui as words
from agent_box_protocol.objects import Usage

# Terminal colour codes, and the control characters and bidi overrides that hide or reorder text.
_INVISIBLE = re.compile(
    r"\x1b\[[0-9;?]*[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f\u202a-\u202e\u2066-\u2069]"
)


def paragraph(text: str, limit: int) -> str:
    shown = _INVISIBLE.sub("", text[:limit]).strip()
    return f"{shown}…" if len(text) > limit else shown


def one_line(text: str, limit: int = 400) -> str:
    return " ".join(paragraph(text, limit).split())


def folder(path: str | None) -> str:
    """A long path without its start, which is the part that folders have in common."""
    parts = (path or "").split("/")
    kept = 3 if parts[-3:-2] == ["workers"] else 2  # `…/7/work` alone would say nothing
    return "…/" + "/".join(parts[-kept:]) if len(parts) > kept + 1 else path or ""


def local_time(utc: str) -> str:
    """A stored UTC time in the local time zone. The date is left out if it is today's."""
    try:
        local = datetime.fromisoformat(utc).replace(tzinfo=UTC).astimezone()
    except (ValueError, OSError, OverflowError):  # an old row may hold any text here
        return utc
    today = local.date() == datetime.now().date()
    return local.strftime("%H:%M:%S" if today else "%Y-%m-%d %H:%M")


def spent(usage: Usage | None) -> list[str]:
    """Tokens and cost, as far as they are known."""
    if usage is None:
        return []
    parts = []
    if counts := [n for n in (usage["input_tokens"], usage["output_tokens"]) if n is not None]:
        parts.append(words.TOKENS(count=rounded(sum(counts))))
    if cost := usage["cost_usd"]:
        parts.append(f"${cost:.2f}" if cost >= 0.01 else "<$0.01")
    return parts


def join_with_dots(*parts: str | None) -> str:
    return " · ".join(part for part in parts if part)


def rounded(count: int) -> str:
    if count >= 999_950:
        return f"{count / 1e6:.1f}M"
    return f"{count / 1e3:.1f}k" if count >= 1000 else str(count)
