"""Opens a task in a terminal window: its agent's own interface, or a shell."""

from collections.abc import Callable

from PySide6.QtCore import QObject

from agent_box_protocol.errors import BoxError
from agent_box_protocol.messages import warnings_of

from ..model import terminal
from ..model.background import run_in_background
from ..model.connection import Connection, ignore
from ..model.starting import window_env


class TerminalOpener(QObject):
    def __init__(
        self,
        parent: QObject,
        connection: Connection,
        task_id: int,
        tell: Callable[[list[str], str], object],
    ) -> None:
        super().__init__(parent)
        self._connection, self._task_id, self._tell = connection, task_id, tell
        self.busy = False

    def open(self, command: str) -> None:
        """`command` is `open` or `shell`."""
        client, env, number = self._connection.client, window_env(self._connection), self._task_id
        by_hand, is_agent = terminal.command_line(command, str(number)), command == "open"

        def prepare() -> tuple[list[str], Callable[[], int]]:
            terminal.require_local_supervisor(by_hand)
            # Ask first, because the terminal would close on a refusal before it could be read.
            # This also makes the task's copy, so its warnings come here and not to the terminal.
            opening = client.call("task.open", id=number, client_env=env) if is_agent else None
            process = terminal.open_terminal(command, str(number), by_hand=by_hand)
            return warnings_of(opening) if opening else [], process.wait

        def prepared(result: tuple[list[str], Callable[[], int]]) -> None:
            warnings, wait = result
            self.busy = False
            self._tell(warnings, "warn")
            run_in_background(self, wait, ignore, ignore)

        def refused(error: BoxError) -> None:
            self.busy = False
            self._tell([error.message], "bad")

        if not self.busy:
            self.busy = True
            self._tell([], "warn")
            run_in_background(self, prepare, prepared, refused)
