"""`continue --sync`: merges the user's newer commits into a clone.

Their uncommitted edits come too where the task conflicts with them, so that its agent can resolve
all that `apply` would refuse. A default task needs none of this: it always gets their folder.

The merge is made between trees and recorded in the log before any file of the copy changes. A
cancel or a crash therefore loses nothing: whoever opens the task next finishes the check-out.
"""

import os

from agent_box.text.messages import syncing as messages
from agent_box_protocol.errors import BoxError

from ...changes.commits import folder_of_repository, ref_name
from ...changes.conflicts import conflicting_edits
from ...changes.entries import Changes
from ...changes.rebasing import onto_commits
from ...changes.upstream import commit_changes
from ...common.paths import as_text
from .check_out import check_out
from .git import git_dir
from .git.description import Description, describe
from .git.private import STASH
from .making import Prepared
from .task_copy import TaskCopy


def sync(copy: TaskCopy) -> Prepared:
    task, log, prepared = copy.task, copy.task.log, Prepared()
    repositories = {it.path: it for it in log.repositories}
    if not os.path.lexists(f"{log.top}/.git"):
        raise BoxError("not_found", messages.SYNC_REPOSITORY_IS_GONE(folder=log.top))
    if not (b"" in repositories and repositories[b""].head):
        raise BoxError("invalid", messages.SYNC_LACKS_FIRST_COMMIT(task=task.id))
    if any(map(copy.git.is_merging, copy.layout.repositories)):
        raise BoxError("conflict", messages.SYNC_MEETS_UNFINISHED_MERGE())

    users = {b"": describe(task.git, log.top, b"", "as_it_is")}
    began = repositories[b""]
    tip = users[b""].refs.get(began.branch, users[b""].head)
    is_elsewhere = began.branch in users[b""].refs and users[b""].branch != began.branch
    edits = {} if is_elsewhere else conflicting_edits(task)
    if is_elsewhere:
        prepared.warnings.append(messages.SYNC_FOLLOWS_FIRST_BRANCH(branch=ref_name(began.branch)))
    elif tip == began.head and not edits:
        prepared.warnings.append(messages.SYNC_FOUND_NOTHING(folder=log.top))

    changes: Changes = {}
    pending, tips = [(b"", tip)], {}
    while pending:
        path, tip = pending.pop()
        if path not in repositories:
            if os.path.lexists(f"{folder_of_repository(log, path)}/.git"):
                prepared.warnings.append(messages.SYNC_NEW_SUBMODULE(path=as_text(path)))
            continue
        try:
            users[path] = users.get(path) or describe(task.git, log.top, path, "as_it_is")
            found = commit_changes(task, repositories[path], repositories[path].head, tip)
        except BoxError as error:
            if not path:
                raise
            warning = messages.SYNC_SKIPS_SUBMODULE(path=as_text(path), reason=error.message)
            prepared.warnings.append(warning)
            continue
        changes |= found.files
        pending += found.submodules.items()
        tips[path] = tip

    prepared.merged, prepared.conflicts = sorted(changes), onto_commits(task, changes, edits)
    log.uncommitted += edits.keys() & set(users[b""].uncommitted) - set(log.uncommitted)
    for path, tip in tips.items():
        repositories[path].head = tip
        repositories[path].refs = {ref: it for ref, it in users[path].refs.items() if ref != STASH}
    copy.git.borrow(users)
    log.unfinished = "check_out"
    task.save()
    finish_sync(copy, users)
    return prepared


def finish_sync(copy: TaskCopy, users: dict[bytes, Description]) -> None:
    manifest = check_out(copy, copy.folders.load_manifest())
    copy.git.catch_up(copy.task.log.conflicts, users)
    git_dir.show_head(copy.folders.work, copy.folders.git)
    # Until the log says so, a later open would repeat this, so the manifest may go first here.
    copy.folders.save_layout(copy.layout)
    copy.folders.save_manifest(manifest)
    copy.task.log.unfinished = None
    copy.task.save()
