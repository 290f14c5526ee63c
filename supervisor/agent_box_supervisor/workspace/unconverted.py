"""A task of an older stored format that could not be converted. Nothing may touch its files."""

from collections.abc import Callable
from typing import TypeVar

from agent_box.text.messages import converting as messages
from agent_box_protocol.errors import BoxError
from agent_box_protocol.messages import message_at

from ..process.scripts import ScriptRunner
from .base import Workspace
from .copying.making import Prepared
from .copying.task_copy import TaskCopy

T = TypeVar("T")


class Unconverted(Workspace):
    @property
    def folder(self) -> str:
        return self.settings["cwd"]

    @property
    def needs_preparing(self) -> bool:
        return True

    @property
    def destination(self) -> str:
        return self.settings.get("repository", self.folder)

    async def check(self, scripts: ScriptRunner) -> None:
        raise BoxError("storage", self._refusal())

    async def prepare(
        self, task: int, scripts: ScriptRunner, *, for_agent: bool, sync: bool = False
    ) -> Prepared:
        raise BoxError("storage", self._refusal())

    async def review(
        self, scripts: ScriptRunner, work: Callable[[TaskCopy], T], *, running: bool = False
    ) -> T:
        raise BoxError("storage", self._refusal())

    async def why_unapplied(self, scripts: ScriptRunner) -> str:
        return self._refusal()

    def _refusal(self) -> str:
        reason, folder = message_at(self.settings, "unconverted"), self.home.worker(self.task or 0)
        return messages.NOT_CONVERTED(task=self.task, reason=reason, folder=folder)
