"""A clone of format 2, or one of format 1 once `first_format` has given it the same shape.

workers/ID/views/N/upper        what workers changed in one of the shared dependency folders
workers/ID/origin/parts.json    the repository and its submodules, as last cloned or synced
"""

import hashlib
import json
import os
import stat
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from agent_box.core.host.disk import Disk
from agent_box.text.messages import converting as messages
from agent_box_protocol.errors import BoxError

from ..changes.entries import Change, Changes, Entry, as_git
from ..changes.log import Operation, Repository, Tree, View
from ..workspace.copying.dependencies import USUALLY_IGNORED
from ..workspace.copying.git import git_dir
from ..workspace.copying.layout import IgnoreRules, PrivateRepository
from ..workspace.copying.manifest import Kind
from ..workspace.copying.task_copy import TaskCopy
from . import own_folder
from .history import History
from .ledger import Snapshot


class Part(Struct):
    path: str  # from the top, with a closing slash; empty for the top
    head: str
    branch: str | None
    refs: dict[str, str]


def read_parts(copy: TaskCopy) -> list[Part]:
    path = Path(copy.task.git.task_folder, "origin/parts.json")
    try:
        return msgspec.convert(json.loads(path.read_bytes()), list[Part])
    except (OSError, ValueError, msgspec.ValidationError) as error:
        cause = getattr(error, "strerror", error)
        raise BoxError("storage", messages.RECORD_UNREADABLE(path=path, cause=cause)) from None


def share_dependencies(copy: TaskCopy, views: list[str]) -> None:
    """The copy itself is now the upper layer, so each old one replaces its empty mount point."""
    for number, path in enumerate(views):
        target = f"{copy.folders.work}/{path}"
        if os.path.realpath(target) != target or not os.path.isdir(target):
            continue  # A worker has moved its parent, and no sandbox has shown it since.
        if not os.listdir(target):
            with suppress(FileNotFoundError):
                os.rename(f"{copy.task.git.task_folder}/views/{number}/upper", target)
        copy.layout.shared[os.fsencode(path)] = Kind.SHARED
    is_gone = not os.path.isdir(copy.task.log.top)
    copy.layout.has_overlay = bool(copy.layout.shared) and (is_gone or copy.can_overlay)


def convert_clone(
    copy: TaskCopy, history: History, parts: list[Part], first: Snapshot, latest: Snapshot
) -> None:
    """`first` is the clone as it was checked out, and `latest` as it was last seen."""
    log, ledger, trees = copy.task.log, history.ledger, copy.task.trees
    _add_repositories(copy, history, parts)
    scan = own_folder.scan_folder(copy, first, latest)
    now = copy.tree_of(scan.manifest)

    def with_modes(tree: Tree) -> Tree:
        return tree if ledger.identity else _with_modes_of(copy, tree, now)

    synced = {path: history.old.carry(entry) for path, entry in ledger.synced.items()}
    base = with_modes(trees.update(history.tree_of(first), synced))
    files = with_modes(history.tree_of(latest))
    changed = {path for run in ledger.runs for path in run.changes}
    changes = {
        path: change
        for path, change in trees.compare(base, files).items()
        if path in changed and not _is_sparse_change(history, latest, path, change)
    }
    work = trees.take(base, files, changes)
    merged_in = {path: history.old.carry(entry) for path, entry in ledger.applied.items()}
    view = View(base, work, with_modes(trees.update(base, merged_in)), files)
    writes = {path: list(map(history.carry, chain)) for path, chain in ledger.written.items()}
    history.record(view, writes)
    if ledger.branched == _digest(changes):
        log.operations.append(Operation("branch", view))

    unmerged = {it.path + path for it in log.repositories for path in it.left_unmerged}
    log.conflicts = {
        path: entry
        for path in synced
        if (entry := trees.get(now, path)) != synced[path]
        and (path in unmerged or _has_markers(copy, entry))
    }
    own_folder.note_ignored(copy, first, scan, min((it.began for it in ledger.runs), default=0))
    git_dir.show_head(copy.folders.work, copy.folders.git)
    own_folder.finish(copy, ledger, scan)


def _add_repositories(copy: TaskCopy, history: History, parts: list[Part]) -> None:
    for part in parts:
        path, branch = os.fsencode(part.path), os.fsencode(part.branch or "")
        refs = {os.fsencode(name): commit for name, commit in part.refs.items()}
        repository = Repository(path, branch, part.head, refs)
        repository.last_branch, repository.last_head = branch, part.head
        repository.sparse = {} if path else history.ledger.sparse
        copy.task.log.repositories.append(repository)
        copy.layout.repositories[path] = PrivateRepository(_git_dir(copy, part), part.head, refs)
        rules = IgnoreRules(USUALLY_IGNORED) if path else own_folder.rules_of(history.ledger)
        copy.layout.rules[path] = rules


def _git_dir(copy: TaskCopy, part: Part) -> bytes:
    """A worker can have rewritten the file that names a submodule's git folder."""
    if not part.path:
        return b".git"
    pointer = Disk().read(f"{copy.folders.work}/{part.path}.git", 4096)
    named = pointer.removeprefix("gitdir: ").rstrip("\n")
    place = os.path.normpath(os.path.join(part.path, named))
    return os.fsencode(place if place.startswith(".git/modules/") else f"{part.path}.git")


def _is_sparse_change(history: History, latest: Snapshot, path: bytes, change: Change) -> bool:
    """A sparse checkout that is narrowed or widened loses or gains files, and changes none."""
    if change.new is None:
        return path in latest.sparse
    return change.old is None and history.ledger.sparse.get(path) == change.new.blob.hex()


def _with_modes_of(copy: TaskCopy, tree: Tree, present: Tree) -> Tree:
    """Format 1 has no permissions but git's one, so its entries borrow the present ones."""
    borrowed = {}
    for path, change in copy.task.trees.compare(tree, present).items():
        entry, now = change.old, change.new
        if entry and now and stat.S_IFMT(entry.mode) == stat.S_IFMT(now.mode):
            runs = (now.mode & 0o444) >> 2 if entry.mode & stat.S_IXUSR else 0
            is_alike = (entry.mode ^ now.mode) & stat.S_IXUSR == 0
            borrowed[path] = replace(entry, mode=now.mode if is_alike else now.mode & ~0o111 | runs)
    return copy.task.trees.update(tree, borrowed)


def _has_markers(copy: TaskCopy, entry: Entry | None) -> bool:
    if not entry or not stat.S_ISREG(entry.mode):
        return False
    return any(b"<<<<<<< this task" in part for part in copy.task.store.read(entry.blob))


def _digest(changes: Changes) -> bytes:
    """As format 2 computed `Ledger.branched`."""
    shown = sorted((path, as_git(it.new) or ()) for path, it in changes.items() if it.is_shown)
    return hashlib.sha256(repr(shown).encode()).digest()
