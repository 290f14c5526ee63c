"""A desktop notification when a worker ends."""

import shutil
import sys

from PySide6.QtCore import QObject, QProcess
from PySide6.QtWidgets import QApplication, QSystemTrayIcon, QWidget

from agent_box.text import gui as words
from agent_box.text.display.task_view import agent_name

from .model import formats
from .model.tasks import Board

# Some notification servers read markup, and an agent that delegates writes its task's title.
INERT = str.maketrans("<>&", "‹›＆")


class Notifier(QObject):
    def __init__(self, window: QWidget, board: Board) -> None:
        super().__init__(window)
        self._window, self._board = window, board
        # Linux desktops may have no tray, and Qt can notify only through one.
        self._program = None if sys.platform == "win32" else shutil.which("notify-send")
        self._tray: QSystemTrayIcon | None = None
        if not self._program and QSystemTrayIcon.isSystemTrayAvailable():
            self._tray = QSystemTrayIcon(window.windowIcon(), self)
            self._tray.activated.connect(self._come_forward)
            self._tray.messageClicked.connect(self._come_forward)
            self._tray.show()
        board.ended.connect(self._announce)

    def _announce(self, task_id: int) -> None:
        known = self._board.tasks[task_id]
        worker = known.task["worker"]
        title = formats.one_line(known.task["title"], 80).translate(INERT)
        agent = agent_name(worker["agent_type"])
        body = words.WORKER_ENDED(agent=agent, id=worker["id"], state=known.view().label)
        QApplication.alert(self._window)
        if self._program:
            QProcess.startDetached(self._program, ["--app-name=agent-box", "--", title, body])
        elif self._tray:
            self._tray.showMessage(title, body)

    def _come_forward(self) -> None:
        self._window.showNormal()
        self._window.activateWindow()
