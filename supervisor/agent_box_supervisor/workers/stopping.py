"""The one cancel scope and the one deadline that cover all of a worker's steps."""

from dataclasses import dataclass

import anyio

from agent_box.text.display.task_view import duration
from agent_box.text.messages import running


@dataclass(frozen=True)
class Stop:
    """Why a worker is being killed. `cause` is one of those in the table of states."""

    cause: str
    by: str | None = None
    error: str | None = None


class Stopper:
    """Every stop cancels `scope`: a cancel, a shutdown, the time limit. The first one counts."""

    def __init__(self, timeout_ms: int) -> None:
        self.deadline = anyio.current_time() + timeout_ms / 1000
        self.scope = anyio.CancelScope(deadline=self.deadline)
        self._timeout_ms = timeout_ms
        self._requested: Stop | None = None

    def request(self, stop: Stop) -> None:
        if not self.scope.cancel_called:
            self._requested = stop
            self.scope.cancel()

    @property
    def reason(self) -> Stop | None:
        if self._requested or not self.scope.cancel_called:
            return self._requested
        error = running.TIME_LIMIT_REACHED(limit=duration(self._timeout_ms))
        return Stop("time_limit", "time limit", error)
