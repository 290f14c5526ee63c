"""Freeing what the stores hold for tasks whose folders are gone. It blocks."""

import os
from pathlib import Path

from agent_box.core.settings.home import Home
from agent_box_protocol.errors import BoxError
from agent_box_protocol.methods import SnapshotStore

from ..changes.store import Store, open_store
from ..changes.trees import Trees
from ..changes.writing.commit import settle_leftovers


def list_stores(home: Home, *, free: bool) -> list[SnapshotStore]:
    """With `free`, a store drops what no task needs, and goes with its last task."""
    found: list[SnapshotStore] = []
    for path in sorted(Path(home.snapshots).glob("*.db")):
        before, folder = path.stat().st_size, ""
        try:
            with open_store(str(path)) as store:
                folders = store.folders()
                folder = min(folders.values(), default="")
                kept = {task for task in folders if os.path.isdir(home.worker(task))}
                if free and (len(kept) < len(folders) or not kept):
                    settle_leftovers(home, store)
                    _keep_only(store, kept) if kept else path.unlink()
        except BoxError:
            pass  # A damaged store is listed all the same, so that the user can find it.
        after = path.stat().st_size if path.exists() else 0
        found.append({"folder": folder, "path": str(path), "bytes": after, "freed": before - after})
    return found


def _keep_only(store: Store, tasks: set[int]) -> None:
    logs = filter(None, map(store.log, tasks))
    store.keep_only(tasks, Trees(store).blobs(tree for log in logs for tree in log.trees()))
