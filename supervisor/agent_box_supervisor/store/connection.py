"""The database's thread.

Reads and writes are answered in the order in which they were asked, so a read never runs ahead of
what the supervisor holds in memory. The exception is a write that waits for another program's
lock: reads then go round it, on a second connection.

A query is a plain function of a connection, and runs there whole. That costs one trip to the
thread for each transaction rather than for each statement, and lets the supervisor share its
queries with the commands that open the database themselves.
"""

import asyncio
import errno
import os
import sqlite3
from collections.abc import AsyncIterator, Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import asynccontextmanager, contextmanager, suppress
from functools import partial
from typing import Concatenate, ParamSpec, TypeVar

import anyio

from agent_box.core.database import schema
from agent_box.core.settings.home import Home, storage_error
from agent_box_protocol.errors import BoxError

from .repair import check_at_start

P = ParamSpec("P")
T = TypeVar("T")
Query = Callable[Concatenate[sqlite3.Connection, P], T]

RESERVE_BYTES = 256 * 1024
PATIENCE_SECONDS = 2
DETOUR_SECONDS = 0.05


class _Thread:
    """A connection, and the one thread that uses it."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._executor = ThreadPoolExecutor(1)
        self._db = self._executor.submit(schema.connect, home).result()

    def submit(self, query: Callable[[sqlite3.Connection], T]) -> asyncio.Future[T]:
        return asyncio.wrap_future(self.enqueue(query))

    def enqueue(self, query: Callable[[sqlite3.Connection], T]) -> Future[T]:
        def run() -> T:
            try:
                return query(self._db)
            except sqlite3.Error as error:
                raise schema.explain(self._home, error) from None

        return self._executor.submit(run)

    async def close(self) -> None:
        """Gives up on a query that is waiting for another program's lock."""
        with anyio.move_on_after(PATIENCE_SECONDS, shield=True):
            await self.submit(sqlite3.Connection.close)
        self._executor.shutdown(wait=False, cancel_futures=True)


class Store:
    """Every call raises `BoxError` of kind `storage` when SQLite fails."""

    def __init__(self, home: Home) -> None:
        self.warning = check_at_start(home)
        self._home = home
        self._main = _Thread(home)
        self._detour: _Thread | None = None
        self._awaiting_lock = False
        self._reserve: int | None = None
        self._overdue: set[asyncio.Future[None]] = set()

    async def read(self, query: Query[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Run a `query` that never waits for the write lock."""

        def run(db: sqlite3.Connection) -> T:
            return query(db, *args, **kwargs)

        answer = asyncio.wrap_future(queued := self._main.enqueue(run))
        try:
            while not answer.done():
                await asyncio.wait([answer], timeout=DETOUR_SECONDS)
                if self._awaiting_lock and queued.cancel():
                    self._detour = self._detour or _Thread(self._home)
                    return await self._detour.submit(run)
            return answer.result()
        finally:
            answer.cancel()

    async def change(self, query: Query[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Run a `query` that writes, and makes its own transactions."""

        def run(db: sqlite3.Connection) -> T:
            with self._taking_lock():
                return query(db, *args, **kwargs)

        return await self._main.submit(run)

    async def write(self, query: Query[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Run `query` as one transaction. It is committed on return, and cannot be cancelled."""
        with anyio.CancelScope(shield=True):
            return await self._transact(lambda db: query(db, *args, **kwargs))
        raise AssertionError("nobody can cancel that scope")

    async def write_or_withdraw(
        self, query: Query[P, None], *args: P.args, **kwargs: P.kwargs
    ) -> None:
        """As `write`, but a cancel ends the wait. The write may then happen or not."""
        await self._transact(lambda db: query(db, *args, **kwargs))

    async def write_soon(self, query: Query[P, None], *args: P.args, **kwargs: P.kwargs) -> bool:
        """As `write`, but returns False if the commit is slow, as under another program's lock.

        The write then stays queued, and may still fail unseen.
        """
        done = self._transact(lambda db: query(db, *args, **kwargs))
        if not self._overdue:
            with anyio.move_on_after(PATIENCE_SECONDS, shield=True):
                await asyncio.wait([done])
        if done.done():
            done.result()
            return True
        self._overdue.add(done)
        done.add_done_callback(self._settle)
        return False

    def _settle(self, write: asyncio.Future[None]) -> None:
        self._overdue.remove(write)
        with suppress(asyncio.CancelledError):
            write.exception()  # Or asyncio would log that nobody had looked at it.

    def _transact(self, query: Callable[[sqlite3.Connection], T]) -> asyncio.Future[T]:
        return self._main.submit(partial(self._commit, query))

    def _commit(self, query: Callable[[sqlite3.Connection], T], db: sqlite3.Connection) -> T:
        try:
            with self._taking_lock(), schema.transaction(db):
                self._awaiting_lock = False
                return query(db)
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_FULL:
                raise
        self.release_reserve()
        db.execute("PRAGMA wal_checkpoint(RESTART)")
        with schema.transaction(db):
            return query(db)

    @contextmanager
    def _taking_lock(self) -> Iterator[None]:
        self._awaiting_lock = True
        try:
            yield
        finally:
            self._awaiting_lock = False

    def hold_reserve(self) -> None:
        """Set aside disk space, so that a worker that fills the disk can still be recorded.

        Raises `BoxError` if there is none.
        """
        if self._reserve is None:
            try:
                self._reserve = os.open(self._home.root, os.O_TMPFILE | os.O_RDWR, 0o600)
                os.posix_fallocate(self._reserve, 0, RESERVE_BYTES)
            except OSError as error:
                self.release_reserve()
                if error.errno in (errno.ENOSPC, errno.EDQUOT):
                    raise storage_error(self._home.root, error) from None

    def release_reserve(self) -> None:
        reserve, self._reserve = self._reserve, None
        if reserve is not None:
            os.close(reserve)

    async def close(self) -> None:
        for thread in filter(None, (self._detour, self._main)):
            with suppress(BoxError):
                await thread.close()


@asynccontextmanager
async def open_store(home: Home) -> AsyncIterator[Store]:
    store = Store(home)
    try:
        yield store
    finally:
        await store.close()
