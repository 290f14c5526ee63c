"""A task's log of operations. Each one names the trees that it left, and none is ever rewritten.

These structures are stored, so a field is only ever added, with a default.
"""

from typing import Any, Literal

from msgspec import Struct

from .entries import Entry

Tree = bytes
EMPTY: Tree = b""

Kind = Literal[
    "start",  # The task's copy was made.
    "work",  # An agent or a command ran in the copy. Worker 0 is a person on the host.
    "side_effects",  # A set-up or a check ran in the copy.
    "refresh",  # The user's newer files or commits came into the copy.
    "upstream",  # The user now has commits that the task had brought in, so the diff drops them.
    "apply",
    "undo",
    "undo_last",
    "rewind",  # The view is an earlier one again, and the user's folder has followed.
    "branch",  # The whole of the work was put on a branch.
]


class View(Struct, frozen=True):
    """The whole state of a task's files after one operation."""

    base: Tree  # the folder without the task's work: the left side of its diff
    work: Tree  # `base` with all of the task's work: the right side
    applied: Tree  # `base` with as much of that work as is in the user's folder
    files: Tree  # the task's copy: `work`, with what set-ups and checks wrote
    undone: frozenset[bytes] = frozenset()  # The user took these back, so only they may apply them.


class RefMove(Struct, frozen=True):
    """One change to a ref in the user's repository. An empty commit means that there is no ref."""

    repository: bytes  # as `Repository.path`
    ref: bytes
    old: str
    new: str
    source: str = ""  # the task's own commit, which differs from `new` if it was replayed
    unpushed: int = 0  # how many of the commits from `old` to `new` no remote had
    # Git's trees of the user's index before and after. They are empty unless `ref` is checked out.
    old_index: str = ""
    new_index: str = ""
    lands: bool = False  # `new` holds all of the task's work.

    @property
    def is_needed(self) -> bool:
        """False if it only records that the user had the task's commits already."""
        return self.old != self.new

    def is_like(self, other: "RefMove") -> bool:
        ends = (self.repository, self.ref, self.old, self.new)
        return ends == (other.repository, other.ref, other.old, other.new)


class Operation(Struct, frozen=True):
    """`before` and `after` are of the task's work, or of the written paths in the user's folder."""

    kind: Kind
    view: View
    worker: int = 0
    before: Tree = EMPTY
    after: Tree = EMPTY
    released: list[bytes] = []  # paths whose earlier writes `undo` no longer takes back
    moves: list[RefMove] = []
    settled: list[bytes] = []  # the task's paths whose conflicts an `apply` was told how to settle
    kept: int = 0  # for a rewind, how many operations led to the view that it went back to
    keeps_work: bool = False  # It left that view's work in the folder, which came with later work.


class Repository(Struct):
    """The user's repository or one inside it, and what the task did to its private copy of it."""

    path: bytes  # from `Log.top`, with a closing slash; empty for the top itself
    branch: bytes  # the ref that the task began on; empty if HEAD was detached
    head: str  # the user's commit at the start or the latest refresh; empty if there was none
    refs: dict[bytes, str] = {}  # the user's refs at that time
    sparse: dict[bytes, str] = {}  # the blob of each file that their sparse checkout leaves out
    unmerged: set[bytes] = set()  # the conflicts that they already had
    is_left_out: bool = False  # The task has some of its files, and no git for them.

    last_branch: bytes = b""
    last_head: str = ""
    is_rewritten: bool = False  # `head` is not in the history of `last_head`.
    new_branches: dict[bytes, str] = {}
    stranded: dict[bytes, str] = {}  # other refs with commits of the task's, which never arrive
    upstream: list[str] = []  # others' commits between `head` and `last_head`, newest first
    committed: list[bytes] = []  # the paths that differ between those two
    removed_unseen: list[bytes] = []  # paths of `sparse` that the task removed
    left_unmerged: set[bytes] = set()
    # `last_head` when a follow-up first got another branch's files. Later commits may hold those.
    mixed_after: str | None = None


class IgnoredChange(Struct, frozen=True, array_like=True):
    """A change to an ignored file. It stays in the task unless it is applied by name."""

    is_deletion: bool
    since_ns: int  # The user's file is the one that the task saw, unless it is newer than this.


class Judgement(Struct):
    """What the latest check of one tree of work found."""

    check: dict[str, Any]  # the protocol's `Check`
    is_outdated: bool = False  # Something that no tree shows has changed since.
    is_accepted: bool = False  # The work went into the user's folder afterwards.
    left_out: frozenset[bytes] = frozenset()  # undone work, which the check did not see


class PullRequest(Struct):
    branch: str  # Later landings of the task for the same `base` add to this one.
    base: str
    url: str | None = None  # None until it is open


