"""`undo`: the merge that `apply` made, with its two sides swapped."""

from typing import NamedTuple

from msgspec.structs import replace

from agent_box.text.messages import Wording
from agent_box.text.messages import review as messages
from agent_box_protocol.errors import BoxError
from agent_box_protocol.objects import FileChange

from ..common.paths import as_text
from .apply import MAX_NAMED
from .commits import plan_undo
from .entries import Change, Changes, Entry, file_of, folders_above, same, some
from .log import Kind, Log, RefMove, View
from .merging import Conflict, has_markers
from .selection import Selection
from .staging import staged_work, unstage
from .task import Chains, TaskChanges
from .users_folder import carry_out, users_folder, writes_of
from .writing.journal import Plan
from .writing.planning import Planner


class Undone(NamedTuple):
    files: list[FileChange]  # what the undo does to each
    moves: list[RefMove]
    warnings: list[str]


def undo(
    task: TaskChanges, selection: Selection, *, last: bool, dry_run: bool, keep_both: bool
) -> Undone:
    """With `last`, only the latest worker's changes go. Raises `BoxError`."""
    view, trees = task.view, task.trees
    everything = trees.compare(view.base, view.applied)
    chains, in_folder = _last_workers_part(task) if last else (task.writes(), everything)
    whole = {path: Change(chain[0].old, chain[-1].new) for path, chain in chains.items()}
    selection.refuse_unmatched([*whole, *everything])
    chosen = selection.of(whole)
    # Only a task from an older stored format can have changed a file whose content was never kept.
    lost = [path for path, it in chosen.items() if any(e and e.is_unread for e in (it.old, it.new))]
    chosen = {path: chosen[path] for path in chosen.keys() - lost}

    with users_folder(task) as top:
        taken = {path: chains[path] for path in chosen}
        refusal = messages.UNDO_CONFLICT
        plan = plan_taking_back(task, top, taken, keep_both=keep_both, refusal=refusal)
        arrivals = [] if selection.paths else _arrivals(task, last=last)
        git = plan_undo(task, arrivals)
        # A conflict that was settled with the user's side wrote nothing, but is opened again.
        reopened = selection.among(it for op in task.log.operations for it in op.settled)
        if not (plan.files or plan.folders or git.moves or in_folder.keys() & set(reopened)):
            # The work may be on another branch, where it can still be undone later.
            return Undone([], [], [])
        # On another branch, a file that needs no change may just never have had the work.
        written = writes_of(plan)
        skipped = chosen.keys() - written.keys() if git.is_on_other_branch else set()
        back = {p: it.old for p, it in selection.of(in_folder).items() if p not in skipped}
        kind: Kind = "undo_last" if last else "undo"
        operation = task.write_operation(kind, written, _view_after(task, back))
        if not last:
            operation = replace(operation, released=sorted(chosen.keys() - skipped))
        warnings = git.warnings
        if not dry_run:
            staged = staged_work(task, {path: chains[path] for path in chosen.keys() - skipped})
            warnings += carry_out(task, top, "undo", plan, replace(operation, moves=git.moves))
            warnings += unstage(task, staged)

    warnings += kept_warnings(plan)
    if lost:
        warnings.append(messages.NOT_UNDONE(files=some(lost)))
    return Undone([file_change(it.path, it.old, it.new) for it in plan.files], git.moves, warnings)


def kept_warnings(plan: Plan) -> list[str]:
    aside = plan.set_aside.items()
    return [messages.YOURS_IS_KEPT(path=as_text(path), other=as_text(it)) for path, it in aside]


