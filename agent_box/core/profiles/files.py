"""Changing a profile's folder safely."""

import fcntl
import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager

from agent_box.text.messages.profiles import FOLDER_NOT_FULLY_REMOVED
from agent_box_protocol.errors import BoxError

from ..settings.home import storage_error


@contextmanager
def locked(directory: str) -> Iterator[None]:
    """Lock `directory` against other writers. An `OSError` in the block becomes `BoxError`."""
    try:
        folder = os.open(directory, os.O_RDONLY)
        try:
            fcntl.flock(folder, fcntl.LOCK_EX)
            yield
        finally:
            os.close(folder)
    except OSError as error:
        raise storage_error(directory, error) from None


def remove_tree(folder: str) -> None:
    """Remove a folder, following no link. `shutil.rmtree` fails on read-only or very deep ones."""
    script = 'rm -rf -- "$1" 2>/dev/null || { chmod -R u+rwX -- "$1"; rm -rf -- "$1"; }'
    done = subprocess.run(
        ["/bin/sh", "-c", script, "sh", folder],
        env={"PATH": os.defpath},
        # One pipe: Python 3.11.2 leaks the first if it has no descriptors for a second.
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    )
    if done.returncode:
        cause = done.stdout.decode(errors="replace").strip()[-300:]
        raise BoxError("storage", FOLDER_NOT_FULLY_REMOVED(folder=folder, cause=cause))
