"""Plans the merge of a task's changes into the user's folder, and settles conflicts on request.

`mine` and `task` choose a side only where the two collide, so the rest of a text file is merged.
`markers` keeps both sides: between markers in a text, and otherwise as two files. Each way is made
of ordinary writes, so `undo` brings the user's version back.
"""

from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from agent_box.text.messages import review as messages
from agent_box_protocol.objects import OnConflict

from ..common.paths import as_text
from .entries import Change, Changes, Entry, file_of, some
from .merging import Conflict, Merger
from .offers import Offer
from .renames import RenameFollower
from .task import TaskChanges
from .users_folder import names_in
from .writing.journal import Plan
from .writing.names import KeptNames, all_in
from .writing.planning import Planner

TASKS_SUFFIX = b".agent-box-task"
MAX_NAMED_COPIES = 10


@dataclass
class Choices:
    """How to settle conflicts. One that has no way chosen refuses the apply."""

    usual: OnConflict | None = None
    by_path: dict[str, OnConflict] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return bool(self.usual or self.by_path)

    def of(self, path: bytes) -> OnConflict | None:
        return self.by_path.get(as_text(path), self.usual)


class Settled(NamedTuple):
    """One conflict. Each side has its own path, because either may have renamed the file."""

    your_path: bytes
    their_path: bytes
    sources: list[bytes]  # the task's changed paths that take part in it
    marked: Entry | None = None  # the merged text


class _SettlingMerger(Merger):
    """Where a task's change is merged in, a conflict gives the chosen side and does not raise."""

    def __init__(self, task: TaskChanges, umask: int, choices: Choices) -> None:
        super().__init__(task.store, task.git, task.log.top, task.prefix, umask)
        self._choices = choices
        self.texts: dict[bytes, Entry | None] = {}  # each settled path, and its merged text
        self.displaced: dict[bytes, Entry] = {}  # the task's files whose place the user's keep

    def side_for(self, path: bytes) -> str | None:
        return {"mine": "--ours", "task": "--theirs"}.get(self._choices.of(path) or "")

    def merge(
        self,
        yours: Entry | None,
        start: Entry | None,
        theirs: Entry | None,
        path: bytes | None = None,
    ) -> Entry | None:
        try:
            return super().merge(yours, start, theirs, path)
        except Conflict as conflict:
            yours, theirs = file_of(yours), self.brought(file_of(theirs))
            way = self._choices.of(path) if path else None
            if not (way and path) or any(it and it.is_unread for it in (yours, theirs)):
                raise
            self.texts[path] = conflict.marked
            if conflict.marked or way != "markers":
                return conflict.marked or (yours if way == "mine" else theirs)
            if yours and theirs:
                self.displaced[path] = theirs
            return yours or theirs


