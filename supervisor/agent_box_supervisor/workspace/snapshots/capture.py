"""Taking a snapshot. A folder whose stamps are as in the previous one is not read again."""

import os
import stat
import time
from array import array
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from ..listing import Listing, Listings, list_folder, open_folder
from ..reading import open_without_links
from .entries import HIDDEN, SKIPPED, VISIBLE, Entry, Folder, GitState, Snapshot, folders_above
from .files import read_entry
from .ignoring import MAX_RULES_BYTES, Outer, Rules
from .store import Store

MAX_HIDDEN_BYTES = 1024 * 1024
# A file can change twice within one tick of its clock, so a fresh stamp proves nothing. Some file
# systems count in whole seconds.
_TICK_NS, _SLOW_TICK_NS = 25_000_000, 2_100_000_000


class TooLarge(Exception):
    """The folder holds more than a snapshot may."""


class _Place(NamedTuple):
    path: bytes
    info: os.stat_result
    rules: Rules
    is_ignored: bool
    repository: bytes  # the folder of the nearest `.git`


@dataclass
class _Draft:
    """A folder that has changed. `unread` holds the places of the entries that lack a blob."""

    place: _Place
    names: list[bytes]
    stamps: "array[int]"
    rules: bytes
    entries: list[Entry] = field(default_factory=list)
    below: list[tuple[bytes, bool]] = field(default_factory=list)
    unread: list[int] = field(default_factory=list)

    def skip(self, at: int) -> None:
        stamp = self.stamps[at].to_bytes(8, signed=True)
        self.entries[at] = replace(self.entries[at], blob=stamp, kept=SKIPPED)

    def pack(self) -> Folder:
        size = sum(entry.size for entry in self.entries if entry.kept != SKIPPED)
        entries = msgspec.Raw(msgspec.msgpack.encode(self.entries))
        names, stamps = b"/".join(self.names), self.stamps.tobytes()
        return Folder(names, stamps, entries, self.rules, self.below, size)


