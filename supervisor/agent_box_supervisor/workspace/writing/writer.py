"""Carries out a plan in the user's folder, whole or not at all.

Each new version is first written beside its target. It then changes places with the user's file,
and only what came out is compared with what the plan expected, so no save can fall between the
check and the rename. Until the journal says `done`, nothing is deleted or overwritten, and going
back needs only renames. Every step of going back or tidying up may be repeated after a crash.
"""

import errno
import fcntl
import os
import signal
import stat
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress

from ..snapshots.entries import Entry, split
from ..snapshots.files import folder_of, look
from . import linux
from .journal import FileWrite, JournalFile

# Above this many, flushing the whole file system is quicker than flushing each.
FLUSH_EACH = 64
KEPT_SUFFIX = b".agent-box-kept"
_MISSING = (FileNotFoundError, NotADirectoryError)


class Overtaken(Exception):
    """Someone changed `path` after the plan was made."""

    def __init__(self, path: bytes) -> None:
        self.path = path


class Writer:
    def __init__(self, top: int, file: JournalFile) -> None:
        """`top` is a descriptor of the user's folder."""
        self._top = top
        self._file = file
        self._plan = file.journal.plan
        self._token = file.journal.token.encode()
        self.kept: list[bytes] = []  # files of the user's that had to take another name

    def write(self, read: Callable[[bytes], Iterable[bytes]]) -> None:
        """Ends with the journal `done`, or raises. Either way, call `settle` next."""
        for folder in self._plan.folders:
            if folder.old_mode is not None and ~folder.old_mode & stat.S_IRWXU:
                self._set_mode(folder.path, folder.old_mode | stat.S_IRWXU)
        for write, staged, _ in self._files():
            if write.new:
                self._stage(write, write.new, staged, read(write.new.blob))
        self._flush()
        self._file.reach("swapping")
        self._swap()
        for write, _, aside in self._files():
            if write.old and (not self._holds(aside, write.old) or self._is_being_written(aside)):
                raise Overtaken(write.path)
        self._flush()
        self._file.reach("done")

    def settle(self) -> bool:
        """Tidy up after a write that is done, or take any other back. True if it is done."""
        if self._file.stage == "swapping":
            self._swap_back()
            self._flush()
            self._file.reach("staging")
        done = self._file.stage == "done"
        for _, staged, aside in self._files():
            with suppress(*_MISSING), self._at(aside if done else staged) as (folder, name):
                os.unlink(name, dir_fd=folder)
        for change in reversed(self._plan.folders):
            # The user may have put a file there since, which keeps the folder.
            with suppress(OSError):
                if (mode := change.new_mode if done else change.old_mode) is not None:
                    self._set_mode(change.path, mode)
                elif done:
                    self._remove_folder(change.path)
        return done

    def _files(self) -> Iterator[tuple[FileWrite, bytes, bytes]]:
        """Each write, where its new version waits, and where the old one goes."""
        for number, write in enumerate(self._plan.files):
            stem = b"%s.agent-box-%s-%d" % (write.near, self._token, number)
            yield write, stem + b".new", stem + b".old"

    def _stage(self, write: FileWrite, new: Entry, staged: bytes, parts: Iterable[bytes]) -> None:
        with self._at(staged) as (folder, name):
            if stat.S_ISLNK(new.mode):
                os.symlink(b"".join(parts), name, dir_fd=folder)
                return
            fd = os.open(name, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600, dir_fd=folder)
        with open(fd, "wb") as file:
            file.writelines(parts)
            file.flush()
            # Only root can give a file away, and some drives have no owners or modes.
            with suppress(PermissionError, *_MISSING), self._at(write.path) as (folder, name):
                old = os.lstat(name, dir_fd=folder)
                os.fchown(fd, old.st_uid, old.st_gid)
            with suppress(PermissionError):
                os.fchmod(fd, stat.S_IMODE(new.mode))
            if len(self._plan.files) <= FLUSH_EACH:
                os.fsync(fd)

    def _swap(self) -> None:
        for path, other in self._plan.set_aside.items():
            with self._expecting(path):
                self._move(path, other)
        for write, _, aside in self._files():
            if not write.new:
                with self._expecting(write.path):
                    self._move(write.path, aside)
        for change in reversed(self._plan.folders):
            if change.in_the_way:
                with self._expecting(change.path):
                    self._remove_folder(change.path)
        for change in self._plan.folders:
            if change.old_mode is None and change.new_mode is not None:
                with self._expecting(change.path):
                    self._make_folder(change.path, change.new_mode)
        for write, staged, aside in self._files():
            with self._expecting(write.path):
                if write.new and write.old and self._exchange(staged, write.path):
                    self._move(staged, aside)
                elif write.new:
                    if write.old:
                        self._move(write.path, aside)
                    self._move(staged, write.path)

    def _swap_back(self) -> None:
        """It goes by what it finds, so it works from any point of `_swap`, and of itself."""
        for write, staged, aside in self._files():
            with suppress(*_MISSING), self._at(staged) as one, self._at(write.path) as two:
                if linux.are_linked(one, two):
                    os.unlink(one[1], dir_fd=one[0])
            if not write.new or self._is_ours(staged, write):
                continue
            if self._exists(staged) and not self._exists(aside):
                self._move(staged, aside)
            if not self._exists(staged) and self._is_ours(write.path, write):
                self._move(write.path, staged)
        for change in reversed(self._plan.folders):
            if change.old_mode is None:
                with suppress(OSError):
                    self._remove_folder(change.path)
        for change in self._plan.folders:
            if change.in_the_way and change.old_mode is not None:
                with suppress(FileExistsError, *_MISSING):
                    self._make_folder(change.path, change.old_mode)
        for write, staged, aside in self._files():
            if not self._is_ours(staged, write):
                self._give_back(staged, write.path)
            self._give_back(aside, write.path)
        for path, other in self._plan.set_aside.items():
            with suppress(FileExistsError, *_MISSING):
                self._move(other, path)

    def _give_back(self, temporary: bytes, path: bytes) -> None:
        if self._exists(temporary):
            try:
                self._move(temporary, path)
            except (FileExistsError, *_MISSING):
                other = free_name(self._top, split(temporary)[0] + split(path)[1])
                self._move(temporary, other)
                self.kept.append(other)

    def _is_ours(self, path: bytes, write: FileWrite) -> bool:
        """The mode counts only where nothing else differs, since some drives keep none."""
        found = look(self._top, path)
        if not (found and write.new and found.blob == write.new.blob):
            return False
        return not (write.old and (found.mode, found.blob) == (write.old.mode, write.old.blob))

    def _holds(self, path: bytes, entry: Entry) -> bool:
        found = look(self._top, path)
        return found is not None and (found.mode, found.blob) == (entry.mode, entry.blob)

    def _is_being_written(self, path: bytes) -> bool:
        """The kernel refuses a lease on a file that any program has open for writing."""
        try:
            with self._at(path) as (folder, name):
                fd = os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder)
            with open(fd, "rb"):
                fcntl.fcntl(fd, fcntl.F_SETSIG, signal.SIGURG)  # The usual SIGIO would kill us.
                fcntl.fcntl(fd, fcntl.F_SETLEASE, fcntl.F_RDLCK)
                fcntl.fcntl(fd, fcntl.F_SETLEASE, fcntl.F_UNLCK)
        except OSError as error:
            # Network drives refuse every lease in the same way, so this is asked of a new file too.
            return error.errno == errno.EAGAIN and self._grants_leases(split(path)[0])
        return False

    def _grants_leases(self, folder: bytes) -> bool:
        with suppress(OSError), self._at(folder + b".") as (parent, name):
            fd = os.open(name, os.O_TMPFILE | os.O_RDWR, 0o600, dir_fd=parent)
            with open(fd, "rb"):
                fcntl.fcntl(fd, fcntl.F_SETLEASE, fcntl.F_WRLCK)
                return True
        return False

    def _flush(self) -> None:
        paths = [write.path for write in self._plan.files] + [it.path for it in self._plan.folders]
        whole = len(self._plan.files) > FLUSH_EACH
        folders = {split(path)[0] for path in paths} | {it.near for it in self._plan.files}
        for path in [b""] if whole else folders:
            with suppress(*_MISSING), self._at(path + b".") as (parent, name):
                fd = os.open(name, os.O_RDONLY, dir_fd=parent)
                try:
                    linux.flush_file_system(fd) if whole else os.fsync(fd)
                except OSError as error:
                    if error.errno != errno.EINVAL:  # Some drives cannot flush a folder.
                        raise
                finally:
                    os.close(fd)

    @contextmanager
    def _expecting(self, path: bytes) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            if error.errno in (errno.ENOENT, errno.ENOTDIR, errno.EEXIST, errno.ENOTEMPTY):
                raise Overtaken(path) from None
            error.filename = path
            raise

    @contextmanager
    def _at(self, path: bytes) -> Iterator[linux.At]:
        with folder_of(self._top, path) as found:
            yield found

    def _exists(self, path: bytes) -> bool:
        return exists(self._top, path)

    def _move(self, source: bytes, target: bytes) -> None:
        with self._at(source) as one, self._at(target) as other:
            linux.move(one, other, is_private=self._token in source and self._token not in target)

    def _exchange(self, source: bytes, target: bytes) -> bool:
        with self._at(source) as one, self._at(target) as other:
            return linux.exchange(one, other)

    def _make_folder(self, path: bytes, mode: int) -> None:
        with self._at(path) as (folder, name):
            os.mkdir(name, stat.S_IMODE(mode) | stat.S_IRWXU, dir_fd=folder)

    def _remove_folder(self, path: bytes) -> None:
        with self._at(path) as (folder, name):
            os.rmdir(name, dir_fd=folder)

    def _set_mode(self, path: bytes, mode: int) -> None:
        with self._at(path + b"/.") as (folder, _):
            os.chmod(f"/proc/self/fd/{folder}", stat.S_IMODE(mode))


def exists(top: int, path: bytes) -> bool:
    with suppress(*_MISSING), folder_of(top, path) as (folder, name):
        os.lstat(name, dir_fd=folder)
        return True
    return False


def free_name(top: int, path: bytes) -> bytes:
    """A name beside `path` for a version of it that is kept."""
    folder, name = split(path)
    stem, number = folder + name[:200] + KEPT_SUFFIX, 1
    while exists(top, other := stem if number == 1 else b"%s-%d" % (stem, number)):
        number += 1
    return other
