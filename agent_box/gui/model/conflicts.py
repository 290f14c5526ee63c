"""A task's conflicts with the user's folder. This is slow work, for another thread."""

from collections.abc import Collection
from difflib import unified_diff
from typing import Any

from agent_box.client import Client
from agent_box_protocol.methods import Conflicts
from agent_box_protocol.objects import ConflictingFile

from .patch_rows import FilePatch, split_lines


def list_conflicts(client: Client, apply_params: dict[str, Any]) -> list[ConflictingFile]:
    """The conflicts that an apply with these parameters would meet."""
    params = {key: apply_params[key] for key in ("id", "paths", "last") if key in apply_params}
    files: list[ConflictingFile] = []
    more = True
    while more:
        page: Conflicts = client.call("task.conflicts", **params, offset=len(files))
        files, more = files + page["files"], page["more"]
    return files


def both_sides(file: ConflictingFile, unfolded: Collection[int]) -> FilePatch:
    """A patch from the user's side to the task's. It is empty if either is not text."""
    sides = file["mine"], file["task"]
    if any(side["text"] is None and side["kind"] != "absent" for side in sides):
        return FilePatch(file["path"], b"")
    mine, tasks = (list(split_lines(side["text"] or "")) for side in sides)
    patch = "\n".join(unified_diff(mine, tasks, lineterm="")).encode(errors="replace")
    return FilePatch(file["path"], patch, tasks, unfolded)