@dataclass
class Capture:
    """
    previous: spares reading what has not changed.
    goes_on: whatever `previous` holds is held again, even if it is ignored by now.
    anchor: a folder that is skipped there stays so, even if it is no longer ignored.
    tracked: the tracked files of the repository in a folder, and their folders: never ignored.
    forced: further paths that are never ignored.
    keep_going: raises to give up.
    shared: folders that were listed a moment ago. Those that are listed here are added.
    """

    store: Store
    previous: Snapshot
    outer: Outer
    git: GitState
    tracked: Callable[[bytes], Collection[bytes]]
    keep_going: Callable[[], None]
    goes_on: bool = False
    anchor: Snapshot = field(default_factory=Snapshot)
    forced: Collection[bytes] = ()
    state: os.stat_result | None = None  # agent-box's own folder, which is left out
    shared: Listings = field(default_factory=dict)
    unreadable: list[bytes] = field(default_factory=list)

    def take(self, folder: str, max_bytes: int | None = None) -> Snapshot:
        """Raises `OSError` if `folder` cannot be read.

        Over `max_bytes` it raises `TooLarge`, or, if it `goes_on`, skips the largest new files.
        """
        self._began, self._folder = time.time_ns(), folder
        self._forced = {*self.forced, *(it for path in self.forced for it in folders_above(path))}
        self._folders: dict[bytes, Folder] = {}
        self._drafts: dict[bytes, _Draft] = {}
        with open_without_links(folder.split("/")) as self._top:
            seed = self.git.tracked + b"\0".join(sorted(self.forced))
            rules = Rules.at_top(self.outer, seed)
            pending = [_Place(b"", os.fstat(self._top), rules, False, b"")]
            while pending:
                self.keep_going()
                pending += self._visit(pending.pop())
            if max_bytes is not None:
                self._keep_within(max_bytes)
            for draft in self._drafts.values():
                self._read(draft)
        folders = self._folders | {path: draft.pack() for path, draft in self._drafts.items()}
        unchanged = folders == self.previous.folders and self.git == self.previous.git
        return self.previous if unchanged else Snapshot(folders, self.git)

    def _visit(self, place: _Place) -> list[_Place]:
        """Returns the subfolders to visit."""
        path, known = (
            f"{self._folder}/{os.fsdecode(place.path)}",
            self.previous.folders.get(place.path),
        )
        listing = self.shared.get(path)
        infos: list[os.stat_result] = []
        try:
            with open_folder(self._top, place.path, place.info) as fd:
                entered = listing and _entered(place, listing, fd)
                if not (listing and entered and _is_same(known, listing, entered)):
                    listing, infos = list_folder(fd, self.keep_going)
                    entered, self.shared[path] = _entered(place, listing, fd), listing
                place = entered
        except OSError:
            if not place.path:
                raise
            self.unreadable.append(place.path)
            return []
        if known and _is_same(known, listing, place):
            self._folders[place.path], below = known, known.below
        else:
            names = os.fsencode(listing.names).split(b"/") if infos else []
            draft = _Draft(place, names, array("q", listing.stamps), _rules_mark(place))
            self._fill(draft, infos, known)
            self._drafts[place.path], below = draft, draft.below
        rules, repository = place.rules, place.repository
        return [
            _Place(
                place.path + name + b"/",
                listing.folders[os.fsdecode(name)],
                rules,
                ignored,
                repository,
            )
            for name, ignored in below
        ]

    def _fill(self, draft: _Draft, infos: list[os.stat_result], known: Folder | None) -> None:
        before = self.previous.listing(draft.place.path)
        old_stamps = dict(zip(before, array("q", known.stamps), strict=True)) if known else {}
        same_rules = known is not None and known.rules == draft.rules
        for at, (name, info) in enumerate(zip(draft.names, infos, strict=True)):
            old, mode = before.get(name), info.st_mode
            if stat.S_ISDIR(mode):
                draft.entries.append(Entry(mode, kept=self._sort_folder(draft, name, info, old)))
                continue
            unchanged = old is not None and old_stamps[name] == draft.stamps[at]
            if old and unchanged and same_rules and old.kept != SKIPPED:
                draft.entries.append(old)
                continue
            if same_rules and old and old.kept == VISIBLE and stat.S_ISREG(mode) and old.blob:
                kept = VISIBLE
            else:
                kept = self._sort_file(draft, name, info, old)
            draft.entries.append(Entry(mode, b"", info.st_size, kept))
            if kept == SKIPPED:
                draft.skip(at)
            elif old and unchanged and old.kept != SKIPPED:
                draft.entries[at] = replace(old, kept=kept)
            else:
                draft.unread.append(at)
                tick = _TICK_NS if info.st_ctime_ns % 1_000_000_000 else _SLOW_TICK_NS
                if info.st_ctime_ns > self._began - tick:
                    draft.stamps[at] = 0

    def _sort_file(
        self, draft: _Draft, name: bytes, info: os.stat_result, old: Entry | None
    ) -> int:
        place, path = draft.place, draft.place.path + name
        if name == b".git" or not (stat.S_ISREG(info.st_mode) or stat.S_ISLNK(info.st_mode)):
            return SKIPPED
        if not self._is_ignored(place, path):
            return VISIBLE
        small = info.st_size <= MAX_HIDDEN_BYTES and not place.is_ignored
        kept = HIDDEN if small else SKIPPED
        if self.goes_on and old and not old.is_folder and old.kept < kept:
            draft.rules = b""  # The rules alone would not say so, so it must be sorted again.
            return old.kept
        return kept

    def _sort_folder(
        self, draft: _Draft, name: bytes, info: os.stat_result, old: Entry | None
    ) -> int:
        place, path = draft.place, draft.place.path + name
        if name == b".git" or (self.state and os.path.samestat(info, self.state)):
            return SKIPPED
        ignored = place.is_ignored or place.rules.ignores(path + b"/")
        anchored = self.anchor.listing(place.path).get(name)
        if not ignored and anchored and anchored.is_folder and anchored.kept == SKIPPED:
            ignored, draft.rules = True, b""
        if ignored and not self._holds_tracked(place, path):
            if not (self.goes_on and old and old.is_folder and old.kept != SKIPPED):
                return SKIPPED
            draft.rules = b""
        draft.below.append((name, ignored))
        return VISIBLE

    def _is_ignored(self, place: _Place, path: bytes) -> bool:
        # Looking a path up is far quicker than matching it, which tells in a first snapshot.
        if not self.previous.folders and self._holds_tracked(place, path):
            return False
        ignored = place.is_ignored or place.rules.ignores(path)
        return ignored and not self._holds_tracked(place, path)

    def _holds_tracked(self, place: _Place, path: bytes) -> bool:
        inside = path[len(place.repository) :]
        return path in self._forced or inside in self.tracked(place.repository)

    def _keep_within(self, max_bytes: int) -> None:
        drafts = self._drafts.values()
        total = sum(folder.size for folder in self._folders.values())
        total += sum(e.size for draft in drafts for e in draft.entries if e.kept != SKIPPED)
        if total > max_bytes and not self.goes_on:
            raise TooLarge
        unread = [(draft, at) for draft in drafts for at in draft.unread] * (total > max_bytes)
        for draft, at in sorted(unread, key=lambda it: -it[0].entries[it[1]].size):
            if total <= max_bytes:
                break
            total -= draft.entries[at].size
            draft.skip(at)
            draft.rules = b""

    def _read(self, draft: _Draft) -> None:
        unread = [at for at in reversed(draft.unread) if draft.entries[at].kept != SKIPPED]
        failed = []
        with suppress(OSError), open_folder(self._top, draft.place.path, draft.place.info) as fd:
            while unread:
                self.keep_going()
                wanted = draft.entries[at := unread.pop()]
                try:
                    found = read_entry(
                        fd, draft.names[at], wanted.mode, self.store, self.keep_going
                    )
                    draft.entries[at] = replace(found, kept=wanted.kept) if wanted.kept else found
                except OSError:
                    failed.append(at)
        for at in failed + unread:
            if draft.entries[at].kept == VISIBLE:
                self.unreadable.append(draft.place.path + draft.names[at])
            draft.skip(at)
            draft.rules = b""


def _entered(place: _Place, listing: Listing, fd: int) -> _Place:
    """With the repository and the ignore rules that begin in this folder."""
    names = f"/{listing.names}/"
    if "/.git/" in names:
        place = place._replace(repository=place.path)
    if "/.gitignore/" in names and not place.is_ignored:
        place = place._replace(rules=place.rules.below(place.path, _rules_in(fd)))
    return place


def _rules_mark(place: _Place) -> bytes:
    return place.rules.digest + bytes([place.is_ignored])


def _is_same(known: Folder | None, listing: Listing, place: _Place) -> bool:
    found = (os.fsencode(listing.names), listing.stamps, _rules_mark(place))
    return known is not None and (known.names, known.stamps, known.rules) == found


def _rules_in(folder: int) -> bytes:
    with suppress(OSError):
        fd = os.open(".gitignore", os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder)
        with open(fd, "rb") as file:
            return file.read(MAX_RULES_BYTES) or b""
    return b""
