"""A task of an older stored format that could not be converted. Nothing may touch its files."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from agent_box.text.messages import converting as messages
from agent_box_protocol.errors import BoxError
from agent_box_protocol.messages import with_code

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
        stored: Mapping[str, Any] = self.settings
        reason = with_code(stored["unconverted"], stored.get("unconverted_message"))
        folder = self.home.worker(self.task or 0)
        return messages.NOT_CONVERTED(task=self.task, reason=reason, folder=folder)
