"""`rewind`: a task's view becomes one that it had earlier, and the user's folder follows.

The log only grows, so the later work stays in it and a rewind can be rewound too. Each write to the
user's folder since that earlier moment is taken back. If one of them also brought the earlier work,
that work stays in the folder, unless it has a reason to be held.
"""

import dataclasses
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from msgspec.structs import replace

from agent_box.text.messages import rewinding as messages
from agent_box_protocol.errors import BoxError
from agent_box_protocol.objects import FileChange

from .commits import plan_undo, ref_name
from .entries import Change, Changes, as_git, file_of
from .files import look
from .log import Log, Operation, RefMove, View, without_reversed
from .staging import staged_work, unstage
from .task import Chains, TaskChanges
from .undo import file_change, kept_warnings, plan_taking_back
from .users_folder import carry_out, users_folder, writes_of
from .writing.journal import Plan

# These change none of the task's work, so they belong to the state before them.
_HANDLING = ("apply", "undo", "undo_last", "branch", "upstream")


class Rewound(NamedTuple):
    worker: int  # whose work is the latest afterwards
    changed: list[FileChange]  # of the task's files
    files: list[FileChange]  # in the user's folder
    moves: list[RefMove]
    warnings: list[str]


def end_of_worker(log: Log, worker: int) -> int:
    """How many operations the log had when `worker` was the last to have changed the files."""
    own = [at for at, it in enumerate(log.operations) if it.worker == worker]
    if not own:
        raise BoxError("invalid", messages.WORKER_LEFT_NO_STATE(id=worker))
    end = own[-1] + 1
    for at, operation in enumerate(log.operations[end:], end):
        if operation.kind in ("work", "rewind"):
            break
        if operation.kind in _HANDLING:
            end = at + 1
    return end


def before_last_rewind(task: TaskChanges) -> int:
    if rewinds := [at for at, it in enumerate(task.log.operations) if it.kind == "rewind"]:
        return rewinds[-1]
    raise BoxError("invalid", messages.NEVER_REWOUND(task=task.id))


