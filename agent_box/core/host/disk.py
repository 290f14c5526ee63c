"""The survey's only view of the host's files.

A `Disk` remembers everything it was asked, missing files included. What was concluded from it
therefore holds for as long as `unchanged()` does, and checking costs one `lstat` for each path.
"""

import contextlib
import copy
import os
import stat
import threading
import time
from collections.abc import Callable, Hashable
from functools import partial
from typing import Generic, NamedTuple, TypeVar

from .layers import is_opaque, is_whiteout
from .paths import within

MAX_LINKS = 40  # the kernel's own limit

# A file can change twice within one tick of its clock, so a fresh timestamp proves nothing.
_SETTLED_NS = 50_000_000

T = TypeVar("T")

# For a path inside a sandbox, the host folder that is mounted there. Several folders are the layers
# of an overlay, the topmost first.
Sources = dict[str, tuple[str, ...]]


class Symlink(NamedTuple):
    path: str
    target: str  # as written in the link


class ResolvedPath(NamedTuple):
    """Where a path really leads, and the symlinks on the way."""

    real: str
    links: tuple[Symlink, ...]


def lstat(path: str) -> os.stat_result | None:
    try:
        return os.lstat(path)
    except OSError:
        return None


def identity(found: os.stat_result | None) -> tuple[int, int, int] | None:
    return None if found is None else (found.st_dev, found.st_ino, found.st_mode)


def _changed_at(path: str) -> int | None:
    found = lstat(path)
    return found.st_ctime_ns if found else None


