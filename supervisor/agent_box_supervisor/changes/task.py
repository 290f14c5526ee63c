"""One task's log, opened with all that is needed to read and extend it."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from typing import Literal

from msgspec.structs import replace

from agent_box.core.host.paths import prefix_in
from agent_box.core.settings.home import Home
from agent_box_protocol.objects import FileDiff

from .entries import Change, Changes, as_git, folders_above
from .git.scripts import Git
from .log import EMPTY, Kind, Log, Operation, Tree, View
from .markers import MarkerSearch
from .merging import Merger, has_markers
from .patch import count_lines
from .store import Store
from .trees import USUAL_FOLDER, Trees

Chains = dict[bytes, list[Change]]  # the writes to each path of the user's folder, oldest first


@dataclass
class TaskChanges:
    """Only `save` commits."""

    home: Home
    id: int
    store: Store
    git: Git
    log: Log
    trees: Trees = field(init=False)
    # Gives a tree of the user's folder as it is now. That reads the whole folder.
    users_files: Callable[[], Tree] = lambda: EMPTY
    users_top: Callable[[], Tree] = lambda: EMPTY  # The same for the whole of its repository.

    def __post_init__(self) -> None:
        self.trees = Trees(self.store)
        self.marker_search = MarkerSearch(self.store)

    @property
    def view(self) -> View:
        return self.log.view

    @property
    def prefix(self) -> bytes:
        """Where the folder of the trees lies in its repository, with a closing slash."""
        return prefix_in(self.log.top, self.log.folder)

    def changes_around(self, before: Tree, after: Tree) -> Changes:
        """Compare two trees of the whole repository, but for the task's own folder."""
        changes = self.trees.compare(before, after).items()
        return {path: it for path, it in changes if not (path + b"/").startswith(self.prefix)}

    def save(self) -> None:
        self.store.save_log(self.id, self.log)
        self.store.commit()

    def merger(self, umask: int = 0) -> Merger:
        return Merger(self.store, self.git, self.log.top, self.prefix, umask)

    def changes(self) -> Changes:
        """The task's diff."""
        return self.trees.compare(self.view.base, self.view.work)

    def last_changes(self) -> Changes:
        """What the latest worker changed."""
        found: Changes = {}
        for operation in self.log.of_last_worker():
            for path, change in self.trees.compare(operation.before, operation.after).items():
                found[path] = Change(found.get(path, change).old, change.new)
        return {path: change for path, change in found.items() if change.old != change.new}

    def pending(self) -> Changes:
        """What is not in the user's folder, but for what they took back themselves."""
        found = self.trees.compare(self.view.applied, self.view.work)
        return {path: change for path, change in found.items() if path not in self.view.undone}

    def left_out_of_copy(self) -> frozenset[bytes]:
        """The work that the user took back, and of which the task's copy has their version."""
        view = self.view
        return view.undone.intersection(self.trees.compare(view.work, view.files))

    def count(self, changes: Changes) -> list[FileDiff]:
        return count_lines(self.store, changes, self.git)

    def applied(self, discarded: Collection[bytes] = ()) -> Literal["all", "some", "none"] | None:
        """How much of the diff is in the user's folder. None if there is no diff."""
        view = self.view
        view = replace(view, applied=self.trees.take(view.applied, view.base, discarded))
        is_in = any(it.is_shown for it in self.trees.compare(view.base, view.applied).values())
        is_out = any(it.is_shown for it in self.trees.compare(view.applied, view.work).values())
        if is_in:
            return "some" if is_out else "all"
        return "none" if is_out else None

    def writes(self, since: int = 0) -> Chains:
        """Each write to the user's folder that `undo` would take back, oldest first."""
        found: Chains = {}
        for operation in self.log.operations[since:]:
            if operation.kind in ("apply", "undo_last", "rewind"):
                for path, change in self.trees.compare(operation.before, operation.after).items():
                    found.setdefault(path, []).append(change)
            for path in operation.released:
                found.pop(path, None)
        return found

    def written(self) -> set[bytes]:
        """The paths that those writes have left changed."""
        return {path for path, chain in self.writes().items() if chain[0].old != chain[-1].new}

    def unresolved(self) -> list[bytes]:
        """The paths with a conflict, whoever began it, and even if it was staged or committed."""
        return list({*self.known_conflicts(), *self.marked()})

    def marked(self) -> list[bytes]:
        """The files that would bring conflict markers into the user's folder."""
        return self.marker_search.gained(self.trees.compare(self.view.applied, self.view.work))

    def known_conflicts(self) -> list[bytes]:
        """The paths with a conflict that a refresh or the worker's own git left."""
        log, prefix = self.log, self.prefix
        unmerged = {
            (it.path + path).removeprefix(prefix)
            for it in log.repositories
            for path in it.left_unmerged
        }
        found = list(unmerged - log.conflicts.keys())
        with_git = tuple(it.path for it in log.repositories if not it.is_left_out)
        for path, left in log.conflicts.items():
            now = self.trees.get(self.view.work, path)
            # With no marker to remove, only `git add` tells that the file is meant as it is.
            is_untouched = as_git(now) == as_git(left) and (
                path in unmerged or not (prefix + path).startswith(with_git)
            )
            if is_untouched or has_markers(self.store, now):
                found.append(path)
        return found

    def record_run(self, kind: Kind, worker: int, files: Tree, not_work: set[bytes]) -> None:
        """The copy now holds `files`. What differs is `worker`'s work, or its side effects."""
        view, trees = self.view, self.trees
        changes = trees.compare(view.files, files)
        if kind == "side_effects":
            # A check may reformat what the worker wrote, and that version is the one it judged.
            is_latest = any(it.worker == worker for it in self.log.of_last_worker())
            own = self.last_changes() if is_latest else {}
            not_work = changes.keys() - own.keys()
        changes = {path: change for path, change in changes.items() if path not in not_work}
        olds = {path: change.old for path, change in changes.items()}
        # The copy had the user's version of what they took back, so new work starts from that.
        redone = {path: olds[path] for path in view.undone & changes.keys()}
        unapplied = [p for p in redone if trees.get(view.base, p) == trees.get(view.applied, p)]
        before = trees.update(view.work, olds)
        after = trees.update(before, {path: change.new for path, change in changes.items()})
        view = View(
            base=trees.update(view.base, {path: redone[path] for path in unapplied}),
            work=after,
            applied=trees.update(view.applied, redone),
            files=files,
            undone=view.undone.difference(redone),
        )
        self.log.operations.append(Operation(kind, view, worker, before, after))

    def write_operation(self, kind: Kind, writes: Changes, view: View) -> Operation:
        """The operation for these writes to the user's folder. Its trees hold only their paths."""
        around = {folder: USUAL_FOLDER for path in writes for folder in folders_above(path)}
        before = self.trees.update(EMPTY, around | {path: it.old for path, it in writes.items()})
        after = self.trees.update(before, {path: it.new for path, it in writes.items()})
        return Operation(kind, view, before=before, after=after)

    def with_operation(self, operation: Operation) -> Log:
        return replace(self.log, operations=[*self.log.operations, operation])
