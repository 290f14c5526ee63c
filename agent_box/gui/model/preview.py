"""A server on a throwaway copy of a task. It has a connection of its own, and ends with that."""

from PySide6.QtCore import QObject, Signal

from agent_box_protocol.errors import BoxError
from agent_box_protocol.messages import message_at
from agent_box_protocol.methods import SessionEnd
from agent_box_protocol.objects import SessionEvent

from .connection import Connection
from .starting import call_with_env
from .tasks import TaskModel

KEPT_CHARS = 2000
KEPT_NOTES = 3


class Preview(QObject):
    changed = Signal()
    needs_command = Signal()  # the project names none

    def __init__(self, task_model: TaskModel, task_id: int) -> None:
        super().__init__(task_model)
        self._task_model, self._task_id = task_model, task_id
        self._connection: Connection | None = None
        self._forget()
        task_model.changed.connect(self._stop_if_closed)

    @property
    def is_running(self) -> bool:
        return self._connection is not None

    def start(self, command: str = "") -> None:
        """With no `command`, the project's own is run."""
        self.stop()
        self._connection = connection = Connection(self, self._task_model.connection.via)
        params = {"id": self._task_id, **({"argv": ["/bin/sh", "-c", command]} if command else {})}

        def ask() -> None:
            call_with_env(connection, self, "task.preview", self._ended, self._failed, **params)

        def notice_loss() -> None:
            if connection.state in ("lost", "off"):
                self._failed(BoxError("unreachable", connection.problem))

        connection.opened.connect(ask)
        connection.changed.connect(notice_loss)
        connection.session_event.connect(self._take)
        connection.start()
        self.changed.emit()

    def stop(self) -> None:
        self._disconnect()
        self._forget()
        self.changed.emit()

    def _forget(self) -> None:
        self.urls: list[str] = []
        self.notes: list[str] = []
        self.output = ""
        self.end: SessionEnd | BoxError | None = None

    def _disconnect(self) -> None:
        if connection := self._connection:
            self._connection = None
            connection.blockSignals(True)
            connection.close()
            connection.deleteLater()

    def _stop_if_closed(self, task_id: int) -> None:
        is_ours = task_id == self._task_id and self.is_running
        if is_ours and not self._task_model.tasks[task_id].current:
            self.stop()

    def _take(self, event: SessionEvent) -> None:
        if event["kind"] == "output":
            self.output = (self.output + event["text"])[-KEPT_CHARS:]
            return
        if event["kind"] == "port" and event["url"] not in self.urls:
            self.urls.append(event["url"])
        elif "text" in event:
            self.notes = [*self.notes, message_at(event, "text")][-KEPT_NOTES:]
        self.changed.emit()

    def _ended(self, end: SessionEnd | BoxError) -> None:
        if self.is_running:
            self._disconnect()
            self.urls, self.end = [], end
            self.changed.emit()

    def _failed(self, error: BoxError) -> None:
        if error.data.get("reason") == "no_command":
            self.stop()
            self.needs_command.emit()
        else:
            self._ended(error)


def preview_of(task_model: TaskModel, task_id: int) -> Preview:
    """A preview goes on while its task's page is not shown."""
    if (found := task_model.findChild(Preview, str(task_id))) is None:
        found = Preview(task_model, task_id)
        found.setObjectName(str(task_id))
    return found