class Disk:
    def __init__(self) -> None:
        self._found: dict[str, os.stat_result | None] = {}
        self._opened: set[str] = set()
        self._listed: dict[str, int | None] = {}  # only the change time, as there can be thousands
        self._checks: list[Callable[[], bool]] = []
        self._began = time.time_ns()
        self._moves: list[str] = []
        self._layers: Sources = {}

    def moved(self, sources: Sources) -> "Disk":
        """The same disk as a sandbox with these mounts sees it."""
        other = copy.copy(self)
        other._moves = sorted(sources, reverse=True)
        other._layers = dict(sources)
        return other

    def layers(self, path: str) -> tuple[str, ...]:
        """The host paths that make up `path`, the topmost first. Only a folder can have several."""
        inside = next((it for it in self._moves if within(path, it)), None)
        if inside is None:
            return (path,)
        layers = self._layers[inside]
        while len(layers) > 1 and inside != path:
            name = path[len(inside) + 1 :].partition("/")[0]
            inside = f"{inside}/{name}"
            if inside not in self._layers:
                self._layers[inside] = self._look_up(layers, name)
            layers = self._layers[inside]
        return tuple(layer + path.removeprefix(inside) for layer in layers)

    def _look_up(self, folders: tuple[str, ...], name: str) -> tuple[str, ...]:
        """Find `name` in the layers of one folder, by the kernel's rules for an overlay."""
        layers: list[str] = []
        for path in (f"{folder}/{name}" for folder in folders):
            if not (found := self._host_lstat(path)):
                continue
            if not stat.S_ISDIR(found.st_mode):
                return tuple(layers or ([] if is_whiteout(found) else [path]))
            layers.append(path)
            if self.ask(partial(is_opaque, path)):
                break
        return tuple(layers)

    def unchanged(self) -> bool:
        for path, before in self._found.items():
            now = lstat(path)
            if identity(now) != identity(before):
                return False
            if before and now and path in self._opened:
                fresh = before.st_ctime_ns > self._began - _SETTLED_NS
                if fresh or now.st_ctime_ns != before.st_ctime_ns:
                    return False
        settled = self._began - _SETTLED_NS
        return all(
            _changed_at(path) == stamp and (stamp or 0) <= settled
            for path, stamp in self._listed.items()
        ) and all(check() for check in self._checks)

    def ask(self, question: Callable[[], T]) -> T:
        """Depend on an answer that has its own `DiskCache`. `unchanged` asks again and compares."""
        answer = question()
        self._checks.append(lambda: question() == answer)
        return answer

    def mark_uncacheable(self) -> None:
        """Keep the result out of the cache, because it depends on more than the files read."""
        self._checks.append(lambda: False)

    def lstat(self, path: str) -> os.stat_result | None:
        layers = self.layers(path)
        return self._host_lstat(layers[0]) if layers else None

    def _host_lstat(self, path: str) -> os.stat_result | None:
        if path not in self._found:
            self._found[path] = lstat(path)
        return self._found[path]

    def mode(self, path: str) -> int:
        """0 for a missing file. Like the tests below, it does not follow a final symlink."""
        found = self.lstat(path)
        return found.st_mode if found else 0

    def is_dir(self, path: str) -> bool:
        return stat.S_ISDIR(self.mode(path))

    def is_file(self, path: str) -> bool:
        return stat.S_ISREG(self.mode(path))

    def is_link(self, path: str) -> bool:
        return stat.S_ISLNK(self.mode(path))

    def is_executable(self, path: str) -> bool:
        return self.is_file(path) and bool(self.mode(path) & 0o111)

    def names(self, folder: str) -> list[str]:
        if not self.is_dir(folder):
            return []
        if len(self.layers(folder)) > 1:
            return self._merged_names(folder)
        try:
            return sorted(os.listdir(self._open(folder)))
        except OSError:
            return []

    def links_in(self, folder: str) -> list[str]:
        """The names of the symlinks in `folder`.

        No entry is watched, because none can change its kind without changing the folder.
        """
        if not self.is_dir(folder):
            return []
        if len(self.layers(folder)) > 1:
            return [name for name in self._merged_names(folder) if self.is_link(f"{folder}/{name}")]
        try:
            with os.scandir(self._open(folder)) as listing:
                return sorted(entry.name for entry in listing if entry.is_symlink())
        except OSError:
            return []

    def split(self, folder: str) -> tuple[list[str], list[str]]:
        """The names of the folders in `folder`, and the names of its other entries, links too."""
        folders: list[str] = []
        others: list[str] = []
        if len(layers := self.layers(folder)) != 1:
            for name in self._merged_names(folder):
                (folders if self.is_dir(f"{folder}/{name}") else others).append(name)
            return folders, others
        path = layers[0]
        self._listed[path] = _changed_at(path)
        with contextlib.suppress(OSError), os.scandir(path) as listing:
            for entry in listing:
                (folders if entry.is_dir(follow_symlinks=False) else others).append(entry.name)
        return sorted(folders), sorted(others)

    def read(self, path: str, limit: int = 1 << 20) -> str:
        """The start of a regular file, decoded like a path. Empty for anything else."""
        if not self.is_file(path):
            return ""
        try:
            with open(os.open(self._open(path), os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
                return os.fsdecode(file.read(limit) or b"")
        except OSError:
            return ""

    def follow(self, path: str) -> ResolvedPath:
        """`realpath`, keeping the links. A loop leads to one of its links."""
        real = ""
        links: list[Symlink] = []
        pending = path.replace("\0", "\ufffd").split("/")[::-1]
        while pending:
            name = pending.pop()
            if name == "..":
                real = real.rpartition("/")[0]
            elif name not in ("", "."):
                step = f"{real}/{name}"
                if not self.is_link(step):
                    real = step
                    continue
                try:
                    target = os.readlink(self._open(step))
                except OSError:
                    target = name
                links.append(Symlink(step, target))
                if len(links) > MAX_LINKS:
                    return ResolvedPath(step, tuple(links))
                if target.startswith("/"):
                    real = ""
                pending += target.split("/")[::-1]
        return ResolvedPath(real or "/", tuple(links))

    def _merged_names(self, folder: str) -> list[str]:
        names = set()
        for layer in self.layers(folder):
            self._listed[layer] = _changed_at(layer)
            with contextlib.suppress(OSError):
                names.update(os.listdir(layer))
        return sorted(name for name in names if self.mode(f"{folder}/{name}"))

    def _open(self, path: str) -> str:
        """Notes that the content of `path` matters, and returns where it is on the host."""
        path = self.layers(path)[0]
        self._opened.add(path)
        return path


class DiskCache(Generic[T]):
    """Caches results that were computed from a `Disk`, until a file that they read changes."""

    def __init__(self, size: int = 16) -> None:
        self._size = size
        self._entries: dict[Hashable, tuple[Disk, T]] = {}
        self._lock = threading.Lock()

    def get(self, key: Hashable, compute: Callable[[Disk], T]) -> T:
        known = self._entries.get(key)
        if not known or not known[0].unchanged():
            disk = Disk()
            known = disk, compute(disk)
        with self._lock:
            self._entries.pop(key, None)
            self._entries[key] = known
            if len(self._entries) > self._size:
                del self._entries[next(iter(self._entries))]
        return known[1]
