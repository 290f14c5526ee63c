"""Converts one task's files, and says what its settings and its summary become. It blocks.

Each step can be repeated, and what the task had stays readable until its new settings are stored.
"""

import os
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any, cast

from anyio.from_thread import check_cancelled

from agent_box.core.host.paths import within
from agent_box.core.settings.home import Home
from agent_box.text.messages import converting as messages
from agent_box_protocol.errors import BoxError

from ..changes import review
from ..changes.git.scripts import Git
from ..changes.log import Log, Tree
from ..changes.store import open_store, store_path
from ..changes.task import TaskChanges
from ..store.rows import Summary, TaskSettings, project_of
from ..workspace.copying.layout import Layout
from ..workspace.copying.task_copy import TaskCopy
from . import clone, first_format
from .history import History
from .in_place import convert_in_place
from .journals import give_log
from .ledger import Ledger
from .old_store import OldStore, old_store_path
from .own_folder import convert_scratch


@dataclass
class StoredTask:
    id: int
    settings: dict[str, Any]
    was_compared: bool  # Its summary counts its changes, so it had a ledger at some time.
    has_conversation: bool  # An agent can continue it.

    def store_path(self, home: Home) -> str:
        project = project_of(cast(TaskSettings, self.settings))
        return store_path(home, project or f"scratch {self.id}")


@dataclass
class Converter:
    home: Home
    warnings: list[str] = field(default_factory=list)
    _folder_trees: dict[str, Tree] = field(default_factory=dict)

    def convert(self, task: StoredTask, git: Git) -> Summary:
        """Changes `task.settings`, unless it raises."""
        settings, work = task.settings, self.home.worker(task.id, "work")
        is_in_place = settings["workspace"] == "in_place"
        summary = None
        if os.path.isdir(git.task_folder if is_in_place else work):
            summary = self._convert_files(task, git)
        has_log = summary is not None or (task.was_compared and not os.path.isdir(git.task_folder))

        # The first format took no snapshots, and its agents' follow-ups need a copy all the same.
        wants_copy = task.has_conversation and settings["options"].get("snapshot", True)
        if is_in_place and (has_log or wants_copy):
            settings["workspace"] = "copy"
            if (top := _top_of(settings)) != settings["cwd"]:
                settings["copied_top"] = top
                # The rest of the repository was out of the task's reach, unless it was asked for.
                settings["options"].setdefault("repo", False)
        elif settings["workspace"] == "scratch" and has_log:
            settings["logs_scratch"] = True
        elif "repository" in settings and not settings.pop("clone", None):
            # An agent finds its conversation by the path of its folder.
            settings["shown_at"] = work
        return summary or {}

    def _convert_files(self, task: StoredTask, git: Git) -> Summary | None:
        """None for a task whose changes were only listed."""
        settings, home = task.settings, self.home
        kind, cwd = settings["workspace"], settings["cwd"]
        if kind != "in_place" and not settings.get("own_cwd"):
            return None  # It ended before its folder was whole.
        if kind != "clone" and not old_store_path(home, task.store_path(home)).exists():
            return None
        if kind == "in_place":
            log = Log(cwd, _top_of(settings), applies_at_end=True)
        else:
            log = Log(*[settings.get("repository", cwd)] * 2)

        with open_store(task.store_path(home)) as store, closing(OldStore(home, store)) as old:
            copy = TaskCopy(TaskChanges(home, task.id, store, git, log), check_cancelled)
            copy.layout = Layout(log.top)
            try:
                ledger = old.ledger(task.id)
            except BoxError:
                is_plain = not (settings["profile"] or settings["options"].get("snapshot"))
                if kind != "clone" and is_plain and not task.was_compared:
                    return None
                raise
            history = History(copy.task, old, ledger or Ledger())
            if kind == "clone":
                _convert_clone(copy, history, settings)
            elif not history.ledger.has_changes_to_show:
                return None
            elif kind == "scratch":
                convert_scratch(copy, history)
            else:
                convert_in_place(
                    copy,
                    history,
                    with_repository=settings["options"].get("repo", False),
                    folder_trees=self._folder_trees,
                )
                if history.ledger.phase != "idle":
                    self.warnings.append(messages.END_WAS_NOT_SEEN(task=task.id, folder=cwd))
            give_log(home, task.id, log)
            if task.was_compared and history.ledger.phase == "idle":
                return review.whereabouts(copy.task)
            return review.summarise(copy.task)[0]


def _convert_clone(copy: TaskCopy, history: History, settings: dict[str, Any]) -> None:
    number, old, clone_settings = copy.task.id, history.old, settings.get("clone")
    first, latest = old.snapshot(f"base {number}"), old.snapshot(f"clone {number}")
    if clone_settings:
        if not first:
            raise BoxError("storage", messages.FIRST_SNAPSHOT_MISSING())
        parts = clone.read_parts(copy)
        copy.layout.pools = [clone_settings["pool"]]
        clone.share_dependencies(copy, clone_settings["views"])
    else:
        users = first_format.describe_users(copy)
        if not first:  # Format 2 read such a store only when the task was first used.
            history.ledger, first, latest = first_format.read_store(copy, users)
        parts = [first_format.move_git_out(copy, users)]
        copy.layout.inside = copy.folders.work
    clone.convert_clone(copy, history, parts, first, latest or first)


def _top_of(settings: dict[str, Any]) -> str:
    """A repository whose top is the home folder is never copied for the sake of a subfolder."""
    cwd: str = settings["cwd"]
    top: str = settings.get("project", cwd)
    is_home = within(os.path.realpath(os.path.expanduser("~")), top)
    return top if within(cwd, top) and not is_home else cwd
