"""The proxy of one sandbox. It runs outside, listens inside, and ends when the sandbox does.

It reads `process.settings` from stdin. For the supervisor it then prints one line of JSON, null
once it listens or else an error, and after that a line for each blocked host. For an interactive
launch it opens the gate itself.
"""

import asyncio
import json
import os
import socket
import struct
import sys
from collections.abc import Awaitable, Callable
from contextlib import closing, suppress
from functools import partial

from agent_box_protocol.errors import BoxError

from . import PROXY_ADDRESS
from .exchange import hang_up, serve_port, serve_proxy
from .hosts import AllowList, Target, parse_address
from .namespace import Namespace
from .process import TRUST
from .routes import Link, Router, adopt
from .upstream import Upstreams

# Each takes two descriptors, of which a process usually has 1024. More wait their turn.
MAX_CONNECTIONS = 400

Handler = Callable[[Link], Awaitable[None]]


class Proxy:
    def __init__(
        self, pid: int, hosts: list[str], env: dict[str, str], notify: Callable[[str], None]
    ) -> None:
        """Listening on return. Raises `BoxError`."""
        allowed, upstreams = AllowList(hosts), Upstreams(env)
        own = Target(parse_address(PROXY_ADDRESS[0]), PROXY_ADDRESS[1])
        self._listeners: dict[socket.socket, Handler] = {}
        self._room = asyncio.Semaphore(MAX_CONNECTIONS)
        try:
            self._pidfd = os.pidfd_open(pid)
            inside = Namespace(pid)
            router = Router(allowed, upstreams, inside, notify)
            self._listeners[inside.listen(own)] = partial(serve_proxy, router=router)
            for port in allowed.loopback_ports() - {own}:
                handler = partial(serve_port, router=router, target=port)
                with suppress(OSError):  # there is no ::1 where IPv6 is off
                    self._listeners[inside.listen(port)] = handler
        except OSError as error:
            raise BoxError(
                "sandbox",
                f"The proxy for --net allow could not listen in the sandbox: {error.strerror}. "
                "Use --net host or --net none on this machine.",
            ) from None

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


def _say(message: object) -> None:
    with suppress(BrokenPipeError):
        os.write(1, json.dumps(message).encode() + b"\n")


def _for_supervisor(pid: int, hosts: list[str], env: dict[str, str]) -> Proxy:
    try:
        proxy = Proxy(pid, hosts, env, _say)
    except BoxError as error:
        _say(error.to_wire())
        sys.exit(1)
    _say(None)
    return proxy


def _for_launch(gate: int, hosts: list[str], env: dict[str, str]) -> Proxy:
    with socket.socket(fileno=gate) as line:
        # The kernel adds the speaker's pid, as it is numbered out here.
        spoke, credentials, _, _ = line.recvmsg(1, socket.CMSG_SPACE(struct.calcsize("iII")))
        if not spoke:
            sys.exit()
        pid = struct.unpack("iII", credentials[0][2])[0]
        try:
            # The terminal is the agent's, so only the agent is told of a blocked host.
            proxy = Proxy(pid, hosts, env, lambda _: None)
        except BoxError as error:
            sys.exit(f"agent-box: {error.message}")
        line.sendall(b"\n")
    return proxy


if __name__ == "__main__":
    given = json.load(sys.stdin)
    os.environ.update({name: given["env"][name] for name in TRUST if name in given["env"]})
    asyncio.run((_for_launch if "gate" in given else _for_supervisor)(**given).serve())