@dataclasses.dataclass
class Rewind:
    task: TaskChanges
    end: int  # how many of the log's operations led to the state to go back to
    fields: Log  # the log with git's state as it was then; its operations are the present ones
    is_held: Callable[[TaskChanges], bool]  # asked of the task in that state
    keep_both: bool

    def run(self, *, dry_run: bool) -> Rewound:
        """It is whole or not at all. Raises `BoxError`."""
        task, log = self.task, self.task.log
        view, chains = self._earlier_view(), task.writes(since=self.end)
        moves = without_reversed(log.operations[self.end :])
        if not (task.writes() or moves or self._brought_later(view)):
            view = self._taken_back(view, set())
            operation = Operation("rewind", view, kept=self.end)
            answer = self._answer(operation, Plan(), [])
            if not dry_run and self._has_effect(answer, operation):
                task.log = replace(self.fields, operations=[*log.operations, operation])
                task.save()
            return answer

        with users_folder(task) as top:
            discarded = self._discarded(top)
            chains = {path: chain for path, chain in chains.items() if path not in discarded}
            view = self._taken_back(view, discarded)
            earlier = {p: it for p, it in self._brought_later(view).items() if p not in discarded}
            plan, warnings = None, list[str]()
            if earlier and not self.is_held(
                self._task_with(Operation("rewind", view, kept=self.end))
            ):
                with suppress(BoxError):
                    plan, chains = self._plan_keeping(top, chains, earlier)
                    applied = task.trees.take(view.applied, view.work, earlier)
                    view = replace(view, applied=applied, undone=view.undone.difference(earlier))
            keeps_work = plan is not None
            if earlier and not keeps_work:
                warnings.append(messages.EARLIER_WORK_WAITS(task=task.id))
            plan = plan or self._plan(top, chains, keep_both=self.keep_both)

            git, written = plan_undo(task, moves), writes_of(plan)
            due = {path for path, it in chains.items() if Change(it[0].old, it[-1].new).is_shown}
            if git.is_on_other_branch and due - written.keys():
                branch = ref_name(log.repositories[0].branch)
                raise BoxError(
                    "conflict", messages.WORK_IS_ON_OTHER_BRANCH(branch=branch), files=[]
                )
            operation = replace(
                task.write_operation("rewind", written, view),
                kept=self.end,
                keeps_work=keeps_work,
                released=sorted(discarded),
                moves=[self._as_first_made(move) for move in git.moves],
            )
            answer = self._answer(operation, plan, warnings + git.warnings + kept_warnings(plan))
            if not dry_run and self._has_effect(answer, operation):
                staged = staged_work(task, {path: chains[path] for path in due & written.keys()})
                task.log = self.fields
                answer.warnings.extend(carry_out(task, top, "undo", plan, operation))
                answer.warnings.extend(unstage(task, staged))
        return answer

    def _earlier_view(self) -> View:
        """A large file of the user's is first read when a worker changes it, so it is filled in."""
        trees, view, now = (
            self.task.trees,
            self.task.log.operations[self.end - 1].view,
            self.task.view,
        )
        read = {
            path: first
            for path, change in trees.compare(view.files, now.files).items()
            if change.old and change.old.is_unread
            if (first := trees.get(now.base, path)) and first.size == change.old.size
        }
        names = ("base", "work", "applied", "files")
        return replace(view, **{name: trees.update(getattr(view, name), read) for name in names})

    def _later(self, kind: str) -> list[tuple[int, View, Changes]]:
        """Each later operation of a kind: its index, its view, and what it did to `applied`."""
        operations, compare = self.task.log.operations, self.task.trees.compare
        return [
            (at, it.view, compare(operations[at - 1].view.applied, it.view.applied))
            for at, it in enumerate(operations[self.end :], self.end)
            if it.kind == kind
        ]

    def _discarded(self, top: int) -> set[bytes]:
        """The files that the user has put back as they were before the task, such as with git."""
        task = self.task
        in_folder, writes = task.trees.compare(task.view.base, task.view.applied), task.writes()
        return {
            path
            for path in task.written() & in_folder.keys()
            if in_folder[path].is_shown
            and as_git(look(top, path)) in map(as_git, (writes[path][0].old, in_folder[path].old))
        }

    def _taken_back(self, view: View, discarded: set[bytes]) -> View:
        """What the user has undone or thrown away since then is not brought back."""
        trees = self.task.trees
        paths = discarded.union(*(changes for _, _, changes in self._later("undo")))
        paths &= trees.compare(view.base, view.applied).keys()
        settled = paths - trees.compare(view.applied, view.work).keys()
        undone = view.undone.union(settled if self.task.log.applies_at_end else ())
        return replace(view, applied=trees.take(view.applied, view.base, paths), undone=undone)

    def _brought_later(self, view: View) -> Changes:
        """The work that was still waiting then, and that came along with later work."""
        log, waiting = self.task.log, self.task.trees.compare(view.applied, view.work)
        found: set[bytes] = set()
        for at, after, changes in sorted(self._later("apply") + self._later("undo")):
            if log.operations[at].kind == "undo":
                found = set() if after.applied == after.base else found - changes.keys()
            elif any(it is log.operations[self.end - 1] for it in log.lineage(at)):
                is_whole = self.task.trees.compare(after.applied, after.work).keys() <= after.undone
                found |= waiting.keys() - after.undone if is_whole else changes.keys()
        for at, after, _ in self._later("work"):
            # A worker that changed a file which the user had undone began from their version.
            found -= log.operations[at - 1].view.undone - after.undone
        return {path: change for path, change in waiting.items() if path in found}

    def _plan_keeping(self, top: int, chains: Chains, earlier: Changes) -> tuple[Plan, Chains]:
        """The way back ends at the user's earlier files with that work. Raises `BoxError`."""
        merger = self.task.merger()

        def with_work(path: bytes) -> list[Change]:
            change = earlier[path]
            first, *rest = chains.get(path) or [Change(change.old, change.old)]
            merged = merger.merge(first.old, change.old, change.new, path)
            folder = None if file_of(change.new) else change.new
            return [Change(merged or folder, first.new), *rest]

        found, conflicts = merger.each(earlier, with_work)
        if conflicts:
            raise BoxError("conflict", messages.EARLIER_WORK_WAITS(task=self.task.id))
        return self._plan(top, chains | found, keep_both=self.keep_both), chains | found

    def _plan(self, top: int, chains: Chains, *, keep_both: bool) -> Plan:
        refusal = messages.REWIND_CONFLICT
        return plan_taking_back(self.task, top, chains, keep_both=keep_both, refusal=refusal)

    def _as_first_made(self, move: RefMove) -> RefMove:
        """A move that puts back what an earlier rewind took off is an arrival again."""
        made = (it for operation in self.task.log.operations for it in operation.moves)
        same = (it for it in made if it.source and it.is_like(move))
        return replace(next(same, move), old_index=move.old_index, new_index=move.new_index)

    def _task_with(self, operation: Operation) -> TaskChanges:
        log = replace(self.fields, operations=[*self.task.log.operations, operation])
        return dataclasses.replace(self.task, log=log)

    def _answer(self, operation: Operation, plan: Plan, warnings: list[str]) -> Rewound:
        changes = self.task.trees.compare(self.task.view.work, operation.view.work)
        changed = [
            file_change(path, file_of(it.old), file_of(it.new))
            for path, it in sorted(changes.items())
            if it.is_shown
        ]
        files = [file_change(it.path, it.old, it.new) for it in plan.files]
        worker = self._task_with(operation).log.last_worker() or self.task.id
        return Rewound(worker, changed, files, operation.moves, warnings)

    def _has_effect(self, answer: Rewound, operation: Operation) -> bool:
        is_same = operation.view == self.task.view and answer.worker == self.task.log.last_worker()
        return not is_same or bool(answer.files or answer.moves)
