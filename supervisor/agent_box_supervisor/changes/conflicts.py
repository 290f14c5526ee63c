"""The conflicts that `apply` would meet, for a person to choose from or an agent to resolve."""

import stat

from agent_box_protocol.objects import ConflictingFile, ConflictSide, OnConflict

from ..common.paths import as_text
from .entries import Entry, as_git, folders_above
from .folder_merge import Choices, FolderMerge, Settled
from .offers import Offer, offer_of
from .selection import Selection
from .store import Store
from .task import TaskChanges
from .users_folder import users_folder

# JSON may spell a byte with six, and a conflict's two texts have to fit one page.
MAX_TEXT_BYTES = 250 * 1024


def list_conflicts(task: TaskChanges, selection: Selection, *, last: bool) -> list[ConflictingFile]:
    """Nothing is written. Raises `BoxError`."""
    offer, store = offer_of(task, selection, last=last), task.store
    with users_folder(task) as top:

        def merged(way: OnConflict) -> FolderMerge:
            merge = FolderMerge(task, top, 0, Choices(way))
            merge.plan(offer, {})
            return merge

        both = merged("markers")
        found = {path: Settled(path, path, [path]) for path in both.conflicts} | both.settled
        has_texts = any(it.marked for it in found.values())
        mine, tasks = (merged("mine").settled, merged("task").settled) if has_texts else ({}, {})

        def describe(path: bytes, it: Settled) -> ConflictingFile:
            yours, theirs = both.present(it.your_path), task.trees.get(offer.goal, it.their_path)
            if it.marked and path in mine and path in tasks:
                yours, theirs = mine[path].marked, tasks[path].marked
            return ConflictingFile(
                path=as_text(path),
                paths=[as_text(source) for source in it.sources],
                mine=_side(store, it.your_path, yours),
                task=_side(store, it.their_path, theirs),
            )

        return [describe(path, it) for path, it in sorted(found.items())]


def conflicting_edits(task: TaskChanges) -> dict[bytes, Entry | None]:
    """The user's versions of the files that the task's pending work conflicts with."""
    view, trees = task.view, task.trees
    with users_folder(task) as top:
        merge = FolderMerge(task, top, 0, Choices("markers"))
        merge.plan(Offer(task.pending(), view.work, {}), {})
        named = {path for it in merge.settled.values() for path in (it.your_path, *it.sources)}
        # A snapshot leaves out what no task may see, such as secrets, so it has to agree.
        edits = trees.compare(view.applied, task.users_files()) if named else {}
        return {
            path: change.new
            for path, change in edits.items()
            if not named.isdisjoint((path, *folders_above(path)))
            and as_git(change.new) == as_git(merge.present(path))
        }


def _side(store: Store, path: bytes, entry: Entry | None) -> ConflictSide:
    side = ConflictSide(path=as_text(path), kind="absent", size=None, text=None)
    if entry is None or entry.is_folder or entry.is_unread:
        side["kind"] = "absent" if entry is None else "folder" if entry.is_folder else "unreadable"
        return side
    start = store.read_part(entry.blob, 0)
    side["kind"] = "link" if stat.S_ISLNK(entry.mode) else "binary" if b"\0" in start else "text"
    side["size"] = entry.size
    if side["kind"] != "binary" and entry.size <= MAX_TEXT_BYTES:
        side["text"] = start.decode(errors="replace")
    return side
