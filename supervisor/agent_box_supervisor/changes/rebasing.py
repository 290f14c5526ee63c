"""Moving a task's work onto newer files of the user's. Only the log changes here, and no folder."""

from collections.abc import Collection
from typing import NamedTuple

from msgspec.structs import replace

from .adjacent import merge_closely
from .commits import note_switched_branches
from .entries import Change, Changes, Entry, as_git, file_of, folders_above
from .log import EMPTY, Operation, Tree, View
from .merging import Conflict
from .renames import RenameFollower
from .settled import SettledFiles
from .task import TaskChanges


class Merged(NamedTuple):
    tree: Tree
    conflicts: list[bytes]  # The tree has these with markers, or else as the other side left them.


def merge_trees(task: TaskChanges, yours: Tree, start: Tree, theirs: Changes) -> Merged:
    """`yours`, with the changes that the other side made to `start`."""
    trees, merger = task.trees, task.merger()
    follower = RenameFollower(
        task,
        merger,
        start,
        look=lambda path: trees.get(yours, path),
        your_tree=lambda: yours,
        your_names=lambda folder: trees.listing(trees.below(yours, folder)),
    )
    theirs = follower.follow(theirs)
    conflicts = set(follower.conflicts)

    def decide(path: bytes) -> Entry | None:
        change, entry = theirs[path], trees.get(yours, path)
        try:
            merged = merger.merge(entry, change.old, change.new, path)
        except Conflict as conflict:
            conflicts.add(path)
            merged = conflict.marked or change.new or entry
        return merged or _folder_after(change, entry)

    decided, _ = merger.each(theirs, decide)
    # A file cannot take the place of a folder that still holds something, or lie below a file.
    cleared = trees.update(yours, {path: None for path in decided if not file_of(decided[path])})
    for path in (path for path, entry in decided.items() if file_of(entry)):
        above = (file_of(trees.get(cleared, folder)) for folder in folders_above(path))
        if trees.below(cleared, path) != EMPTY or any(above):
            conflicts.add(path)
    return Merged(trees.update(yours, decided), sorted(conflicts))


def _folder_after(change: Change, yours: Entry | None) -> Entry | None:
    """The folder that is at a path once `change` is made, if no file is."""
    old, new, yours = (
        it if it and it.is_folder else None for it in (change.old, change.new, yours)
    )
    return yours if old == new or (old and not yours) else new


def onto_folder(
    task: TaskChanges, now: Tree, *, with_markers: bool, to_judge: bool = False
) -> list[bytes]:
    """Start from the user's folder as it is `now`, plus whatever the task still holds.

    Returns the conflicts. Without markers, the copy gets the task's version of those as it was.
    A copy that is made `to_judge` gets the work of a task that was wholly undone, too.
    """
    note_switched_branches(task)
    view, trees, merger = task.view, task.trees, task.merger()
    applied = trees.compare(view.base, view.applied)
    # What the user has thrown away with git stays in the diff, like what they took back with undo.
    discarded = [
        path
        for path, change in applied.items()
        if change.is_shown and as_git(trees.get(now, path)) == as_git(change.old)
    ]
    view = replace(view, applied=trees.take(view.applied, view.base, discarded))
    undone = view.undone.union(
        it for it in discarded if trees.get(view.work, it) == applied[it].new
    )
    pending = {
        path: change
        for path, change in trees.compare(view.applied, view.work).items()
        if path not in undone
    }
    work, conflicts = merge_trees(task, now, view.applied, pending)

    def without_work(path: bytes) -> Entry | None:
        change, yours = applied[path], trees.get(now, path)
        try:
            merged = merge_closely(merger, task.store, yours, change.new, change.old)
        except Conflict:
            # The user's edits overlap the task's, so the diff shows the two together.
            merged = change.old if yours else None
        return merged or _folder_after(Change(change.new, change.old), yours)

    base = trees.update(now, merger.each(applied.keys() - discarded, without_work)[0])
    kept = [] if with_markers else conflicts
    is_all_undone = undone.issuperset(path for path, it in task.changes().items() if it.is_shown)
    own = [*kept, *undone] if to_judge and is_all_undone else kept
    files = _with_side_effects(task, trees.take(work, view.work, own), undone)
    frozen = [*undone, *kept]
    view = View(
        base=trees.take(base, view.base, frozen),
        work=trees.take(work, view.work, frozen),
        applied=trees.take(now, view.applied, frozen),
        files=files,
        undone=undone,
    )
    _record(task, view, conflicts if with_markers else [])
    return conflicts


