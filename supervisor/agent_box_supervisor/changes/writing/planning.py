"""From what each path should become to a plan for the writer, or to the conflicts in its way."""

import stat
from collections.abc import Callable, Collection
from dataclasses import dataclass, field

from ..entries import Change, Changes, Entry, file_of, folders_above, same, split
from ..files import look
from ..merging import Merger, merge_modes
from ..store import Store
from .journal import FileWrite, FolderWrite, Plan
from .names import KeptNames, Spellings, all_in, lower_case

_USUAL_FOLDER = stat.S_IFDIR | 0o755

# From a path and the user's file there to what that file should become. It may raise `Conflict`.
Decide = Callable[[bytes, Entry | None], Entry | None]


@dataclass
class Planner:
    """`set_aside` holds the paths that will be moved out of the way first.

    A path counts as present only in its exact spelling. On a drive that ignores letter case, a
    rename from `README` to `readme` is thus a removal and an addition, as on any other drive.
    """

    top: int
    store: Store
    merger: Merger
    set_aside: Collection[bytes] = ()
    # Each path that cannot be written, and the path that is in its way, which may be itself.
    conflicts: dict[bytes, bytes] = field(default_factory=dict)
    _present: dict[bytes, Entry | None] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._spellings = Spellings(self.top)
        self._set_aside = set(filter(self._spellings.has_exactly, self.set_aside))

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
        self._cleared: dict[bytes, bool] = {}
        for path in decided:
            self._plan_existing_folder(path, wanted[path])
        for path in sorted(decided):
            if not decided[path]:
                self._plan_new_folder(path, wanted[path])
        for path, change in self._files.items():
            if change.new and (obstacle := self._make_way(path)):
                self.conflicts[path] = obstacle
        self._refuse_names_that_differ_in_case()
        files = [
            FileWrite(path, change.old, change.new, self._near(path))
            for path, change in sorted(self._files.items())
        ]
        folders = [self._folders[path] for path in sorted(self._folders)]
        kept_names = KeptNames(self.top)
        set_aside = {path: kept_names.free_for(path) for path in sorted(self._set_aside)}
        return Plan(files, folders, set_aside)

    def present(self, path: bytes) -> Entry | None:
        """What the user has at `path`, unless it is to be set aside. Its content is stored."""
        if path not in self._present:
            stays = self._set_aside.isdisjoint((path, *folders_above(path)))
            is_there = stays and self._spellings.has_exactly(path)
            self._present[path] = look(self.top, path, self.store) if is_there else None
        return self._present[path]

    def _folder_mode(self, path: bytes) -> int | None:
        entry = self.present(path)
        return entry.mode if entry and entry.is_folder else None

    def _plan_existing_folder(self, path: bytes, change: Change) -> None:
        start, end = _folder_modes(change)
        if (yours := self._folder_mode(path)) is None or not start:
            return
        if not end:
            self._folders[path] = FolderWrite(path, yours, None)
        elif yours != (mode := merge_modes(yours, start, end, self.merger.umask)):
            self._folders[path] = FolderWrite(path, yours, mode)

    def _plan_new_folder(self, path: bytes, change: Change) -> None:
        """A folder that cannot be made is no conflict in itself. The files in it are."""
        start, end = _folder_modes(change)
        if end and not start and self._folder_mode(path) is None and not self._make_parents(path):
            self._folders[path] = FolderWrite(path, None, end & ~self.merger.umask)

    def _make_way(self, path: bytes) -> bytes | None:
        """Plan the folders that a file needs made or removed. Returns what prevents that."""
        if obstacle := self._make_parents(path):
            return obstacle
        if (mode := self._folder_mode(path)) is None:
            return None
        self._folders.setdefault(path, FolderWrite(path, mode, None))
        return None if self._clear(path) else path

    def _make_parents(self, path: bytes) -> bytes | None:
        """Plan the missing folders above `path`. Returns what prevents that, or has its name."""
        missing = []
        for folder in folders_above(path):
            if self._folder_mode(folder) is not None:
                break
            stays = self._files[folder].new if folder in self._files else self.present(folder)
            if stays:
                return folder
            missing.append(folder)
        # Only the outermost new name goes into a folder that the user has.
        other = self._spellings.other_spelling(missing[-1] if missing else path)
        if other and not self._leaves(other):
            return other
        for folder in missing:
            mode = _USUAL_FOLDER & ~self.merger.umask
            self._folders.setdefault(folder, FolderWrite(folder, None, mode))
        return None

    def _leaves(self, path: bytes) -> bool:
        """Whether the plan takes away what the user has at `path`, so that its name is free."""
        if not self._set_aside.isdisjoint((path, *folders_above(path))):
            return True
        return self._clear(path) if self._folder_mode(path) is not None else self._is_removed(path)

    def _clear(self, folder: bytes) -> bool:
        """Have a folder removed before anything is added. False if something in it is to stay."""
        if folder not in self._cleared:
            inside = [*all_in(self.top, folder)]
            self._cleared[folder] = all(map(self._is_removed, inside))
            for path in inside if self._cleared[folder] else ():
                if path in self._folders:
                    self._folders[path].in_the_way = True
        return self._cleared[folder]

    def _is_removed(self, path: bytes) -> bool:
        if path in self._folders and self._folders[path].new_mode is None:
            return True
        return path in self._files and self._files[path].new is None

    def _refuse_names_that_differ_in_case(self) -> None:
        """The task worked where `a` and `A` are two names. The user's drive may hold only one."""
        written = [path for path, change in self._files.items() if change.new]
        written += [path for path, it in self._folders.items() if it.new_mode is not None]
        first_spelling: dict[tuple[bytes, str], bytes] = {}
        for path in sorted(written):
            for needed in (path, *folders_above(path)):
                folder, name = split(needed)
                first = first_spelling.setdefault((folder, lower_case(name)), needed)
                if first != needed and self._spellings.ignores_case(folder):
                    self.conflicts.setdefault(path, first)

    def _near(self, path: bytes) -> bytes:
        """The folder for the temporary files of `path`: the nearest that is there throughout."""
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


def _folder_modes(change: Change) -> tuple[int | None, int | None]:
    """The mode before and after. It is None where the path is no folder."""
    start, end = (it.mode if it and it.is_folder else None for it in (change.old, change.new))
    return start, end
