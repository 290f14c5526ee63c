"""`apply`: a three-way merge of the task's work into the user's folder, and its commits."""

import os
import re
from collections.abc import Callable, Collection
from contextlib import suppress
from typing import NamedTuple

from msgspec.structs import replace

from agent_box.core.host.paths import within
from agent_box.text.messages import review as messages
from agent_box_protocol.errors import BoxError

from ..common.paths import as_text
from .commits import GitPlan, plan_arrival
from .entries import Change, Entry, file_of, some
from .files import folder_of, look
from .folder_merge import Choices, FolderMerge
from .log import RefMove
from .offers import Offer, offer_of
from .selection import Selection
from .staging import note_staged
from .task import TaskChanges
from .users_folder import carry_out, users_folder, writes_of
from .writing.journal import Plan

MAX_NAMED = 20

_LIKE_GIT = re.compile(rb"(?:^|/)((?:\.git|git~\d+)[. ]*)(?::[^/]*)?(?=/|$)", re.IGNORECASE)
_MANIFEST = re.compile(
    rb"""package(-lock)?\.json | npm-shrinkwrap\.json | yarn\.lock | pnpm-lock\.yaml | bun\.lockb?
    | pyproject\.toml | requirements.*\.txt | (uv|poetry|pdm|pixi)\.lock | Pipfile(\.lock)?
    | environment\.ya?ml | Cargo\.(toml|lock) | go\.(mod|sum) | Gemfile(\.lock)?
    | composer\.(json|lock) | mix\.(exs|lock)""",
    re.VERBOSE,
)

# Reads the task's version of an ignored file into the store.
ReadIgnored = Callable[[bytes], Entry | None]


class Applied(NamedTuple):
    files: list[str]
    moves: list[RefMove]
    warnings: list[str]


def apply_pending(task: TaskChanges, umask: int) -> Applied:
    """For the end of a worker: what is new, and nothing that the user took back."""
    return _apply(task, Offer(task.pending(), task.view.work, {}), umask, whole=True)


def apply_selected(
    task: TaskChanges,
    selection: Selection,
    umask: int,
    read_ignored: ReadIgnored,
    *,
    cautious: bool = False,
    last: bool = False,
    choices: Choices | None = None,
) -> Applied:
    """For a request. It also brings again what the user has thrown away. Raises `BoxError`.

    A `cautious` request takes no ignored file, and nothing that the user undid or threw away.
    With `last`, only the latest worker's changes are applied.
    """
    view, trees, log = task.view, task.trees, task.log
    offer = offer_of(task, selection, last=last)
    selection.refuse_unmatched([*offer.changes, *log.ignored])
    # Naming a folder that `diff` shows must not bring the ignored files in it along.
    by_name = selection.without(lambda path: path == b"." or trees.get(view.work, path) is not None)
    ignored = by_name.among(log.ignored) if by_name.paths else []
    ignored = [path for path in ignored if b".git" not in path.split(b"/")]
    if ignored and cautious:
        message = messages.IGNORED_FILES_NEED_USER(files=some(ignored))
        raise BoxError("conflict", message, files=_named(ignored))
    if secrets := [path for path in ignored if task.prefix + path in log.secrets]:
        raise BoxError("conflict", messages.SECRET_FILE_NOT_APPLIED(files=some(secrets)), files=[])
    if cautious and (undone := _undone(task).intersection(offer.changes)):
        message = messages.UNDONE_FILES_NEED_USER(files=some(undone))
        raise BoxError("conflict", message, files=_named(undone))
    applied = _apply(
        task,
        offer._replace(restored={}) if cautious else offer,
        umask,
        # The latest worker's commits cannot arrive without those before them.
        whole=not selection.paths and offer.goal == view.work,
        ignored={path: read_ignored(path) for path in ignored},
        choices=choices,
    )
    shown = selection.of(task.last_changes() if last else task.changes())
    has_files = any(it.is_shown for it in shown.values()) or ignored
    if has_files and not (applied.files or applied.moves or applied.warnings):
        raise BoxError("conflict", messages.ALREADY_APPLIED(folder=log.folder), files=[])
    return applied


def _undone(task: TaskChanges) -> set[bytes]:
    """The paths that the user took back. In a clone, a later worker's changes are a new offer."""
    found = set(task.view.undone)
    for operation in reversed(task.log.operations):
        if operation.kind == "work" and operation.before != operation.after:
            break
        if operation.kind in ("undo", "undo_last"):
            found.update(task.trees.compare(operation.before, operation.after))
    return found.intersection(task.trees.compare(task.view.applied, task.view.work))


