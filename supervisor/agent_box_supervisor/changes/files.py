"""Reading one path of a folder that someone else may be rearranging. No symlink is followed."""

import errno
import os
import stat
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from .entries import UNREAD, Entry
from .store import PART_BYTES, Store, blob_name

TRIES = 3


@contextmanager
def folder_of(top: int, path: bytes) -> Iterator[tuple[int, bytes]]:
    """An O_PATH descriptor of the folder that holds `path`, and the name in it."""
    *parents, name = path.split(b"/")
    fd = os.dup(top)
    try:
        for parent in parents:
            above, fd = fd, os.open(parent, os.O_PATH | os.O_NOFOLLOW | os.O_DIRECTORY, dir_fd=fd)
            os.close(above)
        yield fd, name
    finally:
        os.close(fd)


def look(top: int, path: bytes, store: Store | None = None) -> Entry | None:
    """What is at `path` now. Its content goes into `store`, if it can be read."""
    try:
        with folder_of(top, path) as (folder, name):
            info = os.lstat(name, dir_fd=folder)
            if stat.S_ISDIR(info.st_mode):
                return Entry(info.st_mode)
            return read_entry(folder, name, info.st_mode, store)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        if error.errno not in (errno.EACCES, errno.ENXIO, errno.ESTALE, errno.ELOOP):
            raise
        return Entry(0, b"unreadable", content=UNREAD)


def read_entry(
    folder: int,
    name: bytes,
    mode: int,
    store: Store | None,
    between_parts: Callable[[], None] = lambda: None,
) -> Entry:
    """For a link or a regular file. Raises `OSError` for anything else, or if it keeps changing."""
    if stat.S_ISLNK(mode):
        return _small(mode, os.readlink(name, dir_fd=folder), store)
    if not stat.S_ISREG(mode):
        raise OSError(errno.ENXIO, "not a regular file")
    fd = os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder)
    try:
        for _ in range(TRIES):
            info = os.fstat(fd)
            if not stat.S_ISREG(info.st_mode):
                break
            if info.st_size <= PART_BYTES:
                if len(data := os.pread(fd, info.st_size, 0)) == info.st_size:
                    return _small(info.st_mode, data, store)
            elif blob := _large(fd, info.st_size, store, between_parts):
                return Entry(info.st_mode, blob, info.st_size)
    finally:
        os.close(fd)
    raise OSError(errno.ESTALE, "it keeps changing")


def _small(mode: int, data: bytes, store: Store | None) -> Entry:
    return Entry(mode, store.put(data) if store else blob_name(len(data), [data]), len(data))


def _large(
    fd: int, size: int, store: Store | None, between_parts: Callable[[], None]
) -> bytes | None:
    """None if it changed while it was read. One that only grows, as a log does, has not."""

    def parts() -> Iterator[bytes]:
        for at in range(0, size, PART_BYTES):
            between_parts()
            yield os.pread(fd, min(PART_BYTES, size - at), at)

    blob = blob_name(size, parts())
    if os.fstat(fd).st_size < size:
        return None
    if store and not store.has(blob):
        store.put_parts(blob, parts())
        if blob_name(size, store.read(blob)) != blob:
            store.drop([blob])
            return None
    return blob


def write_entry(store: Store, entry: Entry, target: str | bytes, folder: int | None = None) -> None:
    """Make `target`, which must not exist, a link or a file with the stored content of `entry`."""
    if stat.S_ISLNK(entry.mode):
        os.symlink(b"".join(store.read(entry.blob)), target, dir_fd=folder)
        return
    fd = os.open(target, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600, dir_fd=folder)
    with open(fd, "wb") as file:
        file.writelines(store.read(entry.blob))
        os.fchmod(fd, stat.S_IMODE(entry.mode))


def write_files(store: Store, files: Mapping[bytes, Entry], folder: Path) -> None:
    """Make `folder`, with these files of one tree in it."""
    folder.mkdir(parents=True)
    for path, entry in files.items():
        target = folder / os.fsdecode(path)
        target.parent.mkdir(parents=True, exist_ok=True)
        write_entry(store, entry, str(target))
