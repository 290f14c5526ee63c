"""The folder that a task works in: how it is made, shown to a sandbox, and removed."""

from agent_box.core.settings.config import Config
from agent_box.core.settings.home import Home
from agent_box_protocol.objects import WorkspaceKind

from ..store.rows import TaskSettings
from .base import Outcome, Phase, Workspace
from .clone import Clone
from .in_place import InPlace
from .private_copy import AppliedCopy
from .scratch import LoggedScratch, Scratch
from .unconverted import Unconverted

__all__ = ["Outcome", "Phase", "Workspace", "open_workspace"]

_TYPES: dict[WorkspaceKind, type[Workspace]] = {
    "in_place": InPlace,
    "copy": AppliedCopy,
    "clone": Clone,
    "scratch": Scratch,
}


def open_workspace(
    home: Home, config: Config, settings: TaskSettings, task: int | None
) -> Workspace:
    """The workspace of `task`, or of a new task if that is None."""
    if "unconverted" in settings:
        return Unconverted(home, config, settings, task)
    kind = LoggedScratch if settings.get("logs_scratch") else _TYPES[settings["workspace"]]
    return kind(home, config, settings, task)