@dataclass
class FolderMerge:
    """One object makes one plan."""

    task: TaskChanges
    top: int
    umask: int
    choices: Choices
    conflicts: set[bytes] = field(default_factory=set)  # what stands in the plan's way
    settled: dict[bytes, Settled] = field(default_factory=dict)

    def __post_init__(self) -> None:
        task, top = self.task, self.top
        self._merger = merger = _SettlingMerger(task, self.umask, self.choices)
        self.present = Planner(top, task.store, merger).present
        self._follower = RenameFollower(
            task, merger, task.view.applied, self.present, task.users_files, partial(names_in, top)
        )
        self._forced: dict[bytes, Entry | None] = {}  # what is written with no merge
        self._renamed: dict[bytes, bytes] = {}  # the user's file that a path is merged from
        self._copies: dict[bytes, bytes] = {}  # where the task's version goes, beside the user's
        self._names = KeptNames(top, TASKS_SUFFIX)

    def plan(self, offer: Offer, ignored: Changes) -> Plan:
        self._offer = offer
        new = {path: change for path, change in offer.changes.items() if change.old != change.new}
        self._wanted = {path: offer.changes[path] for path in offer.restored if path not in new}
        self._wanted |= self._follower.follow(new) | ignored
        if not self.choices:
            plan, obstacles = self._plan()
            self.conflicts = {*self._follower.conflicts, *obstacles}
            return plan

        self._settle_renames()
        plan, obstacles = self._plan()
        for path, marked in self._merger.texts.items():
            self._note(path, self._follower.sources.get(path, [path]), marked)
        for path, entry in self._merger.displaced.items():
            self._write_beside(path, path, entry)
        for write in plan.files:
            if write.new and (obstacle := obstacles.get(write.path)) and self.choices.of(obstacle):
                self._get_past(obstacle, write.path, write.new)
        plan, obstacles = self._plan()
        self.conflicts |= obstacles.keys()
        return plan

    def warnings(self) -> list[str]:
        """What was done about the conflicts."""
        paths = {path: self.choices.of(path) for path in self.settled}
        mine, tasks, both = (
            {path for path in paths if paths[path] == way} for way in ("mine", "task", "markers")
        )
        marked = {path for path in both if self.settled[path].marked}
        copies = sorted(self._copies.items())[:MAX_NAMED_COPIES]
        groups = {
            messages.KEPT_YOURS: mine,
            messages.TOOK_THE_TASKS: tasks,
            messages.MARKERS_WRITTEN: marked,
            messages.BOTH_ARE_KEPT: both - marked - {path for path, _ in copies},
        }
        return [
            *(said(files=some(files)) for said, files in groups.items() if files),
            *(messages.TASKS_IS_BESIDE(path=as_text(p), other=as_text(o)) for p, o in copies),
        ]

    def _plan(self) -> tuple[Plan, dict[bytes, bytes]]:
        planner = Planner(self.top, self.task.store, self._merger)
        return planner.plan(self._wanted, self._decide), planner.conflicts

    def _decide(self, path: bytes, yours: Entry | None) -> Entry | None:
        if path in self._forced:
            return self._forced[path]
        if path in self._renamed:
            yours = self.present(self._renamed[path])
        # If the user reverted part of an earlier apply, restore that part first. Otherwise only
        # the follow-up's changes would be applied.
        if earlier := self._offer.restored.get(path):
            with suppress(Conflict):
                yours = self._merger.merge(yours, earlier.old, earlier.new)
        return self._merger.merge(yours, self._wanted[path].old, self._wanted[path].new, path)

    def _note(self, path: bytes, sources: list[bytes], marked: Entry | None = None) -> None:
        trees, goal = self.task.trees, self._offer.goal
        yours = next(filter(self.present, (path, *sources)), path)
        theirs = next((it for it in (path, *sources) if trees.get(goal, it)), path)
        known = self.settled[path].sources if path in self.settled else []
        self.settled[path] = Settled(yours, theirs, list(dict.fromkeys(known + sources)), marked)

    def _settle_renames(self) -> None:
        """The user renamed a file, which the task removed or gave another name."""
        wanted = self._wanted
        for path, yours in self._follower.conflicts.items():
            if not (way := self.choices.of(path)):
                self.conflicts.add(path)
            if not way or wanted[path].new:
                continue  # If the task edited it, merging that meets the conflict again.
            theirs = self._follower.their_renames.get(path)
            self.settled[path] = Settled(yours, theirs or path, [path, *filter(None, [theirs])])
            edit = Change(wanted[path].old, wanted[theirs].new) if theirs in wanted else None
            if way == "mine" and theirs and edit and yours not in wanted:
                self.choices.by_path[as_text(yours)] = way
                wanted[yours] = edit
                del wanted[theirs]
            elif way == "task" and yours not in wanted:
                self._force(yours, None)
                if theirs and edit and not self.present(theirs):
                    self.choices.by_path[as_text(theirs)] = way
                    wanted[theirs], self._renamed[theirs] = edit, yours

    def _get_past(self, obstacle: bytes, path: bytes, entry: Entry) -> None:
        """The user has a file where the task needs a folder, or the other way round."""
        own = [obstacle] if obstacle in self._offer.changes else []
        self._note(obstacle, own or self._follower.sources.get(path, [path]))
        if (way := self.choices.of(obstacle)) == "task":
            for inside in all_in(self.top, obstacle):
                is_secret = self.task.prefix + inside in self.task.log.secrets
                yours = None if inside == path or is_secret else self.present(inside)
                if yours and not yours.is_unread:
                    self._force(inside, None)
            return
        self._wanted.pop(path)
        if way == "markers":
            self._write_beside(obstacle if path.startswith(obstacle + b"/") else path, path, entry)

    def _write_beside(self, taken: bytes, path: bytes, entry: Entry) -> None:
        """`path` is `taken` or lies below it."""
        if taken not in self._copies:
            self._copies[taken] = self._names.free_for(taken)
        self._force(self._copies[taken] + path.removeprefix(taken), entry)

    def _force(self, path: bytes, entry: Entry | None) -> None:
        self._forced[path] = entry
        self._wanted[path] = Change(self.present(path), entry)
