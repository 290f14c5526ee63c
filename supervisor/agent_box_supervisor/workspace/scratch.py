"""A task that works in a new, empty folder."""

import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from agent_box.core.sandbox import Spec
from agent_box.core.settings.home import storage_error

from ..changes.log import Log
from ..process.scripts import ScriptRunner
from .base import Workspace
from .copying.making import Prepared, make_scratch
from .logged import LoggedWorkspace


class Scratch(Workspace):
    """For a plain command, whose changes are only listed."""

    @property
    def folder(self) -> str | None:
        return self.settings["cwd"] if self.settings.get("own_cwd") else None

    async def prepare(
        self, task: int, scripts: ScriptRunner, *, for_agent: bool, sync: bool = False
    ) -> Prepared:
        self.task = task
        os.mkdir(work := self.home.worker(task, "work"))
        self.settings["cwd"], self.settings["own_cwd"] = work, True
        return Prepared()

    def shape(self, spec: Spec) -> Spec:
        return replace(spec, own_cwd=True)

    @contextmanager
    def rehearsal(self) -> Iterator[Callable[[str], str]]:
        workers = self.home.workers
        try:
            os.makedirs(workers, 0o700, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=workers, prefix=".explain-") as stand_in:
                self.settings["cwd"] = stand_in
                yield lambda text: text.replace(stand_in, os.path.join(workers, "ID", "work"))
        except OSError as error:
            raise storage_error(workers, error) from None


class LoggedScratch(Scratch, LoggedWorkspace):
    """For an agent, or a plain command that asks for a snapshot."""

    async def prepare(
        self, task: int, scripts: ScriptRunner, *, for_agent: bool, sync: bool = False
    ) -> Prepared:
        prepared = await super().prepare(task, scripts, for_agent=for_agent)
        work = self.folders.work
        await self.with_copy(scripts, make_scratch, Log(work, work), replaces=True)
        return prepared
