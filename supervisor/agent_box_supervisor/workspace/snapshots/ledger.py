"""What is remembered of one task's changes."""

from collections.abc import Iterator
from typing import Literal

from msgspec import Struct, field

from .entries import Change, Changes, Entry, GitState

# Whose doing a change in the folder is: nobody's that we know of, a worker's, or that of a step
# which is not the work itself, such as the check.
Phase = Literal["idle", "work", "aside"]


class Run(Struct):
    """What one worker changed. Worker 0 stands for edits made in a clone from outside."""

    worker: int
    changes: Changes = {}
    has_worked: bool = False  # Its agent or command started, after a snapshot.
    ignored: int = 0  # how many ignored files changed, in skipped folders too
    lost: set[bytes] = set()  # the skipped folders in which something changed
    notes: list[str] = []  # reasons to doubt that all of this is the worker's doing
    began: int = 0  # in nanoseconds, as a file's time
    only_copies: set[bytes] = set()  # changed files with the user's data that no snapshot held
    aside: Changes = {}  # what its set-up and checks did to files that were the user's

    def add(self, changes: Changes, *, aside: bool = False) -> None:
        known = self.aside if aside else self.changes
        for path, change in changes.items():
            known[path] = Change(known.get(path, change).old, change.new)
            if known[path].old == change.new:
                del known[path]


class Ledger(Struct):
    project: str
    # What tells the user's folder from another that takes its path.
    identity: tuple[int, int] | None = None
    sample: dict[bytes, bytes] = {}

    phase: Phase = "idle"
    runs: list[Run] = []
    rules: list[tuple[bytes, bytes]] = []  # the ignore rules from outside the folder

    # What is in the user's folder: each write to each path, in order. In place, a worker's
    # changes are such writes. For a clone, `applied` has the version that was last merged in.
    written: dict[bytes, list[Change]] = {}
    applied: dict[bytes, Entry | None] = {}
    made_aside: set[bytes] = set()  # the new files of set-ups and checks, which `undo` leaves

    git_at_start: GitState = field(default_factory=GitState)  # of the worker that ran last
    git_is_wrecked: bool = False
    first_head: str = ""
    last_head: str = ""
    first_branch: bytes = b""
    last_branch: bytes = b""
    moved_refs: dict[bytes, str] = {}  # where each was before the task moved or deleted it
    side_refs: dict[bytes, str] = {}  # those with commits of the task's that HEAD lacks

    # For a clone.
    synced: dict[bytes, Entry | None] = {}  # the user's version, where a sync has changed it
    sparse: dict[bytes, str] = {}
    branched: bytes = b""  # a digest of the changes that are safe on a branch of the user's

    def entries(self) -> Iterator[Entry]:
        changes = [it for run in self.runs for it in (*run.changes.values(), *run.aside.values())]
        changes += [change for chain in self.written.values() for change in chain]
        yield from (entry for change in changes for entry in (change.old, change.new) if entry)
        yield from filter(None, (*self.applied.values(), *self.synced.values()))
