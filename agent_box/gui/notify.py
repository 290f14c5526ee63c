"""A desktop notification when a worker ends."""

import shutil
import sys

from PySide6.QtCore import QObject, QProcess
from PySide6.QtWidgets import QApplication, QSystemTrayIcon, QWidget

from agent_box.text import gui as words
from agent_box.text.display.task_view import agent_name

from .model import formats
from .model.tasks import TaskModel

# Some notification servers read markup, and an agent that delegates writes its task's title.
MARKUP_LOOKALIKES = str.maketrans("<>&", "‹›＆")


class DesktopNotifier(QObject):
    def __init__(self, window: QWidget, task_model: TaskModel) -> None:
        super().__init__(window)
        self._window, self._task_model = window, task_model
        # Linux desktops may have no tray, and Qt can notify only through one.
        self._program = None if sys.platform == "win32" else shutil.which("notify-send")
        self._tray: QSystemTrayIcon | None = None
        if not self._program and QSystemTrayIcon.isSystemTrayAvailable():
            self._tray = QSystemTrayIcon(window.windowIcon(), self)
            self._tray.activated.connect(self._raise_window)
            self._tray.messageClicked.connect(self._raise_window)
            self._tray.show()
        task_model.ended.connect(self._announce)

    def _announce(self, task_id: int) -> None:
        entry = self._task_model.tasks[task_id]
        worker = entry.task["worker"]
        title = formats.one_line(entry.task["title"], 80).translate(MARKUP_LOOKALIKES)
        agent = agent_name(worker["agent_type"])
        body = words.WORKER_ENDED(agent=agent, id=worker["id"], state=entry.view().label)
        QApplication.alert(self._window)
        if self._program:
            QProcess.startDetached(self._program, ["--app-name=agent-box", "--", title, body])
        elif self._tray:
            self._tray.showMessage(title, body)

    def _raise_window(self) -> None:
        self._window.showNormal()
        self._window.activateWindow()
