"""Takes back a write that stopped while it was replacing the user's files.

Days may lie between a crash and the rollback. In that time `git clean` may have deleted any of the
temporary files, and the user may have changed any other file. So these rules hold:

- The rollback goes by what it finds. It works from any point of the write, and of itself.
- The user's own file is moved back if it is still there. Otherwise it is written from the store.
- A new version is taken out only once the version that it replaced is on the drive again.
- A file that the user has changed since stays. The earlier version is kept beside it.
"""

from collections.abc import Container
from contextlib import suppress

from ..entries import Entry, folders_above, same, split
from ..files import look
from .journal import FileWrite
from .names import MISSING, KeptNames, Spellings
from .steps import Steps, Temporaries

_USUAL_FOLDER_MODE = 0o755


class Rollback:
    def __init__(self, steps: Steps, moved: Container[bytes] | None) -> None:
        """`moved` holds the paths whose files the write took away. After a crash it is None."""
        self._steps = steps
        self._plan = steps.plan
        self._moved = moved
        self._kept_names = KeptNames(steps.top)
        self.kept: list[bytes] = []  # the user's versions that had to take another name

    def run(self) -> None:
        steps = self._steps
        steps.remove(steps.top_scratch)
        spellings = Spellings(steps.top)
        for write, temporary in steps.files():
            steps.remove(temporary.scratch)
            if write.new:
                self._take_out(write, temporary, spellings)
        for change in reversed(self._plan.folders):
            if change.old_mode is None:
                with suppress(OSError):  # A file that the user has put there keeps the folder.
                    steps.remove_folder(change.path)
        for change in self._plan.folders:
            if change.in_the_way and change.old_mode is not None:
                with suppress(FileExistsError, *MISSING):
                    steps.make_folder(change.path, change.old_mode)
        for write, temporary in steps.files():
            self._put_back(write, temporary)
        self._put_back_set_aside()

    def keep(self, temporary: bytes, path: bytes) -> None:
        """Give a version of `path` a lasting name, in the folder where it is now."""
        steps, version = self._steps, look(self._steps.top, temporary)
        beside = split(temporary)[0] + split(path)[1]
        while steps.exists(name := self._kept_names.next_for(beside)):
            if self._is_copy(name, version):  # A rollback that was cut short has kept it already.
                steps.remove(temporary)
                break
        else:
            steps.move(temporary, name)
        self.kept.append(name)

    def _take_out(self, write: FileWrite, temporary: Temporaries, spellings: Spellings) -> None:
        """Move the new version from the user's path back to its temporary name."""
        steps = self._steps
        if steps.are_linked(temporary.new, write.path):
            steps.remove(temporary.new)
        if self._is_new_version(temporary.new, write):
            return
        if steps.exists(temporary.new):
            if steps.exists(temporary.old):
                return
            # The two were exchanged, so this is the user's file.
            steps.move(temporary.new, temporary.old)
        # In another spelling, the same content is the user's file that was to be renamed.
        if spellings.has_exactly(write.path) and self._is_new_version(write.path, write):
            if write.old and not steps.exists(temporary.old):
                steps.create(temporary.scratch, write.old, owner_of=write.path, flush=True)
                steps.move(temporary.scratch, temporary.old)
            steps.move(write.path, temporary.new)

    def _put_back(self, write: FileWrite, temporary: Temporaries) -> None:
        steps = self._steps
        is_new_version_out = self._is_new_version(temporary.new, write)
        if not is_new_version_out and steps.exists(temporary.new):
            # The user saved the file just as it was being taken out.
            self._give_back(temporary.new, write.path)
        if steps.exists(temporary.old):
            self._give_back(temporary.old, write.path)
        elif write.old and self._may_have_moved(write.path):
            # While the new version still waits, a file at the path has never been replaced.
            is_untouched = is_new_version_out and steps.exists(write.path)
            if not (is_untouched or steps.has_content(write.path, write.old)):
                self._restore(write.path, write.old, temporary.scratch)

    def _put_back_set_aside(self) -> None:
        steps = self._steps
        # Where each is after this step. If it has vanished, or was never moved, it has no entry.
        found_at: dict[bytes, bytes] = {}
        for path, other in self._plan.set_aside.items():
            if self._may_have_moved(path) and steps.exists(other):
                try:
                    steps.move(other, path)
                    found_at[path] = path
                except (FileExistsError, *MISSING):
                    found_at[path] = other
                    self.kept.append(other)
        # `git clean` leaves ignored files, so it may have taken only a part of a folder.
        for path, entry in self._plan.set_aside_contents.items():
            root = next(it for it in (path, *folders_above(path)) if it in self._plan.set_aside)
            is_there = root in found_at and steps.exists(found_at[root] + path[len(root) :])
            if is_there or not self._may_have_moved(root):
                continue
            if entry.is_folder:
                self._make_parents(path)
                with suppress(FileExistsError, *MISSING):
                    steps.make_folder(path, entry.mode)
            elif not steps.has_content(path, entry):
                self._restore(path, entry, steps.top_scratch)

    def _restore(self, path: bytes, entry: Entry, scratch: bytes) -> None:
        """Write the user's version of `path` from the store."""
        if entry.is_unread:
            return
        if not self._make_parents(scratch):
            scratch = self._steps.top_scratch
        self._steps.create(scratch, entry, owner_of=path, flush=True)
        self._give_back(scratch, path)

    def _give_back(self, temporary: bytes, path: bytes) -> None:
        steps = self._steps
        self._make_parents(path)
        try:
            steps.move(temporary, path)
        except (FileExistsError, *MISSING):
            if self._is_copy(path, look(steps.top, temporary)):
                steps.remove(temporary)
            else:
                self.keep(temporary, path)

    def _make_parents(self, path: bytes) -> bool:
        """`git clean` removes a folder that held only temporary files. False if a file is there."""
        try:
            for folder in reversed([*folders_above(path)]):
                if not self._steps.exists(folder):
                    self._steps.make_folder(folder, _USUAL_FOLDER_MODE)
        except MISSING:
            return False
        return self._steps.exists(split(path)[0] + b".")

    def _may_have_moved(self, path: bytes) -> bool:
        return self._moved is None or path in self._moved

    def _is_copy(self, path: bytes, version: Entry | None) -> bool:
        is_readable = version is not None and not version.is_unread
        return is_readable and self._steps.has_content(path, version)

    def _is_new_version(self, path: bytes, write: FileWrite) -> bool:
        """The mode counts only where nothing else differs, since some drives keep none."""
        found = look(self._steps.top, path) if write.new else None
        if not (found and write.new and found.blob == write.new.blob):
            return False
        return not same(found, write.old)
