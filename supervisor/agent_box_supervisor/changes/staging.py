"""The user's index: `undo` unstages the task's work, and leaves what they staged of their own."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import NamedTuple

from agent_box.text.messages import commits as messages
from agent_box_protocol.errors import BoxError

from .commits import folder_of_repository
from .entries import Change, some
from .git.scripts import sections, users_script, write_list
from .task import TaskChanges

_STAGED = users_script("staged.sh")
_UNSTAGE = users_script("unstage.sh")


class Staged(NamedTuple):
    repository: bytes
    path: bytes  # from the top of the project
    blob: str
    is_as_file: bool  # The user's file has no further change.


def note_staged(task: TaskChanges, paths: Collection[bytes]) -> None:
    """Before `paths` are written, note in the log what the user has staged of their own there."""
    log = task.log
    first = {task.prefix + path for path in set(paths).difference(task.writes())}
    log.staged = {path: blob for path, blob in log.staged.items() if path not in first}
    log.staged |= {it.path: it.blob for it in _staged(task, first.intersection(log.uncommitted))}


@contextmanager
def own_staging_kept(task: TaskChanges, paths: Collection[bytes]) -> Iterator[None]:
    """For a landing, which adds the task's lines to what the user has staged at `paths`."""
    writes = task.writes()
    with_work = staged_work(task, {path: writes[path] for path in paths if path in writes})
    own = {task.prefix + path for path in paths} - {it.path for it in with_work}
    yield
    task.log.staged |= {it.path: it.blob for it in _staged(task, own)}
    task.save()


def staged_work(task: TaskChanges, writes: Mapping[bytes, list[Change]]) -> list[Staged]:
    """The entries of the user's index that hold one of the task's `writes`."""

    def is_tasks(staged: Staged) -> bool:
        chain = writes[staged.path.removeprefix(task.prefix)]
        is_written = any(it.new and it.new.blob.hex() == staged.blob for it in chain)
        return (is_written or staged.is_as_file) and task.log.staged.get(staged.path) != staged.blob

    return list(filter(is_tasks, _staged(task, {task.prefix + path for path in writes})))


def unstage(task: TaskChanges, entries: list[Staged]) -> list[str]:
    """Returns warnings."""
    warnings: list[str] = []
    for repository in sorted({it.repository for it in entries}):
        paths = [it.path for it in entries if it.repository == repository]
        with task.git.scratch() as folder, suppress(BoxError):
            write_list(folder / "paths", (path.removeprefix(repository) for path in paths))
            argv = [*_UNSTAGE, folder_of_repository(task.log, repository), f"{folder}/paths"]
            if not task.git.in_project(task.log.top, argv, folder, writable=True).exit_code:
                continue
        warnings.append(messages.STILL_STAGED(files=some(paths)))
    return warnings


def _staged(task: TaskChanges, paths: set[bytes]) -> Iterator[Staged]:
    """Nothing counts as staged in a repository that git cannot read."""
    for repository in (it.path for it in task.log.repositories):
        if not any(path.startswith(repository) for path in paths):
            continue
        argv = [*_STAGED, folder_of_repository(task.log, repository)]
        done = task.git.in_project(task.log.top, argv)
        said = sections(b"" if done.exit_code else done.stdout)
        unstaged = set(said["unstaged"])
        for blob, path in (record.split(b" ", 1) for record in said["staged"]):
            if repository + path in paths:
                yield Staged(repository, repository + path, blob.decode(), path not in unstaged)
