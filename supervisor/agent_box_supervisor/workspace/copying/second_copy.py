"""Fills a second copy of a task, in a folder that is laid out like the task's own.

The functions that make the task's copy serve here too, because they are given a log and a layout of
which nothing is ever saved.
"""

import dataclasses
import os
from collections.abc import Collection

from msgspec.structs import replace

from agent_box.core.launch.task_home import OWN_FOLDER
from agent_box.core.profiles.files import remove_tree

from ...changes.entries import Entry
from ...changes.log import EMPTY, Tree
from . import kept, making, warm
from .check_out import write_files
from .duplicating import duplicate
from .layout import Layout
from .task_copy import TaskCopy

# All of a git folder that tells what is committed and staged, and none of what runs programs.
_HISTORY = ("objects", "refs", "packed-refs", "reftable", "HEAD", "index")


def make_second_copy(
    copy: TaskCopy,
    place: str,
    tree: Tree | None,
    *,
    with_leftovers: bool,
    with_commits: bool,
    with_secrets: bool,
) -> None:
    """The user's folder as it is now, with `tree` as the visible files of the task's part."""
    os.makedirs(place, 0o700)
    second = _at(copy, place)
    second.layout = layout = Layout(copy.task.log.top, b"" if tree is None else copy.layout.shown)
    if with_leftovers:
        layout.kept, layout.removed = copy.layout.kept.copy(), copy.layout.removed.copy()
        os.mkdir(second.folders.kept)
        for root in layout.kept:
            folder, path = kept.locate(copy.folders, copy.layout, root)
            duplicate(folder, path, kept.kept_at(second.folders, root), copy.keep_going)
        own = os.fsencode(OWN_FOLDER)
        duplicate(copy.task.git.task_folder, own, f"{place}/{OWN_FOLDER}", copy.keep_going)
    if copy.task.log.folder == copy.folders.work:
        os.mkdir(second.folders.work)  # A scratch task has no folder of the user's.
        kept.bring_back(second, with_gits=False)
        _write_tree(second, EMPTY, tree or EMPTY)
    else:
        source, users_tree = second.snapshot(second.describe_top()[0], with_secrets=with_secrets)
        second.folders.save_manifest(making.fill(second, source, []))
        kept.bring_back(second, with_gits=False)
        layout.has_overlay = bool(layout.shared) and second.can_overlay
        making.cover_secrets(second, source)
        _write_tree(second, users_tree, users_tree if tree is None else tree)
        making.make_repositories(second, source, with_secrets=with_secrets)
        if with_commits and b"" in layout.repositories and b"" in copy.layout.repositories:
            _take_history(copy, second)
        copy.task.store.commit()
    second.folders.save_layout(layout)


def keep_warm(copy: TaskCopy, place: str) -> None:
    """Let the next task have the files of a second copy that nothing uses any more."""
    second = _at(copy, place)
    if second.folders.has_copy:
        manifest = second.scan(second.folders.load_manifest(), _AllIgnored()).manifest
        copy.task.store.commit()
        warm.give(copy.task.home, copy.task.log.top, second.folders, manifest)


class _AllIgnored:
    """No new file is worth reading: the next task's fill removes it."""

    def ignored(self, paths: list[bytes]) -> Collection[bytes]:
        return set(paths)

    def is_forced(self, path: bytes) -> bool:
        return False

    def tree_mode(self, path: bytes, mode: int, old: Entry | None) -> int:
        return mode


def _at(copy: TaskCopy, place: str) -> TaskCopy:
    task = copy.task
    git = dataclasses.replace(task.git, task_folder=place)
    return TaskCopy(dataclasses.replace(task, git=git, log=replace(task.log)), copy.keep_going)


def _write_tree(second: TaskCopy, present: Tree, wanted: Tree) -> None:
    changes = second.task.trees.compare(present, wanted)
    write_files(second, {second.task.prefix + path: it.new for path, it in changes.items()})


def _take_history(copy: TaskCopy, second: TaskCopy) -> None:
    """The task's objects borrow from its own pools, so those are shown too."""
    for name in _HISTORY:
        remove_tree(target := f"{second.folders.git}/{name}")
        duplicate(copy.folders.git, os.fsencode(name), target, copy.keep_going)
    second.layout.pools = list(dict.fromkeys([*second.layout.pools, *copy.layout.pools]))
