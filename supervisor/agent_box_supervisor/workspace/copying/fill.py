"""Makes a copy equal to a snapshot of the user's folder, copying only what differs."""

import os
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from agent_box.core.host.layers import OPAQUE
from agent_box.core.profiles.files import remove_tree

from ...changes.entries import folders_above
from ...changes.files import folder_of, write_entry
from ...changes.store import Store
from ...common.paths import open_without_links
from ..listing import list_folder, stamp
from .manifest import Folder, Item, Items, Kind, Manifest, this_boot
from .mask import merged_folders

_NOT_COPIED = (Kind.LARGE, Kind.SHARED, Kind.HIDDEN)
_NOT_STORED = (Kind.IGNORED, Kind.SECRET)
_FOLDER = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW


@dataclass
class Filler:
    top: str  # the user's folder
    copy: str
    store: Store
    keep_going: Callable[[], None]

    def fill(self, wanted: Manifest, present: Manifest) -> Manifest:
        """`present` describes the copy as it is. Returns its new manifest."""
        filled = Manifest(boot=this_boot())
        shared = [
            *wanted.special(Kind.LARGE, Kind.SHARED),
            *present.special(Kind.LARGE, Kind.SHARED),
        ]
        # Mount points and an overlay's own marks are in no manifest, so these are always looked at.
        doubted = merged_folders(shared) | {b""}
        remade: set[bytes] = set()
        with open_without_links(self.top.split("/")) as self._top:
            os.chmod(self.copy, os.fstat(self._top).st_mode | stat.S_IRWXU)
            for path, folder in sorted(wanted.folders.items()):
                self.keep_going()
                old = None if path in remade else present.folders.get(path)
                is_trusted = present.boot == filled.boot and path not in doubted
                if old and is_trusted and old.listing and folder.source == old.source != b"":
                    filled.folders[path] = old
                else:
                    made = self._fill_folder(path, folder, old, filled)
                    remade.update(path + name + b"/" for name in made)
                filled.folders[path].tree = folder.tree
        return filled

    def _fill_folder(
        self, path: bytes, folder: Folder, old: Folder | None, filled: Manifest
    ) -> list[bytes]:
        """Returns the names of the subfolders that it made."""
        wanted, known, made = folder.items(), old.items() if old else {}, []
        with opened_up(os.fsencode(self.copy) + b"/" + path) as fd, self._source(path) as source:
            with suppress(OSError):
                os.removexattr(fd, OPAQUE)
            current = self._clear(path, fd, wanted, known)
            for name, item in wanted.items():
                if item.entry.is_folder and item.kind not in _NOT_COPIED:
                    if name not in current:
                        os.mkdir(name, dir_fd=fd)
                        made.append(name)
                    os.chmod(name, stat.S_IMODE(item.mode), dir_fd=fd)
                elif name not in current and item.kind not in _NOT_COPIED:
                    self._copy(source, fd, name, item)
            listing, infos = list_folder(fd, self.keep_going)
        names = os.fsencode(listing.names).split(b"/")
        for name, info in zip(names, infos, strict=False):
            wanted[name].stamp, wanted[name].is_users = stamp(info), True
        items = {
            n: it for n, it in wanted.items() if it.stamp or it.kind in (Kind.LARGE, Kind.SHARED)
        }
        filled.folders[path] = Folder.of(items, folder.source, listing.digest())
        return made

    def _clear(self, path: bytes, fd: int, wanted: Items, known: Items) -> set[bytes]:
        """Remove whatever is not as it is wanted, and return the names that stay."""
        listing, infos = list_folder(fd, self.keep_going)
        current = set()
        for name, info in zip(os.fsencode(listing.names).split(b"/"), infos, strict=False):
            item, old = wanted.get(name), known.get(name)
            if item and old and item.kind not in _NOT_COPIED and _is_current(item, old, info):
                current.add(name)
            elif stat.S_ISDIR(info.st_mode):
                remove_tree(os.path.join(self.copy, os.fsdecode(path + name)))
            else:
                os.unlink(name, dir_fd=fd)
        return current

    @contextmanager
    def _source(self, path: bytes) -> Iterator[int | None]:
        """None if the user has removed the folder since the snapshot."""
        fd = None
        with suppress(OSError), folder_of(self._top, path + b".") as (parent, _):
            fd = os.dup(parent)
        try:
            yield fd
        finally:
            if fd is not None:
                os.close(fd)

    def _copy(self, source: int | None, fd: int, name: bytes, item: Item) -> None:
        """A visible file is exactly as the snapshot has it, even if the user is saving it now."""
        before = None
        if source is not None and item.kind != Kind.MASKED:
            try:
                before, is_same = copy_file(source, fd, name, item, name)
            except (FileNotFoundError, PermissionError, KindChanged):
                is_same = False
            if is_same:
                return
        if item.kind in _NOT_STORED:
            return
        with suppress(FileNotFoundError):
            os.unlink(name, dir_fd=fd)
        write_entry(self.store, item.entry, name, fd)
        if stat.S_ISREG(item.mode):
            os.chmod(name, stat.S_IMODE(item.mode), dir_fd=fd)
        if before and not item.source:
            # The file was only too fresh to trust. Its time keeps make and git from redoing work.
            times = (before.st_atime_ns, before.st_mtime_ns)
            os.utime(name, ns=times, dir_fd=fd, follow_symlinks=False)


