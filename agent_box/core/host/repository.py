"""Finds the git metadata that belongs to a writable folder.

An earlier worker may have written the folder's `.git` file, so metadata elsewhere is only
accepted when it points back at the folder.
"""

import os
from collections.abc import Iterator
from dataclasses import dataclass

from .disk import Disk, ResolvedPath
from .git_config import entries
from .paths import within

# What makes git run a program, or look for its settings somewhere else.
SENSITIVE = ("config", "hooks", "commondir", "config.worktree")

# Each costs about five mounts. Changes to the others are still reported afterwards.
MAX_GUARDED_SUBMODULES = 32


@dataclass(frozen=True)
class Repository:
    folder: str
    git_dir: str
    common_dir: str  # differs from `git_dir` in a linked worktree
    guarded: tuple[str, ...]  # to be read-only
    reflogs: str | None = None  # the folder of the branches' logs, if there is one


def find_repository(disk: Disk, folder: str) -> Repository | None:
    entry = f"{folder}/.git"
    if disk.is_dir(entry):
        git_dir = common_dir = entry
    elif pointer := disk.read(entry, 4096):
        git_dir = _resolve(disk, folder, pointer.removeprefix("gitdir: "))
        back = _resolve(disk, git_dir, disk.read(f"{git_dir}/gitdir", 4096))
        above, name = os.path.split(os.path.dirname(git_dir))
        if name == "worktrees" and back == entry:
            common_dir = above
        elif within(git_dir, folder) or _work_tree(disk, git_dir) == folder:
            common_dir = git_dir
        else:
            return None
        if not disk.mode(f"{common_dir}/HEAD") or not disk.is_dir(f"{common_dir}/objects"):
            return None
    else:
        return None

    owners = list(dict.fromkeys((common_dir, git_dir)))
    modules = [found for owner in owners for found in _modules(disk, f"{owner}/modules")]
    modules = modules[:MAX_GUARDED_SUBMODULES]
    paths = [f"{owner}/{name}" for owner in owners + modules for name in SENSITIVE]
    trees = [folder, *(_work_tree(disk, module) for module in modules)]
    pointers = [f"{tree}/.git" for tree in trees if tree and within(tree, folder)]
    guarded = [path for path in paths if disk.is_file(path) or disk.is_dir(path)]
    guarded += [path for path in (*pointers, f"{git_dir}/gitdir") if disk.is_file(path)]
    logs = f"{common_dir}/logs/refs/heads"
    is_there = disk.follow(logs).real == logs and disk.is_dir(logs)
    return Repository(folder, git_dir, common_dir, tuple(guarded), logs if is_there else None)


def claimed_git_dirs(disk: Disk, folder: str) -> list[str]:
    """Where git would look for the metadata of `folder`, and the `.git` file that says so.

    Nothing vouches for these paths, so they are fit to be protected, and never to be shown.
    """
    git_dir = disk.follow(f"{folder}/.git").real
    if pointer := disk.read(git_dir, 4096):
        git_dir = _resolve(disk, folder, pointer.removeprefix("gitdir: "))
    common_dir = _resolve(disk, git_dir, disk.read(f"{git_dir}/commondir", 4096))
    found = [path for path in dict.fromkeys((common_dir, git_dir)) if disk.mode(f"{path}/HEAD")]
    return [*found, f"{folder}/.git"] if disk.is_file(f"{folder}/.git") else found


def worktree_pointers(disk: Disk, common_dir: str) -> Iterator[ResolvedPath]:
    """The `.git` file of each linked worktree that is still there, those of submodules too."""
    for owner in git_dirs(disk, common_dir):
        for name in disk.names(f"{owner}/worktrees"):
            git_dir = f"{owner}/worktrees/{name}"
            written = disk.read(f"{git_dir}/gitdir", 4096).rstrip("\r\n")
            pointer = disk.follow(os.path.join(git_dir, written))
            # A worker may have written `gitdir`, so it counts only if it names a `.git` file.
            if pointer.real.endswith("/.git") and disk.read(pointer.real, 8) == "gitdir: ":
                yield pointer


def git_dirs(disk: Disk, git_dir: str) -> Iterator[str]:
    """`git_dir`, and the metadata of its linked worktrees and submodules."""
    linked = [f"{git_dir}/worktrees/{name}" for name in disk.names(f"{git_dir}/worktrees")]
    for owner in (git_dir, *filter(disk.is_dir, linked)):
        yield owner
        yield from _modules(disk, f"{owner}/modules")


def _modules(disk: Disk, top: str) -> Iterator[str]:
    """A submodule's name may hold slashes, and it may have submodules of its own."""
    pending = [top]
    while pending:
        folder = pending.pop()
        if folder != top and disk.is_dir(folder) and disk.mode(f"{folder}/HEAD"):
            yield folder
            pending.append(f"{folder}/modules")
        else:
            pending += [f"{folder}/{name}" for name in reversed(disk.names(folder))]


def _work_tree(disk: Disk, git_dir: str) -> str | None:
    named = dict(entries(disk.read(f"{git_dir}/config"))).get("core.worktree")
    return _resolve(disk, git_dir, named) if named else None


def _resolve(disk: Disk, folder: str, written: str) -> str:
    return disk.follow(os.path.join(folder, written.rstrip("\r\n"))).real
