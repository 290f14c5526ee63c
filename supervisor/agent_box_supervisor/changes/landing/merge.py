"""The tip of a branch with the task's lines, and with none of the user's uncommitted ones."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from agent_box.text.messages import landing as messages
from agent_box_protocol.errors import BoxError

from ...common.paths import as_text
from ..adjacent import merge_closely
from ..entries import Change, Changes, Entry, as_git, file_of, folders_above, some
from ..files import look
from ..guards import refuse_unresolved
from ..merging import Conflict
from ..selection import Selection
from ..settled import SettledFiles
from ..task import TaskChanges
from ..users_folder import users_folder
from ..writing.writer import exists
from .git_trees import Files, differences, files_at, merge_git_trees, top_repository, tree_with
from .target import Target


class Merged(NamedTuple):
    tree: str
    is_new: bool  # False if the tip has all of the work already.
    changes: Changes  # the task's own, without those that the tip had from it before


class _Given(NamedTuple):
    version: Entry | None  # the task's own
    change: Change  # what a branch has if it has that version


def in_other_repositories(task: TaskChanges, paths: Files | Changes) -> set[bytes]:
    with users_folder(task) as top:
        return {p for p in paths if any(exists(top, it + b"/.git") for it in folders_above(p))}


def merge_onto(task: TaskChanges, target: Target) -> Merged:
    """Raises `BoxError`."""
    repository, tip = top_repository(task), target.tip or target.empty_tree
    refuse_unresolved(task, Selection(), to_commit=True)
    changes = not_yet_on(task, tip)
    unread = [path for path, it in changes.items() if it.new and it.new.is_unread]
    if unreadable := [*task.log.unreadable, *unread]:
        raise BoxError("conflict", messages.UNREADABLE_FILES(files=some(unreadable)))
    if nested := in_other_repositories(task, changes):
        raise BoxError("invalid", messages.CHANGES_A_SUBMODULE(files=some(nested)))

    # The commit that the task began from lets git follow what the branch has renamed since.
    began = repository.head or target.empty_tree
    olds = {path: it.old for path, it in changes.items() if not (it.old and it.old.is_unread)}
    news = dict.fromkeys(repository.removed_unseen) | {p: it.new for p, it in changes.items()}
    sides = tree_with(task, began, olds), tip, tree_with(task, began, news)
    tree, tips_tree, conflicts = merge_git_trees(task, *sides)
    if conflicts:
        tree = tree_with(task, tree, _settled(task, target, changes, conflicts))
    return Merged(tree, tree != tips_tree, changes)


def not_yet_on(task: TaskChanges, tip: str) -> Changes:
    """The task's diff, with each file starting from its latest version that `tip` has got.

    The user may have committed the work of an earlier worker, which a follow-up then changed again.
    """
    view, trees, merger = task.view, task.trees, task.merger()
    earlier = _versions_given_out(task)
    for path, rewritten in _rewritten_on_landing(task):
        earlier.setdefault(path, []).append(rewritten)
    at_tip = files_at(task, tip, earlier)

    def start_of(path: bytes) -> Entry | None:
        for version, change in reversed(earlier[path]):
            with suppress(Conflict):
                with_it = merge_closely(merger, task.store, at_tip[path], change.old, change.new)
                if as_git(with_it) == as_git(at_tip[path]):
                    return version
        return file_of(trees.get(view.base, path))

    starts = {path: file_of(it.old) for path, it in task.changes().items()}
    starts |= merger.each(earlier, start_of)[0]
    found = {path: Change(it, file_of(trees.get(view.work, path))) for path, it in starts.items()}
    return {path: change for path, change in found.items() if change.is_shown}


def _versions_given_out(task: TaskChanges) -> dict[bytes, list[_Given]]:
    """For each file, the task's earlier versions that have reached the user, oldest first."""
    log, trees, found = task.log, task.trees, dict[bytes, list[Entry | None]]()
    repository, changes = top_repository(task), task.changes()
    moves = [it for it in log.arrivals() if not (it.repository or it.lands)]
    for move in [it for it in moves if it.ref == repository.branch][-1:]:
        # A worker's commit may hold what the user had not committed, or may lack it.
        paths = [path for path in changes if task.prefix + path not in log.uncommitted]
        found = {path: [it] for path, it in files_at(task, move.source, paths).items()}
    given: dict[tuple[bytes, bytes], None] = {}
    for operation in log.operations:
        is_whole = operation.kind == "branch" or any(it.lands for it in operation.moves)
        given[operation.view.base, operation.view.work if is_whole else operation.view.applied] = (
            None
        )
    for base, tree in given:
        for path, change in trees.compare(base, tree).items():
            if change.is_shown and change.old == trees.get(task.view.base, path):
                found.setdefault(path, []).append(file_of(change.new))

    def is_earlier(path: bytes, version: Entry | None) -> bool:
        ends = (trees.get(tree, path) for tree in (task.view.base, task.view.work))
        return as_git(version) not in map(as_git, ends)

    earlier: dict[bytes, list[_Given]] = {}
    for path, versions in found.items():
        first = file_of(trees.get(task.view.base, path))
        for version in (it for it in versions if is_earlier(path, it)):
            earlier.setdefault(path, []).append(_Given(version, Change(first, version)))
    return earlier


