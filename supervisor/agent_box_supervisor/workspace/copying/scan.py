"""Decides what each change in a copy counts as, and reads the visible ones into the store.

The copy is untrusted, and a worker may be rearranging it right now, so no link is followed.
"""

import errno
import os
import stat
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, Protocol

from msgspec.structs import replace

from ...changes.entries import Entry, folders_above, split
from ...changes.files import folder_of, look, read_entry
from ...changes.store import Store
from ...common.drives import Allowance
from ...common.paths import open_without_links
from .dependencies import is_rebuilt
from .layout import Layout
from .manifest import Folder, Item, Kind, Manifest, this_boot
from .walk import Draft, Walk, allow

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
    unstored: list[bytes] = field(default_factory=list)  # those of them that the disk cannot take
    damaged: list[bytes] = field(default_factory=list)  # visible files that a power cut emptied

    def run(self) -> None:
        """Fill `manifest` and `touched`. Raises `OSError` if the copy's top cannot be read."""
        self._allowance = Allowance(self.store.path)
        with open_without_links(self.copy.split("/")) as self._top:
            walk = Walk(
                self._top,
                self.layout,
                self.previous,
                self.visibility.is_forced,
                self.keep_going,
                self.is_live,
                self.doubted,
                self.secrets,
            )
            walk.run()
            self.manifest.folders, self._drafts = walk.unchanged, walk.drafts
            self.unreadable, self.damaged, self._caches = walk.unreadable, walk.damaged, walk.caches
            self._sort_new_paths()
            for draft in self._drafts.values():
                self._note_removals(draft)
            self._moved = self._moved_out_of_sight()
            for path, draft in self._drafts.items():
                self._read(draft)
                self.manifest.folders[path] = Folder.of(draft.items, listing=draft.listing)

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

    def _note_removals(self, draft: Draft) -> None:
        for name in draft.hidden:
            self._touch(draft.place.path + name, "deleted", Kind.IGNORED, draft.place.root)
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

    def _read(self, draft: Draft) -> None:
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

    def _read_file(self, draft: Draft, name: bytes, was: Entry | None) -> bool:
        path, item = draft.place.path + name, draft.items[name]
        try:
            # A file whose stamp alone was in doubt is most likely in the store already.
            if not (was and was.size == item.entry.size and not draft.old[name].stamp):
                self._allowance.spend(item.entry.size)
            if not self.is_live and stat.S_ISREG(item.mode) and not item.mode & stat.S_IRUSR:
                allow(self._top, path, item.mode | stat.S_IRUSR)
            with folder_of(self._top, path) as (folder, _):
                found = read_entry(folder, name, item.mode, self.store, self.keep_going)
        except OSError as error:
            self.unreadable += [] if self.is_live else [path]
            self.unstored += [path] if error.errno == errno.ENOSPC else []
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


def _was_visible(draft: Draft, name: bytes) -> bool:
    old = draft.old.get(name)
    is_alike = old is not None and old.entry.is_folder == draft.items[name].entry.is_folder
    return is_alike and old is not None and old.kind in (Kind.VISIBLE, Kind.LARGE)
