"""Files below a folder that a worker may be rearranging right now. No link below `top` is followed.

Paths are relative to `top`. Everything here blocks, and raises `OSError`.
"""

import errno
import os
import shutil
import stat
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from typing import BinaryIO

_FOLDER = os.O_PATH | os.O_DIRECTORY


@contextmanager
def folder_at(top: str, path: str, *, make: bool = False) -> Iterator[str]:
    """Yields a name for the folder that stays true if the folder is moved or replaced."""
    fd = os.open(top, _FOLDER)
    try:
        for name in filter(None, path.split("/")):
            if make:
                make_folder(f"/proc/self/fd/{fd}/{name}")
            parent, fd = fd, os.open(name, _FOLDER | os.O_NOFOLLOW, dir_fd=fd)
            os.close(parent)
        yield f"/proc/self/fd/{fd}"
    finally:
        os.close(fd)


@contextmanager
def entry_at(top: str, path: str, *, make: bool = False) -> Iterator[str]:
    """As `folder_at`, for the entry itself, which may be missing or a link."""
    folder, _, name = path.rpartition("/")
    with folder_at(top, folder, make=make) as at:
        yield f"{at}/{name}"


def make_folder(path: str, mode: int = 0o700) -> bool:
    """Whether it is new. Whatever else has its name is set aside."""
    with suppress(FileExistsError):
        os.mkdir(path, mode)
        return True
    fd = os.open(path, os.O_PATH | os.O_NOFOLLOW)
    try:
        if stat.S_ISDIR(found := os.fstat(fd).st_mode):
            if found & 0o700 != 0o700:
                os.chmod(f"/proc/self/fd/{fd}", stat.S_IMODE(found) | 0o700)
            return False
    finally:
        os.close(fd)
    set_aside(path)
    os.mkdir(path, mode)
    return True


def set_aside(path: str) -> None:
    """Give a worker's file another name, because it is in the way."""
    names = (f"{path}.moved-{number}" for number in count(1))
    os.rename(path, next(name for name in names if not os.path.lexists(name)))


def status(top: str, path: str) -> os.stat_result | None:
    """None if it cannot be reached."""
    with suppress(OSError), entry_at(top, path) as at:
        return os.lstat(at)
    return None


def entries(top: str, path: str = "") -> Iterator[tuple[str, os.stat_result]]:
    """What a folder holds, by paths from `top`. A folder that cannot be read holds nothing."""
    with suppress(OSError), folder_at(top, path) as at, os.scandir(at) as found:
        for entry in found:
            with suppress(FileNotFoundError):
                yield os.path.join(path, entry.name), entry.stat(follow_symlinks=False)


def walk(top: str, path: str) -> Iterator[tuple[str, os.stat_result]]:
    """`path` and all below it, parents first."""
    if not (info := status(top, path)):
        return
    yield path, info
    folders = [path] if stat.S_ISDIR(info.st_mode) else []
    while folders:
        for below, info in entries(top, folders.pop()):
            yield below, info
            if stat.S_ISDIR(info.st_mode):
                folders.append(below)


@contextmanager
def reading(top: str, path: str) -> Iterator[BinaryIO]:
    with entry_at(top, path) as at:
        fd = os.open(at, os.O_PATH | os.O_NOFOLLOW)
    try:
        if not stat.S_ISREG(os.fstat(fd).st_mode):
            raise OSError(errno.EINVAL, "it is not a regular file", path)
        with open(f"/proc/self/fd/{fd}", "rb") as file:
            yield file
    finally:
        os.close(fd)


@contextmanager
def writing(top: str, path: str) -> Iterator[BinaryIO]:
    """The file appears whole when the block ends, with mode 0600 unless the block changes that."""
    with entry_at(top, path, make=True) as at:
        fd, temporary = tempfile.mkstemp(dir=os.path.dirname(at), prefix=".new-")
        try:
            with open(fd, "wb") as file:
                yield file
            with suppress(FileNotFoundError):
                if stat.S_ISDIR(os.lstat(at).st_mode):
                    set_aside(at)
            os.replace(temporary, at)
        except BaseException:
            with suppress(OSError):
                os.unlink(temporary)
            raise


def copy(source: str, target: str, path: str, info: os.stat_result) -> None:
    """Copy one file with its mode and time, one link as a link, or one folder without content."""
    if stat.S_ISREG(info.st_mode):
        with reading(source, path) as old, writing(target, path) as new:
            shutil.copyfileobj(old, new)
            new.flush()
            os.chmod(new.fileno(), info.st_mode & 0o777 | 0o600)
            os.utime(new.fileno(), ns=(info.st_atime_ns, info.st_mtime_ns))
    elif stat.S_ISLNK(info.st_mode):
        with entry_at(source, path) as old_link, entry_at(target, path, make=True) as new_link:
            leads_to = os.readlink(old_link)
            try:
                os.unlink(new_link)
            except IsADirectoryError:
                set_aside(new_link)
            except FileNotFoundError:
                pass
            os.symlink(leads_to, new_link)
    elif stat.S_ISDIR(info.st_mode):
        with entry_at(target, path, make=True) as folder:
            make_folder(folder)


def remove(top: str, path: str) -> None:
    """Remove a file, a link or an empty folder, if that can be done."""
    with suppress(OSError), entry_at(top, path) as at:
        try:
            os.unlink(at)
        except IsADirectoryError:
            os.rmdir(at)
