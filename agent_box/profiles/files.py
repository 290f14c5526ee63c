"""Changing a profile's folder safely."""

import fcntl
import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

from agent_box_protocol.errors import BoxError

from ..settings.home import storage_error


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


def remove_tree(folder: str) -> None:
    """Follows no link. `shutil.rmtree` fails on a worker's read-only or very deep folders."""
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
        raise BoxError("storage", f"Some files are left in {folder} ({cause}). Remove it yourself.")