def onto_commits(
    task: TaskChanges, commits: Changes, edits: dict[bytes, Entry | None]
) -> list[bytes]:
    """Take in the user's newer commits, and then their `edits`. Returns the conflicts."""
    view, trees = task.view, task.trees
    base = _with_commits(task, view.base, commits)
    # Applied work may be in those commits already, and reworked since. The commits then win.
    applied, reworked = merge_trees(task, base, view.base, trees.compare(view.base, view.applied))
    applied = trees.take(applied, base, reworked)
    # Where the user has settled that very conflict, their choice wins.
    merger = task.merger()
    settled = SettledFiles(task, merger)
    chosen = (settled.paths - settled.marked).intersection(reworked)
    versions, _ = merger.each(chosen, lambda it: settled.onto(it, file_of(trees.get(base, it))))
    applied = trees.update(applied, versions)
    in_folder = trees.compare(base, applied)
    base = trees.update(base, {path: it for path, it in edits.items() if path not in in_folder})
    applied = trees.update(applied, edits)
    work, conflicts = merge_trees(task, applied, view.applied, task.pending())
    committed = [p for p in task.writes() if trees.get(applied, p) == trees.get(base, p)]
    view = View(base, work, applied, _with_side_effects(task, work, ()))
    _record(task, view, conflicts, committed)
    return conflicts


def drop_upstream(task: TaskChanges, commits: Changes) -> None:
    """The work includes commits that the user now has too, so they leave the diff."""
    view = task.view
    base, applied = (_with_commits(task, it, commits) for it in (view.base, view.applied))
    task.log.operations.append(Operation("upstream", replace(view, base=base, applied=applied)))


def _with_commits(task: TaskChanges, tree: Tree, commits: Changes) -> Tree:
    """`tree` may hold uncommitted work. Where that conflicts with the commits, they win."""
    trees = task.trees
    start = trees.update(tree, {path: change.old for path, change in commits.items()})
    after = trees.update(start, {path: change.new for path, change in commits.items()})
    emptied = {it: None for p in commits if not commits[p].new for it in folders_above(p)}
    after = trees.update(after, emptied)
    merged, conflicts = merge_trees(task, after, start, trees.compare(start, tree))
    return trees.take(merged, after, conflicts)


def _with_side_effects(task: TaskChanges, work: Tree, left_out: Collection[bytes]) -> Tree:
    """What set-ups and checks wrote lasts, unless the file has changed for another reason."""
    trees, left_out = task.trees, set(left_out)
    # Where work was undone, the copy has had the user's version, which no set-up or check wrote.
    for operation in reversed(task.log.operations):
        left_out |= operation.view.undone
        if operation.kind in ("work", "side_effects"):
            break
    effects = trees.compare(task.view.work, task.view.files).items()
    kept = {p: it.new for p, it in effects if p not in left_out and trees.get(work, p) == it.old}
    return trees.update(work, kept)


def _record(
    task: TaskChanges, view: View, conflicts: list[bytes], released: list[bytes] | None = None
) -> None:
    log = task.log
    unresolved = {path: log.conflicts[path] for path in task.unresolved() if path in log.conflicts}
    log.conflicts = unresolved | {path: task.trees.get(view.work, path) for path in conflicts}
    log.operations.append(Operation("refresh", view, released=released or []))
