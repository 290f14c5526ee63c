"""The hosts and the base URL that the user has accepted for a profile's agent.

They come from the agent's own config, which any worker of the profile can rewrite. So they are
saved before the profile's first sandbox starts, in a file that no worker sees. The user must accept
any later change.
"""

import os
import shlex
from collections.abc import Iterable, Mapping
from contextlib import suppress

import msgspec

from agent_box.text.messages.gateway import ENDPOINT_CHANGED
from agent_box_protocol.errors import BoxError

from ..agents.model_route import ModelRoute
from ..settings.allowed_hosts import check_base_url
from ..settings.files import replace_file
from .files import locked
from .profile import Profile

FILE_NAME = "accepted.json"
_NO_FILES = "/nonexistent"


class Accepted(msgspec.Struct):
    hosts: list[str] = []  # those that only the agent's config names
    url: str = ""  # its model's base URL, if that comes from its config
    key_names: list[str] = []  # the variables that have held its key


def as_configured(profile: Profile, env: Mapping[str, str]) -> Accepted:
    agent, found = profile.agent, Accepted()
    usual = agent.endpoints(_NO_FILES, env)
    found.hosts = sorted(set(agent.endpoints(profile.directory, env)).difference(usual))
    with suppress(BoxError):
        route = agent.route(profile.directory, env)
        found.key_names = [name for name, value in env.items() if value and value in route.keys]
        found.url = "" if route.url in env.values() else route.url
        if route.url == agent.route(_NO_FILES, env).url:
            found.url = ""
    return found


def accepted(profile: Profile, env: Mapping[str, str]) -> tuple[Accepted, Accepted]:
    """What was accepted, and what the config says now. The first time, they are the same."""
    now, path = as_configured(profile, env), os.path.join(profile.directory, FILE_NAME)
    try:
        with open(path, "rb") as file:
            known = msgspec.json.decode(file.read(), type=Accepted)
    except FileNotFoundError:
        return _save(profile, now), now
    except (OSError, msgspec.DecodeError):
        known = Accepted()
    if not set(now.key_names) <= set(known.key_names):
        known.key_names = sorted({*known.key_names, *now.key_names})
        _save(profile, known)
    return known, now


def accept(profile: Profile) -> Accepted:
    known, now = accepted(profile, profile.env)
    return _save(profile, Accepted(now.hosts, now.url, known.key_names))


def forget_if_unchanged(profile: Profile) -> None:
    """Let the next start accept the config anew, since a login may choose another provider."""
    known, now = accepted(profile, profile.env)
    if set(now.hosts) <= set(known.hosts) and now.url == known.url:
        with locked(profile.directory):
            os.unlink(os.path.join(profile.directory, FILE_NAME))


def refuse_new_hosts(
    profile: Profile, known: Accepted, now: Accepted, given: Iterable[str]
) -> None:
    if new := sorted(set(now.hosts).difference(known.hosts, given)):
        raise _changed_error(profile, ", ".join(new[:5]))


def upstream_of(profile: Profile, route: ModelRoute, known: Accepted, now: Accepted) -> str:
    """Where the gateway may send the key. Raises `BoxError`."""
    if not profile.endpoint and now.url != known.url:
        raise _changed_error(profile, check_base_url(route.url))
    return profile.endpoint or check_base_url(route.url)


def _changed_error(profile: Profile, where: str) -> BoxError:
    message = ENDPOINT_CHANGED(
        name=profile.name, where=where[:300], quoted=shlex.quote(profile.name)
    )
    return BoxError("conflict", message, reason="endpoint_changed")


def _save(profile: Profile, found: Accepted) -> Accepted:
    # This takes no lock, because the caller may hold the profile's. The file is replaced whole.
    with suppress(OSError):
        replace_file(os.path.join(profile.directory, FILE_NAME), msgspec.json.encode(found))
    return found
