"""Copies an agent's database without its conversations, or with just one of them."""

import os
import re
import sqlite3
import tempfile
import time
from contextlib import closing
from pathlib import Path

_SESSION_TABLES = ("session", "sessions")
_SESSION_COLUMNS = ("session_id", "aggregate_id", "thread_id", "conversation_id")
_PARENT_COLUMNS = ("parent_id", "parent_session_id")
_NO_CONVERSATION = re.compile("migration|schema|version|account|credential|auth|setting|config")
_MAX_SECONDS = 120


def copy_database(source: str, target: str, session: str) -> None:
    """Only the rows that are wanted are read, so the size of `source` does not matter.

    `source` must be a real path. It blocks, and raises `sqlite3.Error` and `OSError`.
    """
    deadline = time.monotonic() + _MAX_SECONDS
    with tempfile.TemporaryDirectory(dir=os.path.dirname(target), prefix=".new-") as draft:
        with (
            closing(sqlite3.connect(f"{Path(source).as_uri()}?mode=ro", uri=True)) as old,
            closing(sqlite3.connect(f"{draft}/db")) as new,
        ):
            if old.execute("PRAGMA database_list").fetchone()[2] != source:
                raise sqlite3.OperationalError("it is a link")
            for db in (old, new):
                db.set_progress_handler(lambda: time.monotonic() > deadline, 100_000)
                db.execute("BEGIN")
            _copy(old, new, session)
            new.commit()
        os.replace(f"{draft}/db", target)


def _copy(old: sqlite3.Connection, new: sqlite3.Connection, session: str) -> None:
    schema = old.execute(
        "SELECT type, name, sql FROM sqlite_master WHERE sql NOTNULL AND name NOT GLOB 'sqlite_*' "
        "ORDER BY type != 'table', rootpage != 0, rowid"
    ).fetchall()
    tables: dict[str, list[str]] = {}
    for kind, name, sql in schema:
        # A search index has made its own tables by now, and the triggers fill it.
        if not new.execute("SELECT 1 FROM sqlite_master WHERE name = ?", (name,)).fetchone():
            new.execute(sql)
            if kind == "table" and not sql.upper().startswith("CREATE VIRTUAL"):
                tables[name] = [it[1] for it in old.execute(f"PRAGMA table_info({_quoted(name)})")]
    new.execute(f"PRAGMA user_version = {old.execute('PRAGMA user_version').fetchone()[0]:d}")

    wanted = _wanted_rows(old, tables, session) if session else {}
    for name, columns in tables.items():
        listed, marks = ", ".join(map(_quoted, columns)), ", ".join("?" * len(columns))
        select = f"SELECT {listed} FROM {_quoted(name)}"
        insert = f"INSERT INTO {_quoted(name)} ({listed}) VALUES ({marks})"
        if name in wanted:
            column, values = wanted[name]
            for value in values:
                new.executemany(
                    insert, old.execute(f"{select} WHERE {_quoted(column)} = ?", (value,))
                )
        elif _NO_CONVERSATION.search(name) and set(columns).isdisjoint(_SESSION_COLUMNS):
            new.executemany(insert, old.execute(select))


def _wanted_rows(
    db: sqlite3.Connection, tables: dict[str, list[str]], session: str
) -> dict[str, tuple[str, list[object]]]:
    """For each table with a part of the conversation: a column, and the values to take."""
    family: list[object] = [session]
    wanted = {
        name: (column, family)
        for name, columns in tables.items()
        for column in reversed(_SESSION_COLUMNS)
        if column in columns
    }
    for name in (it for it in _SESSION_TABLES if "id" in tables.get(it, ())):
        wanted[name] = ("id", family)
        for parent in set(_PARENT_COLUMNS).intersection(tables[name]):
            # Its subagents are its children, and so is what it became when it was compacted.
            for member in family:
                children = db.execute(f"SELECT id FROM {name} WHERE {parent} = ?", (member,))
                family += [child for (child,) in children if child not in family]
        for _, _, table, own, theirs, *_ in db.execute(f"PRAGMA foreign_key_list({name})"):
            if table not in wanted:  # Such as its project.
                query = f"SELECT {_quoted(own)} FROM {name} WHERE id = ?"
                values = {row[0] for member in family for row in db.execute(query, (member,))}
                wanted[table] = (theirs or "id", list(values))
    return wanted


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
