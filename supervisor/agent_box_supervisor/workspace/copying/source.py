"""A snapshot of the user's folder. A folder whose stamps are as last time is not read again."""

import hashlib
import os
import stat
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

import msgspec

from agent_box.core.host.disk import lstat
from agent_box.core.settings import secret_files

from ...changes.entries import UNREAD, Entry, split
from ...changes.files import read_entry
from ...changes.store import Store, blob_name
from ...common.paths import open_without_links
from ..listing import Listing, list_folder, open_folder, read_start, stamp, walk_folders
from .dependencies import MARKS, is_rebuilt
from .git.description import Description
from .manifest import Folder, Item, Items, Kind, Manifest, is_fresh


class Size(NamedTuple):
    entries: int
    bytes: int


# Anything larger shows through from the user's folder, if this machine has overlays.
COPIED = Size(200, 32 * 1024 * 1024)
# Without overlays, only what is larger than this is shown read-only, and not copied.
COPIED_WITHOUT_OVERLAY = Size(100_000, 1024 * 1024 * 1024)


class _Place(NamedTuple):
    path: bytes
    info: os.stat_result
    repository: Description
    is_ignored: bool = False
    is_untracked: bool = False
    is_rebuilt: bool = False
    is_package: bool = False  # It lies inside a dependency folder, and its test keys are its own.


