"""What a task keeps while it has no copy: the ignored paths that it changed, and its inner `.git`s.

Its visible files are in the log, so the rest of its copy can go on to serve another task. Like
an overlay's upper layer, a kept folder holds only the task's own files, and the next copy has the
user's current ones between them.
"""

import hashlib
import os
import stat
from contextlib import suppress

from agent_box.core.profiles.files import remove_tree
from agent_box.core.settings.home import Home
from agent_box.text.messages import reading as messages
from agent_box_protocol.errors import BoxError

from ...changes.entries import Entry, folders_above, split
from ...changes.files import look
from ...common.paths import as_text, open_without_links
from ..listing import stamp
from ..trash import discard
from . import warm
from .fill import make_parents, writable_parent
from .layout import CopyFolders, Layout
from .manifest import Kind, Manifest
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
    _make_movable(None, os.fsencode(folders.work))
    with open_without_links(folders.work.split("/")) as top:
        for path in (*_inner_gits(layout), *layout.kept):
            target = kept_at(folders, path)
            if manifest:
                _remove_users_files(top, manifest, path)
            with suppress(FileNotFoundError, NotADirectoryError), writable_parent(top, path) as at:
                os.lstat(at[1], dir_fd=at[0])
                if os.path.lexists(target) and not manifest:
                    continue
                discard(task.home, target)
                _make_movable(*at)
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
    """Put what the task kept into its new copy, over the user's versions."""
    folders, layout, home = copy.folders, copy.layout, copy.task.home
    for path in () if with_gits else _inner_gits(layout):
        discard(home, kept_at(folders, path))
    _drop_applied(copy)
    with open_without_links(folders.work.split("/")) as top:
        for path in layout.removed:
            _clear(home, top, path)
        for path in (*layout.kept, *(_inner_gits(layout) if with_gits else ())):
            is_read_only = path in layout.shared and not layout.has_overlay
            if is_read_only or not os.path.lexists(source := kept_at(folders, path)):
                continue
            if layout.kept.get(path):
                _clear(home, top, path)  # The user's files show through instead.
            # If the user now has a file where its parent was, it waits for a later copy.
            with suppress(FileNotFoundError, NotADirectoryError):
                make_parents(top, path)
                _lay_over(home, source, top, path)
    layout.shared = {it: kind for it, kind in layout.shared.items() if not is_removed(layout, it)}
    layout.shared |= {path: Kind.SHARED for path, is_shared in layout.kept.items() if is_shared}
    if layout.has_overlay:
        layout.kept = {path: path in layout.shared for path in layout.kept}


def keep(layout: Layout, root: bytes) -> None:
    """The task has changed something at or below the ignored path `root`."""
    if root not in layout.kept and layout.kept.keys().isdisjoint(folders_above(root)):
        inside = root + b"/"
        layout.kept = {path: it for path, it in layout.kept.items() if not path.startswith(inside)}
        layout.kept[root] = root in layout.shared


def note_removal(layout: Layout, manifest: Manifest, root: bytes, path: bytes) -> None:
    """The task has removed the file `path`, and perhaps a folder above it, at or below `root`."""
    if root not in layout.shared:
        inside = (it for it in folders_above(path) if len(it) >= len(root))
        gone = [it for it in inside if it + b"/" not in manifest.folders]
        layout.removed.add(gone[-1] if gone else path)


def is_removed(layout: Layout, path: bytes) -> bool:
    return not layout.removed.isdisjoint((path, *folders_above(path)))


def locate(folders: CopyFolders, layout: Layout, path: bytes) -> tuple[str, bytes]:
    """A folder on the host, and the way from it to the task's version of an ignored path."""
    root = next((it for it in (path, *folders_above(path)) if it in layout.kept), None)
    if folders.has_copy or root is None:
        return folders.work, path
    return folders.kept, os.fsencode(os.path.basename(kept_at(folders, root))) + path[len(root) :]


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


