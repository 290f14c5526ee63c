"""Finds what changed in a copy since its manifest was made, and reads the visible part of that.

The copy is untrusted, and a worker may be rearranging it right now, so no link is followed.
"""

import os
import stat
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, Protocol

from msgspec.structs import replace

from agent_box.core.host.layers import is_opaque, is_whiteout

from ...changes.entries import Entry, folders_above, split
from ...changes.files import folder_of, look, read_entry
from ...changes.store import Store
from ...common.paths import open_without_links
from ..listing import list_folder, open_folder, stamp
from .dependencies import MARKS, is_rebuilt
from .layout import Layout
from .manifest import Folder, Item, Items, Kind, Manifest, is_fresh, this_boot
from .mask import merged_folders

How = Literal["added", "changed", "deleted"]


class Visibility(Protocol):
    """Decides which new paths count as a task's changes."""

    def ignored(self, paths: list[bytes]) -> Collection[bytes]:
        """Those of `paths` that are ignored."""

    def is_forced(self, path: bytes) -> bool:
        """Whether a file counts although it is ignored."""

    def tree_mode(self, path: bytes, mode: int, old: Entry | None) -> int:
        """The mode that the trees get for a visible path."""


class Touched(NamedTuple):
    how: How
    kind: Kind
    root: bytes | None  # the outermost ignored path that holds it, or None if it is visible
    is_rebuilt: bool = False


class _Place(NamedTuple):
    path: bytes
    info: os.stat_result
    root: bytes | None = None
    is_shared: bool = False  # The user's files show through here.
    is_replaced: bool = False  # A worker made it or a folder above it anew.


@dataclass
class _Draft:
    """A folder that has changed. `changed` holds the mode and the stamp of each name that has."""

    place: _Place
    listing: bytes
    old: Items
    items: Items = field(default_factory=dict)
    changed: dict[bytes, tuple[int, int]] = field(default_factory=dict)


