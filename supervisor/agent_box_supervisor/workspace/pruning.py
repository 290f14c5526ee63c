"""What tasks share on the disk, and freeing the part of it that no task needs. It all blocks.

A task needs its part for as long as its own folder is there. That is looked at under the lock of
each store and of the pools, so a task that starts meanwhile loses nothing. Without `free`, these
functions say what would be freed once the tasks in `going` are gone.
"""

import os
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

import msgspec
from anyio.from_thread import check_cancelled

from agent_box.core.settings.home import Home
from agent_box_protocol.errors import BoxError
from agent_box_protocol.methods import SharedSpace

from ..changes.store import Store, open_store
from ..changes.trees import Trees
from ..changes.writing.commit import settle_leftovers
from ..common.paths import as_text
from . import trash
from .copying import warm
from .copying.git import pool
from .copying.layout import CopyFolders
from .disk_usage import DiskUsage


def warm_copies(home: Home, *, free: bool) -> list[SharedSpace]:
    """They only save time, so all of them go."""
    found = []
    for path, folder in warm.listed(home).items():
        size = DiskUsage().of(path)
        if not free or warm.remove(home, path):
            found.append(_space(folder, path, stays=0, freed=size))
    return found


def pools(home: Home, going: Collection[int], *, free: bool) -> list[SharedSpace]:
    """An object that the user's repository still links to takes no space, and frees none."""
    usage, listed = DiskUsage(), pool.listed(home)
    used = {it.path for it in listed if not it.tasks.issubset(going)}
    # The unused pools come first, so that what they share with a used one counts as staying.
    sizes = {it: usage.of(it.path) for it in sorted(listed, key=lambda it: it.path in used)}
    if free:
        used = {it.path for it in listed}.difference(pool.drop_unused(home))
    return [
        _space(it.folder, it.path, stays=size, freed=0)
        if it.path in used
        else _space(it.folder, it.path, stays=0, freed=size)
        for it, size in sizes.items()
    ]


def leftovers(home: Home, *, free: bool) -> list[SharedSpace]:
    """What removals that were cut short left in the trash."""
    if not (paths := trash.leftovers(home)):
        return []
    size, left = sum(map(DiskUsage().of, paths)), 0
    if free:
        trash.empty_trash(home)
        left = sum(map(DiskUsage().of, paths))
    return [_space("", home.trash, stays=left, freed=size - left)]


def stores(home: Home, going: Collection[int], *, free: bool) -> list[SharedSpace]:
    """A store drops what no task needs, and goes with its last task."""
    found = []
    for path in sorted(Path(home.snapshots).glob("*.db")):
        folder, freed = "", 0
        # A damaged store stays whole, and is listed all the same so that the user can find it.
        with (
            suppress(BoxError, OSError, msgspec.DecodeError),
            open_store(str(path), check_cancelled) as store,
        ):
            folder = min(store.folders().values(), default="")
            freed = _shrink(home, store) if free else _spare_bytes(home, store, going)
        stays = _file_size(path) - (0 if free else freed)
        found.append(_space(folder, str(path), stays=stays, freed=freed))
    return found


def _shrink(home: Home, store: Store) -> int:
    """Returns how many bytes that freed."""
    before = _file_size(store.path)
    settle_leftovers(home, store)
    if not (kept := _kept_tasks(home, store)):
        os.unlink(store.path)
    elif len(kept) < len(store.folders()):
        store.keep_only(kept, _needed_blobs(home, store, kept))
    return max(before - _file_size(store.path), 0)


def _spare_bytes(home: Home, store: Store, going: Collection[int]) -> int:
    """About as much as `_shrink` would free."""
    if not (kept := _kept_tasks(home, store).difference(going)):
        return _file_size(store.path)
    if len(kept) == len(store.folders()):
        return 0
    needed = _needed_blobs(home, store, kept)
    parts = store.db.execute("SELECT blob, length(data) FROM blobs")
    caches = store.db.execute("SELECT total(length(data)) FROM caches").fetchone()[0]
    return int(caches + sum(size for blob, size in parts if blob not in needed))


def _kept_tasks(home: Home, store: Store) -> set[int]:
    return {task for task in store.folders() if os.path.isdir(home.worker(task))}


def _needed_blobs(home: Home, store: Store, tasks: set[int]) -> set[bytes]:
    """A copy's manifest names more than its log: masked files, and all around a subfolder.

    A warm copy needs nothing. It is filled from a new snapshot, and takes its trees from that.
    """
    trees, blobs = set(), set()
    for task in tasks:
        if log := store.log(task):
            trees |= log.trees()
            blobs |= {entry.blob for entry in log.conflicts.values() if entry}
        if (folders := CopyFolders(home.worker(task))).has_copy:
            for folder in folders.load_manifest().folders.values():
                blobs |= {folder.tree or b"", *(it.entry.blob for it in folder.items().values())}
    return blobs | Trees(store).blobs(trees)


def _file_size(path: str | Path) -> int:
    with suppress(FileNotFoundError):
        return os.path.getsize(path)
    return 0


def _space(folder: str, path: str, *, stays: int, freed: int) -> SharedSpace:
    return {"folder": as_text(os.fsencode(folder)), "path": path, "bytes": stays, "freed": freed}
