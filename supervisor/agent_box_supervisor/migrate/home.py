"""The conversion of a whole home, in an order that a kill at any point only makes begin again.

1. Every task is marked `unconverted` in its settings.
2. The old stores are moved to `earlier/`, and the old journals are rewritten.
3. Each task gets its log, its layout and its manifest. One write then stores its new settings,
   without the mark. A task that fails keeps the mark, with the reason.
4. What only converted tasks needed is removed.
"""

import json
import os
from contextlib import suppress
from functools import partial
from pathlib import Path

from aiosqlite import Connection

from agent_box.core.database import conversion
from agent_box.core.database.schema import NAME_WORKSPACES
from agent_box.core.settings.home import Home
from agent_box.text.messages import converting as messages
from agent_box_protocol.errors import BoxError
from agent_box_protocol.messages import code_of

from ..changes.git.scripts import Git
from ..common.errors import as_box_error
from ..common.logging import log
from ..common.threads import in_own_thread
from ..process.scripts import ScriptRunner
from ..store import records
from ..store.connection import Store
from ..store.rows import Summary
from ..workspace.trash import discard
from .journals import convert_journals
from .old_store import finished_ledger, move_old_stores, old_store_path, waiting_folder
from .task import Converter, StoredTask

MAX_EXPLAINED = 3


async def convert_home(home: Home, store: Store, scripts: ScriptRunner) -> list[str]:
    """Returns what to tell the user. Raises `BoxError` only if the home cannot be written."""
    await store.write(_mark_tasks)
    try:
        await in_own_thread(partial(move_old_stores, home))
        await in_own_thread(partial(convert_journals, home))
    except OSError as error:
        raise as_box_error(error, home) from None

    converter, failures = Converter(home), dict[int, str]()
    tasks = await store.read(_stored_tasks)
    for task in (it for it in tasks if "unconverted" in it.settings):
        summary: Summary = {}
        try:
            git = Git(scripts, home.worker(task.id))
            summary = await in_own_thread(partial(converter.convert, task, git))
            del task.settings["unconverted"]
            task.settings.pop("unconverted_message", None)
        except Exception as error:
            reason = as_box_error(error, home).message
            task.settings |= {"unconverted": str(reason), "unconverted_message": code_of(reason)}
            folder = home.worker(task.id)
            failures[task.id] = messages.NOT_CONVERTED(task=task.id, reason=reason, folder=folder)
            log.warning("not converted", task=task.id, reason=str(reason))
        await store.write(_save, task, summary)

    # A power cut must not lose the new settings and keep the removal of what the old ones need.
    await store.write_stepwise(lambda db: db.execute_fetchall("PRAGMA wal_checkpoint(FULL)"))
    with suppress(OSError, BoxError):
        await in_own_thread(partial(_remove_old_files, home, tasks))
    if not failures:
        await store.write(conversion.end)
    for warning in converter.warnings:
        log.warning("converted", warning=str(warning))
    news = list(failures.values())[:MAX_EXPLAINED]
    if further := list(failures)[MAX_EXPLAINED:]:
        news.append(messages.FURTHER_NOT_CONVERTED(tasks=further))
    return news + converter.warnings


async def _mark_tasks(db: Connection) -> None:
    if await conversion.stage(db) == "due":
        # An older supervisor may have gone on storing tasks after a client migrated the tables.
        await db.execute(NAME_WORKSPACES)
        await db.execute("UPDATE tasks SET setup = json_set(setup, '$.unconverted', '')")
        await conversion.begin(db)


async def _stored_tasks(db: Connection) -> list[StoredTask]:
    rows = await db.execute_fetchall(
        "SELECT id, setup, json_extract(summary, '$.changes') IS NOT NULL, "
        "id IN (SELECT task FROM workers WHERE conversation IS NOT NULL AND task IS NOT NULL) "
        "FROM tasks LEFT JOIN summaries USING (id) ORDER BY id"
    )
    return [StoredTask(row[0], json.loads(row[1]), bool(row[2]), bool(row[3])) for row in rows]


async def _save(db: Connection, task: StoredTask, summary: Summary) -> None:
    row = (records.dump(task.settings), task.id)
    await db.execute("UPDATE tasks SET setup = ? WHERE id = ?", row)
    if summary:
        await records.summarise(db, task.id, summary)


def _remove_old_files(home: Home, tasks: list[StoredTask]) -> None:
    """A store that no task names stays, since only a lost database can have left it."""
    converted = [task for task in tasks if "unconverted" not in task.settings]
    needed = {task.store_path(home) for task in tasks if "unconverted" in task.settings}
    for task in converted:
        finished_ledger(home, task.id).unlink(missing_ok=True)
        for name in ("origin", "store"):
            discard(home, home.worker(task.id, name))
        # An upper layer that is still there had no place in the clone, and may hold some work.
        if not any(Path(views := home.worker(task.id, "views")).glob("*/upper")):
            discard(home, views)
    for path in {task.store_path(home) for task in converted} - needed:
        old_store_path(home, path).unlink(missing_ok=True)
    with suppress(OSError):
        os.rmdir(waiting_folder(home))
