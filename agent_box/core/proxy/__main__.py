"""The proxy of one sandbox. It runs outside, listens inside, and ends when the sandbox does.

It reads `process.settings` from stdin. For the supervisor it then prints one line of JSON: null
once it listens, or else an error. Each later line is a report (see `reports`). For an interactive
launch it prints nothing, and itself tells the sandbox when the command may start.
"""

import asyncio
import json
import os
import socket
import struct
import sys
from collections.abc import Awaitable, Callable, Mapping
from contextlib import closing, suppress
from functools import partial
from typing import Any

from agent_box.text.messages import for_terminal
from agent_box.text.messages.proxy import PROXY_CANNOT_LISTEN
from agent_box_protocol.errors import BoxError

from .. import linux
from ..settings.allowed_hosts import AllowList, Target, parse_address
from . import PROXY_ADDRESS
from .exchange import hang_up, serve_port, serve_proxy
from .gateway import GatewaySettings
from .namespace import Namespace
from .process import TRUST
from .reports import Report
from .routes import Router, TcpConnection, wrap_socket
from .upstream import Upstreams

# A connection takes two descriptors, and a process usually has 1024. Further connections wait.
MAX_CONNECTIONS = 400

Handler = Callable[[TcpConnection], Awaitable[None]]


class Proxy:
    def __init__(self, pid: int, request: Mapping[str, Any], report: Report | None) -> None:
        """Start to listen. `report` reaches the supervisor, if there is one. Raises `BoxError`."""
        self._listeners: dict[socket.socket, Handler] = {}
        self._free_slots = asyncio.Semaphore(MAX_CONNECTIONS)
        allowed, upstreams = AllowList(request["hosts"]), Upstreams(request["env"])
        try:
            self._pidfd = linux.pidfd_open(pid)
            inside = None if request["net"] == "host" else Namespace(pid)
            if request["gateway"]:
                self._open_gateway(request["gateway"], inside, upstreams, report)
            if inside and request["net"] == "allow":
                router = Router(allowed, upstreams, inside, report or _ignore)
                self._open_proxy(router, allowed, inside)
        except OSError as error:
            raise BoxError("sandbox", PROXY_CANNOT_LISTEN(reason=error.strerror)) from None

    def _open_proxy(self, router: Router, allowed: AllowList, inside: Namespace) -> None:
        own = Target(parse_address(PROXY_ADDRESS[0]), PROXY_ADDRESS[1])
        self._listeners[inside.listen(own)] = partial(serve_proxy, router=router)
        for port in allowed.loopback_ports() - {own}:
            handler = partial(serve_port, router=router, target=port)
            with suppress(OSError):  # there is no ::1 where IPv6 is off
                self._listeners[inside.listen(port)] = handler

    def _open_gateway(
        self,
        settings: GatewaySettings,
        inside: Namespace | None,
        upstreams: Upstreams,
        report: Report | None,
    ) -> None:
        from .gateway.server import Gateway  # slow to load

        where = Target(parse_address(PROXY_ADDRESS[0]), settings["port"])
        listener = (
            inside.listen(where) if inside else socket.create_server((str(where.host), where.port))
        )
        listener.setblocking(False)
        self._listeners[listener] = Gateway(settings, upstreams, report).serve

    async def serve(self) -> None:
        # An orderly exit would wait for a resolver thread, and there is nothing to save.
        asyncio.get_running_loop().add_reader(self._pidfd, os._exit, 0)
        await asyncio.gather(*(self._accept(*pair) for pair in self._listeners.items()))

    async def _accept(self, listener: socket.socket, handler: Handler) -> None:
        async with asyncio.TaskGroup() as group:
            while True:
                connected, _ = await asyncio.get_running_loop().sock_accept(listener)
                await self._free_slots.acquire()
                group.create_task(self._serve_connection(connected, handler))

    async def _serve_connection(self, connected: socket.socket, handler: Handler) -> None:
        try:
            connection = await wrap_socket(connected)
            with closing(connection.writer):
                await handler(connection)
                await hang_up(connection)
        except OSError:
            pass
        except Exception:
            sys.excepthook(*sys.exc_info())
        finally:
            self._free_slots.release()


def _ignore(_: object) -> None:
    """In a launch the terminal is the agent's, so only the agent is told of a blocked host."""


def _print_line(message: object) -> None:
    with suppress(BrokenPipeError):
        os.write(1, json.dumps(message).encode() + b"\n")


def _for_supervisor(request: Mapping[str, Any]) -> Proxy:
    try:
        proxy = Proxy(request["pid"], request, _print_line)
    except BoxError as error:
        _print_line(error.to_wire())
        sys.exit(1)
    _print_line(None)
    return proxy


def _for_launch(request: Mapping[str, Any]) -> Proxy:
    with socket.socket(fileno=request["gate"]) as line:
        # The kernel adds the sender's pid, as it is numbered outside the sandbox.
        spoke, credentials, _, _ = line.recvmsg(1, socket.CMSG_SPACE(struct.calcsize("iII")))
        if not spoke:
            sys.exit()
        pid = struct.unpack("iII", credentials[0][2])[0]
        try:
            proxy = Proxy(pid, request, None)
        except BoxError as error:
            sys.exit(f"agent-box: {for_terminal(error.message)}")
        line.sendall(b"\n")
    return proxy


if __name__ == "__main__":
    request = json.load(sys.stdin)
    os.environ.update({name: request["env"][name] for name in TRUST if name in request["env"]})
    asyncio.run((_for_launch if "gate" in request else _for_supervisor)(request).serve())
