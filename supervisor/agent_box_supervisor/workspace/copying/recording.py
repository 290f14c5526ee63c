"""Puts what has changed in a copy into its task's log, as the doing of whoever had the copy."""

import os
from collections.abc import Container
from contextlib import suppress
from dataclasses import dataclass, field

from msgspec.structs import replace

from agent_box.text.messages import copies as messages
from agent_box.text.messages.disk import NO_ROOM_TO_RECORD
from agent_box.text.messages.servers import FILES_ARE_THE_SERVERS

from ...changes.entries import Changes, Entry, folders_above, some, split
from ...changes.files import folder_of, look
from ...changes.log import IgnoredChange, Operation
from ...changes.verdicts import outdate
from ...common.paths import open_without_links
from . import around, kept, leftovers, of_servers
from .check_out import write_files
from .dependencies import is_cache
from .git import git_dir
from .git.inspection import Inspection
from .manifest import Kind
from .scan import Scan, Touched
from .source import stamp_as_blob
from .task_copy import TaskCopy


@dataclass
class Recorded:
    touched: dict[bytes, Touched] = field(default_factory=dict)  # by paths from the copy's top
    warnings: list[str] = field(default_factory=list)


def record(copy: TaskCopy, *, is_live: bool = False) -> Recorded:
    """With `is_live` a worker is still running, so this only looks, and nothing is saved."""
    task, log, inspection = copy.task, copy.task.log, Inspection(copy.git)
    worker, kind = log.running or (0, "work")
    if not is_live:
        inspection.read_repositories()
    forced = (task.prefix + path for path in log.ignored)
    doubted = {split(path)[0] for path in forced if inspection.is_forced(path)}
    scan = copy.scan(copy.folders.load_manifest(), inspection, doubted=doubted, is_live=is_live)
    files = copy.tree_of(scan.manifest)
    if not is_live:
        _read_users_large_files(copy, task.trees.compare(task.view.files, files))
    changes = task.trees.compare(task.view.files, files)
    touched = {*scan.touched, *(task.prefix + path for path in changes)}
    servers = of_servers.outermost(task, touched) if kind == "work" else {}
    inside = {path: it for path, it in scan.touched.items() if path.startswith(task.prefix)}
    work = {path: it for path, it in inside.items() if kind == "work" and path not in servers}
    left_out = {path for path in changes if task.prefix + path in servers}
    if kind == "side_effects":
        around.note_set_up(copy, scan.manifest)
    if changes or log.running:
        task.record_run(kind, worker, files, left_out | _sparse_changes(copy, inspection, changes))
    warnings = inspection.warnings + _note_ignored(copy, scan, worker, work)
    if tops := {servers[task.prefix + path] for path in left_out}:
        warnings.append(FILES_ARE_THE_SERVERS(files=some(tops)))
    ignored = (path for path, it in work.items() if it.root and it.kind != Kind.GIT)
    if not all(map(is_cache, ignored)):
        outdate(log)
    log.unreadable = scan.unreadable
    warnings += [NO_ROOM_TO_RECORD(files=some(scan.unstored))] if scan.unstored else []
    if not is_live:
        if kind == "work":
            leftovers.note(copy, scan.touched)
        was_running, log.running, log.of_servers = log.running, None, None
        _mend(copy, scan)
        if was_running or scan.touched or scan.damaged or inspection.indexes:
            git_dir.show_head(copy.folders.work, copy.folders.git)
            copy.save(scan.manifest)
    return Recorded(work, warnings)


def _read_users_large_files(copy: TaskCopy, changes: Changes) -> None:
    """Store the user's version of each large file that a worker changed, if it is as it was."""
    task, found = copy.task, dict[bytes, Entry | None]()
    unread = {path: it.old for path, it in changes.items() if it.old and it.old.is_unread}
    for path, old in unread.items():
        with suppress(OSError), open_without_links(task.log.folder.split("/")) as top:
            entry = look(top, path, task.store)
            with folder_of(top, path) as (folder, name):
                if entry and stamp_as_blob(os.lstat(name, dir_fd=folder)) == old.blob:
                    found[path] = replace(entry, mode=old.mode)
    if found:
        view, names = task.view, ("base", "work", "applied", "files")
        trees = {name: task.trees.update(getattr(view, name), found) for name in names}
        task.log.operations.append(Operation("refresh", replace(view, **trees)))


def _sparse_changes(copy: TaskCopy, inspection: Inspection, changes: Changes) -> set[bytes]:
    """A sparse checkout that is narrowed or widened loses or gains files, and changes none."""
    task, found = copy.task, set()
    for path, change in changes.items():
        whole = task.prefix + path
        if change.new is None and inspection.is_left_out(whole):
            found.add(path)
        elif change.old is None and change.new:
            blobs = (it.sparse.get(whole.removeprefix(it.path)) for it in task.log.repositories)
            found |= {path} if change.new.blob.hex() in blobs else set()
    return found.union(*map(folders_above, found))


def _note_ignored(copy: TaskCopy, scan: Scan, worker: int, work: Container[bytes]) -> list[str]:
    """Changes to ignored files stay in the task. Returns the warnings that name them."""
    task, log = copy.task, copy.task.log
    named: dict[Kind, list[bytes]] = {Kind.IGNORED: [], Kind.MASKED: [], Kind.GIT: []}
    for whole, touched in scan.touched.items():
        path = whole.removeprefix(task.prefix)
        if touched.root is None:
            if whole.startswith(task.prefix):
                log.ignored.pop(path, None)
            continue
        kept.keep(copy.layout, touched.root)
        if touched.how == "deleted":
            kept.note_removal(copy.layout, scan.manifest, touched.root, whole)
        if whole not in work:
            continue
        log.ignored_counts[worker] = log.ignored_counts.get(worker, 0) + (touched.kind != Kind.GIT)
        is_deletion = touched.how == "deleted"
        if is_deletion and not os.path.lexists(os.path.join(os.fsencode(log.top), whole)):
            log.ignored.pop(path, None)
        elif not touched.is_rebuilt:
            since_ns = log.ignored[path].since_ns if path in log.ignored else copy.layout.since_ns
            log.ignored[path] = IgnoredChange(is_deletion, since_ns)
            named.get(touched.kind, named[Kind.IGNORED]).append(path)
    wordings = {
        Kind.IGNORED: messages.IGNORED_CHANGES_STAY,
        Kind.MASKED: messages.SECRET_FILE_CHANGES_STAY,
        Kind.GIT: messages.NEW_REPOSITORY_STAYS,
    }
    if log.folder == copy.folders.work:
        return []  # Everything in a scratch folder stays there.
    return [
        wordings[kind](task=task.id, files=some(paths)) for kind, paths in named.items() if paths
    ]


def _mend(copy: TaskCopy, scan: Scan) -> None:
    """Write the files again whose content a power cut kept from reaching the disk."""
    if scan.damaged:
        items = (scan.manifest.items(split(path)[0])[split(path)[1]] for path in scan.damaged)
        write_files(copy, {path: it.entry for path, it in zip(scan.damaged, items, strict=True)})
