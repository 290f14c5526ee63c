"""Git's state in a task at earlier moments, for `rewind`. The files' states are in its log.

workers/ID/checkpoints/N   `git`, `commits` and `record`, as they were when the log had N operations

One is saved just before anything can change that state, so a task with one worker has none.
"""

import os
import re
from contextlib import suppress

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from agent_box.core.settings.files import replace_file

from ...changes.entries import Entry
from ...changes.log import Log, Repository
from ..trash import discard, starting_place
from .duplicating import duplicate
from .layout import PrivateRepository
from .task_copy import TaskCopy

_FOLDERS = ("git", "commits")
# Git never writes these in place, so a checkpoint shares them.
_SHARED = re.compile(rb"^commits/|/objects/|/index$")


class Record(Struct):
    repositories: list[Repository]
    private: dict[bytes, PrivateRepository]
    conflicts: dict[bytes, Entry | None]
    uncommitted: list[bytes]


def save(copy: TaskCopy) -> None:
    """Call it when all that the copy's last worker did is in the log."""
    task, log = copy.task, copy.task.log
    if os.path.exists(target := _place(copy, len(log.operations))):
        return
    os.makedirs(new := starting_place(task.home), 0o700)
    try:
        _duplicate(copy, task.git.task_folder, new)
        record = Record(log.repositories, copy.layout.repositories, log.conflicts, log.uncommitted)
        replace_file(f"{new}/record", msgspec.msgpack.encode(record))
        os.makedirs(os.path.dirname(target), exist_ok=True)
        os.rename(new, target)
    finally:
        discard(task.home, new)


def as_it_was(copy: TaskCopy, end: int) -> Log:
    """The log with the git state that it had after `end` operations, for `restore` to follow.

    With no checkpoint since, that state has not changed.
    """
    log, numbers = copy.task.log, list[int]()
    with suppress(FileNotFoundError):
        numbers = [int(name) for name in os.listdir(os.path.dirname(_place(copy, 0)))]
    if (number := min((it for it in numbers if it >= end), default=None)) is None:
        return replace(log, rewinding=len(log.operations))
    record, apart = _record(copy, number), kept_apart(copy)
    repositories = [it for it in record.repositories if it.path not in apart]
    repositories += [it for it in log.repositories if it.path in apart]
    return replace(
        log,
        repositories=sorted(repositories, key=lambda it: it.path),
        conflicts=record.conflicts,
        uncommitted=record.uncommitted,
        rewinding=number,
    )


def restore(copy: TaskCopy, number: int) -> None:
    """It may be repeated after a crash. The caller saves the layout."""
    task, layout, apart = copy.task, copy.layout, kept_apart(copy)
    for name in _FOLDERS:
        discard(task.home, os.path.join(task.git.task_folder, name))
    _duplicate(copy, _place(copy, number), task.git.task_folder)
    restored = {path: it for path, it in _record(copy, number).private.items() if path not in apart}
    layout.repositories = restored | {path: layout.repositories[path] for path in apart}
    for path, private in restored.items():
        private.stamp, private.settings = copy.git.stamp(path), copy.git.settings(path)
    for path in apart:
        layout.repositories[path].stamp = 0  # Its commits are packed again when it is next read.


def kept_apart(copy: TaskCopy) -> set[bytes]:
    """The inner repositories that are no submodules. No checkpoint has their git folders."""
    found = copy.layout.repositories.items()
    return {path for path, it in found if it.git_dir.partition(b"/")[0] != b".git"}


def _place(copy: TaskCopy, number: int) -> str:
    return os.path.join(copy.task.git.task_folder, "checkpoints", str(number))


def _record(copy: TaskCopy, number: int) -> Record:
    with open(f"{_place(copy, number)}/record", "rb") as file:
        return msgspec.msgpack.decode(file.read(), type=Record)


def _duplicate(copy: TaskCopy, source: str, target: str) -> None:
    for name in _FOLDERS:
        duplicate(source, name.encode(), f"{target}/{name}", copy.keep_going, _SHARED.search)
