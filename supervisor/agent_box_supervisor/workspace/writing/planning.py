"""From what each path should become to a plan for the writer, or to the conflicts in its way."""

import os
import stat
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field

from ..snapshots.entries import Change, Changes, Entry, folders_above, same
from ..snapshots.files import folder_of, look
from ..snapshots.merging import Merger, file_of, merge_modes
from ..snapshots.store import Store
from .journal import FileWrite, FolderWrite, Plan
from .writer import free_name

_USUAL_FOLDER = stat.S_IFDIR | 0o755

# From a path and the user's file there to what that file should become. It may raise `Conflict`.
Decide = Callable[[bytes, Entry | None], Entry | None]


@dataclass
class Planner:
    """`set_aside` holds the paths that will be moved out of the way first."""

    top: int
    store: Store
    merger: Merger
    set_aside: Collection[bytes] = ()
    # Each path that cannot be written, and the path that is in its way, which may be itself.
    conflicts: dict[bytes, bytes] = field(default_factory=dict)
    _present: dict[bytes, Entry | None] = field(default_factory=dict)

    def plan(self, wanted: Changes, decide: Decide) -> Plan:
        """`wanted` gives the paths, and what is to become of the folders among them."""
        decided, conflicts = self.merger.each(
            wanted, lambda path: decide(path, file_of(self.present(path)))
        )
        self.conflicts = {path: self._closed_folder(path) or path for path in conflicts}
        self._files = {
            path: Change(old, new)
            for path, new in decided.items()
            if not same(old := file_of(self.present(path)), new)
        }
        self._folders: dict[bytes, FolderWrite] = {}
        for path in sorted(decided):
            self._plan_folder(path, wanted[path], decided[path])
        for path, change in self._files.items():
            if change.new and (obstacle := self._make_way(path)):
                self.conflicts[path] = obstacle
        files = [
            FileWrite(path, change.old, change.new, self._near(path))
            for path, change in sorted(self._files.items())
        ]
        folders = [self._folders[path] for path in sorted(self._folders)]
        return Plan(files, folders, {path: free_name(self.top, path) for path in self.set_aside})

    def present(self, path: bytes) -> Entry | None:
        if path not in self._present:
            gone = any(it in self.set_aside for it in (path, *folders_above(path)))
            self._present[path] = None if gone else look(self.top, path, self.store)
        return self._present[path]

    def _folder_mode(self, path: bytes) -> int | None:
        entry = self.present(path)
        return entry.mode if entry and entry.is_folder else None

    def _plan_folder(self, path: bytes, change: Change, file: Entry | None) -> None:
        start, end = (e.mode if e and e.is_folder else None for e in (change.old, change.new))
        yours = self._folder_mode(path)
        if yours is None:
            if end and not start and not file and not self._make_parents(path):
                self._folders[path] = FolderWrite(path, None, end & ~self.merger.umask)
        elif start and not end:
            self._folders[path] = FolderWrite(path, yours, None)
        elif start and end and yours != (mode := merge_modes(yours, start, end, self.merger.umask)):
            self._folders[path] = FolderWrite(path, yours, mode)

    def _make_way(self, path: bytes) -> bytes | None:
        """Plan the folders that a file needs made or removed. Returns what prevents that."""
        if obstacle := self._make_parents(path):
            return obstacle
        if (mode := self._folder_mode(path)) is None:
            return None
        self._folders.setdefault(path, FolderWrite(path, mode, None))
        for inside in self._all_in(path):
            if inside in self._folders and self._folders[inside].new_mode is None:
                self._folders[inside].in_the_way = True
            elif not (inside in self._files and self._files[inside].new is None):
                return path
        return None

    def _make_parents(self, path: bytes) -> bytes | None:
        missing = []
        for folder in folders_above(path):
            if self._folder_mode(folder) is not None:
                break
            stays = self._files[folder].new if folder in self._files else self.present(folder)
            if stays:
                return folder
            missing.append(folder)
        for folder in missing:
            mode = _USUAL_FOLDER & ~self.merger.umask
            self._folders.setdefault(folder, FolderWrite(folder, None, mode))
        return None

    def _all_in(self, top: bytes) -> Iterator[bytes]:
        pending = [top]
        while pending:
            yield (path := pending.pop())
            if self._folder_mode(path) is not None:
                with folder_of(self.top, path + b"/.") as (folder, _):
                    names = os.listdir(b"/proc/self/fd/%d" % folder)
                pending += [path + b"/" + name for name in names]

    def _near(self, path: bytes) -> bytes:
        for folder in folders_above(path):
            leaves = folder in self._folders and self._folders[folder].in_the_way
            if self._folder_mode(folder) is not None and not leaves:
                return folder + b"/"
        return b""

    def _closed_folder(self, path: bytes) -> bytes | None:
        """The outermost folder above `path` that its owner may not enter."""
        modes = ((folder, self._folder_mode(folder)) for folder in folders_above(path))
        closed = [folder for folder, mode in modes if mode and not mode & stat.S_IXUSR]
        return closed[-1] if closed else None
