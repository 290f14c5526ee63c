"""A task that worked in the user's folder becomes one whose copy was applied there."""

import os
import stat

from agent_box.text.messages import converting as messages
from agent_box.text.messages.review import FOLDER_IS_GONE
from agent_box_protocol.errors import BoxError

from ..changes.entries import UNREAD, Change, Entry, folders_above
from ..changes.files import look
from ..changes.log import EMPTY, Tree, View
from ..common.paths import open_without_links
from ..workspace.copying.dependencies import is_rebuilt
from ..workspace.copying.task_copy import TaskCopy
from .history import History
from .ledger import SKIPPED, UNKNOWN, VISIBLE, OldChange, as_old

# `undo` names a path that had this version, and leaves it as it is.
_NEVER_KEPT = Entry(stat.S_IFREG, b"never kept", content=UNREAD)


def convert_in_place(
    copy: TaskCopy, history: History, *, with_repository: bool, folder_trees: dict[str, Tree]
) -> None:
    """`folder_trees` spares the further tasks of one folder from making its tree again."""
    task, ledger, folder = copy.task, history.ledger, copy.task.log.folder
    _settle_top(copy, with_repository=with_repository)
    if ledger.phase != "idle":
        _end_last_run(copy, history)
    if folder not in folder_trees:
        # Without the unchanged files, a merge would take each of them for one the user has added.
        if latest := history.old.snapshot(f"latest {folder}"):
            around = history.tree_of(latest)
        else:
            around = copy.users_files() if os.path.isdir(folder) else EMPTY
        task.store.commit()
        folder_trees[folder] = around
    changes = history.all_runs()
    base, work = history.sides(folder_trees[folder], changes)
    undone = frozenset(changes.keys() - ledger.written.keys())
    applied = task.trees.take(work, base, undone)
    history.record(View(base, work, applied, work, undone), _writes(history))
    task.save()
    copy.folders.save_layout(copy.layout)


def _settle_top(copy: TaskCopy, *, with_repository: bool) -> None:
    """As for a new task, a subfolder that is ignored or in no repository is a project by itself."""
    log, prefix = copy.task.log, copy.task.prefix
    if prefix and os.path.isdir(log.folder):
        users, _ = copy.describe_top()
        if not users.found or any(map(users.is_ignored, folders_above(prefix))):
            copy.layout.inside = log.top = log.folder
    if not with_repository:
        copy.layout.shown = copy.task.prefix


def _end_last_run(copy: TaskCopy, history: History) -> None:
    """The run's end was not seen, so whatever changed after its snapshot counts as its doing."""
    task, ledger, run = copy.task, history.ledger, history.ledger.runs[-1]
    if not (before := history.old.snapshot(f"open {task.id}")):
        raise BoxError("storage", messages.FIRST_SNAPSHOT_MISSING())
    if not os.path.isdir(task.log.folder):
        raise BoxError("not_found", FOLDER_IS_GONE(folder=task.log.folder))
    differing = task.trees.compare(history.tree_of(before), copy.users_files()).keys()
    ignored = {path for path, entry in before.entries.items() if entry.kept != VISIBLE}
    with open_without_links(task.log.folder.split("/")) as top:
        for path in differing | ignored:
            if (old := before.get(path)) and old.kept == SKIPPED:
                continue
            new = as_old(look(top, path, task.store), old.kept if old else VISIBLE)
            if old == new:
                continue
            if ledger.phase == "work" or path in run.changes:
                run.changes[path] = OldChange(run.changes.get(path, OldChange(old, new)).old, new)
            elif old:  # `undo` leaves the new files of a set-up or a check.
                ledger.written.setdefault(path, []).append(OldChange(old, new))
    for path, change in run.changes.items():
        ledger.written.setdefault(path, []).append(change)


def _writes(history: History) -> dict[bytes, list[Change]]:
    """What `undo` is to take back. It removes no file that `apply` could not bring again."""
    ledger, writes = history.ledger, dict[bytes, list[Change]]()
    only_copies = {path for run in ledger.runs for path in run.only_copies}
    lost = {path for run in ledger.runs for path in run.lost}
    for path, chain in ledger.written.items():
        if not chain:
            continue
        first, whole = chain[0].old, OldChange(chain[0].old, chain[-1].new)
        if first and first.kept == SKIPPED:
            lost |= {path} if first != UNKNOWN else set()
        elif path in only_copies or not _is_stored(chain):
            # What is there now then conflicts with the undo, which can keep both.
            writes |= {path: [history.carry(OldChange(first, None))]} if first else {}
        elif first or whole.is_in_diff:
            writes[path] = [history.carry(change) for change in chain]
    lost = {path for path in lost if not is_rebuilt(path) and b".git" not in path.split(b"/")}
    return {path: [Change(_NEVER_KEPT, None)] for path in lost} | writes


def _is_stored(chain: list[OldChange]) -> bool:
    return not any(it and it.kept == SKIPPED for change in chain for it in (change.old, change.new))
