"""The client for asyncio and Trio, through anyio."""

from __future__ import annotations

import math
from _socket import socket
from binascii import a2b_base64
from collections.abc import AsyncGenerator, Callable, Sequence
from contextlib import aclosing
from functools import partial
from os import PathLike
from typing import TYPE_CHECKING, Any, Literal, Self, TypeVar, Unpack

import anyio

from agent_box_protocol.errors import BoxError

from .base import RECEIVE_BYTES, BaseClient
from .requests import MONTH_MS, host_params, path_params, verdict_of

if TYPE_CHECKING:
    from agent_box_protocol.methods import (
        Applied,
        Cancelled,
        ChangedFiles,
        ProjectHosts,
        Pruned,
        Rewound,
        StartParams,
        Undone,
        UpdatedHosts,
    )
    from agent_box_protocol.objects import Check, Event, OnConflict, SessionEvent, Task, Worker

    from .base import ContinueOptions, LandOptions, Link, RunOptions
    from .exchange import Exchange

T = TypeVar("T")


class AsyncClient(BaseClient):
    """`Client`, awaited. Tasks may share one, and a slow request never delays another.

    Cancelling a call withdraws it and stops no worker. A cancelled `run` may have started one:
    repeat it with the same `key` to learn its id.
    """

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        self.close()

    async def run(
        self,
        prompt: str | None = None,
        *,
        cwd: str | PathLike[str] | None = None,
        **options: Unpack[RunOptions],
    ) -> Worker:
        """See `Client.run`."""
        return await self._start_worker("worker.run", prompt=prompt, cwd=cwd, **options)

    async def follow_up(
        self, id: int | str, text: str | None = None, **options: Unpack[ContinueOptions]
    ) -> Worker:
        """See `Client.follow_up`."""
        return await self._start_worker("task.continue", id=id, text=text, **options)

    def events(
        self, id: int | str, *, after: int = 0, follow: bool = True
    ) -> AsyncGenerator[Event, None]:
        """See `Client.events`. To leave the loop early, wrap this in `contextlib.aclosing`."""
        return self.stream("worker.watch", id=id, after=after, follow=follow)

    async def wait(self, id: int | str, *, timeout_ms: int | None = None) -> Worker:
        """See `Client.wait`."""
        worker: Worker = await self.call("worker.wait", id=id, timeout_ms=timeout_ms)
        return worker

    async def cancel(self, id: int | str) -> Cancelled:
        """See `Client.cancel`."""
        answer: Cancelled = await self.call("worker.cancel", id=id)
        return answer

    async def execute(
        self, id: int | str, argv: Sequence[str], **options: Unpack[StartParams]
    ) -> Worker:
        """See `Client.execute`."""
        return await self._start_worker("task.exec", id=id, argv=[*argv], **options)

    async def preview(
        self, id: int | str, argv: Sequence[str] | None = None, **options: Unpack[StartParams]
    ) -> AsyncGenerator[SessionEvent, None]:
        """See `Client.preview`. Wrap this in `contextlib.aclosing`."""
        given = partial(self._start_params, id=id, argv=argv and [*argv], **options)
        async with aclosing(self.stream("task.preview", **await _in_thread(given))) as events:
            async for event in events:
                yield event

    async def check(
        self, id: int | str, command: str | None = None, *, env: dict[str, str] | None = None
    ) -> Check:
        """See `Client.check`."""
        started = await self.start_check(id, command, env=env or {})
        return verdict_of(await self.wait(started["id"]))

    async def start_check(
        self, id: int | str, command: str | None = None, **options: Unpack[StartParams]
    ) -> Worker:
        """See `Client.start_check`."""
        return await self._start_worker("task.check", id=id, command=command, **options)

    async def status(self, id: int | str) -> Worker:
        """See `Client.status`."""
        worker: Worker = await self.call("worker.status", id=id)
        return worker

    async def task(self, id: int | str) -> Task:
        """See `Client.task`."""
        task: Task = await self.call("task.status", id=id)
        return task

    async def diff(self, id: int | str, paths: Sequence[str] = (), *, last: bool = False) -> bytes:
        """See `Client.diff`."""
        params = path_params((await self.task(id))["id"], paths, last=last or None)
        patch, more = bytearray(), True
        while more:
            chunk = await self.call("task.diff", **params, offset=len(patch))
            patch += a2b_base64(chunk["data"])
            more = chunk["more"]
        return bytes(patch)

    async def changes(
        self, id: int | str, paths: Sequence[str] = (), *, last: bool = False
    ) -> ChangedFiles:
        """See `Client.changes`."""
        params = path_params(id, paths, last=last or None)
        found: ChangedFiles = await self.call("task.changes", **params)
        params["id"] = found["id"]
        while found["more"]:
            page = await self.call("task.changes", **params, offset=len(found["files"]))
            found["files"] += page["files"]
            found["more"] = page["more"]
        return found

    async def apply(
        self,
        id: int | str,
        paths: Sequence[str] = (),
        *,
        branch: str | None = None,
        force: bool = False,
        last: bool = False,
        on_conflict: OnConflict | None = None,
    ) -> Applied:
        """See `Client.apply`."""
        params = path_params(id, paths, branch=branch, last=last or None, on_conflict=on_conflict)
        applied: Applied = await self.call("task.apply", **params, force=force or None)
        return applied

    async def land(
        self, id: int | str, message: str | None = None, **options: Unpack[LandOptions]
    ) -> Worker:
        """See `Client.land`."""
        return await self.wait((await self.start_landing(id, message, **options))["id"])

    async def start_landing(
        self, id: int | str, message: str | None = None, **options: Unpack[LandOptions]
    ) -> Worker:
        """See `Client.start_landing`."""
        return await self._start_worker("task.land", id=id, message=message, **options)

    async def undo(
        self, id: int | str, paths: Sequence[str] = (), *, last: bool = False, dry_run: bool = False
    ) -> Undone:
        """See `Client.undo`."""
        params = path_params(id, paths, last=last or None, dry_run=dry_run)
        undone: Undone = await self.call("task.undo", **params)
        return undone

    async def rewind(
        self, id: int | str, *, back: bool = False, dry_run: bool = False, keep_both: bool = False
    ) -> Rewound:
        """See `Client.rewind`."""
        params = {"id": id, "back": back, "dry_run": dry_run, "keep_both": keep_both}
        rewound: Rewound = await self.call("task.rewind", **params)
        return rewound

    async def close_task(self, id: int | str, outcome: Literal["done", "dropped"] = "done") -> Task:
        """See `Client.close_task`."""
        task: Task = await self.call("task.close", id=id, outcome=outcome)
        return task

    async def reopen(self, id: int | str) -> Task:
        """See `Client.reopen`."""
        task: Task = await self.call("task.reopen", id=id)
        return task

    async def allow(
        self, hosts: Sequence[str], *, remove: bool = False, cwd: str | PathLike[str] | None = None
    ) -> UpdatedHosts:
        """See `Client.allow`."""
        project, change = await self.path(cwd or "."), host_params(hosts, remove=remove)
        done: UpdatedHosts = await self.call("hosts.update", project=project, **change)
        return done

    async def allowed(self, *, cwd: str | PathLike[str] | None = None) -> ProjectHosts:
        """See `Client.allowed`."""
        found: ProjectHosts = await self.call("hosts.list", project=await self.path(cwd or "."))
        return found

    async def prune(
        self, older_than_ms: int = MONTH_MS, *, unapplied: bool = False, dry_run: bool = False
    ) -> Pruned:
        """Free old, closed tasks and whatever no task needs, unasked. Repeat it while `more`."""
        asked = {"older_than_ms": older_than_ms, "unapplied": unapplied}
        found: Pruned = await self.call("worker.prune", **asked)
        if dry_run:
            return found
        ids = [worker["id"] for worker in found["workers"]]
        done: Pruned = await self.call("worker.prune", **asked, ids=ids)
        return {**done, "more": found["more"]}

    async def call(self, method: str, /, **params: Any) -> Any:
        """See `Client.call`."""
        exchange = self._exchange(method, params)
        async for _ in self._drive(exchange):
            pass
        return exchange.result()

    async def stream(self, method: str, /, **params: Any) -> AsyncGenerator[Any, None]:
        """The notifications of any method, until it answers."""
        exchange = self._exchange(method, params)
        async with aclosing(self._drive(exchange)) as notes:
            async for note in notes:
                yield note
        exchange.result()

    async def path(self, path: str | PathLike[str]) -> str:
        """See `Client.path`."""
        return await _in_thread(partial(self._path, path))

    async def _start_worker(self, method: str, /, **params: Any) -> Worker:
        params = await _in_thread(partial(self._start_params, **params))
        worker: Worker = await self.call(method, **params)
        return worker

    async def _drive(self, exchange: Exchange) -> AsyncGenerator[Any, None]:
        while not exchange.answered:
            try:
                link = self._take_idle() or await _in_thread(partial(self._open, exchange.start))
                try:
                    self._begin(exchange)
                    while not exchange.answered:
                        await self._send(link, exchange.outgoing())
                        try:
                            chunk = await self._receive(link)
                        except TimeoutError:
                            exchange.silent()
                        else:
                            for note in exchange.received(chunk):
                                yield note
                finally:
                    self._release(link, exchange)
            except (OSError, BoxError) as error:
                await anyio.sleep(exchange.lost(error))

    async def _send(self, link: Link, data: bytes) -> None:
        if data:
            link.settimeout(self._patience)
            await _in_thread(partial(link.sendall, data))

    async def _receive(self, link: Link) -> bytes:
        if isinstance(link, socket):
            with anyio.fail_after(self._patience):
                await anyio.wait_readable(link)
            return link.recv(RECEIVE_BYTES)
        # Closing a relay, as `_drive` does when cancelled, ends the abandoned thread.
        return await _in_thread(partial(link.recv, RECEIVE_BYTES), abandon=True)


async def _in_thread(function: Callable[[], T], *, abandon: bool = False) -> T:
    # Outside anyio's shared limit, which long waits would use up and so delay a cancel.
    unlimited = anyio.CapacityLimiter(math.inf)
    return await anyio.to_thread.run_sync(function, abandon_on_cancel=abandon, limiter=unlimited)
