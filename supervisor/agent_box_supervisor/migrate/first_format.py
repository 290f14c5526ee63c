"""Gives a clone of format 1 the shape of one of format 2.

workers/ID/work/.git    a whole repository, made by `git clone`
workers/ID/store        a bare repository, whose files `base` and `applied` each name a tree
"""

import os
import re
from contextlib import suppress
from pathlib import Path

from agent_box.core.host.disk import Disk
from agent_box.core.profiles.files import remove_tree
from agent_box_protocol.errors import BoxError

from ..changes.files import look
from ..changes.git.scripts import failure, plain_script
from ..common.paths import open_without_links
from ..workspace.copying.git import git_dir
from ..workspace.copying.git.description import Description, describe
from ..workspace.copying.task_copy import TaskCopy
from .clone import Part
from .ledger import Ledger, OldChange, Run, Snapshot, as_old

_CHECK_OUT = plain_script("first_format.sh", __file__)
_FIRST_COMMIT = re.compile(r"0+ ([0-9a-f]{40}|[0-9a-f]{64}) [^\t\n]*\tclone: ")
_FIRST_BRANCH = re.compile(r"ref: refs/remotes/origin/(\S+)\n")


def describe_users(copy: TaskCopy) -> Description | None:
    with suppress(BoxError):
        return describe(copy.task.git, copy.task.log.top, b"", "at_head")
    return None


def move_git_out(copy: TaskCopy, users: Description | None) -> Part:
    """Put the worker's `.git` beside the clone, where no git on the host obeys it."""
    work, own = copy.folders.work, copy.folders.git
    inner = f"{work}/.git"
    if not os.path.lexists(own):
        if os.path.isdir(inner) and not os.path.islink(inner):
            os.rename(inner, own)
        else:
            os.mkdir(own)
    # Whatever is there now is a stand-in that a kill left, or a link or a file of a worker's.
    if os.path.isdir(inner) and not os.path.islink(inner):
        remove_tree(inner)
    Path(inner).unlink(missing_ok=True)
    git_dir.make_stand_in(work, own, users.config if users else [])

    # Format 1 did not record where the clone began, but `git clone` did.
    disk = Disk()
    head = _FIRST_COMMIT.match(disk.read(f"{own}/logs/HEAD", 4096))
    branch = _FIRST_BRANCH.fullmatch(disk.read(f"{own}/refs/remotes/origin/HEAD", 4096))
    part = Part("", head[1] if head else "", branch and f"refs/heads/{branch[1]}", {})
    cloned = set(disk.read(f"{own}/packed-refs").splitlines())
    for ref, commit in users.refs.items() if users else ():
        if (name := os.fsdecode(ref)).startswith("refs/tags/") and f"{commit} {name}" in cloned:
            part.refs[name] = commit
    if part.branch and part.head:
        part.refs[part.branch] = part.head
    return part


def read_store(copy: TaskCopy, users: Description | None) -> tuple[Ledger, Snapshot, Snapshot]:
    """A ledger, the clone as it was checked out, and the clone as it was last applied."""
    git = copy.task.git
    store = f"{git.task_folder}/store"
    with git.scratch() as folder:
        done = git.call([*_CHECK_OUT, store], cwd=str(folder), own_cwd=True, ro=[store])
        if done.exit_code:
            raise failure(store, done.stderr)
        first, applied = (_snapshot(copy, str(folder / name)) for name in ("base", "applied"))
    changes = {
        path: OldChange(first.get(path), applied.get(path))
        for path in first.entries.keys() | applied.entries.keys()
        if first.get(path) != applied.get(path)
    }
    ledger = Ledger(
        runs=[Run(0, changes)],
        rules=[(b"", users.rules.excludes)] if users else [],
        written={path: [change] for path, change in changes.items()},
        applied={path: change.new for path, change in changes.items()},
    )
    return ledger, first, applied


def _snapshot(copy: TaskCopy, folder: str) -> Snapshot:
    snapshot, pending = Snapshot(), [b""]
    with open_without_links(folder.split("/")) as top:
        while pending:
            parent = pending.pop()
            for path in (parent + it for it in os.listdir(os.fsencode(folder) + b"/" + parent)):
                if entry := as_old(look(top, path, copy.task.store)):
                    snapshot.entries[path] = entry
                    pending += [path + b"/"] if entry.is_folder else []
    return snapshot
