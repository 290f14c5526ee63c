"""The listeners in one sandbox's network, and the connections that they accept."""

import asyncio
import socket
import sys
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any

from agent_box.text.messages.proxy import PORT_IS_THE_WORKERS

from ..settings.allowed_hosts import Target, parse_address
from . import PROXY_ADDRESS
from .authority import Authority
from .dispatch import Dispatcher
from .namespace import listen_inside, places_for
from .policy import Access, Policy
from .process import ProxySettings
from .renewals import Turns
from .reports import Notices, Report, text_report
from .resolver import Resolver
from .router import Router
from .routing import destination_of

if TYPE_CHECKING:
    from .gateway.server import Gateway

# A tunnel takes six descriptors, and a process may usually have 4096. Further connections wait.
MAX_CONNECTIONS = 400
RETRY_SECONDS = 0.1

Serve = Callable[[socket.socket], Awaitable[None]]


class Proxy:
    def __init__(
        self,
        pid: int,
        settings: ProxySettings,
        listeners: Iterable[socket.socket],
        report: Report | None,
    ) -> None:
        """`report` reaches the supervisor, if there is one. Raises `OSError` or `BoxError`."""
        self._pid = pid
        self._report = report or (lambda _: None)
        self._resolver = Resolver()
        self._policy = Policy(settings["net"], settings["hosts"], settings["registries"])
        notices = Notices(self._report, settings["quiet_hosts"])
        router = Router(self._policy, settings["env"], notices)
        self._dispatcher = Dispatcher(
            self._policy, router, notices, Authority(*settings["authority"])
        )
        self._free_slots = asyncio.Semaphore(MAX_CONNECTIONS)
        self._tasks: set[asyncio.Task[None]] = set()
        self._admitted: dict[asyncio.Task[Any], tuple[Target, Access]] = {}
        self._redirects = False
        self._places: dict[Target, asyncio.Task[None]] = {}
        self._gateway: Gateway | None = None
        self._turns = Turns(settings["renewal"]) if settings["renewal"] else None
        for listener in listeners:
            self._listen(listener)
        if settings["gateway"]:
            self._open_gateway(settings, report)

    def admit(self, hosts: list[str]) -> None:
        """Replace the hosts that are admitted by name. It also ends connections to removed ones."""
        self._policy.admit(hosts)
        wanted = places_for(self._policy.listed, redirects=self._redirects)
        for place in self._places.keys() - wanted:
            self._places.pop(place).cancel()
        for task, (target, before) in self._admitted.items():
            now = self._policy.access(target)
            if not now or (now.reads_only and not before.reads_only):
                task.cancel()
        missing = wanted - self._places.keys()
        for listener in listen_inside(self._pid, missing) if missing else ():
            self._listen(listener)
        for place in missing - self._places.keys():
            if str(place.host) == "127.0.0.1":
                self._report(text_report("warning", PORT_IS_THE_WORKERS(target=str(place))))

    def _open_gateway(self, settings: ProxySettings, report: Report | None) -> None:
        from .gateway.entrance import EntranceProxy  # These are slow to load.
        from .gateway.server import Gateway

        assert settings["gateway"]
        # The user has chosen the model's host, so it may have any address.
        policy, notices = Policy("host", [], []), Notices(self._report, [])
        router = Router(policy, settings["env"], notices)
        dispatcher = Dispatcher(policy, router, notices, Authority(*settings["authority"]))
        self._gateway = Gateway(settings["gateway"], dispatcher, report)
        if entrance := settings["gateway"]["entrance"]:
            listener = socket.create_server(("127.0.0.1", entrance["port"]))
            listener.setblocking(False)
            serve = EntranceProxy(entrance, self._gateway, router).serve
            self._start(self._accept(listener, serve))

    def _listen(self, listener: socket.socket) -> None:
        listener.setblocking(False)
        listener.set_inheritable(False)
        if listener.type == socket.SOCK_DGRAM:
            asyncio.get_running_loop().add_reader(listener, self._answer_query, listener)
            return
        task = self._start(self._accept(listener, self._serve))
        host, port = listener.getsockname()[:2]
        if (host, port) == PROXY_ADDRESS:
            self._redirects = True
        else:
            self._places[Target(parse_address(host), port)] = task

    def _answer_query(self, listener: socket.socket) -> None:
        with suppress(OSError):
            query, asker = listener.recvfrom(4096)
            if answer := self._resolver.answer(query):
                listener.sendto(answer, asker)

    async def _accept(self, listener: socket.socket, serve: Serve) -> None:
        with listener:
            while True:
                try:
                    client, _ = await asyncio.get_running_loop().sock_accept(listener)
                except OSError:  # It is out of descriptors, for now.
                    await asyncio.sleep(RETRY_SECONDS)
                    continue
                await self._free_slots.acquire()
                self._start(self._serve_to_the_end(client, serve))

    async def _serve(self, client: socket.socket) -> None:
        host, port = client.getsockname()[:2]
        address = parse_address(host)
        if (host, port) == PROXY_ADDRESS:
            address, port = destination_of(client)
        target, task = Target(self._resolver.host_at(address), port), asyncio.current_task()
        if self._gateway and (provider := self._gateway.provider_at(target)):
            await self._gateway.serve(client, target, provider)
            return
        if task and (access := self._policy.access(target)):
            self._admitted[task] = target, access
            task.add_done_callback(self._admitted.pop)
        if self._turns and self._turns.covers(target):
            await self._turns.serve(client, partial(self._dispatcher.serve, client, target))
        else:
            await self._dispatcher.serve(client, target)

    async def _serve_to_the_end(self, client: socket.socket, serve: Serve) -> None:
        try:
            await serve(client)
        except OSError:
            pass
        except Exception:
            sys.excepthook(*sys.exc_info())
        finally:
            client.close()
            self._free_slots.release()

    def _start(self, work: Any) -> asyncio.Task[None]:
        task: asyncio.Task[None] = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task
