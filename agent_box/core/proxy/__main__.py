"""The proxy of one sandbox. It runs outside, listens inside, and ends when the sandbox does.

Its first line of input is `process.settings`. Each later one is a JSON list of the hosts that are
admitted by name from then on. For the supervisor it prints one line of JSON: null once it listens,
or else an error. Each later line is a report (see `reports`), or null once a list is in effect. For
an interactive launch it prints nothing, and itself tells the sandbox when the command may start.
"""

import asyncio
import json
import os
import resource
import socket
import struct
import sys
from contextlib import suppress
from typing import Any

from agent_box.text.messages import for_terminal
from agent_box.text.messages.proxy import PROXY_CANNOT_LISTEN
from agent_box_protocol.errors import BoxError

from .. import linux
from ..settings.client_env import CA_NAMES
from .namespace import open_network
from .policy import Policy
from .reports import Report
from .server import Proxy

MAX_LINE_BYTES = 16 * 1024 * 1024


def _start(pid: int, given: Any, report: Report | None) -> Proxy:
    """Raises `BoxError`."""
    try:
        # An orderly exit would wait for a resolver thread, and there is nothing to save.
        asyncio.get_running_loop().add_reader(linux.pidfd_open(pid), os._exit, 0)
        listeners = [socket.socket(fileno=it) for it in given.get("listeners", ())]
        if not listeners and given["net"] != "host":
            policy = Policy(given["net"], given["hosts"], given["registries"])
            listeners = open_network(pid, policy.listed)
        return Proxy(pid, given, listeners, report)
    except ProcessLookupError:
        if report:
            _print_line(None)
        sys.exit()  # The sandbox has ended already.
    except OSError as error:
        raise BoxError("sandbox", PROXY_CANNOT_LISTEN(reason=error.strerror)) from None


def _print_line(message: object) -> None:
    with suppress(BrokenPipeError):
        os.write(1, json.dumps(message).encode() + b"\n")


def _for_supervisor(given: Any) -> Proxy:
    try:
        proxy = _start(given["pid"], given, _print_line)
    except BoxError as error:
        _print_line(error.to_wire())
        sys.exit(1)
    _print_line(None)
    return proxy


def _for_launch(given: Any) -> Proxy:
    with socket.socket(fileno=given["gate"]) as line:
        # The kernel adds the sender's pid, as it is numbered outside the sandbox.
        spoke, credentials, _, _ = line.recvmsg(1, socket.CMSG_SPACE(struct.calcsize("iII")))
        if not spoke:
            sys.exit()
        try:
            proxy = _start(struct.unpack("iII", credentials[0][2])[0], given, None)
        except BoxError as error:
            sys.exit(f"agent-box: {for_terminal(error.message)}")
        line.sendall(b"\n")
    return proxy


async def _serve() -> None:
    lines = asyncio.StreamReader(MAX_LINE_BYTES)
    loop = asyncio.get_running_loop()
    await loop.connect_read_pipe(lambda: asyncio.StreamReaderProtocol(lines), sys.stdin)
    given = json.loads(await lines.readline())
    os.environ.update({name: given["env"][name] for name in CA_NAMES if name in given["env"]})
    proxy = (_for_launch if "gate" in given else _for_supervisor)(given)
    async for line in lines:
        with suppress(OSError):  # The sandbox has ended.
            proxy.admit(json.loads(line))
        _print_line(None)
    await asyncio.Event().wait()


if __name__ == "__main__":
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    asyncio.run(_serve())
