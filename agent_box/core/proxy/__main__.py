"""The proxy of one sandbox. It runs outside, listens inside, and ends when the sandbox does.

It reads `process.settings` from stdin. For the supervisor it then prints one line of JSON, null
once it listens or else an error, and after that a line for each blocked host and each report of the
gateway's. For an interactive launch it opens the gate itself.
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

from agent_box_protocol.errors import BoxError

from .. import linux
from ..settings.allowed_hosts import AllowList, Target, parse_address
from . import PROXY_ADDRESS
from .exchange import hang_up, serve_port, serve_proxy
from .gateway import GatewaySettings
from .namespace import Namespace
from .process import TRUST
from .routes import Link, Router, adopt
from .upstream import Upstreams

# Each takes two descriptors, of which a process usually has 1024. More wait their turn.
MAX_CONNECTIONS = 400

Handler = Callable[[Link], Awaitable[None]]


class Proxy:
    def __init__(
        self, pid: int, given: Mapping[str, Any], say: Callable[[object], None] | None
    ) -> None:
        """Listening on return. `say` reaches the supervisor, if there is one. Raises `BoxError`."""
        self._listeners: dict[socket.socket, Handler] = {}
        self._room = asyncio.Semaphore(MAX_CONNECTIONS)
        allowed, upstreams = AllowList(given["hosts"]), Upstreams(given["env"])
        try:
            self._pidfd = linux.pidfd_open(pid)
            inside = None if given["net"] == "host" else Namespace(pid)
            if given["gateway"]:
                self._open_gateway(given["gateway"], inside, upstreams, say)
            if inside and given["net"] == "allow":
                self._open_proxy(
                    Router(allowed, upstreams, inside, say or _ignore), allowed, inside
                )
        except OSError as error:
            raise BoxError(
                "sandbox",
                f"The proxy for --net allow or the gateway could not listen: {error.strerror}. "
                "Try again, or use --net host or --net none with no gateway on this machine.",
            ) from None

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
        say: Callable[[object], None] | None,
    ) -> None:
        from .gateway.server import Gateway  # slow to load

        where = Target(parse_address(PROXY_ADDRESS[0]), settings["port"])
        listener = (
            inside.listen(where) if inside else socket.create_server((str(where.host), where.port))
        )
        listener.setblocking(False)
        self._listeners[listener] = Gateway(settings, upstreams, say).serve

    async def serve(self) -> None:
        # An orderly exit would wait for a resolver thread, and there is nothing to save.
        asyncio.get_running_loop().add_reader(self._pidfd, os._exit, 0)
        await asyncio.gather(*(self._accept(*pair) for pair in self._listeners.items()))

    async def _accept(self, listener: socket.socket, handler: Handler) -> None:
        async with asyncio.TaskGroup() as group:
            while True:
                connected, _ = await asyncio.get_running_loop().sock_accept(listener)
                await self._room.acquire()
                group.create_task(self._attend(connected, handler))

    async def _attend(self, connected: socket.socket, handler: Handler) -> None:
        try:
            link = await adopt(connected)
            with closing(link.writer):
                await handler(link)
                await hang_up(link)
        except OSError:
            pass
        except Exception:
            sys.excepthook(*sys.exc_info())
        finally:
            self._room.release()


def _ignore(_: object) -> None:
    """In a launch the terminal is the agent's, so only the agent is told of a blocked host."""


def _say(message: object) -> None:
    with suppress(BrokenPipeError):
        os.write(1, json.dumps(message).encode() + b"\n")


def _for_supervisor(given: Mapping[str, Any]) -> Proxy:
    try:
        proxy = Proxy(given["pid"], given, _say)
    except BoxError as error:
        _say(error.to_wire())
        sys.exit(1)
    _say(None)
    return proxy


def _for_launch(given: Mapping[str, Any]) -> Proxy:
    with socket.socket(fileno=given["gate"]) as line:
        # The kernel adds the speaker's pid, as it is numbered out here.
        spoke, credentials, _, _ = line.recvmsg(1, socket.CMSG_SPACE(struct.calcsize("iII")))
        if not spoke:
            sys.exit()
        pid = struct.unpack("iII", credentials[0][2])[0]
        try:
            proxy = Proxy(pid, given, None)
        except BoxError as error:
            sys.exit(f"agent-box: {error.message}")
        line.sendall(b"\n")
    return proxy


if __name__ == "__main__":
    given = json.load(sys.stdin)
    os.environ.update({name: given["env"][name] for name in TRUST if name in given["env"]})
    asyncio.run((_for_launch if "gate" in given else _for_supervisor)(given).serve())
