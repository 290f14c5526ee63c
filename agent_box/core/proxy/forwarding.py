"""A program that makes one sandbox's TCP ports appear in another network, as they open and close.

Its one argument is `Settings` in JSON. It prints null once it has looked at the ports for the first
time, and then `[PORT, OTHER]` whenever a port appears, at OTHER, for the first time. It ends when
either sandbox does.
"""

import asyncio
import errno
import itertools
import json
import os
import resource
import socket
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from typing import Any, NotRequired, TypedDict

from .. import linux
from .connections import reset
from .listening import Listener, listeners, open_files, processes_inside, socket_counts
from .namespace import socket_maker
from .pumping import pass_both_ways

# The kernel has no event for a port that opens. Its count of sockets is read often, and its slow
# table of them when that count changes. It is also read now and then, as two changes can cancel.
LOOK_SECONDS = 0.05
LOOKS_FOR_EACH_TABLE = 20
MAX_PORTS = 100
NEARBY_PORTS = 50

_FAMILIES = (socket.AF_INET, socket.AF_INET6)

MakeSocket = Callable[[int], socket.socket]


class Settings(TypedDict):
    source: int  # the init of the sandbox whose ports these are
    # The init of the sandbox that gets them, under their own numbers or not at all. With no
    # `target` they go to the host's loopback, and those that are open already are left out.
    target: NotRequired[int]
    taken: NotRequired[list[int]]  # the host's ports that only seem to be free


class Forwarder:
    def __init__(self, settings: Settings) -> None:
        """Raises `OSError`."""
        self._source, target = settings["source"], settings.get("target")
        self._is_publishing = target is None
        self._taken = set(settings.get("taken", ()))
        self._is_hosts = os.path.samefile(f"/proc/{self._source}/ns/net", "/proc/self/ns/net")
        self._far: MakeSocket = socket.socket if self._is_hosts else socket_maker(self._source)
        self._near: MakeSocket = socket.socket if target is None else socket_maker(target)
        # Before its command starts, the only listeners in a sandbox are those of its proxy.
        self._left_out = {it.inode for it in listeners(self._source) if self._is_publishing}
        self._open: dict[int, list[Listener]] = {}
        self._accepting: dict[int, list[asyncio.Task[None]]] = {}
        self._numbers: dict[int, int] = {}  # A server that restarts keeps its number.
        self._tasks: set[asyncio.Task[None]] = set()

    def look(self) -> None:
        before, self._open = self._open, {}
        for listener in listeners(self._source):
            if listener.inode not in self._left_out:
                self._open.setdefault(listener.port, []).append(listener)
        for port in before.keys() - self._open.keys():
            for task in self._accepting.pop(port, ()):
                task.cancel()
        for port in sorted(self._open.keys() - before.keys()):
            number = self._own_port(port) if self._is_hosts else self._forward(port)
            if number and number != self._numbers.get(port):
                self._numbers[port] = number
                _print_line([port, number])

    def _own_port(self, port: int) -> int | None:
        """On the host's network nothing is forwarded, and most ports are other programs'."""
        sockets = {f"socket:[{it.inode}]" for it in self._open[port]}
        held = (name for it in processes_inside(self._source) for _, name in open_files(it))
        return None if sockets.isdisjoint(held) else port

    def _forward(self, port: int) -> int | None:
        for number in self._candidates(port) if len(self._accepting) < MAX_PORTS else ():
            with suppress(OSError):
                near = self._listen(number)
                self._accepting[port] = [self._start(self._accept(it, port)) for it in near]
                return int(near[0].getsockname()[1])
        return None

    def _candidates(self, port: int) -> Iterator[int]:
        if not self._is_publishing:
            yield port
            return
        nearby = range(port + 1, min(port + NEARBY_PORTS, 1 << 16))
        wanted = [self._numbers.get(port, port), *(it for it in nearby if it not in self._open)]
        yield from (it for it in wanted if it not in self._taken)
        yield 0

    def _listen(self, port: int) -> list[socket.socket]:
        """Both families or neither, as `localhost` may mean either one. Raises `OSError`."""
        hosts = ("127.0.0.1", "::1") if self._is_publishing else ("0.0.0.0", "::")
        made: list[socket.socket] = []
        with ExitStack() as undo:
            for family, host in zip(_FAMILIES, hosts, strict=True):
                try:
                    listener = undo.enter_context(self._near(family))
                    listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
                    if family == socket.AF_INET6:
                        listener.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_V6ONLY, 1)
                    listener.bind((host, port))
                except OSError as error:
                    if made and error.errno != errno.EADDRINUSE:
                        break  # IPv6 is off.
                    raise
                listener.listen(1024)
                listener.setblocking(False)
                made.append(listener)
                port = listener.getsockname()[1]
            undo.pop_all()
        return made

    async def _accept(self, listener: socket.socket, port: int) -> None:
        with listener:
            while True:
                try:
                    client, _ = await asyncio.get_running_loop().sock_accept(listener)
                except OSError:  # It is out of descriptors, for now.
                    await asyncio.sleep(LOOK_SECONDS)
                else:
                    self._start(self._serve(client, port))

    async def _serve(self, client: socket.socket, port: int) -> None:
        with client:
            addresses = [it.address for it in self._open.get(port, ())]
            version = 6 if client.family == socket.AF_INET6 else 4
            # Linux takes a connection to the wildcard address for one to loopback.
            for address in sorted(addresses, key=lambda it: it.version != version):
                with suppress(OSError), self._far(_FAMILIES[address.version == 6]) as server:
                    server.setblocking(False)
                    await asyncio.get_running_loop().sock_connect(server, (str(address), port))
                    for end in (client, server):
                        end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    await pass_both_ways(client, server)
                    return
            reset(client)

    def _start(self, work: Any) -> asyncio.Task[None]:
        task: asyncio.Task[None] = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task


def _print_line(message: object) -> None:
    with suppress(BrokenPipeError):
        os.write(1, json.dumps(message).encode() + b"\n")


async def _run(settings: Settings) -> None:
    for pid in filter(None, (settings["source"], settings.get("target"))):
        asyncio.get_running_loop().add_reader(linux.pidfd_open(pid), os._exit, 0)
    forwarder = Forwarder(settings)
    forwarder.look()
    _print_line(None)
    counts = None
    for turn in itertools.count():
        await asyncio.sleep(LOOK_SECONDS)
        before, counts = counts, socket_counts(settings["source"])
        if counts != before or not turn % LOOKS_FOR_EACH_TABLE:
            forwarder.look()


if __name__ == "__main__":
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    with suppress(ProcessLookupError, FileNotFoundError):  # A sandbox has ended already.
        asyncio.run(_run(json.loads(sys.argv[1])))
