"""The window's batch. The jobs that have not started are a draft, and so outlast the window."""

from typing import Any

from PySide6.QtCore import QObject, QTimer, Signal

from agent_box.client.batch import Batch, Job
from agent_box.text.messages import batches
from agent_box_protocol.errors import BoxError

from .background import run_in_background
from .tasks import TaskModel

LOOK_EVERY_MS = 250


class BatchRun(QObject):
    changed = Signal()
    finished = Signal()

    def __init__(self, task_model: TaskModel) -> None:
        super().__init__(task_model)
        self._client, self._draft = task_model.connection.client, task_model.drafts.named("batch")
        self._batch: Batch | None = None
        self._earlier: list[str] = []  # what earlier batches left
        self.is_running = False
        self.problem: str | None = None
        self._timer = QTimer(self)
        self._timer.timeout.connect(self._look)

    @property
    def jobs(self) -> list[Job]:
        return self._batch.jobs if self._batch else []

    @property
    def not_started(self) -> list[str]:
        return list(self._draft.get("jobs", []))

    def start(self, prompts: list[str], params: dict[str, Any]) -> None:
        self._batch = batch = Batch(self._client, prompts, params)
        self._earlier, self.is_running, self.problem = self.not_started, True, None

        def ended(error: BoxError | None) -> None:
            self._timer.stop()
            self.is_running, self.problem = False, error.message if error else batch.ended_by
            self._look()
            self.finished.emit()

        run_in_background(self, batch.run, ended, ended)
        self._timer.start(LOOK_EVERY_MS)
        self._look()

    def stop(self) -> None:
        if self._batch:
            self._batch.stop()

    def leave(self) -> None:
        """Start no more jobs, and let those that run go on. The window is closing."""
        if self._batch and self.is_running:
            self._batch.ended_by = batches.STOPPED()
            self._look()

    def forget(self) -> None:
        self._batch, self.problem = None, None
        self._draft.set("jobs", [])
        self.changed.emit()

    def _look(self) -> None:
        waiting = self._earlier + [job.prompt for job in self.jobs if not job.worker]
        if waiting != self.not_started:
            self._draft.set("jobs", waiting)
        self.changed.emit()
