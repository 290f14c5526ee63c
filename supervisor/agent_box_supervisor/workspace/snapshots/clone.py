"""The changes in a private clone: from its files as they were checked out, to them as they are."""

import hashlib
import os
import re
import stat
from collections.abc import Iterable

from msgspec.structs import replace

from agent_box_protocol.errors import BoxError

from ..git_scripts import failure, git_script
from ..reading import open_without_links
from .capture import Capture
from .entries import (
    UNKNOWN,
    VISIBLE,
    Change,
    Changes,
    Entry,
    GitState,
    Snapshot,
    as_git,
    compare,
    some,
)
from .files import look
from .ledger import Phase
from .merging import MAX_TEXT_BYTES
from .tracker import Scanned, Tracker

_FORMAT_1 = git_script("snapshots/format_1.sh")
_MARKER = re.compile(rb"^<{7} this task", re.MULTILINE)  # as cloning/sync.sh labels it


class CloneTracker(Tracker):
    is_clone = True

    def enter(self, phase: Phase, worker: int, scanned: Scanned = None) -> None:
        self._settle(worker)
        self._begin(phase, worker, self._start() or self._catch_up(scanned))

    def finish(self, scanned: Scanned = None, whole_scan: Scanned = None) -> list[str]:
        return super().finish(scanned, whole_scan) + self.warn_of_markers()

    def unresolved(self) -> list[bytes]:
        """The files that still have the conflict markers which a sync put there."""
        return [
            path
            for path in self.ledger.synced
            if (entry := self.latest(path))
            and entry.kept == VISIBLE
            and stat.S_ISREG(entry.mode)
            and entry != self.ledger.synced[path]
            and entry.size <= MAX_TEXT_BYTES
            and _MARKER.search(b"".join(self.store.read(entry.blob)))
        ]

    def warn_of_markers(self) -> list[str]:
        paths = self.unresolved()
        return [f"The conflict markers from --sync are still in {some(paths)}."] if paths else []

    def refresh(self, *, running: bool) -> None:
        if self._start():
            return
        if self.ledger.phase == "idle" or running:
            self._catch_up()
        else:
            self._settle()
        if self.unreadable:
            raise BoxError(
                "invalid",
                f"The changes are incomplete, because {some(self.unreadable)} cannot be read. "
                f"Open it up with: agent-box exec {self.site.task} -- chmod -R u+rX .",
            )

    def changes(self) -> Changes:
        now, sparse, changes = self._previous(), self.ledger.sparse, {}
        for path in {path for run in self.ledger.runs for path in run.changes}:
            new = now.get(path)
            old = self._like(self._base_of(path), new)
            # A sparse checkout that is narrowed or widened loses or gains files, and changes none.
            narrowed = new is None and path in now.git.sparse
            widened = old is None and new is not None and sparse.get(path) == new.blob.hex()
            if not (narrowed or widened):
                changes[path] = Change(old, new)
        return changes

    def removed_unseen(self) -> list[bytes]:
        """The files that the worker moved or removed, though a sparse checkout left them out."""
        now = self._previous()
        if now.git.refs is None:
            return []
        return [path for path in self.ledger.sparse.keys() - now.git.sparse if not now.get(path)]

    def latest(self, path: bytes) -> Entry | None:
        return self._previous().get(path)

    def left_out(self, path: bytes) -> bool:
        return path in self._previous().git.sparse

    def in_folder(self, path: bytes, change: Change) -> Entry | None:
        return self._like(self.ledger.applied.get(path, change.old), change.new)

    def holds_unapplied_work(self, changes: Changes) -> bool:
        pending = self.applied(changes) in ("some", "none") and self.ledger.branched != digest(
            changes
        )
        return pending or bool(self.ledger.side_refs)

    def move_base(self, head: str, paths: Iterable[bytes], folder: str) -> None:
        """A sync has merged the user's commit `head`, whose versions of `paths` are in `folder`."""
        ledger, merger = self.ledger, self.merger()
        with open_without_links(folder.split("/")) as top:
            moved = {path: look(top, path, self.store) for path in paths}
        applied, conflicts = merger.each(
            moved.keys() & ledger.applied.keys(),
            lambda path: merger.merge(ledger.applied[path], self._base_of(path), moved[path]),
        )
        ledger.applied |= applied
        for path in conflicts:
            del ledger.applied[path]
        for path, entry in applied.items():
            # What the user has committed is theirs now, so `undo` no longer takes it out.
            if as_git(entry) == as_git(moved[path]):
                ledger.written.pop(path, None)
        ledger.synced |= moved
        ledger.first_head, ledger.sparse = head, self._catch_up().git.sparse

    def _start(self) -> Snapshot | None:
        """Take the first snapshot, unless there is one."""
        if self.store.snapshot(self._base_name):
            return None
        earlier = os.path.join(self.bench.parent, "store")
        if os.path.exists(f"{earlier}/applied"):
            self._import_format_1(earlier)
            return None
        self.ledger.rules = self.site.rules()
        base = self._capture(Snapshot(), goes_on=False)
        self.ledger.sparse = base.git.sparse
        self._introduce(base)
        self.store.name_snapshot(self._base_name, self.site.task, base)
        self._remember(base)
        return base

    def _import_format_1(self, repository: str) -> None:
        """Format 1 kept the first tree, and the one last applied, in a git repository."""
        with self.bench.folder() as folder:
            argv = [*_FORMAT_1, repository]
            done = self.bench.call(argv, cwd=str(folder), own_cwd=True, ro=[repository])
            if done.exit_code:
                raise failure(f"Could not read {repository}", done.stderr)
            base, applied = (
                Capture(
                    self.store, Snapshot(), [], GitState(tracked=b"all"), _all, self.keep_going
                ).take(str(folder / name))
                for name in ("base", "applied")
            )
        self._introduce(base)
        self.ledger.identity = None
        for path, change in compare(base, applied).items():
            self.ledger.applied[path] = change.new
            self.ledger.written[path] = [change]
        self.store.name_snapshot(self._base_name, self.site.task, base)
        self._remember(applied)
        self._catch_up()
        self.ledger.runs.insert(0, replace(self.last_run(), changes=compare(base, applied)))

    def _base_of(self, path: bytes) -> Entry | None:
        entry = self.ledger.synced.get(path, self._anchor().get(path))
        return None if entry == UNKNOWN else entry

    def _like(self, entry: Entry | None, present: Entry | None) -> Entry | None:
        """Format 1 has no permissions but git's one, so its entries borrow the present ones."""
        if self.ledger.identity or not (entry and present):
            return entry
        if stat.S_IFMT(entry.mode) != stat.S_IFMT(present.mode):
            return entry
        runs = (present.mode & 0o444) >> 2 if entry.mode & stat.S_IXUSR else 0
        is_alike = (entry.mode ^ present.mode) & stat.S_IXUSR == 0
        return replace(entry, mode=present.mode if is_alike else present.mode & ~0o111 | runs)

    def _previous(self) -> Snapshot:
        return self.store.snapshot(self._latest_name) or self._anchor()

    def _anchor(self) -> Snapshot:
        base = self.store.snapshot(self._base_name)
        assert base, "a clone's first snapshot is taken before anything asks for it"
        return base

    def _remember(self, snapshot: Snapshot) -> None:
        self.store.name_snapshot(self._latest_name, self.site.task, snapshot)

    @property
    def _base_name(self) -> str:
        return f"base {self.site.task}"

    @property
    def _latest_name(self) -> str:
        return f"clone {self.site.task}"


def digest(changes: Changes) -> bytes:
    shown = sorted((path, as_git(it.new) or ()) for path, it in changes.items() if it.is_shown)
    return hashlib.sha256(repr(shown).encode()).digest()


class _Everything(frozenset[bytes]):
    def __contains__(self, path: object) -> bool:
        return True


def _all(_: bytes) -> _Everything:
    return _Everything()
