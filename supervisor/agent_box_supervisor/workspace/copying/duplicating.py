"""Copies what a worker wrote to another folder of ours. The worker may be rearranging it now."""

import os
import stat
from collections.abc import Callable
from contextlib import suppress

from agent_box.core.host.layers import OPAQUE, is_opaque, is_whiteout

from ...changes.entries import Entry
from ...changes.files import folder_of
from ...common.paths import open_without_links
from .fill import KindChanged, copy_file
from .manifest import Item, Kind

_UNREADABLE = (FileNotFoundError, NotADirectoryError, PermissionError, KindChanged)


def duplicate(
    folder: str,
    path: bytes,
    target: str,
    keep_going: Callable[[], None],
    is_shared: Callable[[bytes], object] = lambda path: False,
) -> None:
    """Make `target` a copy of `path` in `folder`, with an overlay's marks. No link is followed.

    What is missing or cannot be read is passed over, and so are pipes and sockets. A file whose
    path `is_shared` gets a hard link.
    """
    parent, name = os.path.split(target)
    with (
        suppress(FileNotFoundError),
        open_without_links(folder.split("/")) as source,
        open_without_links(parent.split("/")) as copy,
    ):
        pending = [b""]
        while pending:
            keep_going()
            below = pending.pop()
            with (
                suppress(*_UNREADABLE),
                folder_of(source, path + below) as original,
                folder_of(copy, os.fsencode(name) + below) as new,
            ):
                if not (is_shared(path + below) and _link(original, new)):
                    pending += [below + b"/" + it for it in _duplicate_one(original, new)]


def _link(original: tuple[int, bytes], new: tuple[int, bytes]) -> bool:
    with suppress(OSError):
        if stat.S_ISREG(os.lstat(original[1], dir_fd=original[0]).st_mode):
            os.link(
                original[1],
                new[1],
                src_dir_fd=original[0],
                dst_dir_fd=new[0],
                follow_symlinks=False,
            )
            return True
    return False


def _duplicate_one(original: tuple[int, bytes], new: tuple[int, bytes]) -> list[bytes]:
    """Each path is a folder's descriptor and a name. Returns the names in it, if it is a folder."""
    info = os.lstat(original[1], dir_fd=original[0])
    mode = info.st_mode
    if is_whiteout(info):
        os.mknod(new[1], stat.S_IFCHR, 0, dir_fd=new[0])
    elif stat.S_ISREG(mode) or stat.S_ISLNK(mode):
        copy_file(original[0], new[0], original[1], Item(Kind.IGNORED, Entry(mode), mode), new[1])
    elif stat.S_ISDIR(mode):
        os.mkdir(new[1], dir_fd=new[0])
        os.chmod(new[1], stat.S_IMODE(mode) | stat.S_IRWXU, dir_fd=new[0])
        fd = os.open(original[1], os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=original[0])
        try:
            if is_opaque(f"/proc/self/fd/{fd}/."):
                os.setxattr(b"/proc/self/fd/%d/%s" % new, OPAQUE, b"y")
            return list(map(os.fsencode, os.listdir(fd)))
        finally:
            os.close(fd)
    return []
