"""Asks the supervisor which tasks match a search. Only it has their whole conversations."""

from PySide6.QtCore import QObject, QTimer, Signal

from agent_box_protocol.methods import Tasks

from .connection import ignore
from .tasks import PAGE_SIZE, TaskModel

ASK_AFTER_MS = 200
MAX_CHARS = 1000


class TaskSearch(QObject):
    found = Signal()

    def __init__(self, parent: QObject, task_model: TaskModel) -> None:
        super().__init__(parent)
        self._task_model, self._text = task_model, ""
        self.matches: set[int] = set()  # among open and closed tasks alike
        self.is_complete = True
        self._timer = QTimer(self)
        self._timer.setSingleShot(True)
        self._timer.timeout.connect(self._ask)
        for news in (task_model.connection.opened, task_model.ended):
            news.connect(lambda *_: self._timer.start(ASK_AFTER_MS))

    def set(self, text: str) -> None:
        if (text := text.strip()[:MAX_CHARS]) != self._text:
            self._text, self.matches, self.is_complete = text, set(), not text
            self._timer.start(ASK_AFTER_MS)

    def _ask(self, **where: int) -> None:
        text, model = self._text, self._task_model

        def answered(page: Tasks) -> None:
            if text == self._text:
                model.put_page([it for it in page["tasks"] if it["id"] not in model.tasks])
                self.matches |= {task["id"] for task in page["tasks"]}
                self.is_complete = not page["more"]
                self.found.emit()
                if page["more"]:
                    self._ask(before=page["tasks"][-1]["id"])

        if text:
            params = {"search": text, "state": "all", "limit": PAGE_SIZE, **where}
            model.connection.call(self, "task.list", answered, ignore, **params)
