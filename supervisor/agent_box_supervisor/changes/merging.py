"""Three-way merges of one path's versions. A folder counts as no version here."""

import os
import re
import stat
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple, TypeVar

from .entries import Entry, file_of, same
from .files import read_entry
from .git.scripts import Git, failure, users_script
from .store import Store

T = TypeVar("T")

MAX_MERGED_BYTES = 64 * 1024 * 1024
# Only files up to this size are read into memory, to match their line endings.
MAX_LOADED_BYTES = 4 * 1024 * 1024

_MERGE = users_script("merge.sh")
# This is how merge.sh labels a conflict. A converted task may have its own side first.
_MARKER = re.compile(rb"^[<>]{7} this task\r?$", re.MULTILINE)


class Conflict(Exception):
    """Both sides changed the same thing. For text, `marked` holds both between markers."""

    def __init__(self, marked: Entry | None = None) -> None:
        self.marked = marked


class _NotYetMerged(Exception):
    """The texts have yet to be given to git."""


class _Texts(NamedTuple):
    yours: Entry
    start: Entry | None
    theirs: Entry
    path: bytes | None


def merge_modes(yours: int, start: int, theirs: int, umask: int = 0) -> int:
    """Yours, with the permissions that they took away or added."""
    added = theirs & ~start & ~umask
    if stat.S_IMODE(yours) != stat.S_IMODE(start):
        # Making a script executable must not open it to those who cannot read your copy.
        added &= ~0o111 | ((yours | added) & 0o444) >> 2
    return yours & ~(start & ~theirs) | added


