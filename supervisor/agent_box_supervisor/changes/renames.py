"""Following a rename on either side of a merge, for files and for folders, as git does."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from functools import cached_property

from ..common.paths import as_text
from .entries import Change, Changes, Entry, file_of, folders_above, same, split
from .log import Tree
from .merging import Merger
from .task import TaskChanges

# Git compares each removed file with each added one, so only this many are compared by content.
MAX_COMPARED = 400

Renames = dict[bytes, bytes]


@dataclass
class RenameFollower:
    """Restates their changes under the names that your side has now.

    look: your version of a path.
    your_tree: all of your side. It is asked for only if a rename can matter.
    your_names: the names in one of your folders.
    """

    task: TaskChanges
    merger: Merger
    start: Tree
    look: Callable[[bytes], Entry | None]
    your_tree: Callable[[], Tree]
    your_names: Callable[[bytes], Collection[bytes]]
    # Each path that they removed or renamed otherwise than you did, and your name for it.
    conflicts: Renames = field(default_factory=dict)
    # Their paths whose changes are restated under another name, by that name.
    sources: dict[bytes, list[bytes]] = field(default_factory=dict)

    def follow(self, theirs: Changes) -> Changes:
        self._theirs, found = theirs, theirs.copy()
        lost = [p for p, it in theirs.items() if file_of(it.old) and not file_of(self.look(p))]
        homeless = [p for p, it in theirs.items() if not it.old and self._lost_folder_of(p)]
        if lost or homeless:
            self._follow_yours(found, lost, homeless)
        self._follow_theirs(found)
        return found

    def _follow_yours(self, found: Changes, lost: list[bytes], homeless: list[bytes]) -> None:
        folders = {self._lost_folder_of(path) for path in homeless}
        wanted = {*lost, *(p for p in self._yours if folders.intersection(folders_above(p)))}
        renames = self._renames(self._yours, wanted)
        for path in lost:
            if not (target := renames.get(path)):
                continue
            change = self._theirs[path]
            if not change.new and self.their_renames.get(path) == target:
                change = Change(change.old, self._theirs[target].new)
            elif not change.new or target in self._theirs:
                self.conflicts[path] = target
                continue
            del found[path]
            found[target], self.sources[target] = change, [path]
        moved = _folder_renames(renames, lambda folder: self.look(folder) is None)
        for path in homeless:
            if (target := _moved_path(path, moved)) and target not in found:
                found[target], self.sources[target] = found.pop(path), [path]

    def _follow_theirs(self, found: Changes) -> None:
        removed = {path: it.old for path, it in self._theirs.items() if it.old and not it.new}
        edited = [
            path
            for path, old in removed.items()
            if not old.is_folder and (yours := file_of(self.look(path))) and not same(yours, old)
        ]
        folders = {path for path, old in removed.items() if old.is_folder}
        has_additions = any(
            folder + b"/" + name not in self._theirs
            for folder in folders
            for name in self.your_names(folder)
        )
        if not (edited or has_additions):
            return
        renames = self.their_renames
        merged, _ = self.merger.each(
            filter(renames.__contains__, edited),
            lambda p: self.merger.merge(
                self.look(p), removed[p], self._theirs[renames[p]].new, renames[p]
            ),
        )
        for path, entry in merged.items():
            self.sources[renames[path]] = [path, renames[path]]
            if renames[path] in found:
                found[path], found[renames[path]] = (
                    Change(self.look(path), None),
                    Change(None, entry),
                )
        if has_additions and (moved := _folder_renames(renames, folders.__contains__)):
            for path, change in self._yours.items():
                target = not change.old and _moved_path(path, moved)
                if target and target not in found and not self.look(target):
                    entry = self.look(path)
                    found[path], found[target] = Change(entry, None), Change(None, entry)

    @cached_property
    def _yours(self) -> Changes:
        return self.task.trees.compare(self.start, self.your_tree())

    @cached_property
    def their_renames(self) -> Renames:
        return self._renames(self._theirs, self._theirs)

    def _lost_folder_of(self, path: bytes) -> bytes | None:
        """The nearest folder above `path` that the start had, if your side no longer has it."""
        for folder in folders_above(path):
            if (entry := self.task.trees.get(self.start, folder)) and entry.is_folder:
                return None if self.look(folder) else folder
        return None

    def _renames(self, changes: Changes, sources: Collection[bytes]) -> Renames:
        """Where each of `sources` went, going by equal content and then by git's similarity."""
        gone = {p: old for p in sources if (it := changes.get(p)) and (old := _removed(it))}
        new = {p: added for p, it in changes.items() if (added := _removed(Change(it.new, it.old)))}
        by_content: dict[bytes, list[bytes]] = defaultdict(list)
        by_name: dict[tuple[bytes, bytes], list[bytes]] = defaultdict(list)
        for path, entry in new.items():
            by_content[entry.blob].append(path)
            by_name[entry.blob, split(path)[1]].append(path)
        found: Renames = {}
        for keeps_name in (True, False):
            for path, entry in list(gone.items()):
                twins = (
                    by_name[entry.blob, split(path)[1]] if keeps_name else by_content[entry.blob]
                )
                while twins and path not in found and (entry.size or keeps_name):
                    if new.pop(target := twins.pop(), None):
                        found[path] = target
                        del gone[path]
        if gone and new:
            names = {split(path)[1] for path in gone}
            likely = sorted(new, key=lambda path: split(path)[1] not in names)[:MAX_COMPARED]
            compared = {path: Change(gone[path], None) for path in sorted(gone)[:MAX_COMPARED]}
            compared |= {path: Change(None, new[path]) for path in likely}
            paths = {as_text(path): path for path in compared}
            for file in self.task.count(compared):
                if file["old_path"]:
                    found[paths[file["old_path"]]] = paths[file["path"]]
        return found


def _removed(change: Change) -> Entry | None:
    return None if file_of(change.new) else file_of(change.old)


def _folder_renames(renames: Renames, is_gone: Callable[[bytes], bool]) -> Renames:
    """For each folder that is gone, the folder that most of its files went to."""
    votes: dict[bytes, Counter[bytes]] = defaultdict(Counter)
    for source, target in renames.items():
        while True:
            source, target = source.rpartition(b"/")[0], target.rpartition(b"/")[0]
            if not source or not is_gone(source):
                break
            votes[source][target] += 1
            if split(source)[1] != split(target)[1]:
                break
    ranked = {folder: [*counts.most_common(2), (b"", 0)] for folder, counts in votes.items()}
    return {folder: best[0][0] for folder, best in ranked.items() if best[0][1] > best[1][1]}


def _moved_path(path: bytes, folders: Renames) -> bytes | None:
    for folder in folders_above(path):
        if folder in folders:
            return (folders[folder] + path[len(folder) :]).lstrip(b"/")
    return None
