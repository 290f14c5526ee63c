"""`apply --branch`: the task's work as a new branch in the user's repository."""

import os
from pathlib import Path
from typing import NamedTuple

from agent_box.text.messages import commits as messages
from agent_box_protocol.errors import BoxError

from ..common.paths import as_text
from .commits import commits_folder, folder_of_repository
from .entries import Changes, Entry, file_of, folders_above, some
from .files import write_files
from .git.scripts import failure, users_script, write_list
from .log import Operation, Repository
from .review import doubts
from .selection import Selection
from .task import TaskChanges
from .users_folder import users_folder
from .writing.writer import exists

_BRANCH = users_script("branch.sh")
_REFUSALS = {
    3: ("invalid", messages.BAD_BRANCH_NAME),
    4: ("conflict", messages.BRANCH_EXISTS),
    5: ("conflict", messages.FIRST_COMMIT_IS_GONE),
    6: ("conflict", messages.SUBMODULE_REFUSED_COMMITS),
}

Files = dict[bytes, Entry | None]


class Branched(NamedTuple):
    commit: str | None  # None if there was nothing to put on a branch
    files: list[str]
    warnings: list[str]


def make_branch(task: TaskChanges, selection: Selection, name: str, title: str) -> Branched:
    """The whole task keeps the worker's commits. Selected paths make one commit of their own."""
    if "\0" in name:
        raise BoxError("invalid", messages.BAD_BRANCH_NAME(name=name.replace("\0", "\\0")))
    selection.refuse_unmatched(changes := task.changes())
    changes = {path: it for path, it in selection.of(changes).items() if it.is_shown}
    log, whole = task.log, not selection.paths
    with users_folder(task) as top:
        repository = next((it for it in log.repositories if not it.path), None)
        if not (repository and repository.head):
            raise BoxError("invalid", messages.NO_COMMIT_TO_BRANCH_FROM(folder=log.folder))
        files = {path: file_of(change.new) for path, change in changes.items()}
        parent = repository.head
        if whole and repository.last_head:
            parent, files = repository.last_head, _as_they_are(task, repository) | files
        if not files and parent == repository.head:
            return Branched(None, [], [])
        nested = {p for p in files if any(exists(top, it + b"/.git") for it in folders_above(p))}
    files = {path: files[path] for path in files.keys() - nested}
    moved = [it for it in log.repositories if whole and it.path and it.last_head != it.head]

    commit, own, refused = _run(task, repository, moved, files, changes, name, parent, title)
    warnings: list[str] = [messages.NAME_NOT_ALLOWED_IN_GIT(said=line) for line in refused]
    committed = {(it.path + p).removeprefix(task.prefix) for it in moved for p in it.committed}
    if left := nested - committed:
        warnings.append(messages.IN_SUBMODULE(files=some(left)))
    if whole and not warnings:
        log.operations.append(Operation("branch", task.view))
        task.save()
    if whole and (outside := [it for it in repository.committed if not it.startswith(task.prefix)]):
        warnings.append(messages.BRANCH_HOLDS_MORE(files=some(outside)))
    if own:
        warnings.append(messages.BRANCH_HOLDS_YOURS(files=some(own)))
    return Branched(commit, sorted(map(as_text, changes)), warnings + doubts(task))


def _as_they_are(task: TaskChanges, repository: Repository) -> Files:
    """The files that the worker's commits changed, which it may since have put back."""
    files: Files = dict.fromkeys(repository.removed_unseen)
    for path in repository.committed:
        if path.startswith(task.prefix) and path not in repository.sparse:
            entry = task.trees.get(task.view.work, name := path.removeprefix(task.prefix))
            if not (entry and (entry.is_folder or entry.is_unread)):
                files[name] = entry
    return files


def _run(
    task: TaskChanges,
    repository: Repository,
    submodules: list[Repository],
    files: Files,
    changes: Changes,
    name: str,
    parent: str,
    title: str,
) -> tuple[str, list[bytes], list[str]]:
    """Returns the tip, the files with uncommitted content of the user's, and git's refusals."""
    log, git = task.log, task.git
    found = {p: file_of(changes[p].old) for p, entry in files.items() if entry and p in changes}
    message = f"{title[:72]}\n\nWhat agent-box task {task.id} left uncommitted."
    packs = [commits_folder(git.task_folder, it.path) for it in (repository, *submodules)]
    with git.scratch() as folder:
        _lay_out(task, files, folder / "ours")
        _lay_out(
            task, {p: it for p, it in found.items() if it and not it.is_unread}, folder / "found"
        )
        argv = [*_BRANCH, name, parent, str(folder), message, repository.head, packs[0]]
        for submodule, pack in zip(submodules, packs[1:], strict=True):
            argv += [folder_of_repository(log, submodule.path), pack, submodule.last_head]
        done = git.in_project(log.top, argv, folder, *filter(os.path.isdir, packs), writable=True)
    if refusal := _REFUSALS.get(done.exit_code):
        raise BoxError(refusal[0], refusal[1](name=name))
    if done.exit_code:
        raise failure(log.top, done.stderr)
    commit, *own = done.stdout.split(b"\0")[:-1]
    said = done.stderr.decode(errors="replace").splitlines()
    return commit.decode(), own, [line for line in said if line.startswith("Ignoring path")]


def _lay_out(task: TaskChanges, files: Files, folder: Path) -> None:
    present = {task.prefix + path: entry for path, entry in files.items() if entry}
    write_files(task.store, present, folder / "files")
    write_list(folder / "add", present)
    write_list(folder / "remove", (task.prefix + path for path in files if not files[path]))