class Log(Struct):
    folder: str  # the user's folder that the trees are of, and that `apply` writes
    top: str  # the top of the repository around it, or else `folder` again
    identity: tuple[int, int] | None = None  # what tells `folder` from another at its path
    applies_at_end: bool = False  # false for a task whose work waits for `apply`
    operations: list[Operation] = []
    repositories: list[Repository] = []

    # The worker that has the copy now, and what its changes count as.
    running: tuple[int, Literal["work", "side_effects"]] | None = None
    running_since_ns: int = 0  # by the clock of files
    # From `top`: the paths that its set-up's servers are known to use. None if it has no servers.
    of_servers: set[bytes] | None = None
    # What is recorded but not yet done. Whoever opens the task next finishes it.
    unfinished: Literal["check_out", "move_refs"] | None = None
    rewinding: int | None = None  # the checkpoint that the copy has yet to be taken back to

    conflicts: dict[bytes, Entry | None] = {}  # each path as a refresh's conflict left it
    uncommitted: list[bytes] = []  # from `top`: the user's uncommitted paths that the task saw
    hook_folders: list[bytes] = []  # from `top`: what the user's `core.hooksPath` names
    secrets: set[bytes] = set()  # from `top`: what the task got without its secrets, or not at all
    ignored: dict[bytes, IgnoredChange] = {}  # those outside caches and dependency folders
    ignored_counts: dict[int, int] = {}  # how many ignored files each worker changed
    # These two are for `copying/leftovers.py`: some of the changed paths in each dependency folder
    # and in the home, and since when each cache may hold a worker's files.
    leftovers: dict[bytes, set[bytes]] = {}
    used_caches: dict[bytes, int] = {}
    unreadable: list[bytes] = []  # paths in the copy that are in no tree
    # From `top`: the blob that the user had staged for a path before the task first wrote it.
    staged: dict[bytes, str] = {}
    # If `folder` is not `top`: all of `top` as the copy got it, and with what the set-up changed.
    users_top: Tree = EMPTY
    set_up_top: Tree = EMPTY
    judgements: dict[Tree, Judgement] = {}  # by the `work` that was judged
    branched: RefMove | None = None  # what the latest "branch" operation made
    pull_request: PullRequest | None = None

    @property
    def view(self) -> View:
        return self.operations[-1].view

    def lineage(self, length: int | None = None) -> list[Operation]:
        """The first `length` operations, or all, without those that a rewind went back over."""
        found, length = [], len(self.operations) if length is None else length
        while length:
            found.append(operation := self.operations[length - 1])
            length = operation.kept if operation.kind == "rewind" else length - 1
        return found[::-1]

    def last_worker(self) -> int | None:
        """The latest worker that did more in the copy than check, and was not rewound."""
        return _last_worker(self.lineage())

    def rewound_to(self) -> int | None:
        """That worker, if a later one was rewound."""
        worker = self.last_worker()
        return None if worker == _last_worker(self.operations) else worker

    def of_last_worker(self) -> list[Operation]:
        """That worker's operations in the copy."""
        last = self.last_worker()
        ran = (it for it in self.operations if it.kind in ("work", "side_effects"))
        return [it for it in ran if it.worker == last]

    def arrivals(self) -> list[RefMove]:
        """The moves that `apply` made and `undo` has not taken back, oldest first."""
        found: list[RefMove] = []
        for operation in self.operations:
            for move in operation.moves:
                if operation.kind == "apply" or move.source:  # A rewind may put a commit back.
                    found.append(move)
                else:
                    found = [it for it in found if not _is_reversed_by(it, move)]
        return found

    def trees(self) -> set[Tree]:
        found = {self.users_top, self.set_up_top}
        for it in self.operations:
            view = it.view
            found |= {it.before, it.after, view.base, view.work, view.applied, view.files}
        return found


def without_reversed(operations: list[Operation]) -> list[RefMove]:
    """The moves of these applies and rewinds that none of these operations takes back again."""
    found: list[RefMove] = []
    for operation in operations:
        for move in filter(lambda it: it.is_needed, operation.moves):
            undone = [it for it in found if _is_reversed_by(it, move) and it.old == move.new]
            if undone:
                found.remove(undone[-1])
            elif operation.kind in ("apply", "rewind"):
                found.append(move)
    return found


def _last_worker(operations: list[Operation]) -> int | None:
    return next((it.worker for it in reversed(operations) if it.kind == "work" and it.worker), None)


def _is_reversed_by(move: RefMove, back: RefMove) -> bool:
    return (move.repository, move.ref, move.new) == (back.repository, back.ref, back.old)
