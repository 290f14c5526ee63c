"""System calls that Python does not offer."""

import ctypes
import errno
import os
import struct
from contextlib import suppress

_NOREPLACE, _EXCHANGE = 1, 2
_NO_FOLLOW, _EMPTY_PATH, _FORCE_SYNC = 0x100, 0x1000, 0x2000
_TYPE, _BIRTH = 0x1, 0x800
_libc = ctypes.CDLL(None, use_errno=True)

# A folder's descriptor, and a name in it.
At = tuple[int, bytes]


def move(source: At, target: At, *, is_private: bool = False) -> None:
    """Rename, but raise `FileExistsError` rather than replace anything.

    Not every file system can do that in one step. A source that `is_private`, so that nobody else
    replaces it, is then linked and unlinked. That may be repeated after a crash between the two.
    """
    if _rename(source, target, _NOREPLACE):
        return
    if is_private:
        with suppress(OSError):
            os.link(
                source[1],
                target[1],
                src_dir_fd=source[0],
                dst_dir_fd=target[0],
                follow_symlinks=False,
            )
        if are_linked(source, target):
            os.unlink(source[1], dir_fd=source[0])
            return
    if exists(target):
        raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST))
    os.rename(source[1], target[1], src_dir_fd=source[0], dst_dir_fd=target[0])


def exists(at: At) -> bool:
    """Asks the drive itself. The kernel's cache still finds `readme` just after `README` left."""
    try:
        os.lstat(at[1], dir_fd=at[0])
    except FileNotFoundError:
        return False
    failed = _libc.statx(*at, _NO_FOLLOW | _FORCE_SYNC, _TYPE, ctypes.create_string_buffer(256))
    return not (failed and ctypes.get_errno() == errno.ENOENT)


def are_linked(one: At, other: At) -> bool:
    with suppress(FileNotFoundError):
        return os.path.samestat(*(os.lstat(name, dir_fd=folder) for folder, name in (one, other)))
    return False


def exchange(one: At, other: At) -> bool:
    """Swap two files in one step. False if the file system cannot, as NFS and Windows drives."""
    return _rename(one, other, _EXCHANGE)


def flush_file_system(fd: int) -> None:
    _check(_libc.syncfs(fd))


def identity(fd: int) -> tuple[int, int]:
    """The inode and its time of birth, since a new folder often gets the inode of one removed."""
    found = ctypes.create_string_buffer(256)
    known = _libc.statx(fd, b"", _EMPTY_PATH, _BIRTH, found) == 0
    seconds, nanoseconds = struct.unpack_from("qI", found, 80)
    born = known and struct.unpack_from("I", found)[0] & _BIRTH
    return os.fstat(fd).st_ino, seconds * 10**9 + nanoseconds if born else 0


def _rename(source: At, target: At, flag: int) -> bool:
    try:
        _check(_libc.renameat2(*source, *target, flag))
    except OSError as error:
        if error.errno not in (errno.EINVAL, errno.ENOSYS, errno.EOPNOTSUPP):
            raise
        return False
    return True


def _check(result: int) -> None:
    if result:
        raise OSError(number := ctypes.get_errno(), os.strerror(number))