def _rewritten_on_landing(task: TaskChanges) -> Iterator[tuple[bytes, _Given]]:
    """The files that have landed in another form than the task's, as after a formatting hook."""
    arrivals, trees = task.log.arrivals(), task.trees
    for operation in task.log.operations:
        for move in (it for it in operation.moves if it.lands and it.is_needed and it in arrivals):
            parent = move.old or ("" if move.new_index else f"{move.new}^")
            own = trees.compare(operation.view.base, operation.view.work)
            with suppress(BoxError):  # After a rebase, git may have dropped that commit.
                for path, change in differences(task, parent, move.new).items():
                    if path in own and own[path].old == trees.get(task.view.base, path):
                        version = file_of(own[path].new)
                        if as_git(version) != as_git(change.new):
                            yield path, _Given(version, change)


def _settled(task: TaskChanges, target: Target, changes: Changes, conflicts: list[bytes]) -> Files:
    """Git's conflicts that the user has settled, or that only seem to be conflicts.

    Those come from line endings, or from the user's uncommitted lines.
    """
    merger, uncommitted = task.merger(), {it.rstrip(b"/") for it in task.log.uncommitted}
    settled = SettledFiles(task, merger)
    paths = [path.removeprefix(task.prefix) for path in conflicts]
    at_tip = files_at(task, target.tip or target.empty_tree, changes.keys() & paths)

    def was_uncommitted(path: bytes) -> bool:
        return not uncommitted.isdisjoint((task.prefix + path, *folders_above(task.prefix + path)))

    def merged(path: bytes) -> Entry | None:
        if not (at_tip.get(path) and changes[path].new):
            raise Conflict
        versions = at_tip[path], changes[path].old, changes[path].new
        if was_uncommitted(path):
            return merge_closely(merger, task.store, *versions)
        return merger.merge(*versions)

    def as_settled(path: bytes) -> Entry | None:
        version = at_tip[path]
        if path not in settled.marked:
            version = settled.onto(path, version)
        elif not is_committed(path):
            raise Conflict  # What took the markers' place is the user's own work.
        applied, work = (task.trees.get(it, path) for it in (task.view.applied, task.view.work))
        return merger.merge(version, applied, work)

    def is_committed(path: bytes) -> bool:
        with users_folder(task) as top:
            return as_git(file_of(look(top, path, task.store))) == as_git(at_tip[path])

    decided, left = merger.each(paths, merged)
    chosen = merger.each(settled.paths.intersection(left, changes), as_settled)[0]
    decided, left = decided | chosen, [path for path in left if path not in chosen]
    if not left:
        return decided
    wording = messages.CONFLICTS_WITH_BRANCH
    if all(path in settled.marked and path in changes and not is_committed(path) for path in left):
        wording = messages.RESOLVE_MARKERS_FIRST
    elif all(map(was_uncommitted, left)):
        wording = messages.BUILDS_ON_UNCOMMITTED
    message = wording(task=task.id, branch=target.name, files=some(left))
    raise BoxError("conflict", message, files=[as_text(path) for path in sorted(left)[:20]])
