"""`sessions.db`: its tables and migrations, shared by the supervisor and `agent_box.sessions`.

A released migration is never edited. Version 0 is an empty file, or the earlier launcher's
database, which already has the `sessions` table.
"""

import fcntl
import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from agent_box import __version__
from agent_box_protocol.errors import BoxError

from ...text.messages import storage
from ..settings.home import Home, storage_error

NEW_CONVERSATION = "新会话"
CONTINUED = "继续上次"
LOCK_SECONDS = 30
TIME_FORMAT = "%Y-%m-%d %H:%M:%S"
# A commit survives any crash of ours. A power cut may lose the last few, but never the file.
SET_DURABILITY = "PRAGMA synchronous = NORMAL"

# Format 1 says where a task works only through two other keys.
NAME_WORKSPACES = """
    UPDATE tasks SET setup = json_set(setup, '$.workspace', CASE
        WHEN json_extract(setup, '$.own_cwd') IS NULL THEN 'in_place'
        WHEN json_extract(setup, '$.repository') IS NULL THEN 'scratch'
        ELSE 'clone' END)
    WHERE json_extract(setup, '$.workspace') IS NULL
"""

# Format 2 knows neither which files a check saw, nor whether they held the tests as they were. So
# no pass stands, and a failure only if no worker came after it.
KEEP_VERDICTS = """
    INSERT INTO summaries
    SELECT task, json_object('check', json_extract(facts, '$.check'), 'verdict', CASE
        WHEN json_extract(facts, '$.check.passed') THEN 'stale'
        WHEN id < (SELECT max(id) FROM workers later WHERE later.task = workers.task) THEN 'stale'
        ELSE 'failed' END)
    FROM workers WHERE id IN (
        SELECT max(id) FROM workers WHERE json_extract(facts, '$.check.passed') IS NOT NULL
        GROUP BY task)
    ON CONFLICT (id) DO UPDATE SET summary = json_patch(summary, excluded.summary)
"""

MIGRATIONS = (
    """
    CREATE TABLE IF NOT EXISTS sessions (
        id INTEGER PRIMARY KEY AUTOINCREMENT, profile TEXT NOT NULL, agent_type TEXT NOT NULL,
        cwd TEXT, mode TEXT, pid INTEGER, launched_at TEXT NOT NULL, exited_at TEXT,
        exit_code INTEGER);
    CREATE INDEX sessions_active ON sessions (id) WHERE exited_at IS NULL;
    CREATE INDEX sessions_by_profile ON sessions (profile, id);

    -- A session with no supervisor: what tells its process from a later one with the same pid.
    CREATE TABLE launches (
        id INTEGER PRIMARY KEY REFERENCES sessions, identity TEXT, stopped_by TEXT);

    -- What was already taken from the earlier launcher's database.
    CREATE TABLE imports (key TEXT PRIMARY KEY, value TEXT) WITHOUT ROWID;

    -- setup is JSON: what a follow-up inherits. worker is the latest one.
    CREATE TABLE tasks (
        id INTEGER PRIMARY KEY, title TEXT NOT NULL, state TEXT NOT NULL,
        worker INTEGER NOT NULL, setup TEXT NOT NULL);
    CREATE INDEX tasks_by_state ON tasks (state, id);

    -- wait is open, unseen or seen. conversation, progress, warnings, limits and files are JSON.
    CREATE TABLE workers (
        id INTEGER PRIMARY KEY REFERENCES sessions, task INTEGER NOT NULL REFERENCES tasks,
        state TEXT NOT NULL, wait TEXT NOT NULL, key TEXT, title TEXT NOT NULL,
        timeout_ms INTEGER NOT NULL, elapsed_ms INTEGER, input_tokens INTEGER,
        output_tokens INTEGER, cost_usd REAL, error TEXT, conversation TEXT, progress TEXT,
        warnings TEXT, limits TEXT, report TEXT, files TEXT);
    CREATE UNIQUE INDEX workers_by_key ON workers (key) WHERE key IS NOT NULL;
    CREATE INDEX workers_by_task ON workers (task);
    CREATE INDEX workers_open ON workers (id) WHERE wait = 'open';
    CREATE INDEX workers_unseen ON workers (id) WHERE wait = 'unseen';

    CREATE TABLE history (
        id INTEGER PRIMARY KEY, task INTEGER NOT NULL REFERENCES tasks, at TEXT NOT NULL,
        kind TEXT NOT NULL, worker INTEGER, by TEXT, detail TEXT);
    CREATE INDEX history_by_task ON history (task);
    """,
    """
    -- JSON: the keys of a worker that have no column of their own.
    ALTER TABLE workers ADD COLUMN facts TEXT;
    -- JSON: what lists show of a task's changes. It is no column of tasks, because a supervisor of
    -- format 1 that is still running fills that table by position.
    CREATE TABLE summaries (id INTEGER PRIMARY KEY REFERENCES tasks, summary TEXT NOT NULL);
    """,
    f"""
    -- JSON: the codes and arguments of the text in error, warnings and detail. Text without a code
    -- has JSON's null. SQL's NULL marks text from an older format, which kept no codes.
    ALTER TABLE workers ADD COLUMN error_message TEXT;
    ALTER TABLE workers ADD COLUMN warning_messages TEXT;
    ALTER TABLE history ADD COLUMN detail_message TEXT;

    {NAME_WORKSPACES};
    {KEEP_VERDICTS};
    -- The tasks' files are left to the next supervisor (see `conversion`), because one of an older
    -- format may still be running.
    INSERT INTO imports VALUES ('conversion', 'due');
    """,
)


