"""Moves a branch to a checked commit, and brings the user's files and index along."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from msgspec.structs import replace

from agent_box.text.messages import landing as messages
from agent_box_protocol.errors import BoxError

from ...common.paths import as_text
from ..adjacent import merge_closely
from ..apply import barred, install_warnings
from ..entries import Change, Changes, Entry, as_git, file_of, some
from ..log import RefMove
from ..merging import Conflict, Merger
from ..staging import note_staged, own_staging_kept
from ..task import TaskChanges
from ..users_folder import carry_out, users_folder, writes_of
from ..writing.journal import Plan
from ..writing.planning import Planner
from .git_trees import differences, merge_git_trees, top_repository, tree_with
from .merge import Merged
from .target import Target


@dataclass
class Publisher:
    """The user's uncommitted lines stay uncommitted, and their staged lines stay staged."""

    task: TaskChanges
    target: Target
    merged: Merged
    tree: str  # of the commit: the merged one, with whatever the hooks changed
    umask: int

    def rehearse(self) -> None:
        """Raises the `BoxError` that `publish` would, and changes nothing."""
        if self.target.is_checked_out:
            with users_folder(self.task) as top:
                self._plan_files(top)
            self._new_index()

    def publish(self, commit: str) -> list[str]:
        """Returns warnings. Raises `BoxError`. If git refuses the move, the log lacks it."""
        task, target, view, plan = self.task, self.target, self.task.view, Plan([], [], {})
        source, unpushed = top_repository(task).last_head, int(self.merged.is_new)
        move = RefMove(b"", target.ref, target.tip, commit, source, unpushed, lands=True)
        with users_folder(task) as top:
            if target.is_checked_out:
                plan = self._plan_files(top)
                move = replace(move, old_index=target.index, new_index=self._new_index())
                view = replace(view, applied=view.work, undone=frozenset())
            operation = replace(task.write_operation("apply", writes_of(plan), view), moves=[move])
            paths = [write.path for write in plan.files]
            note_staged(task, paths)
            with own_staging_kept(task, self._staged.keys() & self._committed.keys()):
                return carry_out(task, top, "apply", plan, operation) + install_warnings(paths)

    @cached_property
    def _merger(self) -> Merger:
        return self.task.merger(self.umask)

    @cached_property
    def _committed(self) -> Changes:
        return differences(self.task, self.target.tip, self.tree)

    @cached_property
    def _by_hooks(self) -> Changes:
        return differences(self.task, self.merged.tree, self.tree)

    @cached_property
    def _staged(self) -> Changes:
        return differences(self.task, self.target.tip, self.target.index or self.target.tip)

    def _plan_files(self, top: int) -> Plan:
        task, view = self.task, self.task.view
        in_folder = task.trees.compare(view.base, view.applied)
        # Folders come and go with the task's, and so does uncommitted work that it took back.
        wanted = {
            path: change
            for path, change in task.trees.compare(view.applied, view.work).items()
            if path in in_folder or not (file_of(change.old) or file_of(change.new))
        }

        def decide(path: bytes, yours: Entry | None) -> Entry | None:
            if not (committed := self._committed.get(path)):
                with suppress(Conflict):
                    return self._merger.merge(yours, wanted[path].old, wanted[path].new)
                return yours
            if as_git(yours) != as_git(committed.old) and path in self.merged.changes:
                with suppress(Conflict):
                    return self._with_work(path, yours, self._start_of(path, yours))
            return self._merge(yours, committed)

        planner = Planner(top, task.store, self._merger)
        plan = planner.plan(self._committed | wanted, decide)
        if conflicts := [*planner.conflicts, *barred(task, top, plan)]:
            raise self._in_the_way(conflicts)
        return plan

    def _start_of(self, path: bytes, yours: Entry | None) -> Entry | None:
        """The task's version that the user's file has, which may have been thrown away since."""
        start = self.merged.changes[path].old
        applied = self.task.trees.get(self.task.view.applied, path)
        with suppress(Conflict):
            if as_git(self._merge(yours, Change(applied, start))) == as_git(yours):
                return start
        return applied

    def _new_index(self) -> str:
        """Git's tree of the user's index, with the commit's changes."""
        if not self.merged.is_new:
            return self.target.index

        def decide(path: bytes) -> Entry | None:
            staged = self._staged[path].new
            if path in self.merged.changes:
                with suppress(Conflict):
                    return self._with_work(path, staged, self.merged.changes[path].old)
            return self._merge(staged, self._committed[path])

        both = self._staged.keys() & self._committed.keys()
        decided, conflicts = self._merger.each(both, decide)
        if conflicts:
            raise self._in_the_way(conflicts)
        others = merge_git_trees(
            self.task, self.target.tip or self.target.empty_tree, self.target.index, self.tree
        )
        if conflicts := [
            it for it in others.conflicts if it.removeprefix(self.task.prefix) not in both
        ]:
            raise self._in_the_way(conflicts)
        return tree_with(self.task, others.tree, decided) if decided else others.tree

    def _with_work(self, path: bytes, yours: Entry | None, start: Entry | None) -> Entry | None:
        """The task's own versions tell where its lines stand among the user's uncommitted ones."""
        yours = self._merge(yours, Change(start, self.merged.changes[path].new))
        return self._merge(yours, self._by_hooks[path]) if path in self._by_hooks else yours

    def _merge(self, yours: Entry | None, change: Change) -> Entry | None:
        return merge_closely(self._merger, self.task.store, yours, change.old, change.new)

    def _in_the_way(self, paths: list[bytes]) -> BoxError:
        message = messages.UNCOMMITTED_IN_THE_WAY(files=some(paths))
        return BoxError("conflict", message, files=[as_text(it) for it in sorted(paths)[:20]])