def plan_taking_back(
    task: TaskChanges, top: int, chains: Chains, *, keep_both: bool, refusal: Wording
) -> Plan:
    """Raises `BoxError` with `refusal` if the user has changed the same lines since."""
    merger = task.merger()
    chosen = {path: Change(chain[0].old, chain[-1].new) for path, chain in chains.items()}

    def decide(path: bytes, yours: Entry | None) -> Entry | None:
        start = file_of(chosen[path].old)
        if same(yours, start):
            return yours
        try:
            for change in reversed(_joined(chains[path])):
                yours = merger.merge(yours, change.new, change.old)
        except Conflict:
            if keep_both and not yours:
                return start
            raise
        return yours

    backwards = {path: Change(change.new, change.old) for path, change in chosen.items()}
    plan = (planner := Planner(top, task.store, merger)).plan(backwards, decide)
    if keep_both and planner.conflicts:
        obstacles = set(planner.conflicts.values())
        outermost = {path for path in obstacles if obstacles.isdisjoint(folders_above(path))}
        plan = (planner := Planner(top, task.store, merger, outermost)).plan(backwards, decide)
    if conflicts := sorted(planner.conflicts):
        message = refusal(folder=task.log.folder, files=some(conflicts, MAX_NAMED))
        raise BoxError("conflict", message, files=[as_text(it) for it in conflicts[:MAX_NAMED]])
    return plan


def _joined(chain: list[Change]) -> list[Change]:
    """Writes with no edit of the user's between them are one, so what they cancel meets none."""
    found = chain[:1]
    for change in chain[1:]:
        is_next = found[-1].new == change.old
        found.append(Change(found.pop().old, change.new) if is_next else change)
    return found


def _last_workers_part(task: TaskChanges) -> tuple[Chains, Changes]:
    """The latest worker's writes to the user's folder, and what they changed of `applied`."""
    log, trees, merger, changes = task.log, task.trees, task.merger(), task.last_changes()
    if not changes:
        return {}, {}
    start = _last_workers_start(log)
    before = log.operations[start - 1].view.applied

    def applied_part(path: bytes) -> Change:
        change, now = changes[path], trees.get(task.view.applied, path)
        if now != change.new:  # It may have been applied without the work before it.
            is_written = now != trees.get(before, path)
            return Change(merger.merge(now, change.new, change.old) if is_written else now, now)
        # If the worker began with a conflict, the file goes back to the user's side of it.
        began_marked = has_markers(task.store, change.old)
        return Change(trees.get(before, path) if began_marked else change.old, now)

    part = {p: it for p, it in merger.each(changes, applied_part)[0].items() if it.old != it.new}
    chains = {path: [change] for path, change in part.items()}
    # Only the write itself knows the user's side of a conflict that was settled.
    for index, operation in enumerate(log.operations[start:], start):
        since = {it.view.applied for it in log.operations[index:]}
        settled = part.keys() & set(operation.settled)
        if paths := {p for p in settled if all(trees.get(it, p) == part[p].new for it in since)}:
            writes = trees.compare(operation.before, operation.after)
            earlier = log.operations[index - 1].view
            others = trees.compare(earlier.applied, earlier.work).keys() - paths
            chains = {path: chain for path, chain in chains.items() if path not in paths}
            chains |= {path: [it] for path, it in writes.items() if path not in others}
            part |= {p: Change(trees.get(earlier.applied, p), part[p].new) for p in paths}
    return chains, part


def _last_workers_start(log: Log) -> int:
    """The index of the latest worker's first operation."""
    first = log.of_last_worker()[0]
    return next(index for index, it in enumerate(log.operations) if it is first)


def _arrivals(task: TaskChanges, *, last: bool) -> list[RefMove]:
    log = task.log
    if not last:
        return log.arrivals()
    if not log.of_last_worker():
        return []
    at = _last_workers_start(log)
    before = log.operations[at - 1].view
    if before.applied != before.work:
        return []  # Its commits arrived in one move with those of an earlier worker.
    since = [move for operation in log.operations[at:] for move in operation.moves]
    return [move for move in log.arrivals() if move in since]


def _view_after(task: TaskChanges, back: dict[bytes, Entry | None]) -> View:
    view = task.view
    # A file with work that is still held stays pending, because that work builds on the rest.
    settled = back.keys() - task.pending().keys() if task.log.applies_at_end else ()
    undone = view.undone.union(settled)
    return replace(view, applied=task.trees.update(view.applied, back), undone=undone)


def file_change(path: bytes, old: Entry | None, new: Entry | None) -> FileChange:
    return {
        "path": as_text(path),
        "change": "added" if not old else "changed" if new else "deleted",
    }
