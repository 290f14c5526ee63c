"""How one sandbox's agent reaches its model: directly, or through the gateway with a stand-in key.

Nothing in the profile changes. A config file that must differ for this run is covered, read-only,
by a copy that does.
"""

import random
import secrets
import socket
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from agent_box.text.messages.gateway import (
    GATEWAY_FOUND_NO_KEY,
    GATEWAY_HAS_NO_PORT,
    GATEWAY_KEEPS_ENDPOINT,
)
from agent_box_protocol.errors import BoxError
from agent_box_protocol.objects import Options

from ..agents.hosts import hosts_of_user_url
from ..agents.model_route import ModelRoute, Redirect, read_text
from ..profiles import Profile, endpoints
from ..profiles.config_keys import MIN_KEY_CHARS, markers, replace_all
from ..proxy.gateway import GatewaySettings

# Above the ports that the kernel hands out, and above the proxy's.
PORTS = range(61100, 65500)
# Claude Code asks whether to use a key, and remembers the answer by its last 20 characters.
_STAND_IN_END = "agent-box-stand-in-key"
HIDDEN = "agent-box-keeps-this-key-outside"


@dataclass
class ModelAccess:
    env: dict[str, str] = field(repr=False)
    hosts: list[str]  # what `--net allow` must admit for the model
    args: Sequence[str] = ()
    files: dict[str, str] = field(default_factory=dict, repr=False)  # by path in the profile
    gateway: GatewaySettings | None = field(default=None, repr=False)
    warnings: list[str] = field(default_factory=list)


def free_port(preferred: int | None = None) -> int:
    """Some agents save their base URL in a conversation, so a task keeps its port where it can."""
    for port in filter(None, (preferred, *random.sample(PORTS, 20))):
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port
    raise BoxError("sandbox", GATEWAY_HAS_NO_PORT(first=PORTS[0]))


def model_access(
    profile: Profile, env: dict[str, str], options: Options, port: int | None
) -> ModelAccess:
    """How the profile's agent reaches its model in this run. This blocks, and raises `BoxError`."""
    agent, directory = profile.agent, profile.directory
    known, now = endpoints.accepted(profile, env)
    if not options.get("gateway"):
        access = ModelAccess(env, hosts_of_user_url(profile.endpoint or ""))
        if profile.endpoint:
            route, url = agent.route(directory, env), profile.endpoint
            if route.url.rstrip("/") != url:
                _redirect(
                    access,
                    profile,
                    route,
                    ModelRoute(url, route.keys),
                    markers(profile.gateway_keys),
                )
        else:
            if options.get("net") == "allow":
                endpoints.refuse_new_hosts(profile, known, now, options.get("allow_hosts", []))
            access.hosts = agent.endpoints(directory, env)
        _replace_in_files(access, profile, markers(profile.gateway_keys))
        return access

    route = agent.route(directory, env)
    upstream = endpoints.upstream_of(profile, route, known, now)
    real = {key: markers(profile.gateway_keys).get(key, key) for key in _keys(route, env, known)}
    stand_ins = {key: f"sk-{secrets.token_hex(16)}-{_STAND_IN_END}" for key in real}
    port = port or free_port()
    url = f"http://127.0.0.1:{port}{urlsplit(upstream).path}"
    # Whatever the config says, the only other hosts are those that the user has accepted.
    usual = set(agent.endpoints(directory, env)).difference(set(now.hosts) - set(known.hosts))
    access = ModelAccess(
        env, [] if real else sorted(usual), warnings=[] if real else [GATEWAY_FOUND_NO_KEY()]
    )
    to = ModelRoute(url, [stand_ins.get(key, key) for key in route.keys])
    _redirect(access, profile, route, to, stand_ins)
    exempt = ",".join(filter(None, ["127.0.0.1", env.get("no_proxy") or env.get("NO_PROXY")]))
    if any(name.lower().endswith("_proxy") for name in env):
        access.env |= {"no_proxy": exempt, "NO_PROXY": exempt}
    if profile.endpoint and now.url != known.url:
        access.warnings.append(GATEWAY_KEEPS_ENDPOINT(url=upstream))
    # A key that the config no longer uses is still hidden, but the gateway refuses its stand-in.
    usable = set(route.keys).intersection(real) or set(real)
    access.gateway = {
        "port": port,
        "upstream": upstream,
        "keys": {stand_ins[key]: real[key].strip() for key in usable},
        "model": agent.priced_model(options.get("model") or route.model),
        "prices": {model: dict(price) for model, price in profile.prices.items()},
        "max_tokens": options.get("max_tokens"),
        "max_cost": options.get("max_cost"),
    }
    return access


def without_keys(profile: Profile, env: Mapping[str, str]) -> dict[str, str]:
    """The variables given with a run, for its steps that have no gateway, such as the check."""
    whole = {**profile.env, **env}
    known, _ = endpoints.accepted(profile, whole)
    keys = _keys(profile.agent.route(profile.directory, whole), whole, known)
    return {name: replace_all(env[name], dict.fromkeys(keys, HIDDEN)) for name in env}


def _keys(route: ModelRoute, env: Mapping[str, str], known: endpoints.Accepted) -> list[str]:
    """A worker must not be able to get a key by taking its name out of the config."""
    keys = [*route.keys, *(env.get(name, "") for name in known.key_names)]
    return [key for key in dict.fromkeys(keys) if len(key) >= MIN_KEY_CHARS]


def _redirect(
    access: ModelAccess, profile: Profile, old: ModelRoute, new: ModelRoute, keys: Mapping[str, str]
) -> None:
    redirect: Redirect = profile.agent.redirect(profile.directory, old, new)
    access.args, access.files = redirect.args, dict(redirect.files)
    changed = {
        name: new.url if value == old.url else replace_all(value, keys)
        for name, value in access.env.items()
    }
    access.env = changed | dict(redirect.env)
    for path in profile.agent.route_files:
        moves_url = path not in redirect.keeps_url_in and path not in redirect.files
        _replace_in_files(
            access, profile, {**keys, **({old.url: new.url} if moves_url else {})}, [path]
        )


def _replace_in_files(
    access: ModelAccess,
    profile: Profile,
    replacements: Mapping[str, str],
    paths: Sequence[str] = (),
) -> None:
    for path in (paths or profile.agent.route_files) if replacements else ():
        text = access.files.get(path) or read_text(profile.directory, path)
        if (new := replace_all(text, replacements)) != text:
            access.files[path] = new
