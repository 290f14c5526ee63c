"""Tries a profile on a tiny job, in an empty folder."""

from collections.abc import Callable

from PySide6.QtCore import QObject

from agent_box.text import gui_review as words
from agent_box.text.display.task_view import state_label
from agent_box_protocol.errors import BoxError
from agent_box_protocol.messages import message_at
from agent_box_protocol.objects import Worker

from .connection import ignore
from .starting import WorkerStarter
from .tasks import TaskModel

TIMEOUT_MS = 90_000


class ProfileTest(QObject):
    def __init__(
        self, parent: QObject, task_model: TaskModel, show: Callable[[str, str], object]
    ) -> None:
        """`show` gets each message and its tone, which is `good` only if the model answered."""
        super().__init__(parent)
        self._connection, self._show = task_model.connection, show
        self._is_running = False
        self._worker_starter = WorkerStarter(self, task_model, self._started, self._failed)

    def start(self, name: str) -> None:
        if not self._is_running:
            self._is_running = True
            self._show(words.TESTING(), "muted")
            limit = min(
                TIMEOUT_MS,
                self._connection.hello["job_max_ms"] if self._connection.hello else TIMEOUT_MS,
            )
            job = {"profile": name, "prompt": words.TEST_PROMPT(), "timeout_ms": limit}
            self._worker_starter.start("worker.run", **job, scratch=True, snapshot=False)

    def _started(self, worker: Worker) -> None:
        def lost(error: BoxError) -> None:
            self._failed(error.message)

        self._connection.call(self, "worker.wait", self._ended, lost, id=worker["id"])

    def _ended(self, worker: Worker) -> None:
        self._connection.call(self, "task.close", ignore, ignore, id=worker["id"], by="gui")
        if worker["state"] == "done":
            self._is_running = False
            self._show(words.TEST_PASSED(name=worker["profile"]), "good")
        else:
            self._failed(message_at(worker, "error") or state_label(worker["state"]))

    def _failed(self, problem: str) -> None:
        self._is_running = False
        self._show(problem, "bad")
