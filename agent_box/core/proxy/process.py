"""How the proxy is started. Its settings go by stdin, because they hold keys and passwords."""

import json
import sys
from collections.abc import Mapping, Sequence
from typing import Protocol, TypedDict

from ..settings.allowed_hosts import check_hosts
from ..settings.client_env import CA_NAMES, PROXY_NAMES
from ..settings.registry import Registry as Registry
from .authority import Authority
from .gateway import GatewaySettings
from .upstream import Upstreams

# Without -P, Python would import from its working directory, which a worker may have written.
COMMAND = (sys.executable, "-P", "-m", "agent_box.core.proxy")


class Renewal(TypedDict):
    """Where a login is renewed, and the folder that its workers lock to take turns there."""

    hosts: list[str]
    lock: str


class Needs(Protocol):
    """The part of a sandbox's `Spec` that its proxy serves."""

    @property
    def net(self) -> str: ...
    @property
    def allow_hosts(self) -> Sequence[str]: ...
    @property
    def quiet_hosts(self) -> Sequence[str]: ...
    @property
    def registries(self) -> Sequence[Registry]: ...
    @property
    def env(self) -> Mapping[str, str]: ...
    @property
    def gateway(self) -> GatewaySettings | None: ...
    @property
    def renewal(self) -> Renewal | None: ...


class ProxySettings(TypedDict):
    net: str
    hosts: list[str]
    quiet_hosts: list[str]
    registries: list[Registry]
    gateway: GatewaySettings | None
    renewal: Renewal | None
    env: dict[str, str]  # the user's proxies, and the authorities that they trust
    authority: Authority


def is_needed(spec: Needs) -> bool:
    return spec.net not in ("host", "none") or spec.gateway is not None


def check_settings(spec: Needs) -> None:
    """Raises `BoxError` for hosts, or proxy variables, that the proxy could not start with."""
    check_hosts(spec.allow_hosts)
    if spec.gateway:  # A plain command may need no network, so it is told only once it does.
        Upstreams(spec.env).check()


def settings(spec: Needs, authority: Authority, **sandbox: object) -> bytes:
    """The proxy's first line of input.

    `sandbox` is either `pid`, a process inside it, with `listeners`, the descriptors of its
    listening sockets; or `gate`, a socket on which a process inside it will speak.
    """
    names = (name for name in spec.env if name.lower() in PROXY_NAMES or name in CA_NAMES)
    given = ProxySettings(
        net=spec.net,
        hosts=list(spec.allow_hosts),
        quiet_hosts=list(spec.quiet_hosts),
        registries=list(spec.registries),
        gateway=spec.gateway,
        renewal=spec.renewal,
        env={name: spec.env[name] for name in names},
        authority=authority,
    )
    return json.dumps({**given, **sandbox}).encode() + b"\n"
