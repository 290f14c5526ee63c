"""`apply`: a three-way merge of the task's work into the user's folder, and its commits."""

import os
import re
from collections.abc import Callable, Collection
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from msgspec.structs import replace

from agent_box.core.host.paths import within
from agent_box.text.messages import review as messages
from agent_box_protocol.errors import BoxError

from ..common.paths import as_text
from .commits import GitPlan, plan_arrival
from .entries import Change, Changes, Entry, file_of, some
from .files import folder_of, look
from .log import RefMove
from .merging import Conflict
from .renames import RenameFollower
from .selection import Selection
from .staging import note_staged
from .task import TaskChanges
from .users_folder import carry_out, names_in, users_folder, writes_of
from .writing.journal import Plan
from .writing.planning import Planner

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
    return _apply(task, task.pending(), umask, whole=True)


def apply_selected(
    task: TaskChanges,
    selection: Selection,
    umask: int,
    read_ignored: ReadIgnored,
    *,
    cautious: bool = False,
) -> Applied:
    """For a request. It also brings again what the user has thrown away. Raises `BoxError`.

    A `cautious` request takes no ignored file, and nothing that the user undid or threw away.
    """
    view, trees, log = task.view, task.trees, task.log
    in_folder = trees.compare(view.base, view.applied)
    changes = {path: Change(it.new, it.new) for path, it in in_folder.items()}
    changes |= trees.compare(view.applied, view.work)
    selection.refuse_unmatched([*changes, *log.ignored])
    # Naming a folder that `diff` shows must not bring the ignored files in it along.
    by_name = selection.without(lambda path: path == b"." or trees.get(view.work, path) is not None)
    ignored = by_name.among(log.ignored) if by_name.paths else []
    ignored = [path for path in ignored if b".git" not in path.split(b"/")]
    if ignored and cautious:
        message = messages.IGNORED_FILES_NEED_USER(files=some(ignored))
        raise BoxError("conflict", message, files=_named(ignored))
    if secrets := [path for path in ignored if task.prefix + path in log.secrets]:
        raise BoxError("conflict", messages.SECRET_FILE_NOT_APPLIED(files=some(secrets)), files=[])
    chosen = selection.of(changes)
    if cautious and (undone := _undone(task).intersection(chosen)):
        message = messages.UNDONE_FILES_NEED_USER(files=some(undone))
        raise BoxError("conflict", message, files=_named(undone))
    written = {} if cautious else task.writes()
    applied = _apply(
        task,
        chosen,
        umask,
        whole=not selection.paths,
        restored={path: it for path, it in in_folder.items() if path in chosen and path in written},
        ignored={path: read_ignored(path) for path in ignored},
    )
    has_files = any(it.is_shown for it in selection.of(task.changes()).values()) or ignored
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
    changes: Changes,
    umask: int,
    *,
    whole: bool,
    restored: Changes | None = None,
    ignored: dict[bytes, Entry | None] | None = None,
) -> Applied:
    log, view, merger = task.log, task.view, task.merger(umask)
    restored, ignored = restored or {}, ignored or {}
    if whole:
        _refuse_unseen_removals(task)

    with users_folder(task) as top:
        present = Planner(top, task.store, merger).present
        follower = RenameFollower(
            task, merger, view.applied, present, task.users_files, partial(names_in, top)
        )
        new = {path: change for path, change in changes.items() if change.old != change.new}
        wanted = {path: changes[path] for path in restored if path not in new} | follower.follow(
            new
        )
        wanted |= {p: Change(_as_the_task_saw(task, top, p), it) for p, it in ignored.items()}

        def decide(path: bytes, yours: Entry | None) -> Entry | None:
            # If the user reverted part of an earlier apply, restore that part first. Otherwise only
            # the follow-up's changes would be applied.
            if path in restored:
                with suppress(Conflict):
                    yours = merger.merge(yours, restored[path].old, restored[path].new)
            return merger.merge(yours, wanted[path].old, wanted[path].new, path)

        planner = Planner(top, task.store, merger)
        plan = planner.plan(wanted, decide)
        if conflicts := {*follower.conflicts, *planner.conflicts, *barred(task, top, plan)}:
            files = some(conflicts, MAX_NAMED)
            message = messages.APPLY_CONFLICT(folder=log.folder, files=files)
            if conflicts <= ignored.keys() & planner.conflicts.keys():
                # Neither a follow-up nor a branch gets past a conflict in an ignored file.
                message = messages.IGNORED_FILES_CONFLICT(files=files)
            raise BoxError("conflict", message, files=_named(conflicts))
        git = plan_arrival(task) if whole else GitPlan()

        view = replace(
            view,
            applied=task.trees.take(view.applied, view.work, changes),
            undone=view.undone.difference(changes),
        )
        if view == task.view and not (plan.files or plan.folders or git.moves):
            return Applied([], [], git.warnings)
        operation = replace(task.write_operation("apply", writes_of(plan), view), moves=git.moves)
        log.ignored = {path: it for path, it in log.ignored.items() if path not in ignored}
        note_staged(task, [write.path for write in plan.files])
        warnings = git.warnings + carry_out(task, top, "apply", plan, operation)

    paths = [write.path for write in plan.files]
    warnings += install_warnings(paths)
    moves = [move for move in operation.moves if move.is_needed]
    return Applied([as_text(path) for path in paths], moves, warnings)


def install_warnings(written: Collection[bytes]) -> list[str]:
    manifests = [it for it in written if _MANIFEST.fullmatch(it.rpartition(b"/")[2])]
    return [messages.RUN_THE_INSTALL(files=some(manifests))] if manifests else []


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