def _apply(
    task: TaskChanges,
    offer: Offer,
    umask: int,
    *,
    whole: bool,
    ignored: dict[bytes, Entry | None] | None = None,
    choices: Choices | None = None,
) -> Applied:
    log, view, ignored = task.log, task.view, ignored or {}
    if whole:
        _refuse_unseen_removals(task)

    with users_folder(task) as top:
        by_name = {p: Change(_as_the_task_saw(task, top, p), it) for p, it in ignored.items()}
        merge = FolderMerge(task, top, umask, choices or Choices())
        plan = merge.plan(offer, by_name)
        if conflicts := {*merge.conflicts, *barred(task, top, plan)}:
            files = some(conflicts, MAX_NAMED)
            message = messages.APPLY_CONFLICT(task=task.id, folder=log.folder, files=files)
            if merge.choices.usual or not merge.conflicts:
                message = messages.CANNOT_BE_WRITTEN(folder=log.folder, files=files)
            elif conflicts <= ignored.keys():
                # Neither a follow-up nor a branch gets past a conflict in an ignored file.
                message = messages.IGNORED_FILES_CONFLICT(files=files)
            raise BoxError("conflict", message, files=_named(conflicts))
        git = _plan_commits(task, merge.choices) if whole else GitPlan()

        view = replace(
            view,
            applied=task.trees.take(view.applied, offer.goal, offer.changes),
            undone=view.undone.difference(offer.changes),
        )
        if view == task.view and not (plan.files or plan.folders or git.moves):
            return Applied([], [], git.warnings)
        operation = replace(
            task.write_operation("apply", writes_of(plan), view),
            moves=git.moves,
            settled=sorted({path for it in merge.settled.values() for path in it.sources}),
        )
        log.ignored = {path: it for path, it in log.ignored.items() if path not in ignored}
        note_staged(task, [write.path for write in plan.files])
        warnings = merge.warnings() + git.warnings + carry_out(task, top, "apply", plan, operation)

    paths = [write.path for write in plan.files]
    warnings += install_warnings(paths)
    moves = [move for move in operation.moves if move.is_needed]
    return Applied([as_text(path) for path in paths], moves, warnings)


def install_warnings(written: Collection[bytes]) -> list[str]:
    manifests = [it for it in written if _MANIFEST.fullmatch(it.rpartition(b"/")[2])]
    return [messages.RUN_THE_INSTALL(files=some(manifests))] if manifests else []


def _plan_commits(task: TaskChanges, choices: Choices) -> GitPlan:
    """Commits that conflict with the user's stay in the task, once the files are settled."""
    try:
        return plan_arrival(task)
    except BoxError as error:
        settled = {task.prefix + path for it in task.log.operations for path in it.settled}
        files = set(error.data.get("files", ()))
        if files and (choices or files <= set(map(as_text, settled))):
            return GitPlan(warnings=[messages.CONFLICTING_COMMITS_STAY()])
        raise


def _as_the_task_saw(task: TaskChanges, top: int, path: bytes) -> Entry | None:
    """The user's version of an ignored file. One that they have changed since is a conflict."""
    with suppress(OSError), folder_of(top, path) as (folder, name):
        if os.lstat(name, dir_fd=folder).st_ctime_ns < task.log.ignored[path].since_ns:
            return file_of(look(top, path, task.store))
    return None


def _refuse_unseen_removals(task: TaskChanges) -> None:
    if gone := [it.path + path for it in task.log.repositories for path in it.removed_unseen]:
        message = messages.OUTSIDE_SPARSE_CHECKOUT(files=some(gone))
        raise BoxError("conflict", message, files=_named(gone))


def barred(task: TaskChanges, top: int, plan: Plan) -> list[bytes]:
    """The paths that would land in agent-box's own state, or in a `.git` under any name."""
    folder, state = task.log.folder, task.home.root

    def is_barred(path: bytes) -> bool:
        if within(f"{folder}/{os.fsdecode(path)}", state):
            return not within(folder, state)
        for match in _LIKE_GIT.finditer(path):
            # A Windows drive takes `.GIT` and `git~1` for `.git`. Other file systems do not.
            names = (path[: match.end(1)], path[: match.start(1)] + b".git")
            with suppress(OSError):
                if names[0] == names[1] or os.path.samestat(
                    *(os.lstat(n, dir_fd=top) for n in names)
                ):
                    return True
        return False

    files = [write.path for write in plan.files if is_barred(write.path)]
    return files or [write.path for write in plan.folders if is_barred(write.path)]


def _named(paths: Collection[bytes]) -> list[str]:
    return [as_text(path) for path in sorted(paths)[:MAX_NAMED]]
