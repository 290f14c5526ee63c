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
        self.is_applying = False

    def request(self, stop: Stop) -> None:
        if not self.scope.cancel_called:
            self._requested = stop
            self.scope.cancel()

    def begin_applying(self) -> bool:
        """False if a stop came first. Otherwise any later stop is too late to hold the changes."""
        self.is_applying = not self.is_final
        return self.is_applying

    @property
    def is_final(self) -> bool:
        """Whether the worker is over, even if its steps all ended before the stop came."""
        is_stopped = self.scope.cancel_called and not self.is_applying
        return is_stopped or anyio.current_time() >= self.deadline

    @property
    def reason(self) -> Stop | None:
        if self._requested or not self.scope.cancel_called:
            return self._requested
        error = running.TIME_LIMIT_REACHED(limit=duration(self._timeout_ms))
        return Stop("time_limit", "time limit", error)
