"""Writes a tree's files into a copy that no worker is using. It may be repeated after a crash."""

import os
import stat
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass

from msgspec.structs import replace

from ...changes.entries import Entry, split
from ...changes.files import write_entry
from ...changes.log import Operation
from ...common.paths import open_without_links
from .fill import make_parents, writable_parent
from .manifest import Manifest
from .task_copy import TaskCopy

IN_THE_WAY = b".agent-box-kept"


@dataclass
class _AsInTheLog:
    """For a scan after our own writes, when the log already says which files are visible."""

    copy: TaskCopy

    def ignored(self, paths: list[bytes]) -> Collection[bytes]:
        kept = self.copy.layout.kept
        return {path for path in paths if path in kept and not self._wanted(path)}

    def is_forced(self, path: bytes) -> bool:
        return self._wanted(path) is not None

    def tree_mode(self, path: bytes, mode: int, old: Entry | None) -> int:
        wanted = self._wanted(path)
        return wanted.mode if wanted and stat.S_IFMT(wanted.mode) == stat.S_IFMT(mode) else mode

    def _wanted(self, path: bytes) -> Entry | None:
        task = self.copy.task
        if not path.startswith(task.prefix):
            return None
        return task.trees.get(task.view.files, path.removeprefix(task.prefix))


def check_out(copy: TaskCopy, manifest: Manifest) -> Manifest:
    """Make the copy's visible files those of the log's latest view. Returns its new manifest."""
    task, visibility = copy.task, _AsInTheLog(copy)
    manifest = copy.scan(manifest, visibility).manifest
    changes = task.trees.compare(copy.tree_of(manifest), task.view.files)
    wanted = {task.prefix + path: change.new for path, change in changes.items()}
    if wanted:
        write_files(copy, wanted)
        doubted = {split(path)[0] for path in wanted}
        manifest = copy.scan(manifest, visibility, doubted=doubted).manifest
    # A folder stays if it holds ignored files, and that must not look like a worker's doing.
    if (files := copy.tree_of(manifest)) != task.view.files:
        task.log.operations.append(Operation("refresh", replace(task.view, files=files)))
    return manifest


def write_files(copy: TaskCopy, wanted: dict[bytes, Entry | None]) -> None:
    """Paths start at the copy's top."""
    wanted = {path: it for path, it in wanted.items() if not (it and it.is_unread)}
    with open_without_links(copy.folders.work.split("/")) as top:
        for path in sorted(wanted, reverse=True):
            copy.keep_going()
            copy.layout.shared.pop(path, None)
            _make_room(top, path, wanted[path])
        for path, entry in sorted(wanted.items()):
            copy.keep_going()
            if entry:
                make_parents(top, path)
                with writable_parent(top, path) as (folder, name):
                    if entry.is_folder:
                        with suppress(FileExistsError):
                            os.mkdir(name, dir_fd=folder)
                        os.chmod(name, stat.S_IMODE(entry.mode), dir_fd=folder)
                    else:
                        write_entry(copy.task.store, entry, name, folder)


def _make_room(top: int, path: bytes, wanted: Entry | None) -> None:
    with (
        suppress(FileNotFoundError, NotADirectoryError),
        writable_parent(top, path) as (folder, name),
    ):
        if not stat.S_ISDIR(os.lstat(name, dir_fd=folder).st_mode):
            os.unlink(name, dir_fd=folder)
        elif not (wanted and wanted.is_folder):
            try:
                os.rmdir(name, dir_fd=folder)
            except OSError:
                if wanted:
                    other = b"%s%s-%s" % (name[:200], IN_THE_WAY, os.urandom(3).hex().encode())
                    os.rename(name, other, src_dir_fd=folder, dst_dir_fd=folder)
