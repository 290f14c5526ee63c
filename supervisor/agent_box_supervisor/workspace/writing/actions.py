"""`apply` and `undo`: which versions go into the user's folder, and what the ledger then says."""

import os
import re
import stat
from collections.abc import Callable
from contextlib import suppress
from typing import Literal

from agent_box.core.host.paths import within
from agent_box.core.settings.home import Home
from agent_box_protocol.errors import BoxError
from agent_box_protocol.objects import FileChange

from ..snapshots.entries import HIDDEN, SKIPPED, Change, Changes, Entry, same, shown, some
from ..snapshots.merging import Conflict, file_of
from ..snapshots.only_copies import removed_unheld
from ..snapshots.refs import WRECKED, restoring_commands
from ..snapshots.tracker import Tracker
from . import linux
from .commit import NOTHING, commit, users_folder
from .journal import Journal, Plan
from .planning import Planner
from .writer import exists

MAX_NAMED = 20
_LIKE_GIT = re.compile(rb"(?:^|/)((?:\.git|git~\d+)[. ]*)(?::[^/]*)?(?=/|$)", re.IGNORECASE)

Select = Callable[[Changes], Changes]


def apply(
    home: Home, tracker: Tracker, select: Select, umask: int, sparse: Callable[[], set[bytes]]
) -> list[str]:
    """The paths written or removed; none if the task changed nothing. Raises `BoxError`.

    `sparse` gives the paths that the user's checkout leaves out.
    """
    ledger, merger = tracker.ledger, tracker.merger(umask if tracker.is_clone else 0)
    changes = {
        path: change
        for path, change in select(tracker.changes()).items()
        if change.is_whole
        # In place, ignored files come back because `undo` took them. A clone's never leave it.
        and not (change.is_ignored and (tracker.is_clone or path in ledger.written))
    }
    there = {path: tracker.in_folder(path, change) for path, change in changes.items()}
    if tracker.applied(changes) is None and (tracker.is_clone or not changes):
        return []

    def decide(path: bytes, yours: Entry | None) -> Entry | None:
        # The worker built on what its set-up did to the file, and `undo` took that out too.
        for run in ledger.runs if path not in ledger.written else ():
            if earlier := run.aside.get(path):
                with suppress(Conflict):
                    yours = merger.merge(yours, earlier.old, earlier.new)
        # Whatever the user has taken back of an earlier apply comes first, or this would be half.
        with suppress(Conflict):
            yours = merger.merge(yours, changes[path].old, there[path])
        return merger.merge(yours, there[path], changes[path].new)

    with users_folder(ledger) as top:
        planner = Planner(top, tracker.store, merger)
        plan = planner.plan({p: Change(there[p], it.new) for p, it in changes.items()}, decide)
        _refuse_conflicts(
            "apply", ledger.project, [*planner.conflicts, *_barred(home, ledger.project, top, plan)]
        )
        absent = [
            p
            for p, it in changes.items()
            if file_of(there[p]) and not (it.new or planner.present(p))
        ]
        if absent and (unseen := sorted(sparse().intersection(absent))):
            raise left_out_of_checkout(unseen)
        for path, change in _writes(plan).items():
            ledger.written.setdefault(path, []).append(change)
        for path, change in changes.items():
            ledger.written.setdefault(path, [])
            if tracker.is_clone:
                ledger.applied[path] = change.new
        if not (plan.files or plan.folders):
            tracker.save()
        else:
            commit(home, tracker.store, top, _journal("apply", tracker, top, plan))
    if not plan.files and any(file_of(it.old) or file_of(it.new) for it in changes.values()):
        message = f"The changes are already applied to {ledger.project}."
        raise BoxError("conflict", message, files=[])
    return [shown(write.path) for write in plan.files]