def timestamp(*, ago_ms: int = 0) -> str:
    return time.strftime(TIME_FORMAT, time.gmtime(max(time.time() - ago_ms / 1000, 0)))


def connect(home: Home) -> sqlite3.Connection:
    """An up-to-date database in autocommit mode. Raises `BoxError`."""
    home.ensure()
    try:
        return _open(home)
    except (sqlite3.Error, OSError) as error:
        raise explain(home, error) from None


@contextmanager
def transaction(db: sqlite3.Connection) -> Iterator[None]:
    """Takes the write lock at once, so that a busy database makes it wait and never fail midway."""
    db.execute("BEGIN IMMEDIATE")
    with db:
        yield


def explain(home: Home, error: Exception) -> BoxError:
    """What to tell the user about an error from SQLite."""
    if is_damage(error):
        with suppress(OSError), open(home.damage_mark, "w"):
            pass  # The next supervisor sees it, and checks the whole file.
        message = storage.DATABASE_DAMAGED(path=home.database, cause=error)
        return BoxError("storage", message, damaged=True)
    if is_locked(error):
        message = storage.DATABASE_LOCKED(path=home.database, seconds=LOCK_SECONDS)
        return BoxError("storage", message)
    return storage_error(home.database, error)


def is_locked(error: Exception) -> bool:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_BUSY


def is_damage(error: Exception) -> bool:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    return code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def _open(home: Home) -> sqlite3.Connection:
    db = sqlite3.connect(home.database, timeout=LOCK_SECONDS, isolation_level=None)
    try:
        db.row_factory = sqlite3.Row
        if _version(db, home) < len(MIGRATIONS):
            with _migration_lock(home):
                _migrate(db, home)
        db.execute(SET_DURABILITY)
    except BaseException:
        db.close()
        raise
    return db


def _version(db: sqlite3.Connection, home: Home) -> int:
    version: int = db.execute("PRAGMA user_version").fetchone()[0]
    if version > len(MIGRATIONS):
        message = storage.DATABASE_TOO_NEW(
            path=home.database, found=version, version=__version__, known=len(MIGRATIONS)
        )
        raise BoxError("storage", message)
    return version


@contextmanager
def _migration_lock(home: Home) -> Iterator[None]:
    """SQLite does not wait for its lock when switching to WAL, so first openers take turns."""
    folder = os.open(home.root, os.O_RDONLY)
    try:
        fcntl.flock(folder, fcntl.LOCK_EX)
        yield
    finally:
        os.close(folder)


def _migrate(db: sqlite3.Connection, home: Home) -> None:
    db.execute("PRAGMA journal_mode = WAL")
    for number in range(_version(db, home), len(MIGRATIONS)):
        db.executescript(
            f"BEGIN IMMEDIATE; {MIGRATIONS[number]} PRAGMA user_version = {number + 1}; COMMIT"
        )
    # After a lost database, new workers must not be numbered into the old ones' folders.
    if os.path.isdir(home.workers):
        used = max((int(name) for name in os.listdir(home.workers) if name.isdecimal()), default=0)
        lost = db.execute(
            "INSERT INTO sqlite_sequence SELECT 'sessions', ? "
            "WHERE NOT EXISTS (SELECT 1 FROM sqlite_sequence WHERE name = 'sessions')",
            (used,),
        ).rowcount
        if lost and used:
            with open(home.loss_mark, "w"):
                pass  # The next supervisor sees it, and tells the user.
