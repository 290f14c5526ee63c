"""Reading from a folder that a worker may be rearranging right now. Everything here blocks.

No symlink is followed, not even on the way to `cwd`, which must therefore be a resolved path.
`skip` is agent-box's own folder.
"""

import base64
import os
import stat

from agent_box.text.messages import reading as messages
from agent_box_protocol.errors import BoxError
from agent_box_protocol.methods import Chunk

from ..changes.entries import Entry
from ..changes.store import PART_BYTES, Store
from ..common.paths import open_without_links

MAX_CHUNK_BYTES = 1024 * 1024


def read_chunk(cwd: str, path: str, offset: int, *, skip: str) -> Chunk:
    """Part of a regular file under `cwd`. Raises `BoxError` for anything else."""
    top = _parts(cwd)
    names = _parts(os.path.join(cwd, path))
    if names[: len(top)] != top or ".." in names or "\0" in path:
        raise BoxError("invalid", messages.FILE_IS_OUTSIDE(path=path, folder=cwd))
    state = _parts(skip)
    if names[: len(state)] == state and len(state) >= len(top):
        raise BoxError("invalid", messages.FILE_IS_OUR_STATE(path=path))
    try:
        with open_without_links(names) as place:
            if not stat.S_ISREG((info := os.fstat(place)).st_mode):
                raise BoxError("invalid", messages.NOT_A_REGULAR_FILE(path=path))
            with open(f"/proc/self/fd/{place}", "rb") as file:
                data = os.pread(file.fileno(), MAX_CHUNK_BYTES, offset)
    except (FileNotFoundError, NotADirectoryError):
        raise BoxError("not_found", messages.NO_SUCH_FILE(path=path, folder=cwd)) from None
    except OSError as error:
        raise BoxError(
            "invalid", messages.FILE_UNREADABLE(path=path, reason=error.strerror)
        ) from None
    more = bool(data) and offset + len(data) < info.st_size
    return Chunk(data=base64.b64encode(data).decode(), size=info.st_size, more=more)


def stored_chunk(store: Store, entry: Entry, offset: int) -> Chunk:
    """Part of a file as it was recorded."""
    data = store.read_part(entry.blob, offset // PART_BYTES)[offset % PART_BYTES :]
    more = bool(data) and offset + len(data) < entry.size
    return Chunk(data=base64.b64encode(data).decode(), size=entry.size, more=more)


def _parts(path: str) -> list[str]:
    return [name for name in path.split("/") if name not in ("", ".")]
