"""The database's thread. Queries are plain functions of a connection, run there whole."""

import errno
import os
import sqlite3
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, closing, suppress
from typing import Concatenate, ParamSpec, TypeVar

import aiosqlite
import anyio

from agent_box.history import database
from agent_box.settings.home import Home, storage_error
from agent_box_protocol.errors import BoxError

from ..common.logging import log

P = ParamSpec("P")
T = TypeVar("T")
Query = Callable[Concatenate[sqlite3.Connection, P], T]

RESERVE_BYTES = 256 * 1024


class Store(aiosqlite.Connection):
    """Every call raises `BoxError` of kind `storage` when SQLite fails."""

    def __init__(self, home: Home) -> None:
        super().__init__(lambda: database.connect(home), iter_chunk_size=64)
        self._home = home
        self._reserve: int | None = None
        self.warning: str | None = None

    async def read(self, query: Query[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Run `query` as it is, in one trip to the thread."""
        try:
            result: T = await self._execute(query, self._conn, *args, **kwargs)  # type: ignore[no-untyped-call]
        except sqlite3.Error as error:
            raise database.explain(self._home, error) from None
        return result

    async def write(self, query: Query[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Run `query` as one transaction. It is committed on return, and cannot be cancelled."""

        def transact(db: sqlite3.Connection) -> T:
            with database.transaction(db):
                return query(db, *args, **kwargs)

        def persist(db: sqlite3.Connection) -> T:
            try:
                return transact(db)
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode != sqlite3.SQLITE_FULL:
                    raise
                self.release_reserve()
                db.execute("PRAGMA wal_checkpoint(RESTART)")
                return transact(db)

        with anyio.CancelScope(shield=True):
            return await self.read(persist)
        raise AssertionError("nobody can cancel that scope")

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


@asynccontextmanager
async def open_store(home: Home) -> AsyncIterator[Store]:
    store = Store(home)
    store.warning = _set_aside_if_damaged(home)
    await store
    try:
        yield store
    finally:
        with anyio.CancelScope(shield=True):
            await store.close()  # or its thread would keep the process alive


def _set_aside_if_damaged(home: Home) -> str | None:
    """A full check reads the whole file, so it runs only after some query has met damage."""
    try:
        with closing(database.connect(home)) as db:
            suspect = os.path.exists(home.damage_mark)
            sound = not suspect or db.execute("PRAGMA integrity_check(1)").fetchone()[0] == "ok"
    except (BoxError, sqlite3.Error) as error:
        problem = error if isinstance(error, BoxError) else database.explain(home, error)
        if not problem.data.get("damaged"):
            raise problem from None
        sound = False
    warning = None
    if not sound:
        aside = f"{home.database}.damaged-{time.time_ns()}"
        for suffix in ("-shm", "-wal", ""):
            with suppress(FileNotFoundError):
                os.rename(home.database + suffix, aside + suffix)
        warning = (
            f"{home.database} was damaged. It is kept as {aside}, where sqlite3's .recover "
            "command may rescue its rows. History starts afresh."
        )
        log.error("database set aside", path=aside)
    with suppress(FileNotFoundError):
        os.unlink(home.damage_mark)
    return warning
