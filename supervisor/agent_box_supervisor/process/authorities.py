"""A new certificate authority for each sandbox, without the cost of making one at each start.

The library for certificates is slow to load and large, so another process makes them in batches.
"""

import json
import subprocess
import threading

from agent_box.core.proxy.authority import Authority
from agent_box.core.proxy.process import COMMAND
from agent_box.text.messages.serving import PROXY_PROCESS_NOT_STARTED
from agent_box_protocol.errors import BoxError

from . import proxy_code

BATCH = 100

_unused: list[Authority] = []
_lock = threading.Lock()


def take_authority() -> Authority:
    """One that nobody else gets. It blocks, and raises `BoxError`."""
    with _lock:
        if not _unused:
            done = subprocess.run(
                [*COMMAND[:-1], f"{COMMAND[-1]}.certificates", str(BATCH)],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                env=proxy_code.environment(),
                pass_fds=[proxy_code.archive()],
                check=False,
            )
            if done.returncode:
                raise BoxError("sandbox", PROXY_PROCESS_NOT_STARTED())
            _unused.extend(Authority(*it) for it in json.loads(done.stdout))
        return _unused.pop()
