"""Finding and loading a profile. Loading writes nothing."""

import difflib
import os
import shlex
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from agent_box.text.messages.profiles import (
    BAD_PROFILE_NAME,
    NO_SUCH_PROFILE,
    PROFILE_MISSPELT,
    PROFILE_PATH_UNREADABLE,
)
from agent_box_protocol.errors import BoxError
from agent_box_protocol.objects import ProfileOptions

from ..agents import agent_for
from ..agents.base import Agent
from ..settings.home import Home
from . import old_launcher, settings

_MAX_NAME = 64


@dataclass(frozen=True)
class Profile:
    name: str
    agent_type: str
    directory: str
    env: Mapping[str, str] = field(repr=False)
    path: str | None  # the PATH for requests that bring none
    options: ProfileOptions
    description: str | None
    command: str | None = None  # what starts an agent of the type `acp`
    state: Sequence[str] = ()  # that agent's folders, relative to home
    endpoint: str | None = None  # its model's base URL, whatever the agent's own config says
    gateway_keys: Sequence[str] = field(default=(), repr=False)  # see `config_keys`
    prices: Mapping[str, Mapping[str, float]] = field(default_factory=dict)

    @property
    def agent(self) -> Agent:
        return agent_for(self.agent_type, self.command, self.state)


def load(home: Home, name: str) -> Profile:
    directory = locate(home, name)
    found = settings.read(directory) or old_launcher.read(home, name, directory)
    return Profile(
        name,
        found.agent_type,
        directory,
        found.env,
        found.path,
        found.options,
        found.description,
        found.command,
        found.state,
        found.endpoint,
        found.gateway_keys,
        found.prices,
    )


def locate(home: Home, name: str) -> str:
    """The folder of a profile that exists, even a broken one."""
    check_name(name)
    directory = os.path.join(home.profiles, name)
    if os.path.isdir(directory):
        return directory
    close = difflib.get_close_matches(name.lower(), names(home), 1)
    quoted = shlex.quote(name)
    if close:
        raise BoxError("not_found", PROFILE_MISSPELT(name=name, close=close[0], quoted=quoted))
    raise BoxError("not_found", NO_SUCH_PROFILE(name=name, quoted=quoted))


def names(home: Home) -> list[str]:
    try:
        with os.scandir(home.profiles) as entries:
            return sorted(e.name for e in entries if _is_name(e.name) and os.path.isdir(e))
    except FileNotFoundError:
        return []
    except OSError as error:
        message = PROFILE_PATH_UNREADABLE(path=home.profiles, reason=error.strerror)
        raise BoxError("storage", message) from None


def check_name(name: str) -> None:
    if not _is_name(name):
        raise BoxError("invalid", BAD_PROFILE_NAME(name=repr(name[:80]), most=_MAX_NAME))


def _is_name(name: str) -> bool:
    return (
        0 < len(name) <= _MAX_NAME
        and not name.startswith(".")
        and len(name.encode(errors="replace")) <= 255  # the longest name of a folder
        and not any(
            c.isspace() or c in "/\\" or unicodedata.category(c) in ("Cc", "Cs") for c in name
        )
    )
