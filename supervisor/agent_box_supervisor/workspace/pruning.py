"""Freeing the snapshots of tasks whose folders are gone. It blocks."""

import os
from pathlib import Path

from agent_box.core.settings.home import Home
from agent_box_protocol.errors import BoxError
from agent_box_protocol.methods import SnapshotStore

from .snapshots.store import open_store
from .writing.commit import settle_leftovers


def list_stores(home: Home, *, free: bool) -> list[SnapshotStore]:
    """With `free`, a store drops what no task needs, and goes with its last task."""
    found: list[SnapshotStore] = []
    for path in sorted(Path(home.snapshots).glob("*.db")):
        before, folder = path.stat().st_size, ""
        try:
            with open_store(str(path)) as store:
                projects = store.projects()
                folder = min(projects.values(), default="")
                kept = [task for task in projects if os.path.isdir(home.worker(task))]
                if free and (len(kept) < len(projects) or not kept):
                    settle_leftovers(home, store)
                    store.keep_only(kept) if kept else path.unlink()
        except BoxError:
            pass  # A damaged store is listed all the same, so that the user can find it.
        after = path.stat().st_size if path.exists() else 0
        found.append({"folder": folder, "path": str(path), "bytes": after, "freed": before - after})
    return found
