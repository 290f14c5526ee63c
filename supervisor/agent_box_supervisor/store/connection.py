"""The supervisor's connection to the database, on aiosqlite.

A query is an `async def` whose first parameter is the connection. The store keeps these rules:

- One query at a time has the connection, so a read never sees half of a transaction.
- Writes are committed in the order in which they were asked for, and a read waits for the writes
  that were asked for before it. It therefore never lags behind what the supervisor holds in memory.
- The exception is a write that waits for another program's lock. That write gives the connection
  up between its attempts, and reads go ahead of it.
- Each write runs in a task that the store owns. Its caller can thus stop waiting, as a kill must,
  and the transaction is still either committed or rolled back.
"""

import asyncio
import errno
import os
import sqlite3
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from functools import partial
from typing import Concatenate, ParamSpec, TypeVar

import aiosqlite
import anyio

from agent_box.core.database import schema
from agent_box.core.settings.home import Home, storage_error

from ..common.repeatable_event import RepeatableEvent
from .repair import check_at_start

P = ParamSpec("P")
T = TypeVar("T")
Query = Callable[Concatenate[aiosqlite.Connection, P], Awaitable[T]]

RESERVE_BYTES = 256 * 1024
# How long `write_soon` and `close` wait for a slow write.
PATIENCE_SECONDS = 2
# How long `close` then waits for a drive that does not answer.
CLOSE_SECONDS = 5
# How long SQLite itself waits for another program's lock, and the pause before the next attempt.
BUSY_SECONDS = 0.02
RETRY_SECONDS = 0.05
# A worker's row may hold megabytes, so a cursor fetches only this many rows at a time.
ROWS_PER_FETCH = 16


