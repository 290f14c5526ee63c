"""The task numbers and changed paths that Tab offers.

Only a supervisor that already runs on this machine is asked. A key press must not start one, or
make ssh ask for a password.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from agent_box_protocol.errors import BoxError

from ..client.blocking import Client
from .arguments.options import LAST, worker_id
from .last import newest_worker

MAX_TASKS = 100
TAKE_ANY_WORKER = ("rewind", "logs", "files")
TAKE_RUNNING_WORKERS = ("cancel",)


@contextmanager
def _asking() -> Iterator[Client]:
    with suppress(BoxError), Client(start="never", by="cli") as client:
        yield client


def numbers(command: str) -> list[str]:
    """Those that suit `command`: of this project, or of all if this one has no such task."""
    with _asking() as client:
        if command in TAKE_RUNNING_WORKERS:
            return [str(it["id"]) for it in client.call("worker.list", state="running")["workers"]]
        asked = {"state": "closed" if command == "reopen" else "open", "limit": MAX_TASKS}
        tasks = client.call("task.list", **asked, project=client.path("."))["tasks"]
        tasks = tasks or client.call("task.list", **asked)["tasks"]
        any_worker = command in TAKE_ANY_WORKER
        found = [it for task in tasks for it in (task["workers"] if any_worker else [task["id"]])]
        return [*map(str, found), LAST]
    return []


def changed_paths(task: str, *, from_here: bool) -> list[str]:
    """They start at the top of the task's folder, or `from_here` if this folder lies in it."""
    with _asking() as client:
        number = worker_id(task)
        if number == LAST:
            number = newest_worker(client, changes_task=False)
        changes = client.call("task.changes", id=number)
        top, here = changes["folder"], os.path.realpath(".")
        start = here if from_here and os.path.commonpath([top, here]) == top else top
        paths = (os.path.relpath(os.path.join(top, it["path"]), start) for it in changes["files"])
        # A worker chose these names. One that begins with a dash would be taken for an option.
        return [f"./{it}" if it[0] in "-~" else it for it in paths if it.isprintable()]
    return []
