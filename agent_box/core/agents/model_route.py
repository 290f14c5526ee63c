"""Where an agent sends its model calls and with which key."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from ..settings.dotenv import parse_dotenv
from .hosts import MAX_CONFIG_BYTES, read_plain_file

_REFERENCE = re.compile(r"\$\{(\w+)\}|\{env:(\w+)\}|^\$(\w+)$")


@dataclass(frozen=True)
class ModelRoute:
    url: str  # the base URL; empty if the gateway cannot stand between, as `why_not` says
    keys: Sequence[str] = field(default=(), repr=False)  # Any of them may be empty.
    model: str = ""
    provider: str = ""  # the agent's own name for the provider
    is_login: bool = False  # It uses a subscription's login, which stays with the agent.
    why_not: str = ""


def no_route(why: str, model: str = "") -> ModelRoute:
    """For a provider whose credentials we cannot hold. `why` is a message with the way out."""
    return ModelRoute("", model=model, why_not=why)


def is_on(value: str) -> bool:
    return value.strip().lower() in ("1", "true", "yes", "on")


def expand(text: str, env: Mapping[str, str]) -> str:
    """`text` with the variables that it refers to, in any agent's spelling."""
    return _REFERENCE.sub(lambda found: env.get(found[found.lastindex or 0], ""), text)


def first(names: Sequence[str], *places: Mapping[str, object]) -> str:
    return next(iter(values(names, *places)), "")


def read_text(directory: str, path: str) -> str:
    """A file directly inside one of a profile's folders. Empty unless it is plain UTF-8."""
    try:
        data = read_plain_file(os.path.join(directory, path), MAX_CONFIG_BYTES + 1)
        return data.decode() if len(data) <= MAX_CONFIG_BYTES else ""
    except (OSError, ValueError):
        return ""


def read_dotenv(directory: str, path: str) -> dict[str, str]:
    return parse_dotenv(read_text(directory, path))


def values(names: Sequence[str], *places: Mapping[str, object]) -> list[str]:
    """The text under each of `names` in each of `places`."""
    found = (place.get(name) for place in places for name in names)
    return [value for value in found if value and isinstance(value, str)]
