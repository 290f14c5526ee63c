"""Linux system calls that some builds of Python lack, such as conda-forge's 3.12 to 3.14.

Those builds were compiled against old kernel headers. The running kernel has the calls all the
same, so they are made through the C library on every build.
"""

import ctypes
import os

_libc = ctypes.CDLL(None, use_errno=True)
# Calls that were added since Linux 5.1 have the same number on x86-64 and on arm64.
_PIDFD_SEND_SIGNAL, _PIDFD_OPEN = 424, 434
_MFD_CLOEXEC = 1


def memfd_create(name: str) -> int:
    """A descriptor of a new, empty file in memory. Children do not inherit it."""
    return _checked(_libc.memfd_create(name.encode(), _MFD_CLOEXEC))


def pidfd_open(pid: int) -> int:
    """A descriptor that becomes readable when the process ends. Raises `ProcessLookupError`."""
    return _system_call(_PIDFD_OPEN, pid, 0)


def pidfd_send_signal(pidfd: int, number: int) -> None:
    """Raises `ProcessLookupError` if the process has ended."""
    _system_call(_PIDFD_SEND_SIGNAL, pidfd, number, 0, 0)


def _system_call(*words: int) -> int:
    return _checked(_libc.syscall(*map(ctypes.c_long, words)))


def _checked(result: int) -> int:
    if result < 0:
        code = ctypes.get_errno()
        raise OSError(code, os.strerror(code))
    return result
