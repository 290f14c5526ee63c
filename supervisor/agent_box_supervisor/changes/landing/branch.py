"""`apply --branch`: the commits that a new branch of the user's is to have, and making its ref."""

import os
from typing import NamedTuple

from agent_box.text.messages import commits as messages
from agent_box_protocol.errors import BoxError

from ...common.paths import as_text
from ..adjacent import merge_closely
from ..commits import commits_folder, folder_of_repository
from ..entries import Entry, file_of, some
from ..git.scripts import failure, users_script
from ..log import Operation, RefMove, Repository
from ..review import doubts
from ..selection import Selection
from ..task import TaskChanges
from .drafts import Draft
from .git_trees import differences, set_ref, top_repository, tree_with
from .merge import in_other_repositories, not_yet_on
from .target import look_at

_BRANCH_COMMITS = users_script("branch_commits.sh", __file__)
_FIELDS = 7  # that it prints of each commit


class BranchPlan(NamedTuple):
    top: str  # of the user's repository
    ref: bytes
    began: str  # the commit that the task began from
    commits: dict[str, Draft]  # the worker's own, parents first
    last: str  # the latest of those, or else `began`
    rest: str | None  # the tree with what the worker left uncommitted, if it left any
    files: list[str]
    is_whole: bool  # The branch has all of the task's work.
    warnings: list[str]


def plan_branch(task: TaskChanges, selection: Selection, name: str) -> BranchPlan | None:
    """The whole task keeps the worker's commits. Selected paths make one commit of their own.

    None if there is nothing to put on a branch. Raises `BoxError`.
    """
    selection.refuse_unmatched(changes := task.changes())
    changes = {path: it for path, it in selection.of(changes).items() if it.is_shown}
    log, whole = task.log, not selection.paths
    repository = next((it for it in log.repositories if not it.path), None)
    if not (repository and repository.head):
        raise BoxError("invalid", messages.NO_COMMIT_TO_BRANCH_FROM(folder=log.folder))
    target = look_at(task, name)
    if target.tip or target.is_checked_out:
        raise BoxError("conflict", messages.BRANCH_EXISTS(name=name))
    files = {path: file_of(change.new) for path, change in changes.items()}
    last = repository.head
    if whole and repository.last_head:
        last, files = repository.last_head, _as_they_are(task, repository) | files
    if not files and last == repository.head:
        return None

    nested = in_other_repositories(task, files)
    moved = [it for it in log.repositories if whole and it.path and it.last_head != it.head]
    last_tree, commits = _take_commits(task, name, target.ref, last, moved)
    in_commits = {it.removeprefix(task.prefix) for it in repository.committed if whole}
    separated, mixed = _without_users_lines(task, files.keys() - nested, in_commits)
    files |= separated
    tree = tree_with(task, last, {path: files[path] for path in files.keys() - nested})

    warnings: list[str] = []
    committed = {(it.path + p).removeprefix(task.prefix) for it in moved for p in it.committed}
    if left := nested - committed:
        warnings.append(messages.IN_SUBMODULE(files=some(left)))
    if whole and (outside := [it for it in repository.committed if not it.startswith(task.prefix)]):
        warnings.append(messages.BRANCH_HOLDS_MORE(files=some(outside)))
    if mixed:
        warnings.append(messages.BRANCH_HOLDS_YOURS(files=some([task.prefix + it for it in mixed])))
    rest = None if tree == last_tree else tree
    names = sorted(map(as_text, changes))
    return BranchPlan(
        log.top,
        target.ref,
        repository.head,
        commits,
        last,
        rest,
        names,
        whole and not left,
        warnings + doubts(task),
    )


def make_branch(task: TaskChanges, plan: BranchPlan, commit: str) -> None:
    """Raises `BoxError` if the name has been taken meanwhile."""
    set_ref(task, plan.ref, commit, old="")
    if plan.is_whole:
        task.log.operations.append(Operation("branch", task.view))
        task.log.branched = RefMove(b"", plan.ref, "", commit)
        task.save()


def _as_they_are(task: TaskChanges, repository: Repository) -> dict[bytes, Entry | None]:
    """The files that the worker's commits changed, which it may since have put back."""
    files: dict[bytes, Entry | None] = dict.fromkeys(repository.removed_unseen)
    for path in repository.committed:
        if path.startswith(task.prefix) and path not in repository.sparse:
            entry = task.trees.get(task.view.work, name := path.removeprefix(task.prefix))
            if not (entry and (entry.is_folder or entry.is_unread)):
                files[name] = entry
    return files


def _take_commits(
    task: TaskChanges, name: str, ref: bytes, last: str, submodules: list[Repository]
) -> tuple[str, dict[str, Draft]]:
    """Returns the tree of `last`, and the worker's own commits."""
    log, git, repository = task.log, task.git, top_repository(task)
    packs = [commits_folder(git.task_folder, it.path) for it in (repository, *submodules)]
    argv = [*_BRANCH_COMMITS, last, repository.head, " ".join(repository.upstream), packs[0]]
    for submodule, pack in zip(submodules, packs[1:], strict=True):
        argv += [folder_of_repository(log, submodule.path), pack, submodule.last_head]
        argv.append(f"refs/agent-box/{name}")
    done = git.in_project(log.top, argv, *filter(os.path.isdir, packs), writable=True)
    if done.exit_code == 5:
        raise BoxError("conflict", messages.FIRST_COMMIT_IS_GONE())
    if done.exit_code == 6:
        raise BoxError("conflict", messages.SUBMODULE_REFUSED_COMMITS(name=name))
    if done.exit_code:
        raise failure(log.top, done.stderr)
    last_tree, *fields = done.stdout.split(b"\0")[:-1]
    commits = {}
    for at in range(0, len(fields), _FIELDS):
        commit, tree, parents, *author, message = fields[at : at + _FIELDS]
        commits[commit.decode()] = Draft(
            ref, parents.decode().split(), tree.decode(), message, author
        )
    return last_tree.decode(), commits


def _without_users_lines(
    task: TaskChanges, paths: set[bytes], in_commits: set[bytes]
) -> tuple[dict[bytes, Entry | None], list[bytes]]:
    """Of the files that the task found with uncommitted content, the versions with its lines alone.

    Also returns those that have no such version, because the task changed the user's own lines or
    has them `in_commits`.
    """
    trees, view, merger = task.trees, task.view, task.merger()
    left = {path: file_of(trees.get(view.work, path)) for path in paths}
    found = {path: file_of(trees.get(view.base, path)) for path in paths if left[path]}
    began = top_repository(task).head
    found |= {path: it.old for path, it in not_yet_on(task, began).items() if path in found}
    found = {path: it for path, it in found.items() if it and not it.is_unread}
    differing = differences(task, began, tree_with(task, began, found)) if found else {}

    def separate(path: bytes) -> Entry | None:
        return merge_closely(merger, task.store, differing[path].old, found[path], left[path])

    separated = merger.each(differing.keys() - in_commits, separate)[0]
    return separated, sorted(differing.keys() - separated.keys())
