"""How a command gets from a task's subfolder to the top of its project."""

import os

from agent_box.core.settings.home import Home

from ..store.rows import TaskSettings
from .copying.layout import CopyFolders


def way_to_top(home: Home, settings: TaskSettings, task: int | None) -> str:
    """What a shell command begins with to run there, such as `cd ../..; `.

    It is empty if the task works at the top, or is shown nothing above its folder.
    """
    cwd, top = settings["cwd"], settings.get("project")
    if settings["workspace"] == "clone" and settings.get("own_cwd") and task:
        top = CopyFolders(home.worker(task)).work
    elif settings["workspace"] != "clone" and settings.get("copied_top") != top:
        return ""
    if not top or top == cwd or not settings["options"].get("repo", True):
        return ""
    return f"cd {os.path.relpath(top, cwd)}; "
