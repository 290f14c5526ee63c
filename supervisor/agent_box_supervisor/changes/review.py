"""What a client may ask of a task's changes: the patch, its counts, and where the work is."""

import hashlib
from dataclasses import dataclass
from typing import Literal

from agent_box.text.messages import review as messages
from agent_box_protocol.errors import BoxError
from agent_box_protocol.objects import ChangeTotals, FileDiff, Landed

from ..common.paths import as_text
from ..store.rows import Facts, Summary
from .commits import has_waiting, landing, ref_name, waiting_branches
from .discards import discarded_paths, files_to_watch
from .entries import Changes, Entry, as_git, file_of, some
from .offers import with_last_worker
from .patch import write_patch
from .selection import Selection
from .task import TaskChanges
from .verdicts import standing

DIFFSTAT_FILES = 20


@dataclass
class Review:
    task: TaskChanges
    selection: Selection
    last: bool = False  # the latest worker alone

    def write_patch(self, out_path: str) -> list[str]:
        """Returns warnings. The patch names paths from the repository's top, as git does."""
        task = self.task
        changes = {task.prefix + path: change for path, change in self._changes().items()}
        listed = _counted(task, self._changes()) if _altered(task) else []
        first = [as_text(task.prefix) + file["path"] for file in listed if file["altered"]]
        too_large = write_patch(task.store, changes, task.git, out_path, first)
        return self._warnings() + (
            [messages.NOT_IN_PATCH(files=some(too_large))] if too_large else []
        )

    def count(self) -> tuple[list[FileDiff], ChangeTotals, list[str]]:
        task, changes = self.task, self._changes()
        files, paths = _counted(task, changes), {as_text(path): path for path in changes}
        goal, unready = with_last_worker(task) if self.last else (task.view.work, [])
        waiting = task.trees.compare(task.view.applied, goal)
        missing = discarded_paths(task).union(unready, (p for p in waiting if waiting[p].is_shown))
        for file in files:
            old, new = paths[file["old_path"] or file["path"]], paths[file["path"]]
            sides = repr((as_git(changes[old].old), as_git(changes[new].new)))
            file["version"] = hashlib.sha256(sides.encode()).hexdigest()[:16]
            file["applied"] = missing.isdisjoint((old, new))
        ignored = 0 if self.selection.paths else _ignored_count(self.task, last=self.last)
        return files, _totals(files, ignored), self._warnings()

    def side(self, path: str, side: Literal["old", "new"]) -> Entry:
        """One version of a file in the diff. Raises `BoxError` if the diff has none."""
        for changed, change in self._changes().items():
            entry = file_of(change.old if side == "old" else change.new)
            if entry and as_text(changed) == path:
                if entry.is_unread:
                    raise BoxError("invalid", messages.CONTENT_NOT_RECORDED(path=path))
                return entry
        raise BoxError("not_found", messages.NOT_ON_THAT_SIDE(path=path))

    def _changes(self) -> Changes:
        return self.selection.of(self.task.last_changes() if self.last else self.task.changes())

    def _warnings(self) -> list[str]:
        log = self.task.log
        warnings = doubts(self.task)
        refs = [
            ref_name(ref)
            for it in log.repositories
            for ref in (*it.stranded, *waiting_branches(log, it))
            if ref != it.last_branch
        ]
        if refs:
            warnings.append(messages.WORK_ON_OTHER_REFS(refs=refs))
        if unseen := [it.path + path for it in log.repositories for path in it.removed_unseen]:
            warnings.append(messages.REMOVED_UNSEEN(files=some(unseen)))
        return warnings


def doubts(task: TaskChanges) -> list[str]:
    """Warnings about files whose version in the diff is not finished work."""
    warnings: list[str] = []
    if unresolved := task.unresolved():
        warnings.append(messages.STILL_UNRESOLVED(files=some(unresolved)))
    if task.log.unreadable:
        warnings.append(messages.IN_NO_DIFF(files=some(task.log.unreadable)))
    return warnings


def summarise(task: TaskChanges) -> tuple[Summary, Facts]:
    """What is kept for lists: of the whole task, and of its latest worker."""
    changes, last = task.changes(), task.last_changes()
    summary: Summary = {"changes": None, **whereabouts(task)}
    facts: Facts = {}
    try:
        files = _counted(task, changes)
        summary["changes"] = _totals(files, _ignored_count(task, last=False))
        files = files if last == changes else _counted(task, last)
        totals = _totals(files, _ignored_count(task, last=True))
        facts = {"changes": totals, "diffstat": files[:DIFFSTAT_FILES]}
    except BoxError as error:
        if error.kind == "storage":
            raise  # Without git the changes can still be applied, though not counted.
    return summary, facts


def whereabouts(task: TaskChanges) -> Summary:
    found: Summary = {"watched": files_to_watch(task), "unapplied": bool(why_unapplied(task))}
    found["applied"] = task.applied(discarded_paths(task))
    if task.log.judgements:  # A rewind may have gone back to before the first of them.
        found |= {"verdict": None, "check": None}
    found |= {"rewound_to": task.log.rewound_to(), "rewinding": None}
    return found | standing(task.log) | {"landed": _landed(task)}


def _landed(task: TaskChanges) -> Landed | None:
    if not (move := landing(task.log)):
        return None
    url = task.log.pull_request.url if task.log.pull_request else None
    return {"branch": ref_name(move.ref), "commit": move.new, "url": url}


def why_unapplied(task: TaskChanges) -> str | None:
    """What the task holds that is nowhere else, and that removing it would lose."""
    log = task.log
    is_on_branch = landing(log) or any(
        it.kind == "branch" and it.view.work == log.view.work for it in log.operations
    )
    if log.unreadable or (has_pending(task) and not is_on_branch):
        return messages.HOLDS_UNAPPLIED_CHANGES()
    if refs := [ref_name(ref) for it in log.repositories for ref in it.stranded]:
        return messages.HOLDS_COMMITS(refs=refs)
    if paths := [path for path, change in log.ignored.items() if not change.is_deletion]:
        return messages.HOLDS_IGNORED_FILES(files=some(paths, 3))
    return None


def has_pending(task: TaskChanges) -> bool:
    """Whether files or commits wait to be applied. What the user took back does not wait."""
    has_files = any(change.is_shown for change in task.pending().values())
    return has_files or has_waiting(task.log)


def _counted(task: TaskChanges, changes: Changes) -> list[FileDiff]:
    """The files that made the verdict `altered` come first, because a person must judge those."""
    files, altered = task.count(changes), _altered(task)
    for file in files:
        file["altered"] = file["path"] in altered or file["old_path"] in altered
    return sorted(files, key=lambda file: not file["altered"])


def _altered(task: TaskChanges) -> set[str]:
    return set(check["altered"]) if (check := standing(task.log).get("check")) else set()


def _ignored_count(task: TaskChanges, *, last: bool) -> int:
    counts = task.log.ignored_counts
    if not last:
        return sum(counts.values())
    return next((counts.get(it.worker, 0) for it in task.log.of_last_worker()), 0)


def _totals(files: list[FileDiff], ignored: int) -> ChangeTotals:
    return {
        "files": len(files),
        "added": sum(file["added"] or 0 for file in files),
        "removed": sum(file["removed"] or 0 for file in files),
        "ignored": ignored,
    }
