"""The folder that a task works in: how it is made, what changed there, and how it is removed."""

from collections.abc import Mapping
from typing import Any

from agent_box.core.settings.config import Config
from agent_box.core.settings.home import Home
from agent_box_protocol.errors import BoxError
from agent_box_protocol.objects import WorkspaceKind

from ..store.rows import TaskSettings, workspace_kind
from .base import Workspace
from .clone import Clone
from .in_place import InPlace
from .scratch import Scratch

__all__ = ["Workspace", "kind_asked_for", "open_workspace"]

_TYPES: dict[WorkspaceKind, type[Workspace]] = {
    "in_place": InPlace,
    "scratch": Scratch,
    "clone": Clone,
}


def kind_asked_for(params: Mapping[str, Any]) -> WorkspaceKind:
    """Raises `BoxError` if a request asks for two."""
    if params.get("scratch") and params.get("worktree"):
        message = "--scratch and --worktree each give a folder of their own. Choose one."
        raise BoxError("invalid", message)
    return "scratch" if params.get("scratch") else "clone" if params.get("worktree") else "in_place"


def open_workspace(
    home: Home, config: Config, settings: TaskSettings, task: int | None
) -> Workspace:
    """The workspace of `task`, or of a new task if that is None."""
    return _TYPES[workspace_kind(settings)](home, config, settings, task)
