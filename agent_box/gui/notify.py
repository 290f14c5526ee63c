"""A desktop notification when a worker ends."""

import shutil
import sys
from functools import partial

from PySide6.QtCore import QObject, QProcess
from PySide6.QtWidgets import QApplication, QSystemTrayIcon, QWidget

from agent_box.text import gui as words
from agent_box.text.display.task_view import agent_name, state_label
from agent_box.text.landing import progress_lines
from agent_box.text.messages import for_window
from agent_box_protocol.objects import Task, Worker

from .model import formats
from .model.connection import ignore
from .model.review import hold_of
from .model.tasks import TaskModel

# Some notification servers read markup, and an agent writes file names and some titles.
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
        task_model.ended.connect(self._ended)

    def _ended(self, task_id: int) -> None:
        """A task's `worker` is not a check or a landing that has ended, so that is asked for."""
        task = self._task_model.tasks[task_id].task
        if (latest := task["workers"][-1]) == task["worker"]["id"]:
            self._announce(task, task["worker"])
        else:
            announce = partial(self._announce, task)
            self._task_model.connection.call(self, "worker.status", announce, ignore, id=latest)

    def _announce(self, task: Task, worker: Worker) -> None:
        if worker["state"] == "running":  # A follow-up has begun already.
            return
        title = formats.one_line(task["title"], 80).translate(MARKUP_LOOKALIKES)
        agent, state = agent_name(worker["agent_type"]), state_label(worker["state"])
        body = words.WORKER_ENDED(agent=agent, id=worker["id"], state=state)
        for line in filter(None, (*progress_lines(worker), for_window(hold_of(task)))):
            body += "\n" + formats.one_line(line, 400).translate(MARKUP_LOOKALIKES)
        QApplication.alert(self._window)
        if self._program:
            QProcess.startDetached(self._program, ["--app-name=agent-box", "--", title, body])
        elif self._tray:
            self._tray.showMessage(title, body)

    def _raise_window(self) -> None:
        self._window.showNormal()
        self._window.activateWindow()
