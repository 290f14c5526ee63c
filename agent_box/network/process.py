"""How the proxy is started. Its settings go by stdin, because they may hold a password."""

import json
import sys
from collections.abc import Mapping, Sequence

from ..settings.client_env import PROXY_NAMES

# Without -P, Python would import from its working directory, which a worker may have written.
COMMAND = (sys.executable, "-P", "-m", "agent_box.network")
# The certificates that an https:// upstream proxy is checked against.
TRUST = ("SSL_CERT_FILE", "SSL_CERT_DIR")


def settings(hosts: Sequence[str], env: Mapping[str, str], **sandbox: int) -> bytes:
    """`sandbox` is `pid=`, a process inside it, or `gate=`, a socket on which one will speak."""
    upstream = {name: env[name] for name in env if name.lower() in PROXY_NAMES or name in TRUST}
    return json.dumps({"hosts": list(hosts), "env": upstream, **sandbox}).encode()