@dataclass
class Source:
    """
    describe: asks git about the repository in a folder, or gives None if there is none.
    can_overlay: is asked only once something is too large to copy.
    only: leaves out everything but this subfolder, and the ignore rules above it.
    also_read: the large files whose content is needed all the same.
    tasks_own: the blob that the task gave each of those. What it wrote is no secret from it.
    keep_going: raises to give up.
    """

    top: str
    store: Store
    state_root: str
    describe: Callable[[bytes], Description | None]
    can_overlay: Callable[[], bool]
    keep_going: Callable[[], None]
    with_secrets: bool = False
    only: bytes = b""
    also_read: Collection[bytes] = ()
    tasks_own: Mapping[bytes, bytes] = field(default_factory=dict)

    manifest: Manifest = field(default_factory=Manifest)
    repositories: dict[bytes, Description] = field(default_factory=dict)
    unreadable: list[bytes] = field(default_factory=list)

    def take(self, outermost: Description) -> None:
        """Fill `manifest`. Raises `OSError` if the top folder cannot be read."""
        name, state = f"folder {self.top}", lstat(self.state_root)
        cached = self.store.cache(name)
        self._previous = msgspec.msgpack.decode(cached, type=Manifest) if cached else Manifest()
        self._state = state and (state.st_dev, state.st_ino)
        self._read_in = {split(path)[0] for path in self.also_read}
        self.repositories[b""] = outermost
        with open_without_links(self.top.split("/")) as self._top:
            pending = [_Place(b"", os.fstat(self._top), outermost)]
            while pending:
                self.keep_going()
                place = pending.pop()
                try:
                    pending += self._visit(place)
                except OSError:
                    if not place.path:
                        raise
                    self.manifest.folders[place.path] = Folder.of({})
                    self.unreadable += [] if place.is_ignored else [place.path]

    def remember(self) -> None:
        """Call once the manifest has its trees."""
        name, data = f"folder {self.top}", msgspec.msgpack.encode(self.manifest)
        if data != self.store.cache(name):
            self.store.save_cache(name, data)

    def _visit(self, place: _Place) -> list[_Place]:
        """Returns the subfolders to visit."""
        with open_folder(self._top, place.path, place.info) as fd:
            listing, infos = list_folder(fd, self.keep_going)
            names = os.fsencode(listing.names).split(b"/") if infos else []
            place = self._entered(place, names)
            below = {os.fsencode(name): info for name, info in listing.folders.items()}
            kinds = {name: self._folder_kind(place, name, info) for name, info in below.items()}
            digest = self._digest(place, listing, kinds)
            folder = self._previous.folders.get(place.path)
            if not folder or folder.source != digest or place.path in self._read_in:
                items = self._items(place, fd, dict(zip(names, infos, strict=True)), kinds)
                files = (it for it in items.values() if it.kind != Kind.SHARED)
                is_settled = all(it.source for it in files) and place.path not in self._read_in
                folder = Folder.of(items, digest if is_settled else b"")
        self.manifest.folders[place.path] = folder
        return [self._below(place, name, below[name], kind) for name, kind in folder.below]

    def _entered(self, place: _Place, names: list[bytes]) -> _Place:
        if place.is_ignored:
            return place._replace(is_rebuilt=place.is_rebuilt or not MARKS.isdisjoint(names))
        if place.path and b".git" in names and (found := self.describe(place.path)):
            self.repositories[place.path] = found
            return place._replace(repository=found, is_untracked=False)
        return place

    def _below(self, place: _Place, name: bytes, info: os.stat_result, kind: Kind) -> _Place:
        path = place.path + name
        is_untracked = place.is_untracked or place.repository.is_untracked(path)
        is_ignored = kind == Kind.IGNORED
        rebuilt = is_ignored and (place.is_rebuilt or is_rebuilt(name))
        return _Place(
            path + b"/", info, place.repository, is_ignored, is_untracked, rebuilt, place.is_rebuilt
        )

    def _digest(self, place: _Place, listing: Listing, kinds: dict[bytes, Kind | None]) -> bytes:
        said = place.repository.about(place.path)
        rest = repr((said, place[3:], kinds, self.with_secrets, self._next_name(place.path)))
        parts = (os.fsencode(listing.names), listing.stamps, rest.encode())
        return hashlib.blake2b(b"\0".join(parts), digest_size=16).digest()

    def _next_name(self, folder: bytes) -> bytes | None:
        """The one subfolder that counts in a folder above `only`."""
        return self.only[len(folder) :].partition(b"/")[0] if len(folder) < len(self.only) else None

    def _is_left_out(self, place: _Place, name: bytes) -> bool:
        if (wanted := self._next_name(place.path)) and name not in (wanted, b".gitignore"):
            return True
        return name == b".git" and not place.is_ignored

    def _folder_kind(self, place: _Place, name: bytes, info: os.stat_result) -> Kind | None:
        path = place.path + name
        if self._is_left_out(place, name) or (info.st_dev, info.st_ino) == self._state:
            return None
        if place.is_ignored:
            return Kind.IGNORED
        if not place.repository.is_ignored(path):
            return Kind.VISIBLE
        is_shared = self._is_too_large(lambda most: self._exceeds(path, most))
        return Kind.SHARED if is_shared else Kind.IGNORED

    def _is_too_large(self, exceeds: Callable[[Size], bool]) -> bool:
        return exceeds(COPIED) and (self.can_overlay() or exceeds(COPIED_WITHOUT_OVERLAY))

    def _items(
        self,
        place: _Place,
        fd: int,
        infos: dict[bytes, os.stat_result],
        kinds: dict[bytes, Kind | None],
    ) -> Items:
        known, items = self._previous.items(place.path), {}
        for name, info in infos.items():
            mode = info.st_mode
            if stat.S_ISDIR(mode):
                if (kind := kinds[name]) is not None:
                    entry = Entry(place.repository.tree_mode(place.path + name, mode))
                    items[name] = Item(kind, entry, mode, int(kind != Kind.SHARED))
            elif (stat.S_ISREG(mode) or stat.S_ISLNK(mode)) and not self._is_left_out(place, name):
                try:
                    items[name] = self._file(place, fd, name, info, known.get(name))
                except FileNotFoundError:
                    continue
                except OSError:
                    self.unreadable += [] if place.is_ignored else [place.path + name]
        return items

    def _file(
        self, place: _Place, fd: int, name: bytes, info: os.stat_result, known: Item | None
    ) -> Item:
        path, repository, mode = place.path + name, place.repository, info.st_mode
        source = 0 if is_fresh(info) else stamp(info)
        is_ignored = place.is_ignored or repository.is_ignored(path)
        is_untracked = is_ignored or place.is_untracked or repository.is_untracked(path)
        is_wanted = self.with_secrets or repository.is_included(path)
        if is_untracked and not (is_ignored and is_wanted) and _may_be_secret(place, info):
            data = read_start(fd, name, secret_files.MAX_BYTES)
            kept = secret_files.without_secrets(os.fsdecode(path), data)
            if kept != data and self.tasks_own.get(path) != blob_name(len(data), [data]):
                if is_wanted:
                    return Item(Kind.SECRET, Entry(mode, b"", info.st_size), mode, source)
                if kept is None:
                    return Item(Kind.HIDDEN, Entry(mode), mode, source)
                return Item(Kind.MASKED, Entry(mode, self.store.put(kept), len(kept)), mode, source)
        tree_mode = repository.tree_mode(path, mode)
        may_be_shared = not (place.is_ignored or path in self.also_read)
        if may_be_shared and self._is_too_large(lambda most: info.st_size > most.bytes):
            entry = Entry(tree_mode, stamp_as_blob(info), info.st_size, UNREAD)
            return Item(Kind.SHARED if is_ignored else Kind.LARGE, entry, mode, source)
        if is_ignored:
            return Item(Kind.IGNORED, Entry(mode, b"", info.st_size), mode, source)
        if known and known.kind == Kind.VISIBLE and source and known.source == source:
            found = known.entry
        else:
            found = read_entry(fd, name, mode, self.store, self.keep_going)
        return Item(Kind.VISIBLE, Entry(tree_mode, found.blob, found.size), mode, source)

    def _exceeds(self, folder: bytes, most: Size) -> bool:
        count = size = 0
        for _, entries in walk_folders(self._top, folder, self.keep_going):
            if (count := count + len(entries)) > most.entries:
                return True
            for entry in entries:
                with suppress(OSError):
                    size += entry.stat(follow_symlinks=False).st_size
        return size > most.bytes


def _may_be_secret(place: _Place, info: os.stat_result) -> bool:
    is_small = info.st_size <= secret_files.MAX_BYTES
    return stat.S_ISREG(info.st_mode) and is_small and not place.is_package


def stamp_as_blob(info: os.stat_result) -> bytes:
    """What stands for the content of a file that was not read."""
    return stamp(info).to_bytes(8, signed=True)
