"""How the proxy is started and heard from. Its orders go by stdin, as they may hold a password."""

import json
import sys
from collections.abc import Mapping, Sequence

from ..client_env import PROXY_NAMES

# Without -P, Python would import from its working directory, which a worker may have written.
COMMAND = (sys.executable, "-P", "-m", "agent_box.network")


def orders(hosts: Sequence[str], env: Mapping[str, str], **sandbox: int) -> bytes:
    """`sandbox` is `pid=`, a process inside it, or `gate=`, a socket on which one will speak."""
    upstream = {name: value for name, value in env.items() if name.lower() in PROXY_NAMES}
    return json.dumps({"hosts": list(hosts), "env": upstream, **sandbox}).encode()
