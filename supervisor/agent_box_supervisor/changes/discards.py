"""Finds the applied changes that the user has thrown away since, such as with `git checkout`.

No log shows that, so the user's folder is read. A list of tasks cannot afford to, and compares the
stamps of a few of the files with those that it was given.
"""

import hashlib
import os
from contextlib import suppress

from agent_box_protocol.errors import BoxError

from ..store.rows import Watched
from .entries import Changes, as_git
from .files import look
from .task import TaskChanges
from .users_folder import users_folder
from .writing.names import Spellings

MAX_WATCHED = 30


def discarded_paths(task: TaskChanges) -> set[bytes]:
    """The applied paths that `apply` would write again."""
    written, merger = _written(task), task.merger()
    if not written:
        return set()
    with suppress(BoxError), users_folder(task) as top:
        spellings = Spellings(top)

        def is_discarded(path: bytes) -> bool:
            change = written[path]
            # After a rename that changed only the case, a Windows drive still finds the old name.
            is_there = bool(change.old and change.new) or spellings.has_exactly(path)
            if as_git(look(top, path) if is_there else None) == as_git(change.new):
                return False
            yours = look(top, path, task.store) if is_there else None
            return as_git(merger.merge(yours, change.old, change.new)) != as_git(yours)

        return {path for path, found in merger.each(written, is_discarded)[0].items() if found}
    return set()


def files_to_watch(task: TaskChanges) -> Watched | None:
    """Call this before `discarded_paths`, so that a change between the two is noticed later."""
    paths = sorted(_written(task))
    sample = paths[:: len(paths) // MAX_WATCHED + 1]
    names = [path.decode(errors="replace") for path in sample]
    return (task.log.folder, names, stamps_of(task.log.folder, names)) if names else None


def stamps_of(folder: str, paths: list[str]) -> str:
    """It changes when one of these files does."""
    digest = hashlib.blake2b(digest_size=12)
    for path in paths:
        with suppress(OSError):
            info = os.lstat(os.path.join(folder, path))
            digest.update(f"{path}\0{info.st_ino} {info.st_size} {info.st_ctime_ns}\0".encode())
    return digest.hexdigest()


def _written(task: TaskChanges) -> Changes:
    in_folder, writes = task.trees.compare(task.view.base, task.view.applied), task.written()
    return {path: it for path, it in in_folder.items() if it.is_shown and path in writes}