def undo(
    home: Home, tracker: Tracker, select: Select, *, dry_run: bool, keep_both: bool
) -> tuple[list[FileChange], list[str]]:
    """What it does to each file, and warnings. Raises `BoxError`."""
    ledger, merger = tracker.ledger, tracker.merger()
    chains = {path: chain for path, chain in ledger.written.items() if chain}
    every = {path: Change(None, None) for path in ledger.written}
    chosen = select(every | {p: Change(chain[0].old, chain[-1].new) for p, chain in chains.items()})
    lost = [path for path, it in chosen.items() if it.old and it.old.kept == SKIPPED]
    left = [p for p, it in chosen.items() if not it.old and it.new and it.new.kept == SKIPPED]
    for path in (*lost, *left):
        del chosen[path]
    only_copies = {path for run in ledger.runs for path in run.only_copies if path in chosen}
    for path in (spared := [path for path in only_copies if not chosen[path].old]):
        del chosen[path]
    aside = only_copies.intersection(chosen)

    def decide(path: bytes, yours: Entry | None) -> Entry | None:
        start = file_of(chosen[path].old)
        if same(yours, start):
            return yours
        try:
            for change in reversed(chains.get(path, [])):
                yours = merger.merge(yours, change.new, change.old)
        except Conflict:
            if (keep_both or path in aside) and not yours:
                return start
            # A tool's output, such as a coverage file, that has been written again since.
            if not start and (made := chosen[path].new) and made.kept == HIDDEN:
                left.append(path)
                return yours
            raise
        return yours

    with users_folder(ledger) as top:
        backwards = {path: Change(it.new, it.old) for path, it in chosen.items()}
        aside = {path for path in aside if exists(top, path)}
        plan = (planner := Planner(top, tracker.store, merger, aside)).plan(backwards, decide)
        if keep_both and planner.conflicts:
            aside |= set(planner.conflicts.values())
            aside -= {path for path in aside for it in aside if path.startswith(it + b"/")}
            plan = (planner := Planner(top, tracker.store, merger, aside)).plan(backwards, decide)
        _refuse_conflicts("undo", ledger.project, [*planner.conflicts])
        for path in chosen:
            del ledger.written[path]
            ledger.applied.pop(path, None)
        for run in ledger.runs:
            run.only_copies -= aside
        if not dry_run:
            commit(home, tracker.store, top, _journal("undo", tracker, top, plan))

    warnings = [f"Your {shown(p)} is kept as {shown(to)}." for p, to in plan.set_aside.items()]
    if not tracker.is_clone:
        lost += {path for run in ledger.runs for path in run.lost}.difference(left, lost)
        warnings += [note for run in ledger.runs for note in run.notes]
        warnings += [WRECKED] if ledger.git_is_wrecked else restoring_commands(ledger)
    if lost:
        warnings.append(f"These changed, and no snapshot holds them as they were: {some(lost)}.")
    if spared:
        warnings.append(f"These stay, as they may be your only copy of moved data: {some(spared)}.")
    removes = any(write.old and not write.new for write in plan.files)
    if lost and removes and any(removed_unheld(run.changes) for run in ledger.runs):
        warnings.append(
            "If the worker packed or converted that data, the result is among the files that undo "
            "removes. `apply` brings them back, until the task is pruned."
        )
    if left:
        warnings.append(f"These are new but ignored, and stay: {some(list(set(left)))}.")
    return list(map(_file_change, _writes(Plan(plan.files)).items())), warnings


def left_out_of_checkout(paths: list[bytes]) -> BoxError:
    return BoxError(
        "conflict",
        f"Nothing was applied. The task moved or removed {some(paths)}, which your sparse checkout "
        "leaves out. Apply it to a branch, with --branch NAME.",
        files=[shown(path) for path in paths[:MAX_NAMED]],
    )


def _refuse_conflicts(action: str, folder: str, paths: list[bytes]) -> None:
    if not paths:
        return
    way_out = {
        "apply": "Move your own changes aside, apply the other files by name, or use --branch NAME "
        "and merge with git.",
        "undo": "Undo the other files by name, or add --keep-both to have yours set aside.",
    }[action]
    raise BoxError(
        "conflict",
        f"{NOTHING[action]}. The changes conflict with what {folder} has at: "
        f"{some(paths, MAX_NAMED)}. {way_out}",
        files=[shown(path) for path in sorted(paths)[:MAX_NAMED]],
    )


def _barred(home: Home, project: str, top: int, plan: Plan) -> list[bytes]:
    """The paths that would land in agent-box's own state, or in a `.git` under another name."""

    def is_barred(path: bytes) -> bool:
        if within(f"{project}/{os.fsdecode(path)}", home.root):
            return not within(project, home.root)
        for name in _LIKE_GIT.findall(path):
            # A Windows drive takes `.GIT` and `git~1` for `.git`. Other file systems do not.
            with suppress(OSError):
                if os.path.samestat(os.lstat(name, dir_fd=top), os.lstat(".git", dir_fd=top)):
                    return True
        return False

    barred = [write.path for write in plan.files if is_barred(write.path)]
    return barred or [write.path for write in plan.folders if is_barred(write.path)]


def _writes(plan: Plan) -> Changes:
    def folder(mode: int | None) -> Entry | None:
        return None if mode is None else Entry(stat.S_IFDIR | mode)

    writes = {it.path: Change(folder(it.old_mode), folder(it.new_mode)) for it in plan.folders}
    for file in plan.files:
        other = writes.get(file.path, Change(None, None))
        writes[file.path] = Change(file.old or other.old, file.new or other.new)
    return writes


def _file_change(item: tuple[bytes, Change]) -> FileChange:
    path, change = item
    kind: Literal["added", "changed", "deleted"]
    kind = "added" if not change.old else "changed" if change.new else "deleted"
    return {"path": shown(path), "change": kind}


def _journal(action: Literal["apply", "undo"], tracker: Tracker, top: int, plan: Plan) -> Journal:
    ledger, task = tracker.ledger, tracker.site.task
    return Journal(
        action, task, ledger.project, linux.identity(top), tracker.store.path, ledger, plan
    )