def _remove_users_files(top: int, manifest: Manifest, root: bytes) -> None:
    """Remove what is still as it came from the user's folder, at and below `root`."""
    parent, name = split(root)
    found = [(parent, {n: it for n, it in manifest.items(parent).items() if n == name})]
    for folder, items in found:
        inner = (folder + name + b"/" for name, it in items.items() if it.entry.is_folder)
        found += [(path, manifest.items(path)) for path in inner]
    for folder, items in reversed(found):
        with suppress(OSError), writable_parent(top, folder + b".") as (fd, _):
            for name, item in items.items():
                with suppress(OSError):
                    if item.is_users and item.stamp == stamp(os.lstat(name, dir_fd=fd)):
                        (os.rmdir if item.entry.is_folder else os.unlink)(name, dir_fd=fd)


def _drop_applied(copy: TaskCopy) -> None:
    """An ignored file that the user has taken is theirs from then on."""
    task, layout = copy.task, copy.layout
    if not layout.kept:
        return
    waiting = {task.prefix + it for path in task.log.ignored for it in (path, *folders_above(path))}
    for path in {task.prefix + path for path in task.writes()} - waiting:
        layout.removed -= {path, *folders_above(path)} - waiting
        folder, inside = locate(copy.folders, layout, path)
        if folder == copy.folders.kept:
            with (
                suppress(OSError),
                open_without_links(folder.split("/")) as top,
                writable_parent(top, inside) as (parent, name),
            ):
                os.unlink(name, dir_fd=parent)


def _lay_over(home: Home, source: str, top: int, root: bytes) -> None:
    """Move `source` to `root`, or into the folder that is there. A kill leaves `source` whole."""
    folder, own = map(os.fsencode, os.path.split(source))
    with open_without_links(os.fsdecode(folder).split("/")) as kept:
        with writable_parent(top, root) as (target, name):
            if not (_is_folder(kept, own) and _is_folder(target, name)):
                _clear(home, top, root)
                os.rename(source, name, dst_dir_fd=target)
                return
        pending = [b"/"]
        while pending:
            below = pending.pop()
            with (
                writable_parent(kept, own + below + b".") as (tasks, _),
                writable_parent(top, root + below + b".") as (target, _),
            ):
                for name in map(os.fsencode, os.listdir(tasks)):
                    if not _is_folder(tasks, name):
                        _clear(home, top, root + below + name)
                        os.link(
                            name, name, src_dir_fd=tasks, dst_dir_fd=target, follow_symlinks=False
                        )
                        continue
                    if not _is_folder(target, name):
                        _clear(home, top, root + below + name)
                        os.mkdir(name, dir_fd=target)
                    mode = os.lstat(name, dir_fd=tasks).st_mode
                    os.chmod(name, stat.S_IMODE(mode), dir_fd=target)
                    pending.append(below + name + b"/")
    discard(home, source)


def _clear(home: Home, top: int, path: bytes) -> None:
    with suppress(FileNotFoundError, NotADirectoryError), writable_parent(top, path) as (fd, name):
        if _make_movable(fd, name):
            discard(home, os.fsdecode(b"/proc/self/fd/%d/%s" % (fd, name)))
        else:
            os.unlink(name, dir_fd=fd)


def _is_folder(parent: int, name: bytes) -> bool:
    with suppress(FileNotFoundError):
        return stat.S_ISDIR(os.lstat(name, dir_fd=parent).st_mode)
    return False


def _make_movable(parent: int | None, name: bytes) -> bool:
    """Moving a folder rewrites its `..`. Returns whether it is a folder."""
    mode = os.lstat(name, dir_fd=parent).st_mode
    if stat.S_ISDIR(mode):
        os.chmod(name, mode | stat.S_IRWXU, dir_fd=parent)
    return stat.S_ISDIR(mode)


def _inner_gits(layout: Layout) -> list[bytes]:
    return [path + b".git" for path in layout.repositories if path]


def kept_at(folders: CopyFolders, path: bytes) -> str:
    return os.path.join(folders.kept, hashlib.sha256(path).hexdigest()[:24])
