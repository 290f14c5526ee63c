"""Lengths of time and sizes, as people write them: `10m`, `1h30m`, `2G`."""

from __future__ import annotations

import re

from agent_box.text.messages import option_values as messages
from agent_box_protocol.errors import BoxError

_MS = {"d": 86_400_000, "h": 3_600_000, "m": 60_000, "s": 1000, "ms": 1}
_BYTES = {"T": 1024**4, "G": 1024**3, "M": 1024**2, "K": 1024, "B": 1}
_LONG = {"d": "days?", "h": "hrs?|hours?", "m": "mins?|minutes?", "s": "secs?|seconds?"}
_NUMBER = r"([0-9]{1,16}(?:\.[0-9]{1,16})?|\.[0-9]{1,16}) ?"
_LARGEST = 2**53  # JSON numbers are exact up to here


def parse_duration(text: str) -> int:
    """Milliseconds, which may be 0. A bare number is seconds. Raises `BoxError`."""
    plain = text.strip().lower()
    for unit, names in _LONG.items():
        plain = re.sub(rf"(?<![a-z])(?:{names})(?![a-z])", unit, plain)
    if re.fullmatch(_NUMBER, plain):
        plain += "s"
    part = _NUMBER + "(ms|[dhms]) ?"
    if not re.fullmatch(f"(?:{part})+", plain):
        raise BoxError("invalid", messages.VALUE_NOT_DURATION(value=repr(text)))
    return _bounded(text, sum(float(n) * _MS[unit] for n, unit in re.findall(part, plain)))


def parse_size(text: str) -> int:
    """Bytes, at least 1. `2G`, `2GB` and `2GiB` are all 2 * 1024**3. Raises `BoxError`."""
    found = re.fullmatch(_NUMBER + "(?:([KMGT])I?B?|(B))?", text.strip().upper())
    size = _bounded(text, float(found[1]) * _BYTES[found[2] or "B"]) if found else 0
    if not found or not size:
        raise BoxError("invalid", messages.VALUE_NOT_SIZE(value=repr(text)))
    if not (found[2] or found[3]) and size < _BYTES["M"]:
        raise BoxError("invalid", messages.VALUE_NEEDS_UNIT(value=repr(text)))
    return size


def format_duration(ms: int) -> str:
    """The shortest text that `parse_duration` reads back exactly."""
    return _exact(ms, _MS)


def format_size(size: int) -> str:
    """The shortest text that `parse_size` reads back exactly."""
    return _exact(size, _BYTES)


def _exact(amount: int, units: dict[str, int]) -> str:
    return next(f"{amount // step}{unit}" for unit, step in units.items() if amount % step == 0)


def _bounded(text: str, amount: float) -> int:
    if amount > _LARGEST:
        raise BoxError("invalid", messages.VALUE_TOO_LARGE(value=repr(text)))
    return round(amount)