class Merger:
    def __init__(self, store: Store, git: Git, top: str, prefix: bytes, umask: int = 0) -> None:
        """Paths lie below `prefix` in the user's project at `top`, whose attributes they obey.

        `umask` holds for what the other side brings: new files, and added permissions.
        """
        self._store = store
        self._git = git
        self._top = top
        self._prefix = prefix
        self.umask = umask
        self._merged: dict[_Texts, Entry | Conflict] = {}
        self._wanted: set[_Texts] = set()

    def each(
        self, paths: Iterable[bytes], decide: Callable[[bytes], T]
    ) -> tuple[dict[bytes, T], list[bytes]]:
        """What `decide` returns for each path, and the paths for which it raised `Conflict`.

        It may call `merge`, and is then called again once git has merged a whole round of texts.
        """
        decided, conflicts, pending = {}, [], list(paths)
        while pending:
            waiting = []
            for path in pending:
                try:
                    decided[path] = decide(path)
                except Conflict:
                    conflicts.append(path)
                except _NotYetMerged:
                    waiting.append(path)
            if pending := waiting:
                self._merge_texts()
        return decided, conflicts

    def merge(
        self,
        yours: Entry | None,
        start: Entry | None,
        theirs: Entry | None,
        path: bytes | None = None,
    ) -> Entry | None:
        """Yours, with their changes since `start`. Call it only below `each`.

        With a `path`, git's `merge` attribute for it is obeyed. Taking changes out again must give
        none, because a driver such as `union` would keep the lines that are to go.
        """
        yours, start, theirs = map(file_of, (yours, start, theirs))
        if same(start, theirs) or same(yours, theirs):
            return yours
        if not same(yours, start) and any(it and it.is_unread for it in (yours, start, theirs)):
            raise Conflict
        if yours and theirs and _are_plain(yours, theirs):
            if start and _are_plain(start):
                mode = merge_modes(yours.mode, start.mode, theirs.mode, self.umask)
                return self._text(_Texts(yours, start, theirs, path), mode)
            if path and not start:
                return self._text(_Texts(yours, None, theirs, path), yours.mode)
        if _content(yours) == _content(theirs):
            return yours
        if _content(yours) != _content(start) and not self._differ_in_endings(yours, start):
            raise Conflict
        return self.brought(theirs)

    def side_for(self, path: bytes) -> str | None:
        """`--ours` or `--theirs`, if `Conflict.marked` is to have those lines and no markers."""
        return None

    def brought(self, theirs: Entry | None) -> Entry | None:
        """Their version as it is written on your side."""
        if theirs and _are_plain(theirs):
            return Entry(theirs.mode & ~self.umask, theirs.blob, theirs.size, theirs.content)
        return theirs

    def _differ_in_endings(self, yours: Entry | None, start: Entry | None) -> bool:
        if not (yours and start and _are_plain(yours, start)):
            return False
        if max(yours.size, start.size) > MAX_LOADED_BYTES:
            return False
        your_text, start_text = (b"".join(self._store.read(it.blob)) for it in (yours, start))
        return your_text == with_endings_of(your_text, start_text, start_text)[0]

    def _text(self, texts: _Texts, mode: int) -> Entry:
        yours, start, theirs, _ = texts
        found: Entry | Conflict
        if yours.blob in (start and start.blob, theirs.blob):
            found = theirs
        elif start and start.blob == theirs.blob:
            found = yours
        elif max(yours.size, start.size if start else 0, theirs.size) > MAX_MERGED_BYTES:
            raise Conflict
        elif texts in self._merged:
            found = self._merged[texts]
        else:
            self._wanted.add(texts)
            raise _NotYetMerged
        if isinstance(found, Conflict):
            raise Conflict(found.marked and Entry(mode, found.marked.blob, found.marked.size))
        return Entry(mode, found.blob, found.size, found.content)

    def _merge_texts(self) -> None:
        wanted, self._wanted = list(self._wanted), set()
        with self._git.scratch() as folder:
            for number, texts in enumerate(wanted):
                self._lay_out(texts, folder / str(number))
            done = self._git.in_project(self._top, [*_MERGE, str(folder)], folder)
            if done.exit_code:
                raise failure(self._top, done.stderr)
            fd = os.open(folder, os.O_PATH)
            try:
                for number, texts in enumerate(wanted):
                    merged, marked = (
                        self._read(fd, b"%d.%s" % (number, kind)) for kind in (b"merged", b"marked")
                    )
                    self._merged[texts] = merged or Conflict(marked)
            finally:
                os.close(fd)

    def _lay_out(self, texts: _Texts, stem: Path) -> None:
        versions = texts[:3]
        contents: list[Iterable[bytes]] = [
            self._store.read(it.blob) if it else () for it in versions
        ]
        if all(it.size <= MAX_LOADED_BYTES for it in versions if it):
            yours, start, theirs = (b"".join(parts) for parts in contents)
            contents = [[text] for text in (yours, *with_endings_of(yours, start, theirs))]
        for side, parts in zip(("yours", "start", "theirs"), contents, strict=True):
            with open(f"{stem}.{side}", "wb") as file:
                file.writelines(parts)
        if texts.path:
            Path(f"{stem}.path").write_bytes(self._prefix + texts.path + b"\0")
            if chosen := self.side_for(texts.path):
                Path(f"{stem}.side").write_text(chosen)

    def _read(self, folder: int, name: bytes) -> Entry | None:
        try:
            return read_entry(folder, name, stat.S_IFREG, self._store)
        except FileNotFoundError:
            return None


def has_markers(store: Store, entry: Entry | None) -> bool:
    """Whether a file still holds a conflict that `Merger` marked in it."""
    if not (entry and _are_plain(entry)) or entry.is_unread or entry.size > MAX_MERGED_BYTES:
        return False
    overlap = b""
    for part in store.read(entry.blob):
        if _MARKER.search(overlap + part):
            return True
        overlap = part[-32:]
    return False


def with_endings_of(yours: bytes, start: bytes, theirs: bytes) -> tuple[bytes, bytes]:
    """`start` and `theirs`, with your line endings where both have the other kind throughout.

    Git converts endings as it checks out, so a task's file and the user's can differ in every line
    while git calls both unchanged.
    """
    wanted, found = _ending(yours), _ending(start)
    if wanted and found and wanted != found and (_ending(theirs) == found or b"\n" not in theirs):
        return start.replace(found, wanted), theirs.replace(found, wanted)
    return start, theirs


def _ending(text: bytes) -> bytes | None:
    """None if it has both kinds or neither, or is binary."""
    lines, crlf = text.count(b"\n"), text.count(b"\r\n")
    if not lines or 0 < crlf < lines or b"\0" in text:
        return None
    return b"\r\n" if crlf else b"\n"


def _content(entry: Entry | None) -> tuple[int, bytes] | None:
    return (stat.S_IFMT(entry.mode), entry.blob) if entry else None


def _are_plain(*entries: Entry) -> bool:
    return all(stat.S_ISREG(entry.mode) for entry in entries)
