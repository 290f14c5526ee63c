"""Makes mount points in host folders.

Before 0.12, bwrap would follow a worker's link on the way to one, and create the path on the host.
A mount point outlasts its sandbox, so it gets a time by which a scan tells it from a worker's file.
"""

import contextlib
import os
import stat

from agent_box.text.messages import sandbox as messages
from agent_box_protocol.errors import BoxError

from ..host.layers import OPAQUE, is_whiteout
from .plan import MountPoint

MARK_NS = 1_234_567 * 10**9  # A write to the file or the folder replaces it.


def is_marked(info: os.stat_result) -> bool:
    """Whether this was made as a mount point, or on the way to one, and not written since."""
    is_empty_file = stat.S_ISREG(info.st_mode) and not info.st_size
    return info.st_mtime_ns == MARK_NS and (is_empty_file or stat.S_ISDIR(info.st_mode))


def make_mount_point(point: MountPoint) -> None:
    """Follows no link. Raises `BoxError`."""
    names = point.relative.split("/")
    path = point.folder
    try:
        with contextlib.ExitStack() as stack:
            fd = os.open(path, os.O_PATH)
            stack.callback(os.close, fd)
            for depth, name in enumerate(names, 1):
                path = f"{path}/{name}"
                wanted = stat.S_IFREG if point.is_file and depth == len(names) else stat.S_IFDIR
                is_new = False
                with contextlib.suppress(FileExistsError):
                    is_new = _make(fd, name, wanted)
                fd = os.open(name, os.O_PATH | os.O_NOFOLLOW, dir_fd=fd)
                stack.callback(os.close, fd)
                if stat.S_IFMT(os.fstat(fd).st_mode) != wanted:
                    raise BoxError("invalid", messages.MOUNT_POINT_BLOCKED(path=path))
                if is_new or is_marked(os.fstat(fd)):
                    stack.callback(os.utime, f"/proc/self/fd/{fd}", ns=(MARK_NS, MARK_NS))
    except OSError as error:
        message = messages.MOUNT_POINT_NOT_MADE(path=path, reason=error.strerror)
        raise BoxError("sandbox", message) from None


def _make(folder: int, name: str, kind: int) -> bool:
    """False if it stands for a deletion in an overlay's upper layer, and so must stay."""
    was_deleted = False
    with contextlib.suppress(FileNotFoundError):
        if was_deleted := is_whiteout(os.lstat(name, dir_fd=folder)):
            os.unlink(name, dir_fd=folder)
    if kind == stat.S_IFREG:
        os.mknod(name, kind | 0o600, dir_fd=folder)
        return not was_deleted
    os.mkdir(name, 0o755, dir_fd=folder)
    if was_deleted:
        os.setxattr(f"/proc/self/fd/{folder}/{name}", OPAQUE, b"y", follow_symlinks=False)
    return not was_deleted