class Store:
    """Every call raises `BoxError` of kind `storage` when SQLite fails."""

    def __init__(self, home: Home, db: aiosqlite.Connection, warning: str | None) -> None:
        self.warning = warning  # what the user must be told about a damaged or lost database
        self._home = home
        self._db = db
        self._connection_lock = asyncio.Lock()
        self._write_order = asyncio.Lock()
        self._writes: set[asyncio.Task[object]] = set()
        self._overdue: set[asyncio.Task[object]] = set()  # those that `write_soon` gave up on
        self._locked_out = False  # whether the oldest write waits for another program's lock
        self._writes_changed = RepeatableEvent()
        self._reserve: int | None = None

    async def read(self, query: Query[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Run a `query` that never waits for the write lock."""
        earlier = self._writes.copy()
        while not (earlier.isdisjoint(self._writes) or self._locked_out):
            await self._writes_changed.wait()
        return await self._with_retries(partial(query, self._db, *args, **kwargs), is_write=False)

    async def write(self, query: Query[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Run `query` as one transaction. It is committed on return, and cannot be cancelled."""
        with anyio.CancelScope(shield=True):
            return await self._start_transaction(partial(query, self._db, *args, **kwargs))
        raise AssertionError("nobody can cancel that scope")

    async def write_or_withdraw(
        self, query: Query[P, None], *args: P.args, **kwargs: P.kwargs
    ) -> None:
        """As `write`, but a cancel ends the wait. The write then happens whole or not at all."""
        write = self._start_transaction(partial(query, self._db, *args, **kwargs))
        try:
            await asyncio.shield(write)
        finally:
            write.cancel()

    async def write_soon(self, query: Query[P, None], *args: P.args, **kwargs: P.kwargs) -> bool:
        """As `write`, but returns False if the commit is slow, as under another program's lock.

        The write then stays queued, and may still fail unseen.
        """
        write = self._start_transaction(partial(query, self._db, *args, **kwargs))
        if not self._overdue:
            with anyio.CancelScope(shield=True):
                await asyncio.wait([write], timeout=PATIENCE_SECONDS)
        if write.done():
            write.result()
            return True
        self._overdue.add(write)
        return False

    async def write_stepwise(self, query: Query[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Run a `query` whose statements are each committed at once. It must be safe to repeat."""
        return await self._start_write(partial(query, self._db, *args, **kwargs))

    def _start_transaction(self, work: Callable[[], Awaitable[T]]) -> asyncio.Task[T]:
        return self._start_write(partial(self._commit_using_reserve, work))

    def _start_write(self, work: Callable[[], Awaitable[T]]) -> asyncio.Task[T]:
        async def in_turn() -> T:
            async with self._write_order:
                try:
                    return await self._with_retries(work, is_write=True)
                finally:
                    self._locked_out = False

        write = asyncio.create_task(in_turn())
        self._writes.add(write)
        write.add_done_callback(self._forget_write)
        return write

    def _forget_write(self, write: asyncio.Task[object]) -> None:
        self._writes.remove(write)
        self._overdue.discard(write)
        self._writes_changed.notify()
        if not write.cancelled():
            write.exception()  # Otherwise asyncio logs the error of a write that nobody awaits.

    async def _with_retries(self, work: Callable[[], Awaitable[T]], *, is_write: bool) -> T:
        """Even a read can meet a lock, while another program recovers the write-ahead log."""
        deadline = anyio.current_time() + schema.LOCK_SECONDS
        while True:
            try:
                async with self._connection_lock:
                    return await work()
            except sqlite3.Error as error:
                if not schema.is_locked(error) or anyio.current_time() >= deadline:
                    raise schema.explain(self._home, error) from None
            if is_write:
                self._locked_out = True
                self._writes_changed.notify()
            await anyio.sleep(RETRY_SECONDS)

    async def _commit_using_reserve(self, work: Callable[[], Awaitable[T]]) -> T:
        """If the disk is full, give back the space that was set aside, and try once more."""
        try:
            return await self._commit(work)
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_FULL:
                raise
        self._release_reserve()
        await self._db.execute_fetchall("PRAGMA wal_checkpoint(RESTART)")
        return await self._commit(work)

    async def _commit(self, work: Callable[[], Awaitable[T]]) -> T:
        try:
            await self._db.execute("BEGIN IMMEDIATE")
            self._locked_out = False
            result = await work()
            await self._db.commit()
        except BaseException:
            # aiosqlite runs whatever was queued, in order, even if the waiting task is cancelled.
            # So this also undoes a BEGIN that has yet to run, and a second cancel cannot stop it.
            await self._db.rollback()
            raise
        return result

    def hold_reserve(self) -> None:
        """Set aside disk space, so that a worker that fills the disk can still be recorded.

        Raises `BoxError` if there is none.
        """
        if self._reserve is None:
            try:
                self._reserve = os.open(self._home.root, os.O_TMPFILE | os.O_RDWR, 0o600)
                os.posix_fallocate(self._reserve, 0, RESERVE_BYTES)
            except OSError as error:
                self._release_reserve()
                if error.errno in (errno.ENOSPC, errno.EDQUOT):
                    raise storage_error(self._home.root, error) from None

    def _release_reserve(self) -> None:
        reserve, self._reserve = self._reserve, None
        if reserve is not None:
            os.close(reserve)

    async def close(self) -> None:
        """Give the queued writes a moment, drop the rest, and end aiosqlite's thread.

        That thread would otherwise keep the process from exiting.
        """
        with anyio.move_on_after(PATIENCE_SECONDS, shield=True):
            while self._writes:
                await self._writes_changed.wait()
        with anyio.move_on_after(CLOSE_SECONDS, shield=True), suppress(sqlite3.Error):
            try:
                for write in self._writes:
                    write.cancel()
                while self._writes:
                    await self._writes_changed.wait()
            finally:
                await self._db.close()
        self._release_reserve()


@asynccontextmanager
async def open_store(home: Home) -> AsyncIterator[Store]:
    """Repair and migrate the database, then connect to it. Raises `BoxError`."""
    warning = check_at_start(home)
    try:
        db = await aiosqlite.connect(
            home.database,
            timeout=BUSY_SECONDS,
            isolation_level=None,
            iter_chunk_size=ROWS_PER_FETCH,
        )
    except sqlite3.Error as error:
        raise schema.explain(home, error) from None
    store = Store(home, db, warning)
    try:
        db.row_factory = sqlite3.Row
        await store.read(lambda db: db.execute(schema.SET_DURABILITY))
        yield store
    finally:
        await store.close()
