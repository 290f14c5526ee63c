"""Opening the user's folder for a write, and what `apply` and `undo` both do there."""

import os
import stat
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import islice
from typing import Literal

from msgspec.structs import replace

from agent_box.text.messages import review as messages
from agent_box_protocol.errors import BoxError

from ..common.paths import open_without_links
from .commits import move_refs
from .entries import Change, Changes, Entry
from .files import folder_of, look
from .log import Operation
from .task import TaskChanges
from .writing import linux
from .writing.commit import commit
from .writing.journal import Journal, Plan

SAMPLE_FILES = 15


def identity_of(folder: str) -> tuple[int, int] | None:
    with suppress(OSError), open_without_links(folder.split("/")) as top:
        return linux.identity(top)
    return None


@contextmanager
def users_folder(task: TaskChanges) -> Iterator[int]:
    """A descriptor of the task's project. Raises `BoxError` if it is gone, or is another now."""
    log = task.log
    with ExitStack() as stack:
        try:
            top = stack.enter_context(open_without_links([*log.folder.split("/"), "."]))
        except OSError:
            raise BoxError("not_found", messages.FOLDER_IS_GONE(folder=log.folder)) from None
        if linux.identity(top) != log.identity and not _resembles(top, task):
            raise BoxError("not_found", messages.FOLDER_IS_ANOTHER(folder=log.folder))
        yield top


def _resembles(top: int, task: TaskChanges) -> bool:
    """A fresh checkout or a restored backup is the same project, though not the same folder."""
    files = [it for it in task.trees.files(task.view.base) if it[1].size and not it[1].is_unread]
    # A file that the task removed says nothing by being absent.
    files = [it for it in files if task.trees.get(task.view.work, it[0]) or look(top, it[0])]
    sample = list(islice(sorted(files, key=lambda it: it[1].blob), SAMPLE_FILES))
    is_unknown = task.log.identity is None  # The first stored format recorded no identity.

    def is_alike(path: bytes, first: Entry) -> bool:
        found, last = look(top, path), task.trees.get(task.view.work, path)
        return bool(found and (is_unknown or found.blob in (first.blob, last and last.blob)))

    alike = sum(is_alike(path, entry) for path, entry in sample)
    return alike * 2 > len(sample) or (is_unknown and not sample)


def names_in(top: int, folder: bytes) -> Collection[bytes]:
    with suppress(OSError), folder_of(top, folder + b"/.") as (fd, _):
        return os.listdir(b"/proc/self/fd/%d" % fd)
    return ()


def writes_of(plan: Plan) -> Changes:
    def folder(mode: int | None) -> Entry | None:
        return None if mode is None else Entry(stat.S_IFDIR | mode)

    writes = {it.path: Change(folder(it.old_mode), folder(it.new_mode)) for it in plan.folders}
    for file in plan.files:
        other = writes.get(file.path, Change(None, None))
        writes[file.path] = Change(file.old or other.old, file.new or other.new)
    return writes


def carry_out(
    task: TaskChanges, top: int, action: Literal["apply", "undo"], plan: Plan, operation: Operation
) -> list[str]:
    """Write the files whole or not at all, log `operation`, and move refs. Returns warnings."""
    log = replace(
        task.with_operation(operation), unfinished="move_refs" if operation.moves else None
    )
    if plan.files or plan.folders or plan.set_aside:
        identity = linux.identity(top)
        journal = Journal(action, task.id, log.folder, identity, task.store.path, log, plan)
        commit(task.home, task.store, top, journal)
    task.log = log
    task.save()
    return move_refs(task) if operation.moves else []
