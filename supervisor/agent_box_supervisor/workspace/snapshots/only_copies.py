"""Data that a worker took out of an ignored place or an `--rw` path, where no snapshot held it.

What it became looks like the worker's own new file, but is the user's only copy.
"""

import os
import time
from collections.abc import Collection
from contextlib import suppress

from ..reading import open_without_links
from ..writing.linux import identity
from .entries import SKIPPED, Changes, split
from .files import folder_of
from .ignoring import USUAL

_COARSE_CLOCK = 5  # CLOCK_REALTIME_COARSE, from which files get their times
_REBUILT = {*USUAL.replace(b"/", b"").split(), b".git"}


def file_time() -> int:
    """No file that is written from now on is dated earlier."""
    return time.clock_gettime_ns(_COARSE_CLOCK)


def removed_unheld(changes: Changes) -> list[bytes]:
    """What is gone that no snapshot holds, but for what tools rebuild, and `.git`."""
    return [path for path in _unheld(changes) if not changes[path].new]


def only_copies(
    folder: str, changes: Changes, inside: Collection[bytes], began: int, *, from_outside: bool
) -> set[bytes]:
    """The files that are older than the run, with a content that no snapshot had.

    `inside` are the files in ignored folders that were changed or removed. Where nothing ignored
    was, and nothing can have been moved in `from_outside`, an old date comes from an archive or the
    like.
    """
    sources = [*_unheld(changes), *filter(_is_users, inside)]
    if not (sources or from_outside):
        return set()
    held = {it.old.blob for it in changes.values() if it.old}
    names = {split(path)[1] for path in sources}
    found = set()
    with open_without_links(folder.split("/")) as top:
        for path, change in changes.items():
            new = change.new
            if not new or new.is_folder or new.kept == SKIPPED or new.blob in held:
                continue
            with suppress(OSError), folder_of(top, path) as (parent, name):
                fd = os.open(name, os.O_PATH | os.O_NOFOLLOW, dir_fd=parent)
                try:
                    # One that was moved and then written to is known by its name and its birth.
                    born = identity(fd)[1] if name in names and not change.old else 0
                    if os.fstat(fd).st_mtime_ns < began or 0 < born < began:
                        found.add(path)
                finally:
                    os.close(fd)
    return found


def _unheld(changes: Changes) -> list[bytes]:
    return [p for p, it in changes.items() if it.old and it.old.kept == SKIPPED and _is_users(p)]


def _is_users(path: bytes) -> bool:
    return _REBUILT.isdisjoint(path.split(b"/"))
