"""Which files a set-up's servers use. Paths are as the sandbox sees them. It all blocks."""

import os
import stat
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

from agent_box.core import linux
from agent_box.core.proxy.listening import open_files


def written(processes: Iterable[str]) -> Iterator[str]:
    """The files that these processes have open for writing."""
    for process in processes:
        for link, path in open_files(process):
            with suppress(OSError):
                if path.startswith("/") and os.lstat(link).st_mode & stat.S_IWUSR:
                    yield path


def data(
    init_pid: int, processes: list[str], since_ns: int, is_own: Callable[[str], bool]
) -> list[str]:
    """The files and folders that these processes use, as far as they were made since then."""

    def is_new(path: str) -> bool:
        return is_own(path) and linux.birth_ns(f"/proc/{init_pid}/root{path}") >= since_ns

    found = set()
    for path in filter(is_new, {*written(processes), *_folders(processes), *_sockets(init_pid)}):
        while is_new(above := os.path.dirname(path)) and not _is_shared(above):
            path = above
        found.add(path)
    return sorted(it for it in found if not it.startswith(tuple(f"{top}/" for top in found)))


def _is_shared(folder: str) -> bool:
    """Many programs use a folder such as ~/.cache or ~/.local/share, whichever one made it."""
    return any(name.startswith(".") for name in folder.split("/")[-2:])


def _folders(processes: Iterable[str]) -> Iterator[str]:
    for process in processes:
        with suppress(OSError):
            yield os.readlink(f"{process}/cwd")


def _sockets(init_pid: int) -> Iterator[str]:
    with suppress(OSError), open(f"/proc/{init_pid}/net/unix", "rb") as lines:
        for row in (line.rstrip(b"\n").split(None, 7) for line in lines):
            if row[7:] and row[7].startswith(b"/"):
                yield os.fsdecode(row[7])
                yield os.fsdecode(row[7]) + ".lock"  # PostgreSQL and MySQL keep a pid there.
