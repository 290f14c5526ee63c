"""The request that a worker be stopped."""

from dataclasses import dataclass

import anyio


@dataclass(frozen=True)
class Stop:
    """Why a worker is being killed. With no `cause`, the agent's own result decides its state."""

    cause: str | None
    by: str | None = None
    error: str | None = None


class Brake:
    """Every stop comes through `pull`: a cancel, the time limit, a shutdown. The first counts."""

    def __init__(self) -> None:
        self.stop: Stop | None = None
        self._scope = anyio.CancelScope()

    def pull(self, stop: Stop) -> None:
        self.stop = self.stop or stop
        self._scope.cancel()

    def until_pulled(self) -> anyio.CancelScope:
        """A scope for whatever a stop should cut short. Use one at a time."""
        self._scope = anyio.CancelScope()
        if self.stop:
            self._scope.cancel()
        return self._scope
