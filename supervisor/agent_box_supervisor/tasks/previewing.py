"""A preview: a command on a throwaway copy of a task, which follows the task's later changes.

Those are written through the sandbox's own mounts, so that its file watchers hear of them. The
preview may be rearranging its folder meanwhile, so no link is followed.
"""

import os
import stat
from collections.abc import Sequence
from contextlib import AsyncExitStack, suppress
from dataclasses import replace
from functools import partial

import anyio

from agent_box.core.agents.base import Command
from agent_box.core.host import beneath
from agent_box_protocol.errors import BoxError

from ..changes.entries import Entry
from ..changes.log import Tree
from ..changes.task import TaskChanges
from ..common.scopes import alongside
from ..requests import WorkerRequest
from ..workspace.logged import LoggedWorkspace
from ..workspace.throwaway import throwaway_copy
from .attended import Session
from .session_programs import Publishing, start_servers


async def preview(session: Session, task: LoggedWorkspace, argv: Sequence[str]) -> None:
    scripts = session.context.scripts(session.request.client_env)
    tree = await task.with_copy(scripts, lambda copy: copy.task.view.work)
    async with throwaway_copy(task, scripts, tree, with_leftovers=True) as copy:
        request = replace(session.request, workspace=copy)
        try:
            await start_servers(session, request)
            await _Following(session, request, task, tree).run(Command(argv))
        finally:
            await session.servers.stop()


class _Following(Publishing):
    def __init__(
        self, session: Session, request: WorkerRequest, task: LoggedWorkspace, shown: Tree
    ) -> None:
        super().__init__(session, request)
        self._task, self._shown = task, shown

    async def at_gate(self, init_pid: int, companions: AsyncExitStack) -> None:
        await super().at_gate(init_pid, companions)
        root = os.open(f"/proc/{init_pid}/root", os.O_PATH)
        companions.callback(os.close, root)
        follow = partial(self._follow, f"/proc/self/fd/{root}")
        await companions.enter_async_context(alongside(follow))

    async def _follow(self, root: str) -> None:
        feed, scripts = self.session.context.feed, self.session.context.scripts()
        with feed.subscribe() as news:
            while True:
                news.tasks.clear()
                # The thread must not outlast the descriptor in `root`.
                with anyio.CancelScope(shield=True), suppress(BoxError):
                    await self._task.with_copy(scripts, lambda copy: self._mirror(copy.task, root))
                while self._task.task not in news.tasks:
                    await feed.updated.wait()

    def _mirror(self, task: TaskChanges, root: str) -> None:
        changes = task.trees.compare(self._shown, task.view.work)
        folder = task.log.folder.lstrip("/")
        paths = {f"{folder}/{os.fsdecode(path)}": changes[path] for path in sorted(changes)}
        for path, it in reversed(paths.items()):
            if it.old and not (it.new and _kind(it.old) == _kind(it.new) != "link"):
                beneath.remove(root, path)
        for path, it in paths.items():
            if it.new and not it.new.is_unread:
                with suppress(OSError):  # The preview has ended, or has put something in the way.
                    _write(task, root, path, it.new)
        self._shown = task.view.work


def _kind(entry: Entry) -> str:
    return "folder" if entry.is_folder else "link" if stat.S_ISLNK(entry.mode) else "file"


def _write(task: TaskChanges, root: str, path: str, entry: Entry) -> None:
    if _kind(entry) == "file":
        with beneath.writing(root, path) as file:
            file.writelines(task.store.read(entry.blob))
            os.chmod(file.fileno(), stat.S_IMODE(entry.mode) & 0o777)
        return
    with beneath.entry_at(root, path) as at:
        if entry.is_folder:
            beneath.make_folder(at, 0o755)
        else:
            os.symlink(b"".join(task.store.read(entry.blob)), at)
