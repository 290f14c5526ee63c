"""A task that works in a new, empty folder."""

import os

from ..process.scripts import ScriptRunner
from .base import OwnFolder


class Scratch(OwnFolder):
    async def create(self, task: int, scripts: ScriptRunner) -> list[str]:
        os.mkdir(work := self.home.worker(task, "work"))
        self._made(task, work)
        return []
