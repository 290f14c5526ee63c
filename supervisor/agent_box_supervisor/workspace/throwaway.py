"""A throwaway copy of a task, for running something on files that the task does not have.

It lies in the trash from the start, so the next supervisor removes it after a crash.
"""

import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, replace

import anyio

from agent_box.core.launch.task_home import OWN_FOLDER
from agent_box.core.sandbox import Spec
from agent_box_protocol.errors import BoxError

from ..changes.log import Tree
from ..common.threads import in_thread
from ..process.scripts import ScriptRunner
from .base import Phase, Workspace
from .copying.layout import CopyFolders
from .copying.second_copy import keep_warm, make_second_copy
from .copying.task_copy import TaskCopy
from .logged import LoggedWorkspace
from .mounting import with_all_writable, with_copy_mounted
from .trash import discard, starting_place

REMOVAL_SECONDS = 1  # A stop waits this long, and then the removal goes on by itself.


@dataclass
class Throwaway(Workspace):
    """A step runs in it when its request is `replace(request, workspace=throwaway)`."""

    place: str = ""  # laid out like a task's folder, with a home and a /tmp of its own
    cwd: str = ""

    @property
    def folder(self) -> str:
        return self.settings["cwd"]

    @property
    def inside_path(self) -> str:
        return self.cwd

    @property
    def folders(self) -> CopyFolders:
        return CopyFolders(self.place)

    def shape(self, spec: Spec) -> Spec:
        spec = replace(spec, own_folder=f"{self.place}/{OWN_FOLDER}")
        return with_all_writable(with_copy_mounted(spec, self.folders, self.cwd))

    async def enter(self, phase: Phase, worker: int, scripts: ScriptRunner) -> list[str]:
        return []


@asynccontextmanager
async def throwaway_copy(
    workspace: LoggedWorkspace,
    scripts: ScriptRunner,
    tree: Tree | None,
    *,
    with_leftovers: bool,
    with_commits: bool = True,
) -> AsyncIterator[Throwaway]:
    """A copy whose visible files are `tree`. Nothing done in it reaches the task.

    `tree` must be committed in the task's store. With none, they are the user's, of the whole
    repository. All else is as the user has it now, with an empty
    home. `with_leftovers` adds what the task would leave behind: its changes to ignored files, its
    home and its /tmp. Git's hooks and settings are always the user's, and so are `HEAD` and the
    index unless it is `with_commits`. No sandbox may outlast the block. Raises `BoxError`.
    """
    home, settings = workspace.home, workspace.settings
    made = Throwaway(home, workspace.config, settings, workspace.task, place=starting_place(home))
    # A cancel abandons a thread, so the removal must wait for it.
    in_use = threading.Lock()

    def make(copy: TaskCopy) -> None:
        with in_use:
            copy.keep_going()
            below = workspace.inside_path.removeprefix(copy.layout.inside)
            made.cwd = copy.task.log.top + below
            make_second_copy(
                copy,
                made.place,
                tree,
                with_leftovers=with_leftovers,
                with_commits=with_commits,
                with_secrets=settings["options"].get("secrets", False),
            )

    def pass_on(copy: TaskCopy) -> None:
        with in_use:
            copy.keep_going()
            keep_warm(copy, made.place)

    def remove() -> None:
        with in_use, suppress(BoxError):  # `prune` removes what is left.
            discard(home, made.place)

    try:
        await workspace.with_copy(scripts, make)
        yield made
        with suppress(BoxError):  # A warm copy only saves time.
            await workspace.with_copy(scripts, pass_on)
    finally:
        with anyio.move_on_after(REMOVAL_SECONDS, shield=True):
            await in_thread(remove)
