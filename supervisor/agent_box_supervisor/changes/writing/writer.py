"""Carries out a plan in the user's folder, whole or not at all.

Each new version is first written beside its target. It then changes places with the user's file,
and only what came out is compared with what the plan expected, so no save can fall between the
check and the rename. Until the journal says `done`, nothing is deleted or overwritten. Every step
of going back (see `rollback`) or of tidying up may be repeated after a crash.
"""

import errno
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from ..entries import Entry
from ..files import look
from .journal import JournalFile
from .names import Spellings, exists
from .rollback import Rollback
from .steps import FLUSH_EACH, Read, Steps, Temporaries

__all__ = ["ChangedMeanwhile", "NameTaken", "Writer", "exists"]


class ChangedMeanwhile(Exception):
    """Someone changed `path` after the plan was made."""

    def __init__(self, path: bytes) -> None:
        self.path = path


class NameTaken(Exception):
    """The drive takes `path` and `other` for one name, which the plan could not foresee."""

    def __init__(self, path: bytes, other: bytes) -> None:
        self.path = path
        self.other = other


class Writer:
    def __init__(self, top: int, file: JournalFile, read: Read) -> None:
        """`top` is a descriptor of the user's folder. `read` gives old and new versions."""
        self._file = file
        self._plan = file.journal.plan
        self._steps = Steps(top, file.journal, read)
        # The paths whose files were taken away. None if the write was another supervisor's.
        self._moved: set[bytes] | None = None
        self.kept: list[bytes] = []  # the user's versions that had to take another name

    def write(self) -> None:
        """Ends with the journal `done`, or raises. Either way, call `settle` next."""
        steps, self._moved = self._steps, set()
        for folder in self._plan.folders:
            if folder.old_mode is not None and ~folder.old_mode & stat.S_IRWXU:
                with self._working_on(folder.path):
                    steps.set_folder_mode(folder.path, folder.old_mode | stat.S_IRWXU)
        flush_each = len(self._plan.files) <= FLUSH_EACH
        for write, temporary in steps.files():
            if write.new:
                with self._working_on(write.path):
                    steps.create(temporary.new, write.new, owner_of=write.path, flush=flush_each)
        steps.flush()
        self._file.reach("swapping")
        self._swap(self._moved)
        for write, temporary in steps.files():
            if write.old and not self._is_as_planned(temporary, write.old):
                raise ChangedMeanwhile(write.path)
        steps.flush()
        self._file.reach("done")

    def settle(self) -> bool:
        """Tidy up after a write that is done, or take any other back. True if it is done."""
        steps, rollback = self._steps, Rollback(self._steps, self._moved)
        self.kept = rollback.kept
        if self._file.stage == "swapping":
            rollback.run()
            steps.flush()
            self._file.reach("staging")
        done = self._file.stage == "done"
        for write, temporary in steps.files():
            if not done:
                steps.remove(temporary.new)
            elif self._was_edited_since_crash(temporary.old, write.old):
                rollback.keep(temporary.old, write.path)
            elif write.old:
                steps.remove(temporary.old)
        for change in reversed(self._plan.folders):
            # The user may have put a file there since, which keeps the folder.
            with suppress(OSError):
                if (mode := change.new_mode if done else change.old_mode) is not None:
                    steps.set_folder_mode(change.path, mode)
                # One that was in the way is gone, and its path may now lead to its successor.
                elif done and not change.in_the_way:
                    steps.remove_folder(change.path)
        return done

    def _swap(self, moved: set[bytes]) -> None:
        """All that leaves goes first, so that a name is free before another spelling takes it."""
        steps = self._steps
        for path, other in self._plan.set_aside.items():
            with self._working_on(path):
                steps.move(path, other)
            moved.add(path)
        for write, temporary in steps.files():
            if not write.new:
                with self._working_on(write.path):
                    steps.move(write.path, temporary.old)
                moved.add(write.path)
        for change in reversed(self._plan.folders):
            if change.in_the_way:
                with self._working_on(change.path):
                    steps.remove_folder(change.path)
        for change in self._plan.folders:
            if change.old_mode is None and change.new_mode is not None:
                with self._working_on(change.path):
                    steps.make_folder(change.path, change.new_mode)
        for write, temporary in steps.files():
            with self._working_on(write.path):
                if write.new and write.old and steps.exchange(temporary.new, write.path):
                    moved.add(write.path)
                    steps.move(temporary.new, temporary.old)
                elif write.new:
                    if write.old:
                        steps.move(write.path, temporary.old)
                        moved.add(write.path)
                    steps.move(temporary.new, write.path)

    def _is_as_planned(self, temporary: Temporaries, old: Entry) -> bool:
        """Whether the file that came out is the one that the new version was merged against."""
        found = look(self._steps.top, temporary.old)
        if not found or (stat.S_IFMT(found.mode), found.blob) != (stat.S_IFMT(old.mode), old.blob):
            return False
        # A drive that keeps no modes may derive them from the name, which has just changed.
        if found.mode != old.mode and self._steps.keeps_modes(temporary.scratch):
            return False
        return not self._steps.is_being_written(temporary.old)

    def _was_edited_since_crash(self, path: bytes, old: Entry | None) -> bool:
        steps = self._steps
        return self._moved is None and steps.exists(path) and not steps.has_content(path, old)

    @contextmanager
    def _working_on(self, path: bytes) -> Iterator[None]:
        """Makes errors name the user's path rather than a temporary one."""
        try:
            yield
        except OSError as error:
            spellings = Spellings(self._steps.top)
            if error.errno == errno.EEXIST and (other := spellings.other_spelling(path)):
                raise NameTaken(path, other) from None
            if error.errno in (errno.ENOENT, errno.ENOTDIR, errno.EEXIST, errno.ENOTEMPTY):
                raise ChangedMeanwhile(path) from None
            error.filename = path
            raise
