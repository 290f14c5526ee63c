"""The single steps of a write and of its rollback. None follows a symlink or replaces a file."""

import errno
import fcntl
import os
import signal
import stat
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import NamedTuple

from ..entries import Entry, split
from ..files import folder_of, look
from . import linux
from .journal import FileWrite, Journal
from .names import MISSING, exists

# Above this many files, flushing the whole file system is quicker than flushing each.
FLUSH_EACH = 64
# How drives without owners or modes refuse them. Only root may give a file away, too.
_NOT_KEPT = (errno.EPERM, errno.EACCES, errno.EINVAL, errno.ENOSYS, errno.EOPNOTSUPP)

# From a blob's name to its content, in parts.
Read = Callable[[bytes], Iterable[bytes]]


class Temporaries(NamedTuple):
    """The temporary names of one file of the plan."""

    new: bytes  # where the new version waits
    old: bytes  # where the user's version goes
    scratch: bytes  # never holds anything of value, so it may be deleted at any time


class Steps:
    def __init__(self, top: int, journal: Journal, read: Read) -> None:
        """`top` is a descriptor of the user's folder."""
        self.top = top
        self.plan = journal.plan
        self._read = read
        self._prefix = b".agent-box-" + journal.token.encode()
        self.top_scratch = self._prefix + b".tmp"

    def files(self) -> Iterator[tuple[FileWrite, Temporaries]]:
        for number, write in enumerate(self.plan.files):
            stem = b"%s%s-%d" % (write.near, self._prefix, number)
            yield write, Temporaries(stem + b".new", stem + b".old", stem + b".tmp")

    def create(self, path: bytes, entry: Entry, *, owner_of: bytes, flush: bool) -> None:
        """Write a version from the store. It gets the owner of the file `owner_of`, if any."""
        with self._at(path) as (folder, name):
            if stat.S_ISLNK(entry.mode):
                os.symlink(b"".join(self._read(entry.blob)), name, dir_fd=folder)
                return
            fd = os.open(name, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600, dir_fd=folder)
        with open(fd, "wb") as file:
            file.writelines(self._read(entry.blob))
            file.flush()
            with _if_kept(), suppress(*MISSING), self._at(owner_of) as (folder, name):
                old = os.lstat(name, dir_fd=folder)
                os.fchown(fd, old.st_uid, old.st_gid)
            with _if_kept():
                os.fchmod(fd, stat.S_IMODE(entry.mode))
            if flush:
                os.fsync(fd)

    def exists(self, path: bytes) -> bool:
        return exists(self.top, path)

    def has_content(self, path: bytes, entry: Entry | None) -> bool:
        """Whether `path` has the kind and the content of `entry`, whatever its permissions."""
        found = look(self.top, path)
        if not (found and entry and stat.S_IFMT(found.mode) == stat.S_IFMT(entry.mode)):
            return False
        return found.blob == entry.blob

    def keeps_modes(self, scratch: bytes) -> bool:
        """Whether the drive remembers permissions. It is tried on a new file at `scratch`."""
        with self._at(scratch) as (folder, name):
            fd = os.open(name, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600, dir_fd=folder)
        try:
            before = os.fstat(fd).st_mode
            with _if_kept():
                os.fchmod(fd, stat.S_IMODE(before) ^ stat.S_IXUSR)
            return os.fstat(fd).st_mode != before
        finally:
            os.close(fd)
            self.remove(scratch)

    def is_being_written(self, path: bytes) -> bool:
        """The kernel refuses a lease on a file that any program has open for writing."""
        try:
            with self._at(path) as (folder, name):
                fd = os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder)
            with open(fd, "rb"):
                fcntl.fcntl(fd, fcntl.F_SETSIG, signal.SIGURG)  # The usual SIGIO would kill us.
                fcntl.fcntl(fd, fcntl.F_SETLEASE, fcntl.F_RDLCK)
                fcntl.fcntl(fd, fcntl.F_SETLEASE, fcntl.F_UNLCK)
        except OSError as error:
            # Network drives refuse every lease in the same way, so a new file is tried too.
            return error.errno == errno.EAGAIN and self._grants_leases(split(path)[0])
        return False

    def _grants_leases(self, folder: bytes) -> bool:
        with suppress(OSError), self._at(folder + b".") as (parent, name):
            fd = os.open(name, os.O_TMPFILE | os.O_RDWR, 0o600, dir_fd=parent)
            with open(fd, "rb"):
                fcntl.fcntl(fd, fcntl.F_SETLEASE, fcntl.F_WRLCK)
                return True
        return False

    def flush(self) -> None:
        """Put the names in every folder of the plan on the disk."""
        plan = self.plan
        paths = [it.path for it in plan.files] + [it.path for it in plan.folders]
        paths += plan.set_aside
        whole = len(paths) > FLUSH_EACH
        folders = {split(path)[0] for path in paths} | {it.near for it in plan.files}
        for path in [b""] if whole else folders:
            with suppress(*MISSING), self._at(path + b".") as (parent, name):
                fd = os.open(name, os.O_RDONLY, dir_fd=parent)
                try:
                    linux.flush_file_system(fd) if whole else os.fsync(fd)
                except OSError as error:
                    if error.errno != errno.EINVAL:  # Some drives cannot flush a folder.
                        raise
                finally:
                    os.close(fd)

    def move(self, source: bytes, target: bytes) -> None:
        is_private = self._prefix in source and self._prefix not in target
        with self._at(source) as one, self._at(target) as other:
            linux.move(one, other, is_private=is_private)

    def exchange(self, source: bytes, target: bytes) -> bool:
        with self._at(source) as one, self._at(target) as other:
            return linux.exchange(one, other)

    def are_linked(self, first: bytes, second: bytes) -> bool:
        with suppress(*MISSING), self._at(first) as one, self._at(second) as other:
            return linux.are_linked(one, other)
        return False

    def remove(self, path: bytes) -> None:
        """Delete a file if it is there. A read-only drive would refuse even one that is not."""
        with suppress(*MISSING), self._at(path) as (folder, name):
            os.lstat(name, dir_fd=folder)
            os.unlink(name, dir_fd=folder)

    def make_folder(self, path: bytes, mode: int) -> None:
        with self._at(path) as (folder, name):
            os.mkdir(name, stat.S_IMODE(mode) | stat.S_IRWXU, dir_fd=folder)

    def remove_folder(self, path: bytes) -> None:
        with self._at(path) as (folder, name):
            os.rmdir(name, dir_fd=folder)

    def set_folder_mode(self, path: bytes, mode: int) -> None:
        with self._at(path + b"/.") as (folder, _), _if_kept():
            os.chmod(f"/proc/self/fd/{folder}", stat.S_IMODE(mode))

    def _at(self, path: bytes) -> AbstractContextManager[linux.At]:
        return folder_of(self.top, path)


@contextmanager
def _if_kept() -> Iterator[None]:
    """Around setting an owner or a mode, which not every drive keeps."""
    try:
        yield
    except OSError as error:
        if error.errno not in _NOT_KEPT:
            raise
