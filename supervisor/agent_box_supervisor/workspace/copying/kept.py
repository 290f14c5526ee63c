"""What a task keeps while it has no copy: the ignored paths that it changed, and its inner `.git`s.

Its visible files are in the log, so the rest of its copy can go on to serve another task.
"""

import hashlib
import os
import stat
from contextlib import suppress

from agent_box.core.profiles.files import remove_tree
from agent_box.text.messages import reading as messages
from agent_box_protocol.errors import BoxError

from ...changes.entries import Entry, folders_above
from ...changes.files import look
from ...common.paths import as_text, open_without_links
from ..trash import discard
from . import warm
from .check_out import make_parents, writable_parent
from .layout import CopyFolders, Layout
from .manifest import Kind
from .task_copy import TaskCopy


def put_away(copy: TaskCopy) -> None:
    """Take the copy from its task. Without a manifest it is what a crash left, and is discarded."""
    folders, layout, task = copy.folders, copy.layout, copy.task
    if not os.path.isdir(folders.work):
        return
    manifest = folders.load_manifest() if folders.has_copy else None
    with suppress(FileNotFoundError):
        os.unlink(folders.manifest)
    os.makedirs(folders.kept, exist_ok=True)
    with open_without_links(folders.work.split("/")) as top:
        for path in (*_inner_gits(layout), *layout.kept):
            target = _kept_at(folders, path)
            with suppress(FileNotFoundError, NotADirectoryError), writable_parent(top, path) as at:
                mode = os.lstat(at[1], dir_fd=at[0]).st_mode
                if os.path.lexists(target) and not manifest:
                    continue
                discard(task.home, target)
                if stat.S_ISDIR(mode):  # Moving a folder rewrites its `..`.
                    os.chmod(at[1], mode | stat.S_IRWXU, dir_fd=at[0])
                os.rename(at[1], target, src_dir_fd=at[0])
            if manifest:
                manifest.forget(path)
    for folder in filter(os.path.lexists, (folders.mask, folders.overlay)):
        remove_tree(folder)
    if manifest:
        warm.give(task.home, task.log.top, folders, manifest)
    else:
        discard(task.home, folders.work)


def bring_back(copy: TaskCopy, *, with_gits: bool) -> None:
    """Put what the task kept into its new copy, in place of the user's versions."""
    folders, layout, home = copy.folders, copy.layout, copy.task.home
    for path in () if with_gits else _inner_gits(layout):
        discard(home, _kept_at(folders, path))
    with open_without_links(folders.work.split("/")) as top:
        for path in (*layout.kept, *(_inner_gits(layout) if with_gits else ())):
            is_there = os.path.lexists(source := _kept_at(folders, path))
            # If the user now has a file where its parent was, it waits for a later copy.
            with suppress(FileNotFoundError, NotADirectoryError):
                if is_there:
                    make_parents(top, path)
                with writable_parent(top, path) as (folder, name):
                    discard(home, os.fsdecode(b"/proc/self/fd/%d/%s" % (folder, name)))
                    if is_there:
                        os.rename(source, name, dst_dir_fd=folder)
    for path, is_shared in layout.kept.items():
        inside = [it for it in layout.shared if path in (it, *folders_above(it))]
        layout.shared = {it: kind for it, kind in layout.shared.items() if it not in inside}
        layout.shared |= {path: Kind.SHARED} if is_shared else {}


def keep(layout: Layout, root: bytes) -> None:
    """The task has changed something at or below the ignored path `root`."""
    if root not in layout.kept and layout.kept.keys().isdisjoint(folders_above(root)):
        inside = root + b"/"
        layout.kept = {path: it for path, it in layout.kept.items() if not path.startswith(inside)}
        layout.kept[root] = root in layout.shared


def locate(folders: CopyFolders, layout: Layout, path: bytes) -> tuple[str, bytes]:
    """A folder on the host, and the way from it to the task's version of an ignored path."""
    root = next((it for it in (path, *folders_above(path)) if it in layout.kept), None)
    if folders.has_copy or root is None:
        return folders.work, path
    return folders.kept, os.fsencode(os.path.basename(_kept_at(folders, root))) + path[len(root) :]


def read_ignored(copy: TaskCopy, path: bytes) -> Entry | None:
    """Put the task's version of an ignored file into the store. `path` starts at its folder."""
    if copy.task.log.ignored[path].is_deletion:
        return None
    folder, inside = locate(copy.folders, copy.layout, copy.task.prefix + path)
    with open_without_links(folder.split("/")) as top:
        entry = look(top, inside, copy.task.store)
    if not entry or entry.is_unread or entry.is_folder:
        raise BoxError("not_found", messages.NO_SUCH_FILE(path=as_text(path), folder=folder))
    return entry


def _inner_gits(layout: Layout) -> list[bytes]:
    return [path + b".git" for path in layout.repositories if path]


def _kept_at(folders: CopyFolders, path: bytes) -> str:
    return os.path.join(folders.kept, hashlib.sha256(path).hexdigest()[:24])
