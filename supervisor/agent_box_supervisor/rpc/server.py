"""Accepts clients and runs their requests, each in a task of its own.

A request that has been read is carried out even if its client then leaves. Only those that
merely wait, look or attend a session are withdrawn by a hang-up.
"""

import errno
import socket
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Any

import anyio
import msgspec

from agent_box.text.messages.wire import ONLY_OWN_USER, TOO_MANY_CLIENTS
from agent_box_protocol.errors import BoxError

from ..common.errors import as_box_error
from ..common.repeatable_event import RepeatableEvent
from ..tasks import views
from ..workers.context import Context
from ..workers.pool import Pool
from . import messages
from .connection import Connection

MAX_CONNECTIONS = 800  # leaves the workers room under the usual limit of 1024 descriptors
MAX_OPEN_REQUESTS = 256
DRAIN_SECONDS = 3
ENDED_BY_HANG_UP = {
    *(
        "worker.wait",
        "worker.watch",
        "worker.read",
        "task.diff",
        "task.changes",
        "supervisor.watch",
    ),
    *("task.shell", "task.preview"),
}

_OUT_OF_RESOURCES = (errno.EMFILE, errno.ENFILE, errno.ENOBUFS, errno.ENOMEM)


@dataclass(frozen=True)
class Call:
    """What a handler has to work with."""

    pool: Pool
    context: Context
    connection: Connection


Handler = Callable[[Call, Any], Awaitable[object]]


class Server:
    def __init__(self, pool: Pool, handlers: Mapping[str, Handler]) -> None:
        self._pool = pool
        self._handlers = handlers
        self._connections = 0
        self._open: set[anyio.CancelScope] = set()
        self._answered = RepeatableEvent()
        self._accepting = anyio.CancelScope()

    async def serve(self, listener: socket.socket) -> None:
        listener.setblocking(False)
        with self._accepting:
            while True:
                await anyio.wait_readable(listener)
                try:
                    link, _ = listener.accept()
                except (BlockingIOError, ConnectionAbortedError):
                    continue
                except OSError as error:
                    if error.errno not in _OUT_OF_RESOURCES:
                        raise
                    await anyio.sleep(0.1)
                else:
                    self._pool.context.tasks.start_soon(self._serve_client, link)

    async def drain(self) -> None:
        """Stop accepting, and give open requests a moment to send their answers."""
        self._accepting.cancel()
        self._pool.context.feed.progressed()
        with anyio.move_on_after(DRAIN_SECONDS):
            while self._open:
                await self._answered.wait()
        for scope in self._open:
            scope.cancel()

    async def _serve_client(self, link: socket.socket) -> None:
        connection = Connection(link)
        self._connections += 1
        try:
            with link, connection.gone:
                if refusal := self._refusal(connection):
                    await connection.send(messages.error_line(None, refusal))
                else:
                    await self._read_requests(connection)
        except Exception as error:
            as_box_error(error, self._pool.context.home)
        finally:
            self._connections -= 1

    def _refusal(self, connection: Connection) -> BoxError | None:
        if not connection.is_same_user():
            return BoxError("invalid", ONLY_OWN_USER())
        if self._connections > MAX_CONNECTIONS:
            return BoxError("conflict", TOO_MANY_CLIENTS(count=MAX_CONNECTIONS))
        return None

    async def _read_requests(self, connection: Connection) -> None:
        call = Call(self._pool, self._pool.context, connection)
        slots = anyio.Semaphore(MAX_OPEN_REQUESTS, fast_acquire=True)

        async def answer(line: bytes) -> None:
            try:
                await self._answer(call, line)
            finally:
                slots.release()

        async with anyio.create_task_group() as hang_up_watch:
            async with anyio.create_task_group() as answering:
                while (lines := await connection.receive()) is not None:
                    for line in lines:
                        if not slots.value:
                            await self._await_free_slot(connection, slots)
                        slots.acquire_nowait()
                        answering.start_soon(answer, line)
                hang_up_watch.start_soon(connection.watch_for_hang_up)
            hang_up_watch.cancel_scope.cancel()

    async def _await_free_slot(self, connection: Connection, slots: anyio.Semaphore) -> None:
        async with anyio.create_task_group() as hang_up_watch:
            hang_up_watch.start_soon(connection.watch_for_hang_up)
            async with slots:
                hang_up_watch.cancel_scope.cancel()

    async def _answer(self, call: Call, line: bytes) -> None:
        try:
            request = messages.parse(line)
        except BoxError as error:
            return await call.connection.send(messages.error_line(None, error))
        request_id = None if request.id is msgspec.UNSET else request.id
        scope = anyio.CancelScope(shield=request.method not in ENDED_BY_HANG_UP)
        self._open.add(scope)
        try:
            with scope:
                try:
                    params = messages.checked_params(request)
                    if params.get("id") == "last":
                        params["id"] = await views.newest_worker(call.context)
                    result = await self._handlers[request.method](call, params)
                    reply = messages.result_line(request_id, result, request.method)
                except Exception as error:
                    failure = as_box_error(error, call.context.home)
                    reply = messages.error_line(request_id, failure, request.method)
                scope.shield = False
                if request.id is not msgspec.UNSET:
                    await call.connection.send(reply)
        finally:
            self._open.remove(scope)
            self._answered.notify()
