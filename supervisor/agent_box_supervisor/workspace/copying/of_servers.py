"""Tells what a set-up's servers wrote in a copy from what the worker beside them did.

The kernel does not say who wrote a file. So a path counts as the servers' if one of them was seen
to use it, or if a set-up or a check made it or a folder above it.
"""

from collections.abc import Iterable

from ...changes.entries import folders_above
from ...changes.task import TaskChanges


def outermost(task: TaskChanges, touched: Iterable[bytes]) -> dict[bytes, bytes]:
    """Each of the servers' paths among `touched`, with the outermost such path that holds it."""
    if (used := task.log.of_servers) is None:
        return {}
    view, prefix = task.view, task.prefix
    apart = task.trees.compare(view.work, view.files)
    theirs = used | {prefix + path for path, change in apart.items() if change.old is None}
    found = {path: _shortest_in(theirs, (path, *folders_above(path))) for path in touched}
    return {path: top for path, top in found.items() if top}


def _shortest_in(paths: set[bytes], candidates: Iterable[bytes]) -> bytes | None:
    return min(paths.intersection(candidates), key=len, default=None)
