"""How one sandbox's agent reaches its model: which hosts it gets, and which keys stay outside.

The agent keeps its provider's own URL. Nothing in the profile changes: a config file that holds a
key is covered, read-only, by a copy with a stand-in.
"""

import hashlib
import random
import re
import secrets
import socket
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from agent_box.text.messages.gateway import (
    CREDENTIALS_WERE_INSIDE,
    GATEWAY_HAS_NO_PORT,
    GATEWAY_HAS_NO_ROUTE,
    GATEWAY_KEEPS_ENDPOINT,
)
from agent_box_protocol.errors import BoxError
from agent_box_protocol.objects import Options

from ..agents.hosts import hosts_of_user_url
from ..agents.model_route import ModelRoute, read_text
from ..profiles import Profile, endpoints
from ..profiles.config_keys import MIN_KEY_CHARS, markers, replace_all
from ..proxy.gateway import Entrance, GatewaySettings, Route
from ..proxy.gateway.routes import Place
from ..settings.allowed_hosts import check_base_url, loopback_addresses, parse_rule

# Above the ports that the kernel hands out.
PORTS = range(61100, 65500)
HIDDEN = "agent-box-keeps-this-key-outside"
# Claude Code asks whether to use a key, and remembers the answer by its last 20 characters.
_STAND_IN_END = "agent-box-stand-in-key"
# Some agents tell the kind of a key by its start, which is no secret.
_KIND = re.compile(r"sk-(?:ant-api\d\d-|or-v1-|proj-|svcacct-|sp-|kimi-)?|AIza|gsk_|xai-|")


@dataclass
class ModelAccess:
    env: dict[str, str] = field(repr=False)
    model: str  # the one that the run or the profile names, if any
    hosts: list[str] = field(default_factory=list)  # what a private network must admit for it
    files: dict[str, str] = field(default_factory=dict, repr=False)  # by path in the profile
    gateway: GatewaySettings | None = field(default=None, repr=False)
    warnings: list[str] = field(default_factory=list)


def model_access(
    profile: Profile, env: dict[str, str], options: Options, *, is_worker: bool
) -> ModelAccess:
    """How the profile's agent reaches its model in this run. This blocks, and raises `BoxError`."""
    agent, net, env = profile.agent, options["net"], _with_endpoint(profile, env)
    is_asked, is_on = options.get("gateway", False), options.get("gateway", is_worker)
    known, now = endpoints.accepted(profile, env)
    try:
        routes = agent.routes(profile.directory, env, options.get("model") or "")
    except BoxError:
        if is_on:
            raise
        routes = [ModelRoute("")]  # The agent itself reports its broken config.
    main = routes[0]
    access = ModelAccess(env, options.get("model") or main.model)
    if is_asked and main.why_not:
        raise BoxError("invalid", GATEWAY_HAS_NO_ROUTE(agent=agent.program, why=main.why_not))
    if is_on and (why := next((it.why_not for it in routes if it.why_not), None)):
        access.warnings.append(CREDENTIALS_WERE_INSIDE(agent=agent.program, why=why))

    replacements = _stand_ins(routes, env, known) if is_on else markers(profile.gateway_keys)
    access.env = {name: replace_all(value, replacements) for name, value in env.items()}
    for path in agent.route_files if replacements else ():
        text = read_text(profile.directory, path)
        if (new := replace_all(text, replacements)) != text:
            access.files[path] = new

    if profile.endpoint:
        # The user has said where the model is, so a change in the config is merely ignored.
        routes[1:] = [it for it in routes[1:] if it.url not in set(now.urls) - set(known.urls)]
        if now.url and now.url not in known.urls:
            access.warnings.append(GATEWAY_KEEPS_ENDPOINT(url=profile.endpoint))
    elif is_on and any(any(it.keys) for it in routes):
        endpoints.refuse_changes(profile, known, now)
    elif net not in ("host", "none") or (is_on and (is_asked or not main.is_login)):
        endpoints.refuse_changes(profile, known, now, options.get("allow_hosts", []))

    opened = [it for it in routes if is_on and it.url and (is_asked or not it.is_login)]
    is_moved = bool(profile.endpoint and main.url and main.url.rstrip("/") != profile.endpoint)
    if is_moved and main not in opened:
        opened.insert(0, main)
    if opened:
        real = markers(profile.gateway_keys)
        served = [
            Route(
                url=(url := _base_url(route)),
                upstream=profile.endpoint if profile.endpoint and route is main else url,
                keys={
                    replacements.get(key, key): real.get(key, key).strip()
                    for key in route.keys
                    if key and is_on
                },
            )
            for route in opened
        ]
        access.gateway = {
            "routes": served,
            "meters": is_on and (is_asked or len(opened) == len(routes)),
            "entrance": _entrance() if net == "host" else None,
            "model": agent.priced_model(access.model),
            "prices": {model: dict(price) for model, price in profile.prices.items()},
            "max_tokens": options.get("max_tokens"),
            "max_cost": options.get("max_cost"),
        }

    if net != "host":
        access.hosts = _ports_of(it for it in opened if not (is_moved and it is main))
    if net != "host" and is_moved:
        access.hosts += [it for it in _ports_of([main]) if loopback_addresses(parse_rule(it).host)]
    unheld = [it for it in routes if it.is_login or it not in opened]
    if unheld and net != "host" and (net != "none" or is_asked):
        # A login must be renewed, and a cloud has hosts of its own.
        usual = agent.endpoints(profile.directory, env)
        usual = [it for it in usual if it not in set(now.hosts) - set(known.hosts)]
        usual += [host for it in unheld if it not in opened for host in hosts_of_user_url(it.url)]
        access.hosts = list(dict.fromkeys([*access.hosts, *usual]))
    return access


