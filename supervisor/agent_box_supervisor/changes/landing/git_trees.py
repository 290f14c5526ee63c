"""Git's own trees in the user's repository. No index or file of theirs changes here."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from agent_box.text.messages import commits as messages
from agent_box.text.messages import landing
from agent_box_protocol.errors import BoxError

from ..entries import Changes, Entry
from ..files import write_files
from ..git.scripts import failure, users_script, write_list
from ..log import Repository
from ..task import TaskChanges
from ..upstream import commit_changes

_TREE_WITH = users_script("tree_with.sh", __file__)
_SET_REF = users_script("set_ref.sh", __file__)
_REMOTE_STATE = users_script("remote_state.sh", __file__)
_MERGE_TREES = users_script("merge_trees.sh", __file__)

Files = Mapping[bytes, Entry | None]  # by paths as in the task's trees; None for no file


class MergedTrees(NamedTuple):
    tree: str  # It has their version of each conflict.
    ours: str  # our side's tree
    conflicts: list[bytes]  # from the top of the repository


def top_repository(task: TaskChanges) -> Repository:
    """Raises `BoxError` if the task's folder lay in none."""
    if found := next((it for it in task.log.repositories if not it.path), None):
        return found
    raise BoxError("invalid", landing.NO_REPOSITORY(folder=task.log.folder))


def in_repository(task: TaskChanges, argv: Sequence[str], *scratch: str | Path) -> bytes:
    """What a script prints that may write the user's repository. Raises `BoxError`."""
    done = task.git.in_project(task.log.top, argv, *scratch, writable=True)
    if done.exit_code:
        raise failure(task.log.top, done.stderr)
    said = done.stderr.decode(errors="replace").splitlines()
    if refused := [line for line in said if line.startswith("Ignoring path")]:
        raise BoxError("invalid", messages.NAME_NOT_ALLOWED_IN_GIT(said=refused[0]))
    return done.stdout


def tree_with(task: TaskChanges, start: str, files: Files) -> str:
    """The tree of the commit or tree `start`, with `files` as `git add` would store them."""
    present = {task.prefix + path: entry for path, entry in files.items() if entry}
    with task.git.scratch() as folder:
        write_files(task.store, present, folder / "files")
        write_list(folder / "add", present)
        write_list(folder / "remove", (task.prefix + path for path in files if not files[path]))
        return in_repository(task, [*_TREE_WITH, start, str(folder)], folder).decode().strip()


def set_ref(task: TaskChanges, ref: bytes, commit: str, *, old: str | None = None) -> None:
    """With `old`, only from that commit. If `old` is empty, the ref must be new."""
    in_repository(task, [*_SET_REF, os.fsdecode(ref), commit, *(() if old is None else (old,))])


def remote_state(task: TaskChanges, branch: str) -> tuple[int, dict[str, str]]:
    """How many commits of `branch` are unpushed, and the commit of each remote-tracking ref."""
    said = in_repository(task, [*_REMOTE_STATE, f"refs/heads/{branch}"])
    count, *lines = map(os.fsdecode, said.splitlines())
    return int(count), {ref: commit for commit, ref in (it.split(" ", 1) for it in lines)}


def merge_git_trees(task: TaskChanges, start: str, ours: str, theirs: str) -> MergedTrees:
    said = in_repository(task, [*_MERGE_TREES, start, ours, theirs])
    tree, our_tree, *conflicts = said.split(b"\0")[:-1]
    return MergedTrees(tree.decode(), our_tree.decode(), conflicts)


def differences(task: TaskChanges, old: str, new: str) -> Changes:
    """The files in the task's folder that differ between two trees, as they are checked out."""
    return commit_changes(task, top_repository(task), old, new).files if old != new else {}


def files_at(task: TaskChanges, commit: str, paths: Iterable[bytes]) -> Files:
    """These files as a checkout of `commit` has them."""
    missing: Files = dict.fromkeys(paths)
    found = differences(task, tree_with(task, commit, missing), commit) if missing else {}
    return {path: found[path].new if path in found else None for path in missing}
