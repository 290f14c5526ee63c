"""Walks a copy, and finds the names whose stamps differ from its manifest. It reads no file.

The copy is untrusted, and a worker may be rearranging it right now, so no link is followed.
"""

import os
import stat
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from msgspec.structs import replace

from agent_box.core.host.layers import is_opaque, is_whiteout
from agent_box.core.sandbox.mount_points import is_marked

from ...changes.entries import Entry
from ...changes.files import folder_of
from ..listing import list_folder, open_folder, stamp
from .dependencies import MARKS
from .fill import writable_parent
from .layout import Layout
from .manifest import Folder, Item, Items, Kind, Manifest, is_fresh, this_boot
from .mask import merged_folders


class Place(NamedTuple):
    path: bytes
    info: os.stat_result
    root: bytes | None = None  # the outermost ignored folder that it is, or lies in
    is_shared: bool = False  # The user's files show through here.
    is_replaced: bool = False  # A worker made it or a folder above it anew.


@dataclass
class Draft:
    """A folder that has changed. `changed` holds the mode and the stamp of each name that has."""

    place: Place
    listing: bytes
    old: Items
    items: Items = field(default_factory=dict)
    changed: dict[bytes, tuple[int, int]] = field(default_factory=dict)
    hidden: list[bytes] = field(default_factory=list)  # the user's shared files that were deleted