def stand_ins(profile: Profile, env: Mapping[str, str]) -> dict[str, str]:
    """Each key of the profile, and what a worker sees in its place. Raises `BoxError`."""
    whole = _with_endpoint(profile, {**profile.env, **env})
    known, _ = endpoints.accepted(profile, whole)
    return _stand_ins(profile.agent.routes(profile.directory, whole), whole, known)


def without_keys(profile: Profile, env: Mapping[str, str]) -> dict[str, str]:
    """The variables given with a run, for its steps that have no gateway, such as the check."""
    hidden = dict.fromkeys(stand_ins(profile, env), HIDDEN)
    return {name: replace_all(env[name], hidden) for name in env}


def _with_endpoint(profile: Profile, env: dict[str, str]) -> dict[str, str]:
    """An agent that has no variable for it keeps its URL, and the gateway forwards from there."""
    variable = profile.agent.url_variable
    return env | {variable: profile.endpoint} if variable and profile.endpoint else env


def _stand_ins(
    routes: Sequence[ModelRoute], env: Mapping[str, str], known: endpoints.Accepted
) -> dict[str, str]:
    """They are the same in each run, because agents save them. None works outside its sandbox."""
    # An agent must not be able to get a key by taking its name out of the config.
    places = [(name, env.get(name, "")) for name in known.key_names]
    for route in sorted(routes, key=lambda it: it.url):
        places += [(f"{route.url} {at}", key) for at, key in enumerate(route.keys)]
    found = {}
    for place, key in places:
        if len(key) >= MIN_KEY_CHARS and (kind := _KIND.match(key)):
            number = hashlib.sha256(place.encode()).hexdigest()[:24]
            found[key] = f"{kind[0] or 'sk-'}{number}-{_STAND_IN_END}"
    return found


def _ports_of(routes: Iterable[ModelRoute]) -> list[str]:
    """Each with its port, because the gateway does not read what goes to another."""
    targets = (target for it in routes for target in Place.of(_base_url(it)).targets())
    return list(dict.fromkeys(map(str, targets)))


def _base_url(route: ModelRoute) -> str:
    return check_base_url(route.url.partition("?")[0])


def _entrance() -> Entrance:
    for port in random.sample(PORTS, 20):
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return Entrance(port=port, password=secrets.token_hex(16))
    raise BoxError("sandbox", GATEWAY_HAS_NO_PORT(first=PORTS[0]))