@dataclass
class Scan:
    """
    is_live: a worker is running, so nothing is changed, and a file that cannot be read stays as is.
    doubted: folders to look through even if their stamps are unchanged.
    secrets: paths that stay out of the trees whatever becomes of them.
    """

    copy: str
    top: str  # the user's folder
    store: Store
    layout: Layout
    previous: Manifest
    visibility: Visibility
    keep_going: Callable[[], None]
    is_live: bool = False
    doubted: Collection[bytes] = ()
    secrets: Collection[bytes] = ()

    manifest: Manifest = field(default_factory=lambda: Manifest(boot=this_boot()))
    touched: dict[bytes, Touched] = field(default_factory=dict)
    unreadable: list[bytes] = field(default_factory=list)
    damaged: list[bytes] = field(default_factory=list)  # visible files that a power cut emptied

    def run(self) -> None:
        """Fill `manifest` and `touched`. Raises `OSError` if the copy's top cannot be read."""
        self._merged = merged_folders(self.layout.shared)
        self._drafts: dict[bytes, _Draft] = {}
        self._caches: set[bytes] = set()
        with open_without_links(self.copy.split("/")) as self._top:
            pending = [_Place(b"", os.fstat(self._top))]
            while pending:
                self.keep_going()
                pending += self._visit(pending.pop())
            self._sort_new_paths()
            for draft in self._drafts.values():
                self._note_removals(draft)
            self._moved = self._moved_out_of_sight()
            for path, draft in self._drafts.items():
                self._read(draft)
                self.manifest.folders[path] = Folder.of(draft.items, listing=draft.listing)

    def _visit(self, place: _Place) -> list[_Place]:
        """Returns the subfolders to visit."""
        known = self.previous.folders.get(place.path)
        place = self._opened_up(place)
        try:
            with open_folder(self._top, place.path, place.info) as fd:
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
            self._caches.add(place.path[:-1])
        digest, is_doubted = (
            listing.digest(),
            place.path in self._merged or place.path in self.doubted,
        )
        if known and known.listing == digest and not is_doubted:
            self.manifest.folders[place.path], below = replace(known), known.below
        else:
            draft = _Draft(place, digest, known.items() if known else {})
            self._compare(draft, dict(zip(names, infos, strict=True)))
            self._drafts[place.path], below = draft, Folder.of(draft.items).below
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

    def _opened_up(self, place: _Place) -> _Place:
        """A worker may have closed a folder to its owner, which must not hide what is in it."""
        if self.is_live or place.info.st_mode & 0o500 == 0o500:
            return place
        with suppress(OSError):
            self._allow(place.path + b".", place.info.st_mode | 0o500)
        return place

    def _allow(self, path: bytes, mode: int) -> None:
        with folder_of(self._top, path.removesuffix(b"/.")) as (folder, name):
            fd = os.open(name, os.O_PATH | os.O_NOFOLLOW, dir_fd=folder)
            try:
                os.chmod(f"/proc/self/fd/{fd}", stat.S_IMODE(mode))
            finally:
                os.close(fd)

    def _keep_as_it_was(self, path: bytes) -> None:
        pending = [path]
        while pending:
            if known := self.previous.folders.get(folder := pending.pop()):
                self.manifest.folders[folder] = replace(known)
                pending += [folder + name + b"/" for name, _ in known.below]

    def _compare(self, draft: _Draft, infos: dict[bytes, os.stat_result]) -> None:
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
            is_forced = old and old.kind == Kind.IGNORED and place.path in self.doubted
            if old and old.stamp == found and not (is_forced and self.visibility.is_forced(path)):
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
                    self._note_whiteout(place, path, old)
                elif kind != Kind.OTHER:
                    draft.changed[name] = (info.st_mode, 0 if is_fresh(info) else found)

    def _is_damaged(self, old: Item, info: os.stat_result) -> bool:
        """A write changes a file's times. One that lost its content alone was never flushed."""
        if self.previous.boot == self.manifest.boot or not stat.S_ISREG(info.st_mode):
            return False
        return stamp(info, size=old.entry.size) == old.stamp

    def _kind(self, place: _Place, name: bytes, info: os.stat_result, old: Item | None) -> Kind:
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
        # `_sort_new_paths` has the last word on a new path outside the ignored folders.
        return Kind.IGNORED if place.root else Kind.VISIBLE

    def _note_whiteout(self, place: _Place, path: bytes, old: Item | None) -> None:
        if place.is_shared and not old:
            self._touch(path, "deleted", Kind.IGNORED, place.root)

    def _sort_new_paths(self) -> None:
        new = [
            draft.place.path + name
            for draft in self._drafts.values()
            for name in draft.changed
            if draft.items[name].kind == Kind.VISIBLE and not _was_visible(draft, name)
        ]
        ignored = self.visibility.ignored(new) if new else ()
        # An environment that no rule names is no more the task's work than one that is ignored.
        environments = self._caches.intersection(new)
        unsorted = set(new)
        for path, draft in sorted(self._drafts.items()):
            parent, name = split(path[:-1])
            if path and not draft.place.root and (above := self._drafts.get(parent)):
                is_root = above.items[name].kind != Kind.VISIBLE
                draft.place = draft.place._replace(
                    root=above.place.root or (path[:-1] if is_root else None)
                )
            for name in draft.changed:
                whole = path + name
                if whole in unsorted and (
                    draft.place.root or whole in ignored or whole in environments
                ):
                    draft.items[name].kind = Kind.IGNORED

    def _note_removals(self, draft: _Draft) -> None:
        for name, old in draft.old.items():
            now = draft.items.get(name)
            if not now or now.kind == Kind.OTHER or now.entry.is_folder != old.entry.is_folder:
                for path, item, root in self._all_in(
                    draft.place.path + name, old, draft.place.root
                ):
                    if item.kind != Kind.OTHER:
                        self._touch(path, "deleted", item.kind, root)

    def _all_in(
        self, path: bytes, item: Item, root: bytes | None
    ) -> Iterator[tuple[bytes, Item, bytes | None]]:
        """Each file that the previous manifest has at or below `path`, with its ignored root."""
        pending = [(path, item, root)]
        while pending:
            path, item, root = pending.pop()
            root = root or (None if item.kind in (Kind.VISIBLE, Kind.LARGE) else path)
            if not item.entry.is_folder or item.kind in (Kind.SHARED, Kind.GIT):
                yield path, item, root
            else:
                inside = self.previous.items(path + b"/").items()
                pending += [(path + b"/" + name, it, root) for name, it in inside]

    def _moved_out_of_sight(self) -> set[bytes]:
        """The new, ignored files that are removed visible ones under another name.

        Applying the removal without them would leave the user with neither.
        """
        gone = [p for p, it in self.touched.items() if it.kind == Kind.VISIBLE]
        if not gone:
            return set()
        listings = {folder: self.previous.items(folder) for folder in {split(p)[0] for p in gone}}
        entries = [listings[split(path)[0]][split(path)[1]].entry for path in gone]
        contents = {(entry.size, entry.blob) for entry in entries if entry.size}
        sizes, names = {size for size, _ in contents}, {split(path)[1] for path in gone}
        by_name: dict[bytes, list[bytes]] = {}
        moved = set()
        for folder, draft in self._drafts.items():
            for name in draft.changed.keys() - draft.old.keys():
                item, path = draft.items[name], folder + name
                if item.kind != Kind.IGNORED or item.entry.is_folder or self._is_rebuilt(path):
                    continue
                by_name.setdefault(name, []).append(path)
                found = look(self._top, path) if item.entry.size in sizes else None
                if found and (found.size, found.blob) in contents:
                    moved.add(path)
        return moved.union(
            paths[0] for n, paths in by_name.items() if n in names and len(paths) == 1
        )

    def _read(self, draft: _Draft) -> None:
        place = draft.place
        for name, (mode, trusted_stamp) in draft.changed.items():
            self.keep_going()
            path, item, old = place.path + name, draft.items[name], draft.old.get(name)
            is_ignored_file = not item.entry.is_folder and item.kind == Kind.IGNORED
            if is_ignored_file and (path in self._moved or self.visibility.is_forced(path)):
                item.kind = Kind.VISIBLE
            was = old.entry if old and _was_visible(draft, name) else None
            if item.entry.is_folder and item.kind != Kind.GIT:
                item.entry = Entry(self.visibility.tree_mode(path, mode, was))
                continue
            if item.kind == Kind.VISIBLE:
                if not self._read_file(draft, name, was):
                    continue
                if not trusted_stamp:
                    item.stamp, draft.listing = 0, b""
                if old and not old.stamp and item.entry == was:
                    continue  # It was read again only because its stamp had been too fresh.
            existed = bool(old and old.kind != Kind.OTHER and not old.entry.is_folder)
            if place.is_shared and not old:
                existed = os.path.lexists(os.path.join(os.fsencode(self.top), path))
            if not (old and old.kind == item.kind == Kind.GIT):
                root = None if item.kind == Kind.VISIBLE else place.root or path
                self._touch(path, "changed" if existed else "added", item.kind, root)

    def _read_file(self, draft: _Draft, name: bytes, was: Entry | None) -> bool:
        path, item = draft.place.path + name, draft.items[name]
        try:
            if not self.is_live and stat.S_ISREG(item.mode) and not item.mode & stat.S_IRUSR:
                self._allow(path, item.mode | stat.S_IRUSR)
            with folder_of(self._top, path) as (folder, _):
                found = read_entry(folder, name, item.mode, self.store, self.keep_going)
        except OSError:
            self.unreadable += [] if self.is_live else [path]
            draft.listing = b""
            if name in draft.old:
                draft.items[name] = replace(draft.old[name], stamp=0, source=0)
            else:
                del draft.items[name]
            return False
        item.entry = Entry(self.visibility.tree_mode(path, item.mode, was), found.blob, found.size)
        return True

    def _touch(self, path: bytes, how: How, kind: Kind, root: bytes | None) -> None:
        kind = Kind.VISIBLE if kind == Kind.LARGE else kind
        root = None if kind == Kind.VISIBLE else root
        self.touched[path] = Touched(how, kind, root, bool(root) and self._is_rebuilt(path))

    def _is_rebuilt(self, path: bytes) -> bool:
        return is_rebuilt(path) or any(
            folder in self._caches or folder in self.layout.caches for folder in folders_above(path)
        )


def _was_visible(draft: _Draft, name: bytes) -> bool:
    old = draft.old.get(name)
    is_alike = old is not None and old.entry.is_folder == draft.items[name].entry.is_folder
    return is_alike and old is not None and old.kind in (Kind.VISIBLE, Kind.LARGE)
