"""Starts a first worker or a follow-up, and says why one could not start."""

import sys
import uuid
from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QObject

from agent_box.core.settings.client_env import own_env, whole_env
from agent_box.text import gui as words
from agent_box.text.display.task_view import agent_name
from agent_box_protocol.errors import BoxError

from . import formats
from .background import Done, Failed
from .connection import Connection
from .tasks import TaskModel


def window_env(connection: Connection, *, commits: bool = False) -> dict[str, str]:
    """The environment to send with a request. It is empty if the supervisor runs elsewhere."""
    if sys.platform == "win32" or connection.via:
        return {}
    return whole_env() if commits else own_env()


def call_with_env(
    connection: Connection, owner: QObject, method: str, done: Done, failed: Failed, **params: Any
) -> dict[str, str]:
    """Send a request that looks for programs, with the window's environment.

    Returns that environment. By the time of the answer, it is the one that was sent last.
    """
    env = window_env(connection, commits=method == "task.land")

    def refused(error: BoxError) -> None:
        # A desktop menu starts the window with a minimal PATH. Try again without it, so that the
        # supervisor uses the profile's PATH or the login shell's.
        if "program" in error.data and "PATH" in env:
            del env["PATH"]
            connection.call(owner, method, done, failed, **params, client_env=env)
        else:
            failed(error)

    connection.call(owner, method, done, refused, **params, client_env=env)
    return env


class WorkerStarter(QObject):
    """Sends one request at a time.

    A request that got no answer keeps its key, so sending it again cannot start a second worker.
    """

    def __init__(
        self,
        parent: QObject,
        task_model: TaskModel,
        started: Callable[[Any], object],
        refused: Callable[[str], object],
    ) -> None:
        super().__init__(parent)
        self._task_model, self._started, self._refused = task_model, started, refused
        self.busy = False
        self._request: object = None
        self._key = ""

    def start(self, method: str, **params: Any) -> None:
        if self.busy:
            return
        if self._request != (method, params):
            self._request, self._key = (method, params), uuid.uuid4().hex
        self.busy = True

        def done(answer: Any) -> None:
            self.busy, self._request = False, None
            for worker in answer.get("workers", [answer]):
                self._task_model.fetch(worker["task"])
            self._started(answer)

        def failed(error: BoxError) -> None:
            self.busy = False
            if error.kind != "unreachable":
                self._request = None
            self._refused(self._explain(error))

        connection = self._task_model.connection
        call_with_env(connection, self, method, done, failed, **params, key=self._key, by="gui")

    def _explain(self, error: BoxError) -> str:
        if error.kind != "busy" or not error.data.get("running"):
            return error.message
        names = {
            worker["id"]: f"{agent_name(worker['agent_type'])} #{worker['id']}: "
            + formats.one_line(worker["title"] or "", 70)
            for worker in self._task_model.running()
        }
        lines = [names.get(number, f"#{number}") for number in error.data["running"]]
        return "\n".join((words.AT_LIMIT(), *lines))
