"""Immutable trees: a folder's content, from each path to its mode and blob.

A tree is named by the blob that lists its top folder, and a folder's entry names the tree below it.
Trees therefore share the folders that they have in common, and comparing two costs only as much as
they differ. Nothing here recurses, because a worker can make folders of any depth.
"""

import stat
from collections.abc import Iterable, Iterator, Mapping

import msgspec

from .entries import Change, Changes, Entry, folders_above, split
from .log import EMPTY, Tree
from .store import Store

USUAL_FOLDER = Entry(stat.S_IFDIR | 0o755)
MAX_CACHED_FOLDERS = 1000

Listing = dict[bytes, Entry]

_decoder = msgspec.msgpack.Decoder(Listing)


class Trees:
    """The entries that go in and come out have no blob for a folder, but in a `Listing`."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._listings: dict[Tree, Listing] = {}

    def listing(self, tree: Tree) -> Listing:
        """The top folder of `tree`. The caller must not change it."""
        if tree == EMPTY:
            return {}
        if tree not in self._listings:
            if len(self._listings) >= MAX_CACHED_FOLDERS:
                self._listings.clear()
            self._listings[tree] = _decoder.decode(b"".join(self._store.read(tree)))
        return self._listings[tree]

    def save(self, listing: Listing) -> Tree:
        if not listing:
            return EMPTY
        return self._store.put(msgspec.msgpack.encode(dict(sorted(listing.items()))))

    def below(self, tree: Tree, folder: bytes) -> Tree:
        """The tree of one folder. It is empty if there is no such folder."""
        for name in filter(None, folder.split(b"/")):
            tree = _tree_of(self.listing(tree).get(name))
        return tree

    def get(self, tree: Tree, path: bytes) -> Entry | None:
        folder, name = split(path)
        return _plain(self.listing(self.below(tree, folder)).get(name))

    def compare(self, before: Tree, after: Tree) -> Changes:
        changes, pending = {}, [(b"", before, after)]
        while pending:
            folder, before, after = pending.pop()
            if before == after:
                continue
            olds, news = self.listing(before), self.listing(after)
            for name in olds.keys() | news.keys():
                if (old := olds.get(name)) != (new := news.get(name)):
                    pending.append((folder + name + b"/", _tree_of(old), _tree_of(new)))
                    if _plain(old) != _plain(new):
                        changes[folder + name] = Change(_plain(old), _plain(new))
        return changes

    def update(self, tree: Tree, entries: Mapping[bytes, Entry | None]) -> Tree:
        """`tree` with these entries. Missing folders are made. A removed one goes once empty."""
        edits: dict[bytes, dict[bytes, Entry | None]] = {b"": {}}
        for path, entry in entries.items():
            folder, name = split(path)
            edits.setdefault(folder, {})[name] = entry
            for above in folders_above(path):
                edits.setdefault(above + b"/", {})
        # Children come before their parents, and hand them their new trees.
        rebuilt: dict[bytes, dict[bytes, Tree]] = {folder: {} for folder in edits}
        for folder in sorted(edits, key=len, reverse=True):
            listing = self.listing(self.below(tree, folder)).copy()
            for name in edits[folder].keys() | rebuilt[folder].keys():
                old = listing.pop(name, None)
                inside = rebuilt[folder].get(name, _tree_of(old))
                if entry := _updated(old, edits[folder], name, inside):
                    listing[name] = entry
            if not folder:
                break
            parent, name = split(folder[:-1])
            rebuilt[parent][name] = self.save(listing)
        return self.save(listing)

    def take(self, tree: Tree, source: Tree, paths: Iterable[bytes]) -> Tree:
        """`tree`, with the versions that `source` has of `paths`."""
        return self.update(tree, {path: self.get(source, path) for path in paths})

    def blobs(self, trees: Iterable[Tree]) -> set[bytes]:
        """Every blob that these trees need, their own included."""
        found: set[bytes] = set()
        visited, pending = set(), list(trees)
        while pending:
            if (tree := pending.pop()) not in visited:
                visited.add(tree)
                for entry in self.listing(tree).values():
                    pending.append(entry.blob) if entry.is_folder else found.add(entry.blob)
        return found | visited

    def files(self, tree: Tree, folder: bytes = b"") -> Iterator[tuple[bytes, Entry]]:
        """Each file and link below `folder`, which is empty or ends with a slash."""
        for path, change in self.compare(EMPTY, self.below(tree, folder)).items():
            if change.new and not change.new.is_folder:
                yield folder + path, change.new


def _updated(
    old: Entry | None, edits: Mapping[bytes, Entry | None], name: bytes, inside: Tree
) -> Entry | None:
    """One name's new entry. `inside` is what would lie below it if it were a folder."""
    wanted = edits.get(name, old)
    if wanted and wanted.is_folder:
        return Entry(wanted.mode, inside)
    if inside == EMPTY or (wanted and name in edits):
        return wanted
    return Entry((old if old and old.is_folder else USUAL_FOLDER).mode, inside)


def _tree_of(entry: Entry | None) -> Tree:
    return entry.blob if entry and entry.is_folder else EMPTY


def _plain(entry: Entry | None) -> Entry | None:
    return Entry(entry.mode) if entry and entry.is_folder else entry
