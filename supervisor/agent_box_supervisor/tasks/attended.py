"""A session that lasts while a client attends it: a shell in a task, or a preview of one.

It takes no slot and has no time limit. It is recorded as a launch, so that it is shown and stopped
like one, but the supervisor starts its sandboxes. So it outlives neither that nor its request.
"""

import os
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from math import inf

import anyio

from agent_box.core.database.liveness import identity
from agent_box.core.database.schema import timestamp
from agent_box_protocol.errors import BoxError
from agent_box_protocol.objects import SessionEvent

from ..common.paths import as_text
from ..common.scopes import alongside
from ..process.process_tree import KILLED
from ..requests import WorkerRequest
from ..store.records import Db, open_by_hand
from ..workers.context import Attended
from ..workers.pool import Pool
from ..workers.servers import Servers

MAX_UNSENT_EVENTS = 200  # A client that is further behind than this misses some output.
FLUSH_SECONDS = 2
NEVER_STARTED = 125
CLIENT_LEFT = "its client"

Send = Callable[[SessionEvent], Awaitable[None]]


class Session:
    """Call `begin`, which cannot be cancelled, and then `attend`."""

    id: int

    def __init__(self, pool: Pool, request: WorkerRequest, send: Send, left: anyio.Event) -> None:
        """`left` is set when the client stops sending. Through a relay, its death looks so."""
        self.request = request
        self.context = pool.context
        self.servers = Servers(pool.context, self.warn)
        self.exit_code: int | None = None  # of its command, if that ended by itself
        self._send, self._shutdown, self._left = send, pool.closed, left
        self._attended, self._all_sent = Attended(request.task), anyio.Event()
        self._emitted, self._unsent = anyio.create_memory_object_stream[SessionEvent](inf)

    async def begin(self, *, takes_task: bool) -> None:
        """Record the session. One that `takes_task` keeps workers out. Raises `BoxError`."""
        self.id = await self.context.store.write(_record_start, self.request, takes_task)
        self.context.attended[self.id] = self._attended
        self.emit({"kind": "started", "session": self.id})

    async def attend(self, work: Callable[[], Awaitable[None]]) -> None:
        """Do `work` until it ends or is stopped, and record that. Raises `BoxError`.

        However this returns, the kernel has confirmed that no process of the session is left.
        """
        attended, has_failed = self._attended, False
        try:
            async with (
                alongside(self._send_events),
                alongside(partial(self._stop_at, self._shutdown, "shutdown")),
                alongside(partial(self._stop_at, self._left, CLIENT_LEFT)),
            ):
                try:
                    with attended.scope:
                        await work()
                finally:
                    await self.servers.stop()
                    self._emitted.close()
                    with anyio.move_on_after(FLUSH_SECONDS):
                        await self._all_sent.wait()
        except Exception:
            has_failed = True
            raise
        finally:
            code = NEVER_STARTED if has_failed else self.exit_code
            by = None if code is not None else attended.stopped_by or CLIENT_LEFT
            with anyio.CancelScope(shield=True), suppress(BoxError):
                await self.context.store.write_soon(_record_end, self.id, code, by)
            self._unsent.close()
            del self.context.attended[self.id]
            attended.ended.set()

    async def note_pid(self, pid: int) -> None:
        await self.context.store.write(_record_pid, self.id, pid)

    def emit(self, event: SessionEvent) -> None:
        is_behind = self._unsent.statistics().current_buffer_used > MAX_UNSENT_EVENTS
        if not (is_behind and event["kind"] == "output"):
            self._emitted.send_nowait(event)

    def warn(self, text: str) -> None:
        self.emit({"kind": "warning", "text": text})

    async def _send_events(self) -> None:
        async for event in self._unsent:
            await self._send(event)
        self._all_sent.set()

    async def _stop_at(self, event: anyio.Event, by: str) -> None:
        await event.wait()
        self._attended.stop(by)


async def _record_start(db: Db, request: WorkerRequest, takes_task: bool) -> int:
    """The session counts as alive for as long as this supervisor is, or until it is ended."""
    settings, supervisor = request.settings, str(identity(os.getpid()))
    added = await db.execute(
        "INSERT INTO sessions (profile, agent_type, cwd, launched_at) VALUES (?, 'command', ?, ?)",
        (settings["profile"] or "default", as_text(settings["cwd"]), timestamp()),
    )
    assert added.lastrowid
    row = (added.lastrowid, supervisor)
    await db.execute("INSERT INTO launches (id, identity) VALUES (?, ?)", row)
    if takes_task and request.task:
        await open_by_hand(db, request.task, *row, request.by, has_agent=False)
    return added.lastrowid


async def _record_pid(db: Db, session: int, pid: int) -> None:
    await db.execute("UPDATE sessions SET pid = ? WHERE id = ?", (pid, session))


async def _record_end(db: Db, session: int, code: int | None, stopped_by: str | None) -> None:
    ending = (timestamp(), KILLED if code is None else code, session)
    await db.execute("UPDATE sessions SET exited_at = ?, exit_code = ? WHERE id = ?", ending)
    await db.execute("UPDATE launches SET stopped_by = ? WHERE id = ?", (stopped_by, session))
    # A task that it had is no longer open, so requests for that task wait for its changes.
    await db.execute(
        "UPDATE summaries SET summary = json_set(summary, '$.opened[1]', NULL) "
        "WHERE json_extract(summary, '$.opened[0]') = ?",
        (session,),
    )
