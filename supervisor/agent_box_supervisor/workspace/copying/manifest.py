"""What is known of each name in a folder, so that only what has changed is read again.

One manifest describes the user's folder, and another each copy of it. A folder's items stay packed
until they are needed, because most folders are only ever found to be unchanged.
"""

import os
import time
from collections.abc import Iterator
from enum import IntEnum

import msgspec
from msgspec import Struct

from ...changes.entries import Entry, split
from ...changes.log import EMPTY, Tree
from ...changes.trees import Trees

# A file can change twice within one tick of its clock, so a fresh stamp proves nothing. Some file
# systems count in whole seconds.
_TICK_NS, _SLOW_TICK_NS = 25_000_000, 2_100_000_000


class Kind(IntEnum):
    VISIBLE = 0  # It is in the trees, and so in the diff.
    IGNORED = 1  # It is copied, but its changes stay in the task.
    LARGE = 2  # It is in the trees, unread, and shows through from the user's folder.
    SHARED = 3  # It is ignored, and shows through from the user's folder.
    MASKED = 4  # It is copied with its secret values replaced, and is never applied.
    HIDDEN = 5  # It is a key file of the user's, and is not copied.
    GIT = 6  # It is a `.git`, which is never looked into.
    OTHER = 7  # It is a pipe, a socket or an overlay's mark of a deletion.
    SECRET = 8  # It is untracked and copied with its secrets, so it is treated as ignored.


_SPECIAL = (Kind.LARGE, Kind.SHARED, Kind.MASKED, Kind.HIDDEN, Kind.SECRET)


class Item(Struct, array_like=True, gc=False):
    kind: Kind
    entry: Entry  # as the trees have it; only a visible or masked file has a blob
    mode: int  # on the disk, which differs from `entry.mode` where git does not trust the disk
    source: int = 0  # the stamp of the user's file that it is a copy of; 0 if there is none
    stamp: int = 0  # in a copy
    is_users: bool = False  # It is in a copy, and still as it came from the user's folder.


Items = dict[bytes, Item]


class Folder(Struct, array_like=True, gc=False):
    source: bytes  # a digest of all that decided its items in the user's folder; empty if unknown
    listing: bytes  # a digest of its names and stamps in a copy; empty if unknown
    packed: msgspec.Raw
    below: list[tuple[bytes, Kind]]  # the subfolders that are looked into
    special: list[tuple[bytes, Kind]]  # what shows through, and the files with secrets
    tree: Tree | None = None  # None until `Manifest.tree` has made it

    @classmethod
    def of(cls, items: Items, source: bytes = b"", listing: bytes = b"") -> "Folder":
        below: list[tuple[bytes, Kind]] = []
        special: list[tuple[bytes, Kind]] = []
        for name, item in items.items():
            if item.entry.is_folder and item.kind != Kind.GIT and (item.stamp or item.source):
                below.append((name, item.kind))
            if item.kind in _SPECIAL:
                special.append((name, item.kind))
        return cls(source, listing, msgspec.Raw(msgspec.msgpack.encode(items)), below, special)

    def items(self) -> Items:
        return _items.decode(self.packed)


class Manifest(Struct):
    """Folders are keyed by their path with a closing slash, and the top one by nothing."""

    folders: dict[bytes, Folder] = {}
    boot: str = ""  # After another boot, a power cut may have cost the copy's files their content.

    def items(self, folder: bytes) -> Items:
        return self.folders[folder].items() if folder in self.folders else {}

    def special(self, *kinds: Kind) -> Iterator[bytes]:
        for path, folder in self.folders.items():
            yield from (path + name for name, kind in folder.special if kind in kinds)

    def forget(self, path: bytes) -> None:
        """The file or folder at `path` has been taken away."""
        parent, name = split(path)
        if parent in self.folders:
            items = self.items(parent)
            items.pop(name, None)
            self.folders[parent] = Folder.of(items)
        pending = [path + b"/"]
        while pending:
            if folder := self.folders.pop(gone := pending.pop(), None):
                pending += [gone + name + b"/" for name, _ in folder.below]

    def tree(self, trees: Trees) -> Tree:
        """The visible files. Only changed folders, and those above them, are stored anew."""
        for path in sorted(self.folders, key=len, reverse=True):
            if (folder := self.folders[path]).tree is not None:
                continue
            listing = {}
            for name, item in folder.items().items():
                if item.entry.is_folder:
                    inner = self.folders.get(path + name + b"/")
                    tree = inner.tree or EMPTY if inner else EMPTY
                    # An ignored folder is in the tree only for a file that git was made to track.
                    if item.kind == Kind.VISIBLE or tree != EMPTY:
                        listing[name] = Entry(item.entry.mode, tree)
                elif item.kind in (Kind.VISIBLE, Kind.LARGE):
                    listing[name] = item.entry
            folder.tree = trees.save(listing)
            if path:
                self.folders[split(path[:-1])[0]].tree = None
        return self.folders[b""].tree or EMPTY if self.folders else EMPTY


_items = msgspec.msgpack.Decoder(Items)


def is_fresh(info: os.stat_result) -> bool:
    tick = _TICK_NS if info.st_ctime_ns % 1_000_000_000 else _SLOW_TICK_NS
    return info.st_ctime_ns > time.time_ns() - tick


def this_boot() -> str:
    with open("/proc/sys/kernel/random/boot_id") as file:
        return file.read()
