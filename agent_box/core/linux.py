"""Linux system calls that some builds of Python lack, such as conda-forge's 3.12 to 3.14.

Those builds were compiled against old kernel headers. The running kernel has the calls all the
same, so they are made through the C library on every build.
"""

import ctypes
import os
import struct

_libc = ctypes.CDLL(None, use_errno=True)
# Calls that were added since Linux 5.1 have the same number on x86-64 and on arm64.
_PIDFD_SEND_SIGNAL, _PIDFD_OPEN = 424, 434
_MFD_CLOEXEC = 1
_M_ARENA_MAX = -8
_IN_CHANGES = 0x3CE  # An entry was written, touched, moved, made or removed.
_IN_EVENT = struct.Struct("iIII")
_AT_FDCWD, _AT_SYMLINK_NOFOLLOW, _STATX_BTIME = -100, 0x100, 0x800
_STATX = struct.Struct("=I76xqI164x")  # the mask, and the time of birth
CLOCK_OF_FILES = 5  # CLOCK_REALTIME_COARSE, which is never ahead of a new file's times


def memfd_create(name: str) -> int:
    """A descriptor of a new, empty file in memory. Children do not inherit it."""
    return _checked(_libc.memfd_create(name.encode(), _MFD_CLOEXEC))


def pidfd_open(pid: int) -> int:
    """A descriptor that becomes readable when the process ends. Raises `ProcessLookupError`."""
    return _system_call(_PIDFD_OPEN, pid, 0)


def pidfd_send_signal(pidfd: int, number: int) -> None:
    """Raises `ProcessLookupError` if the process has ended."""
    _system_call(_PIDFD_SEND_SIGNAL, pidfd, number, 0, 0)


def inotify_init() -> int:
    return _checked(_libc.inotify_init1(os.O_CLOEXEC))


def inotify_watch(inotify: int, folder: str) -> None:
    """Make the descriptor readable when an entry of `folder` changes. Safe to repeat."""
    _checked(_libc.inotify_add_watch(inotify, os.fsencode(folder), _IN_CHANGES))


def inotify_names(inotify: int) -> list[str]:
    """The entries that have changed. A name is empty for a folder itself, or for lost events."""
    data, at, names = os.read(inotify, 1 << 16), 0, []
    while at < len(data):
        start = at + _IN_EVENT.size
        at = start + _IN_EVENT.unpack_from(data, at)[3]
        names.append(os.fsdecode(data[start:at].rstrip(b"\0")))
    return names


def birth_ns(path: str) -> int:
    """When a file was made. 0 if it is not there, or if its drive does not know."""
    found = ctypes.create_string_buffer(_STATX.size)
    _libc.statx(_AT_FDCWD, os.fsencode(path), _AT_SYMLINK_NOFOLLOW, _STATX_BTIME, found)
    mask, seconds, nanoseconds = _STATX.unpack(found.raw)
    return int(seconds * 10**9 + nanoseconds) if mask & _STATX_BTIME else 0


def share_one_heap() -> None:
    """Otherwise glibc gives each thread a heap, which stays as large as it has ever been."""
    if hasattr(_libc, "mallopt"):
        _libc.mallopt(_M_ARENA_MAX, 1)


def release_free_memory() -> None:
    """glibc keeps what was freed in the middle of its heap, unless it is told to give it back."""
    if hasattr(_libc, "malloc_trim"):
        _libc.malloc_trim(0)


def _system_call(*words: int) -> int:
    return _checked(_libc.syscall(*map(ctypes.c_long, words)))


def _checked(result: int) -> int:
    if result < 0:
        code = ctypes.get_errno()
        raise OSError(code, os.strerror(code))
    return result
