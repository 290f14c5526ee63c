"""Reading from a folder that a worker may be rearranging right now. Everything here blocks.

No symlink is followed, not even on the way to `cwd`, which must therefore be a resolved path.
`skip` is agent-box's own folder.
"""

import base64
import errno
import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from agent_box_protocol.errors import BoxError
from agent_box_protocol.methods import Chunk

MAX_CHUNK_BYTES = 1024 * 1024


def read_chunk(cwd: str, path: str, offset: int, *, skip: str) -> Chunk:
    """Part of a regular file under `cwd`. Raises `BoxError` for anything else."""
    top = _parts(cwd)
    names = _parts(os.path.join(cwd, path))
    if names[: len(top)] != top or ".." in names or "\0" in path:
        raise BoxError("invalid", f"{path} is not inside the worker's folder, {cwd}.")
    state = _parts(skip)
    if names[: len(state)] == state and len(state) >= len(top):
        raise BoxError("invalid", f"{path} is agent-box's own state, which no worker can see.")
    try:
        with open_without_links(names) as place:
            if not stat.S_ISREG((info := os.fstat(place)).st_mode):
                raise BoxError("invalid", f"{path} is not a regular file.")
            with open(f"/proc/self/fd/{place}", "rb") as file:
                data = os.pread(file.fileno(), MAX_CHUNK_BYTES, offset)
    except (FileNotFoundError, NotADirectoryError):
        raise BoxError("not_found", f"There is no file {path} in {cwd}.") from None
    except OSError as error:
        raise BoxError("invalid", f"Could not read {path}: {error.strerror}.") from None
    more = bool(data) and offset + len(data) < info.st_size
    return Chunk(data=base64.b64encode(data).decode(), size=info.st_size, more=more)


def as_text(path: str) -> str:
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
                raise OSError(errno.ELOOP, f"{name} is a symbolic link, which is never followed")
        yield fd
    finally:
        os.close(fd)


def _parts(path: str) -> list[str]:
    return [name for name in path.split("/") if name not in ("", ".")]
