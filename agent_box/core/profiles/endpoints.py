"""The hosts and the base URLs that the user has accepted for a profile's agent.

They come from the agent's own config, which the agent can rewrite in a `launch`. So they are
saved before the profile's first sandbox starts, in a file that no worker sees. The user must accept
any later change.
"""

import os
import re
import shlex
from collections.abc import Iterable, Mapping
from contextlib import suppress

import msgspec

from agent_box.text.messages.gateway import ENDPOINT_CHANGED
from agent_box_protocol.errors import BoxError

from ..agents.hosts import hosts_of_user_url
from ..agents.providers import PROVIDERS, hosts_of_provider
from ..settings.files import replace_file
from .earlier_gateway import forget_gateway_urls
from .files import locked
from .profile import Profile

FILE_NAME = "accepted.json"
FORMAT = 2
_NO_FILES = "/nonexistent"
_OF_VENDOR = re.compile(
    r"(?:bedrock|bedrock-runtime|sts|portal\.sso|oidc)(?:\.[a-z]+(?:-[a-z]+)+-\d)?\.amazonaws\.com"
    r"|(?:[\w-]*aiplatform|oauth2|sts|iamcredentials)\.googleapis\.com|\w+\.qwen\.ai"
)
_BUILT_IN = {"http://localhost:11434/v1", "http://localhost:1234/v1", PROVIDERS["lmstudio"].url}


class Accepted(msgspec.Struct):
    hosts: list[str] = []  # those that only the agent's config names
    url: str = ""  # its model's base URL, if that comes from its config
    key_names: list[str] = []  # the variables that have held its key
    urls: list[str] = []  # as `url`, for each of its providers
    format: int = 1


def as_configured(profile: Profile, env: Mapping[str, str]) -> Accepted:
    agent, found = profile.agent, Accepted(format=FORMAT)
    usual = agent.endpoints(_NO_FILES, env)
    found.hosts = sorted(set(agent.endpoints(profile.directory, env)).difference(usual))
    with suppress(BoxError):
        routes = agent.routes(profile.directory, env)
        keys = {key for route in routes for key in route.keys if key}
        found.key_names = [name for name, value in env.items() if value in keys]
        given = {"", *(route.url for route in agent.routes(_NO_FILES, env))}
        given.update(value for name, value in env.items() if name.endswith("BASE_URL"))
        # A vendor's own host has one owner, so any path on it will do.
        vendors = tuple(f"https://{host}/" for host in agent.endpoints(_NO_FILES, {}))
        urls = {it.url for it in routes if not f"{it.url}/".startswith(vendors)}
        found.urls = sorted(urls - given)
        found.url = routes[0].url if routes[0].url in found.urls else ""
    return found


def accepted(profile: Profile, env: Mapping[str, str]) -> tuple[Accepted, Accepted]:
    """What was accepted, and what the config says now. The first time, they are the same."""
    now, path = as_configured(profile, env), os.path.join(profile.directory, FILE_NAME)
    try:
        with open(path, "rb") as file:
            known = msgspec.json.decode(file.read(), type=Accepted)
    except FileNotFoundError:
        forget_gateway_urls(profile)
        return _save(profile, now), now
    except (OSError, msgspec.DecodeError):
        known = Accepted(format=FORMAT)
    if known.format < FORMAT:
        forget_gateway_urls(profile)
        _save(profile, known := _converted(known, now))
    if not set(now.key_names) <= set(known.key_names):
        known.key_names = sorted({*known.key_names, *now.key_names})
        _save(profile, known)
    return known, now


def accept(profile: Profile) -> Accepted:
    known, now = accepted(profile, profile.env)
    return _save(profile, msgspec.structs.replace(now, key_names=known.key_names))


def forget_if_unchanged(profile: Profile) -> None:
    """Let the next start accept the config anew, since a login may choose another provider."""
    known, now = accepted(profile, profile.env)
    if set(now.hosts) <= set(known.hosts) and set(now.urls) <= set(known.urls):
        with locked(profile.directory):
            os.unlink(os.path.join(profile.directory, FILE_NAME))


def refuse_changes(
    profile: Profile, known: Accepted, now: Accepted, given: Iterable[str] = ()
) -> None:
    """Raises `BoxError` if the config names a new place that is not among the `given` hosts."""
    given = set(given)
    new = [host for url in set(now.urls) - set(known.urls) for host in hosts_of_user_url(url)]
    if new := sorted({*new, *set(now.hosts).difference(known.hosts)} - given):
        message = ENDPOINT_CHANGED(
            name=profile.name, where=", ".join(new[:5])[:300], quoted=shlex.quote(profile.name)
        )
        raise BoxError("conflict", message, reason="endpoint_changed")


def _converted(known: Accepted, now: Accepted) -> Accepted:
    """The first format had one URL, and knew fewer providers. Theirs are no change of config."""
    famous = {host for name in PROVIDERS for host in hosts_of_provider(name)}
    hosts = {*known.hosts, *(it for it in now.hosts if it in famous or _OF_VENDOR.fullmatch(it))}
    urls = {url for url in now.urls if set(hosts_of_user_url(url)) <= hosts | famous}
    # With a first URL on record, a different one now is a change, and stays one.
    urls = urls - {now.url} | {known.url} if known.url else urls | _BUILT_IN & {now.url}
    url = known.url or (now.url if now.url in urls else "")
    return Accepted(sorted(hosts), url, known.key_names, sorted(urls), FORMAT)


def _save(profile: Profile, found: Accepted) -> Accepted:
    # This takes no lock, because the caller may hold the profile's. The file is replaced whole.
    with suppress(OSError):
        replace_file(os.path.join(profile.directory, FILE_NAME), msgspec.json.encode(found))
    return found
