"""What the user's own commits changed, and keeping such commits out of a task's diff."""

import os
from typing import NamedTuple

from ..common.paths import open_without_links
from .commits import folder_of_repository
from .entries import Change, Changes, file_of, folders_above, split
from .files import look
from .git.scripts import failure, sections, users_script
from .log import Repository
from .rebasing import drop_upstream
from .task import TaskChanges

_COMMIT_CHANGES = users_script("commit_changes.sh")
_FIND_UPSTREAM = users_script("find_upstream.sh")


class CommitChanges(NamedTuple):
    files: Changes  # as they are checked out, with paths as in the task's trees
    submodules: dict[bytes, str]  # the new commit of each, by its `Repository.path`


def commit_changes(task: TaskChanges, repository: Repository, old: str, new: str) -> CommitChanges:
    """The changes from one commit of the user's repository to another. Raises `BoxError`."""
    folder, files = folder_of_repository(task.log, repository.path), {}
    with task.git.scratch() as out:
        done = task.git.in_project(
            task.log.top, [*_COMMIT_CHANGES, folder, old, new, str(out)], out
        )
        if done.exit_code:
            raise failure(folder, done.stderr)
        said = sections(done.stdout)
        left_out = {it for path in repository.sparse for it in (path, *folders_above(path))}
        with open_without_links(str(out).split("/")) as top:
            for path in said["paths"]:
                whole = repository.path + path
                if not whole.startswith(task.prefix) or b".." in path.split(b"/"):
                    continue
                name, parent = whole.removeprefix(task.prefix), split(path)[0][:-1]
                is_sparse = path in left_out or (
                    parent in left_out and not task.trees.get(task.view.base, split(name)[0][:-1])
                )
                if not is_sparse:
                    sides = (look(top, side + path, task.store) for side in (b"old/", b"new/"))
                    files[name] = Change(*map(file_of, sides))
    moved = (record.split(b" ", 1) for record in said["submodules"])
    return CommitChanges(
        files, {repository.path + path + b"/": tip.decode() for tip, path in moved}
    )


def leave_out_upstream(task: TaskChanges) -> None:
    """If the worker pulled commits that the user has since pulled too, move the diff's base."""
    log = task.log
    arrived = {move.repository for move in log.arrivals()}
    for repository in log.repositories:
        if not (repository.upstream and repository.head) or repository.path in arrived:
            continue
        folder = folder_of_repository(log, repository.path)
        if not os.path.isdir(folder):
            continue
        argv = [*_FIND_UPSTREAM, folder, repository.head, *repository.upstream]
        if found := task.git.in_project(log.top, argv).stdout.decode().split():
            commit, fork = found
            # A worker that switched branch also left the commits that only the first branch has.
            old = fork if repository.last_branch == repository.branch else repository.head
            drop_upstream(task, commit_changes(task, repository, old, commit).files)
            repository.head = commit
            del repository.upstream[repository.upstream.index(commit) :]
