"""Changing a profile's folder safely."""

import fcntl
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

from ..home import storage_error


@contextmanager
def changing(directory: str) -> Iterator[None]:
    """One writer at a time in `directory`. A failure of the disk becomes `BoxError`."""
    try:
        folder = os.open(directory, os.O_RDONLY)
        try:
            fcntl.flock(folder, fcntl.LOCK_EX)
            yield
        finally:
            os.close(folder)
    except OSError as error:
        raise storage_error(directory, error) from None


def replace_file(path: str, content: bytes) -> None:
    """Write `path` whole or not at all, with mode 0600. A link at `path` is not followed."""
    descriptor, temporary = tempfile.mkstemp(dir=os.path.dirname(path), prefix=".new-")
    try:
        with open(descriptor, "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        os.replace(temporary, path)
    except BaseException:
        os.unlink(temporary)
        raise
