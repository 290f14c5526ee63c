"""How the proxy is started. Its settings go by stdin, because they may hold a password."""

import json
import sys
from collections.abc import Mapping, Sequence
from typing import Protocol

from ..settings.client_env import PROXY_NAMES
from .gateway import GatewaySettings

# Without -P, Python would import from its working directory, which a worker may have written.
COMMAND = (sys.executable, "-P", "-m", "agent_box.core.proxy")
# The certificates that a provider, or an https:// upstream proxy, is checked against.
TRUST = ("SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE")


class Needs(Protocol):
    """The part of a sandbox's `Spec` that its proxy serves."""

    @property
    def net(self) -> str: ...
    @property
    def allow_hosts(self) -> Sequence[str]: ...
    @property
    def env(self) -> Mapping[str, str]: ...
    @property
    def gateway(self) -> GatewaySettings | None: ...


def is_needed(spec: Needs) -> bool:
    return spec.net == "allow" or spec.gateway is not None


def settings(spec: Needs, **sandbox: int) -> bytes:
    """`sandbox` is `pid=`, a process inside it, or `gate=`, a socket on which one will speak."""
    env = {
        name: it for name, it in spec.env.items() if name.lower() in PROXY_NAMES or name in TRUST
    }
    served = {"net": spec.net, "hosts": list(spec.allow_hosts), "gateway": spec.gateway}
    return json.dumps({**served, "env": env, **sandbox}).encode()
