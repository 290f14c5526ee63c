"""What a task's commits would bring that its diff does not show.

The diff is of the task's files, and a commit can hold more: a change that was put back afterwards,
an ignored file, or a path outside the task's folder. A file in the diff may have been committed in
an earlier state, as it may in any commit before the last.
"""

from pathlib import Path

from .entries import Entry, file_of, folders_above
from .files import write_files
from .git.scripts import failure, users_script, write_list
from .log import Repository
from .task import TaskChanges

_UNSHOWN = users_script("unshown.sh")
_SUBMODULE, _DELETED = b"160000", b"000000"


def unshown_paths(
    task: TaskChanges, repository: Repository, folder: str, packed: str
) -> list[bytes]:
    """The paths start at the top of the project. The user's repository gains the task's objects."""
    shown = {task.prefix + path for path, change in task.changes().items() if change.is_shown}
    with task.git.scratch() as given:
        _describe_files(task, repository, shown, given)
        argv = [*_UNSHOWN, folder, packed, repository.head, repository.last_head, str(given)]
        done = task.git.in_project(task.log.top, argv, packed, given, writable=True)
    if done.exit_code:
        raise failure(folder, done.stderr)

    heads = {it.path[:-1]: it.last_head.encode() for it in task.log.repositories}
    changed_folders = {above for path in shown for above in folders_above(path)}

    def is_explained(mode: bytes, commit: bytes, is_there: bytes, path: bytes) -> bool:
        if mode != _SUBMODULE:
            # To stop tracking a file in the task's folder brings nothing.
            return mode == _DELETED and path.startswith(task.prefix)
        if path in heads:
            return bool(is_there) and (commit == heads[path] or path in changed_folders)
        return repository.path + b".gitmodules" in shown

    records = (record.split(b" ", 3) for record in done.stdout.split(b"\0")[:-1])
    return [
        repository.path + path
        for mode, commit, is_there, path in records
        if not is_explained(mode, commit, is_there, repository.path + path)
    ]


def _describe_files(
    task: TaskChanges, repository: Repository, shown: set[bytes], given: Path
) -> None:
    files: dict[bytes, Entry] = {}
    for path in repository.committed:
        whole = repository.path + path
        # A worker's git listed these, and `a//b` would be found in a tree as `a/b`.
        if whole.startswith(task.prefix) and whole not in shown and all(path.split(b"/")):
            entry = file_of(task.trees.get(task.view.work, whole.removeprefix(task.prefix)))
            if entry and not entry.is_unread:
                files[path] = entry
    write_files(task.store, files, given / "files")
    write_list(given / "laid_out", files)
    inside = (path for path in shown if path.startswith(repository.path))
    write_list(given / "shown", (path.removeprefix(repository.path) for path in inside))