class KindChanged(Exception):
    """The user has put something of another kind at the path."""


def copy_file(
    source: int, fd: int, name: bytes, item: Item, new_name: bytes
) -> tuple[os.stat_result, bool]:
    """Returns the original's status, and whether it is still the file that the snapshot saw."""
    if stat.S_ISLNK(item.mode):
        if not stat.S_ISLNK((info := os.lstat(name, dir_fd=source)).st_mode):
            raise KindChanged
        os.symlink(os.readlink(name, dir_fd=source), new_name, dir_fd=fd)
        os.utime(
            new_name, ns=(info.st_atime_ns, info.st_mtime_ns), dir_fd=fd, follow_symlinks=False
        )
        return info, stamp(info) == item.source
    try:
        original = os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=source)
    except OSError:
        raise KindChanged from None
    try:
        copy = os.open(new_name, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600, dir_fd=fd)
        try:
            left = os.fstat(original).st_size
            with suppress(IsADirectoryError):
                while left > 0 and (sent := os.sendfile(copy, original, None, left)):
                    left -= sent
            info = os.fstat(original)
            os.fchmod(copy, stat.S_IMODE(item.mode))
            os.utime(copy, ns=(info.st_atime_ns, info.st_mtime_ns))
        finally:
            os.close(copy)
    finally:
        os.close(original)
    return info, stamp(info) == item.source


def _is_current(item: Item, old: Item, info: os.stat_result) -> bool:
    if item.entry.is_folder:
        return stat.S_ISDIR(info.st_mode) and old.kind in (Kind.VISIBLE, Kind.IGNORED)
    is_same = (old.kind, old.entry, old.source) == (item.kind, item.entry, item.source)
    return is_same and item.source != 0 and old.stamp == stamp(info)


@contextmanager
def opened_up(folder: bytes) -> Iterator[int]:
    """A descriptor of one of the copy's folders, which is writable until the block ends."""
    mode = stat.S_IMODE(os.lstat(folder).st_mode)
    if is_closed := mode & stat.S_IRWXU != stat.S_IRWXU:
        os.chmod(folder, mode | stat.S_IRWXU)
    fd = os.open(folder, _FOLDER)
    try:
        yield fd
    finally:
        if is_closed:
            os.fchmod(fd, mode)
        os.close(fd)


def make_parents(top: int, path: bytes) -> None:
    for parent in reversed(list(folders_above(path))):
        with writable_parent(top, parent) as (folder, name), suppress(FileExistsError):
            os.mkdir(name, 0o755, dir_fd=folder)


@contextmanager
def writable_parent(top: int, path: bytes) -> Iterator[tuple[int, bytes]]:
    """A descriptor of the copy's folder that holds `path`, reached by no link, and the name."""
    with folder_of(top, path) as (folder, name), opened_up(b"/proc/self/fd/%d/" % folder) as fd:
        yield fd, name
