"""Where an agent sends its model calls and with which key, and how to redirect them."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from agent_box.text.messages.gateway import GATEWAY_HAS_NO_ROUTE
from agent_box_protocol.errors import BoxError

from ..settings.dotenv import parse_dotenv
from .hosts import MAX_CONFIG_BYTES, read_plain_file

_REFERENCE = re.compile(r"\$\{(\w+)\}|\{env:(\w+)\}|^\$(\w+)$")


@dataclass(frozen=True)
class ModelRoute:
    url: str
    keys: Sequence[str] = field(default=(), repr=False)  # Any of them may be empty.
    model: str = ""
    provider: str = ""  # the agent's own name for the provider


@dataclass(frozen=True)
class Redirect:
    """What a run needs, besides the new URL and key wherever the old ones are written."""

    env: Mapping[str, str] = field(default_factory=dict)
    args: Sequence[str] = ()  # go right after the program
    files: Mapping[str, str] = field(default_factory=dict)  # new text, by path in the profile
    keeps_url_in: Sequence[str] = ()  # files whose URL `args` overrule, and which can stay writable


def no_route(agent: str, why: str) -> BoxError:
    """The refusal to use the gateway. `why` is a message with the cause and the way out."""
    return BoxError("invalid", GATEWAY_HAS_NO_ROUTE(agent=agent, why=why))


def expand(text: str, env: Mapping[str, str]) -> str:
    """`text` with the variables that it refers to, in any agent's spelling."""
    return _REFERENCE.sub(lambda found: env.get(found[found.lastindex or 0], ""), text)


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
