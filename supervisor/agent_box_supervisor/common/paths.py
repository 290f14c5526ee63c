"""Paths that a worker may have chosen: opening them safely, and showing them as text."""

import errno
import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from agent_box.text.messages import reading


def as_text(path: str | bytes) -> str:
    """A path that JSON can carry, even if its bytes are not UTF-8."""
    return os.fsencode(path).decode(errors="backslashreplace")


@contextmanager
def open_without_links(names: Iterable[str]) -> Iterator[int]:
    """An O_PATH descriptor, which opens no FIFO or device, reached from `/` by no symlink."""
    fd = os.open("/", os.O_PATH)
    try:
        for name in filter(None, names):
            parent, fd = fd, os.open(name, os.O_PATH | os.O_NOFOLLOW, dir_fd=fd)
            os.close(parent)
            if stat.S_ISLNK(os.fstat(fd).st_mode):
                raise OSError(errno.ELOOP, reading.IS_A_LINK(name=name))
        yield fd
    finally:
        os.close(fd)
