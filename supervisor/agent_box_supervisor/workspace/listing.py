"""One folder's names and stamps, as every scan and snapshot needs them. It blocks."""

import errno
import hashlib
import os
import stat
from array import array
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple


class Listing(NamedTuple):
    """It holds no object for each file, so that a large tree's listings fit in memory."""

    names: str  # joined by slashes
    stamps: bytes
    folders: dict[str, os.stat_result]

    def digest(self) -> bytes:
        return hashlib.blake2b(os.fsencode(self.names) + self.stamps, digest_size=16).digest()


def stamp(info: os.stat_result, size: int | None = None) -> int:
    """It changes when a file does. A folder's changes with its mode, but not with its content."""
    if stat.S_ISDIR(info.st_mode):
        return hash((info.st_ino, info.st_mode))
    # A program can put back a file's size and mtime, but not its ctime.
    size = info.st_size if size is None else size
    return hash((info.st_ino, info.st_mode, size, info.st_mtime_ns, info.st_ctime_ns))


@contextmanager
def open_folder(top: int, path: str | bytes, expected: os.stat_result) -> Iterator[int]:
    """Opening by path needs one descriptor, however deep the tree."""
    fd = os.open(path or ".", os.O_RDONLY | os.O_DIRECTORY, dir_fd=top)
    try:
        # This catches a symlink swapped into the path since the parent was listed.
        if not os.path.samestat(os.fstat(fd), expected):
            raise OSError(errno.ESTALE, "it was moved meanwhile")
        yield fd
    finally:
        os.close(fd)


def list_folder(fd: int, keep_going: Callable[[], None]) -> tuple[Listing, list[os.stat_result]]:
    """With the status of each entry. `keep_going` raises to give up."""
    names, infos = [], []
    with os.scandir(fd) as entries:
        for entry in entries:
            try:
                infos.append(entry.stat(follow_symlinks=False))
            except FileNotFoundError:
                continue
            names.append(entry.name)
            if len(names) % 64 == 0:
                keep_going()
    pairs = zip(names, infos, strict=True)
    folders = {name: info for name, info in pairs if stat.S_ISDIR(info.st_mode)}
    return Listing("/".join(names), array("q", map(stamp, infos)).tobytes(), folders), infos


def walk_folders(
    top: int, folder: bytes, keep_going: Callable[[], None]
) -> Iterator[tuple[bytes, list[os.DirEntry[bytes]]]]:
    """For the user's own folders. The caller may remove entries, to keep it out of those."""
    pending = deque([folder])
    while pending:
        keep_going()
        path, entries = pending.popleft(), []
        with suppress(OSError), os.scandir(b"/proc/self/fd/%d/%s" % (top, path)) as found:
            entries = list(found)
        yield path, entries
        pending += [path + b"/" + it.name for it in entries if it.is_dir(follow_symlinks=False)]


def read_start(folder: int, name: bytes, most: int) -> bytes:
    fd = os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder)
    try:
        return os.read(fd, most)
    finally:
        os.close(fd)
