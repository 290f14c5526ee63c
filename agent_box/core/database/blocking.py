"""Lets one query serve both the supervisor, on aiosqlite, and programs that block, on sqlite3.

A shared query is an `async def` that awaits nothing but its connection. For a blocking caller that
connection answers at once, so the query runs to its end without an event loop.
"""

import sqlite3
from collections.abc import Awaitable, Callable, Coroutine, Iterable
from typing import Any, Concatenate, ParamSpec, Protocol, TypeVar, cast

P = ParamSpec("P")
T = TypeVar("T")


class _Cursor(Protocol):
    @property
    def rowcount(self) -> int: ...


class SharedDb(Protocol):
    """The part of `aiosqlite.Connection` that a shared query may use."""

    def execute(self, sql: str, parameters: Any = ..., /) -> Awaitable[_Cursor]: ...

    def execute_fetchall(
        self, sql: str, parameters: Any = ..., /
    ) -> Awaitable[Iterable[sqlite3.Row]]: ...


class _BlockingDb:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    async def execute(self, sql: str, parameters: Any = (), /) -> sqlite3.Cursor:
        return self._db.execute(sql, parameters)

    async def execute_fetchall(self, sql: str, parameters: Any = (), /) -> list[sqlite3.Row]:
        return self._db.execute(sql, parameters).fetchall()


def blocking(
    query: Callable[Concatenate[SharedDb, P], Coroutine[Any, Any, T]],
) -> Callable[Concatenate[sqlite3.Connection, P], T]:
    """A shared query as a plain function of a sqlite3 connection."""

    def run(db: sqlite3.Connection, /, *args: P.args, **kwargs: P.kwargs) -> T:
        try:
            query(_BlockingDb(db), *args, **kwargs).send(None)
        except StopIteration as finished:
            return cast(T, finished.value)
        raise RuntimeError(f"{query.__name__} awaited something other than its connection.")

    return run


async def first_row(db: SharedDb, sql: str, parameters: Any = ()) -> sqlite3.Row | None:
    """The row of a query that finds at most one. This takes one trip to aiosqlite's thread."""
    return next(iter(await db.execute_fetchall(sql, parameters)), None)
