"""Whether a check that passes must run again, and on which files. It blocks."""

import os
from collections.abc import Sequence
from dataclasses import dataclass

from agent_box.core.host.paths import prefix_in

from ..changes.check_files.originals import Originals, from_top
from ..changes.entries import file_of
from ..changes.log import Tree
from ..common.paths import as_text
from .copying import around, leftovers
from .copying.task_copy import TaskCopy


@dataclass(frozen=True)
class SecondRun:
    tree: Tree  # what would be applied, with the check's own files as they were
    base: Tree  # what needs no install
    suspects: list[str]  # what the first run has, and the second has not


def prepare_check(
    copy: TaskCopy, command: str, inside_path: str, patterns: Sequence[str], *, has_servers: bool
) -> SecondRun | None:
    """Call before the first run, with the work recorded. None if one run is enough."""
    task, view = copy.task, copy.task.view
    if task.log.folder == copy.folders.work:
        return None  # A scratch task began with no tests, and nothing of it is applied.
    # Tests that the user took after a verdict are theirs, and later work is held to those.
    is_accepted = any(it.is_accepted for it in task.log.judgements.values())
    before = view.applied if is_accepted else view.base
    after = task.trees.take(view.work, view.applied, task.left_out_of_copy())
    originals = Originals(task, before, after, command, cwd_in(copy, inside_path), patterns)
    tree, suspects = originals.restore()
    # An earlier run of the check ran the worker's code, which may have rewritten the tests. Beside
    # servers, the worker itself may have written what counts as theirs.
    suspects += [
        path
        for path, change in sorted(task.trees.compare(after, view.files).items())
        if change.is_shown
        and (has_servers or (file_of(change.old) and originals.belongs(from_top(task, path))))
    ]
    suspects += [
        leftovers.as_named(path, task.prefix)
        for path, change in sorted(around.changed_since_set_up(copy).items())
        if change.is_shown and file_of(change.old) and originals.belongs(os.fsdecode(path))
    ]
    if not has_servers:  # Their sandbox has the copy mounted.
        leftovers.clean_caches(copy, with_cargos=originals.reach.builds_with_cargo)
    task.save()
    left = leftovers.listed(copy)
    names = list(dict.fromkeys(map(as_text, suspects + left)))
    # A task that left nothing behind has installed nothing, so the second run need not either.
    return SecondRun(tree, view.base if left else tree, names) if names else None


def cwd_in(copy: TaskCopy, inside_path: str) -> str:
    """Where the task's commands run, from the folder of its trees."""
    below = prefix_in(copy.layout.inside, inside_path).removeprefix(copy.task.prefix)
    return os.fsdecode(below).rstrip("/")
