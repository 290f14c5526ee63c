"""The store's rules for order, cancellation and locks, on a real database in this process."""

import sqlite3
import threading
from contextlib import closing

import anyio
import pytest

from agent_box.core.database import conversion
from agent_box.core.settings.home import Home
from agent_box_supervisor.store import connection, queries, records
from agent_box_supervisor.store.rows import Start

pytestmark = pytest.mark.anyio


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("AGENT_BOX_HOME", str(tmp_path / "home"))
    return Home()


@pytest.fixture
async def store(home):
    async with connection.open_store(home) as store:
        await store.write(conversion.end)  # These tests have the table of its row to themselves.
        yield store


@pytest.fixture
def other_program(home, store):
    with closing(sqlite3.connect(home.database, isolation_level=None)) as db:
        yield db


async def add(db, key):
    await db.execute("INSERT INTO imports (key, value) SELECT ?, count(*) FROM imports", (key,))


async def added(db):
    return [key for (key,) in await db.execute_fetchall("SELECT key FROM imports ORDER BY value")]


class HalfDone:
    """A write that stops between its two statements until `go_on` is set."""

    def __init__(self):
        self.reached, self.go_on = anyio.Event(), anyio.Event()

    async def __call__(self, db):
        await add(db, "first half")
        self.reached.set()
        await self.go_on.wait()
        await add(db, "second half")


async def test_a_read_waits_for_every_earlier_write(store):
    half_done, seen = HalfDone(), []

    async def read():
        seen.extend(await store.read(added))

    async with anyio.create_task_group() as tasks:
        tasks.start_soon(store.write, half_done)
        await half_done.reached.wait()
        tasks.start_soon(store.write, add, "queued")
        tasks.start_soon(read)
        await anyio.wait_all_tasks_blocked()
        half_done.go_on.set()
    assert seen == ["first half", "second half", "queued"]


async def test_a_withdrawn_write_leaves_no_transaction_open(store, other_program):
    half_done = HalfDone()
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(store.write_or_withdraw, half_done)
        await half_done.reached.wait()
        tasks.cancel_scope.cancel()
    assert await store.read(added) == []
    other_program.executescript("BEGIN IMMEDIATE; COMMIT")
    await store.write(add, "later")
    assert await store.read(added) == ["later"]


async def test_a_write_is_committed_though_its_caller_is_cancelled(store):
    half_done = HalfDone()
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(store.write, half_done)
        await half_done.reached.wait()
        tasks.cancel_scope.cancel()
        half_done.go_on.set()
    assert await store.read(added) == ["first half", "second half"]


async def test_a_write_that_fails_is_rolled_back(store):
    async def broken(db):
        await add(db, "half")
        raise RuntimeError("a bug")

    with pytest.raises(RuntimeError):
        await store.write(broken)
    assert await store.read(added) == []


async def test_reads_pass_writes_that_wait_for_a_lock(store, other_program, monkeypatch):
    monkeypatch.setattr(connection, "PATIENCE_SECONDS", 0)
    other_program.execute("BEGIN IMMEDIATE")
    assert [await store.write_soon(add, key) for key in "ab"] == [False, False]
    assert await store.read(added) == []
    other_program.execute("COMMIT")
    await store.write(add, "c")
    assert await store.read(added) == ["a", "b", "c"]


async def test_closing_under_a_lock_ends_the_thread(home, monkeypatch):
    monkeypatch.setattr(connection, "PATIENCE_SECONDS", 0)
    before = set(threading.enumerate())
    async with connection.open_store(home) as store:
        [thread] = set(threading.enumerate()) - before
        other_program = sqlite3.connect(home.database, isolation_level=None)
        other_program.execute("BEGIN IMMEDIATE")
        assert not await store.write_soon(add, "dropped")
    with closing(other_program):
        thread.join(30)
        assert not thread.is_alive()


async def test_listing_more_tasks_takes_no_more_statements(home, store):
    start = Start(0, None, "default", "command", "title", "/a", None, "2026-01-05 09:30:00", 1)
    settings = {"profile": None, "cwd": "/a", "options": {}, "env_names": [], "workspace": "copy"}

    async def count_statements(db, limit):
        statements = []
        await db.set_trace_callback(statements.append)
        assert len(await queries.tasks(db, {"state": "all"}, limit)) == limit
        await db.set_trace_callback(None)
        return len(statements)

    for _ in range(40):
        await store.write(records.begin, home, start, settings, {}, key=None, by=None)
    for number in range(queries.MAX_HISTORY_ENTRIES):
        await store.write(records.note, 40, "applied", None, None, str(number))
    newest, older = await store.read(queries.tasks, {"state": "all"}, 2)
    assert [entry["detail"] for entry in newest["history"]] == [str(n) for n in range(200)]
    assert ([entry["kind"] for entry in older["history"]], older["workers"]) == (["started"], [39])
    assert await store.read(count_statements, 40) == await store.read(count_statements, 1)