@dataclass
class Walk:
    """`top` is a descriptor of the copy. The other arguments are as for `Scan`."""

    top: int
    layout: Layout
    previous: Manifest
    is_forced: Callable[[bytes], bool]
    keep_going: Callable[[], None]
    is_live: bool
    doubted: Collection[bytes]
    secrets: Collection[bytes]

    unchanged: dict[bytes, Folder] = field(default_factory=dict)
    drafts: dict[bytes, Draft] = field(default_factory=dict)
    caches: set[bytes] = field(default_factory=set)  # the folders that hold one of `MARKS`
    unreadable: list[bytes] = field(default_factory=list)
    damaged: list[bytes] = field(default_factory=list)

    def run(self) -> None:
        """Raises `OSError` if the copy's top cannot be read."""
        self._merged = merged_folders(self.layout.shared)
        self._is_same_boot = self.previous.boot == this_boot()
        pending = [Place(b"", os.fstat(self.top))]
        while pending:
            self.keep_going()
            pending += self._visit(pending.pop())

    def _visit(self, place: Place) -> list[Place]:
        """Returns the subfolders to visit."""
        known = self.previous.folders.get(place.path)
        # A worker may have closed a folder to its owner, which must not hide what is in it.
        if not self.is_live and place.info.st_mode & 0o500 != 0o500:
            with suppress(OSError):
                allow(self.top, place.path[:-1], place.info.st_mode | 0o500)
        try:
            with open_folder(self.top, place.path, place.info) as fd:
                listing, infos = list_folder(fd, self.keep_going)
                if place.path in self._merged and is_opaque(f"/proc/self/fd/{fd}/."):
                    place = place._replace(is_replaced=True)
        except OSError:
            if not place.path:
                raise
            self.unreadable += [] if self.is_live or place.root else [place.path]
            self._keep_as_it_was(place.path)
            return []
        names = os.fsencode(listing.names).split(b"/") if infos else []
        if not MARKS.isdisjoint(names):
            self.caches.add(place.path[:-1])
        digest = listing.digest()
        is_doubted = place.path in self._merged or place.path in self.doubted
        if known and known.listing == digest and not is_doubted:
            self.unchanged[place.path], below = replace(known), known.below
        else:
            draft = Draft(place, digest, known.items() if known else {})
            self._compare(draft, dict(zip(names, infos, strict=True)))
            self.drafts[place.path], below = draft, Folder.of(draft.items).below
        folders = listing.folders
        return [
            place._replace(
                path=place.path + name + b"/",
                info=folders[os.fsdecode(name)],
                root=place.root or (None if kind == Kind.VISIBLE else place.path + name),
                is_shared=place.is_shared or kind == Kind.SHARED,
            )
            for name, kind in below
            if os.fsdecode(name) in folders
        ]

    def _keep_as_it_was(self, path: bytes) -> None:
        pending = [path]
        while pending:
            if known := self.previous.folders.get(folder := pending.pop()):
                self.unchanged[folder] = replace(known, source=b"")  # No later task may trust it.
                pending += [folder + name + b"/" for name, _ in known.below]

    def _compare(self, draft: Draft, infos: dict[bytes, os.stat_result]) -> None:
        place, layout = draft.place, self.layout
        for name, known in draft.old.items():
            # Without an overlay, the copy has only a mount point where the user's file is shown.
            is_covered = name in infos and (
                layout.has_overlay or place.path + name not in layout.shared
            )
            is_shared = (
                known.kind in (Kind.LARGE, Kind.SHARED) and place.path + name in layout.shared
            )
            if is_shared and not (is_covered or place.is_replaced):
                draft.items[name] = replace(known, stamp=0)
        for name, info in infos.items():
            path, old, found = place.path + name, draft.old.get(name), stamp(info)
            if name in draft.items or (name == b".git" and place.path in layout.repositories):
                continue
            if not old and is_marked(info) and self._passes_over_mount_points(path):
                draft.listing = b""  # A write inside it would not show in this folder's stamps.
                continue
            is_forced = old and old.kind == Kind.IGNORED and place.path in self.doubted
            if old and old.stamp == found and not (is_forced and self.is_forced(path)):
                draft.items[name] = old
            elif old and self._is_damaged(old, info):
                draft.items[name] = replace(old, source=0)
                self.damaged += [path] if old.kind == Kind.VISIBLE else []
            else:
                kind = self._kind(place, name, info, old)
                draft.items[name] = Item(kind, Entry(info.st_mode, b"", info.st_size), info.st_mode)
                draft.items[name].stamp = found
                if stat.S_ISDIR(info.st_mode):
                    draft.items[name].entry = Entry(info.st_mode)
                if is_whiteout(info):
                    draft.hidden += [name] if place.is_shared and not old else []
                elif kind != Kind.OTHER:
                    draft.changed[name] = (info.st_mode, 0 if is_fresh(info) else found)

    def _passes_over_mount_points(self, path: bytes) -> bool:
        """Whether `path` holds only mount points. They are removed, unless a worker is running."""
        found, pending = [], [path]
        try:
            while pending:
                with folder_of(self.top, path := pending.pop()) as (folder, name):
                    if not is_marked(info := os.lstat(name, dir_fd=folder)):
                        return False
                found.append((path, os.rmdir if stat.S_ISDIR(info.st_mode) else os.unlink))
                if stat.S_ISDIR(info.st_mode):
                    with open_folder(self.top, path, info) as fd:
                        pending += [path + b"/" + os.fsencode(it) for it in os.listdir(fd)]
            for path, remove in () if self.is_live else reversed(found):
                with writable_parent(self.top, path) as (folder, name):
                    remove(name, dir_fd=folder)
        except OSError:
            return False
        return True

    def _is_damaged(self, old: Item, info: os.stat_result) -> bool:
        """A write changes a file's times. One that lost its content alone was never flushed."""
        if self._is_same_boot or not stat.S_ISREG(info.st_mode):
            return False
        return stamp(info, size=old.entry.size) == old.stamp

    def _kind(self, place: Place, name: bytes, info: os.stat_result, old: Item | None) -> Kind:
        """What was ignored stays so, or removing a rule would put the user's data in a diff."""
        path, mode = place.path + name, info.st_mode
        if not (stat.S_ISREG(mode) or stat.S_ISLNK(mode) or stat.S_ISDIR(mode)):
            return Kind.OTHER
        if path in self.secrets:
            return Kind.MASKED
        if name == b".git" and not place.root:
            return Kind.GIT
        if path in self.layout.shared and not (old and old.kind in (Kind.LARGE, Kind.VISIBLE)):
            return Kind.VISIBLE if self.layout.shared[path] == Kind.LARGE else Kind.SHARED
        if old and old.entry.is_folder == stat.S_ISDIR(mode):
            if old.kind in (Kind.VISIBLE, Kind.LARGE):
                return Kind.VISIBLE
            if old.kind in (Kind.IGNORED, Kind.SHARED):
                return old.kind
            if old.kind == Kind.SECRET:
                return Kind.IGNORED
        # The scan has the last word on a new path outside the ignored folders.
        return Kind.IGNORED if place.root else Kind.VISIBLE


def allow(top: int, path: bytes, mode: int) -> None:
    """Set the mode of `path`, which is empty for the top itself."""
    with folder_of(top, path) as (folder, name):
        fd = os.open(name, os.O_PATH | os.O_NOFOLLOW, dir_fd=folder) if name else os.dup(folder)
        try:
            os.chmod(f"/proc/self/fd/{fd}", stat.S_IMODE(mode))
        finally:
            os.close(fd)
