"""Runs a blocking call away from the window's thread."""

import contextlib
import threading
from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QObject, Signal, Slot

from agent_box_protocol.errors import BoxError

Done = Callable[[Any], object]
Failed = Callable[[BoxError], object]


class BackgroundCall(QObject):
    """Runs `work` on a new thread, then `done` or `failed` on `owner`'s, if that still exists."""

    _finished = Signal(object)

    def __init__(self, owner: QObject, work: Callable[[], Any], done: Done, failed: Failed) -> None:
        super().__init__(owner)
        self._done, self._failed = done, failed
        self._finished.connect(self._deliver)
        # A daemon thread, since closing the window must not wait for a terminal or for WSL.
        threading.Thread(target=self._run, args=(work,), name="background", daemon=True).start()

    def _run(self, work: Callable[[], Any]) -> None:
        try:
            outcome = work()
        except BoxError as error:
            outcome = error
        with contextlib.suppress(RuntimeError):  # the owner was deleted meanwhile
            self._finished.emit([outcome])

    @Slot(object)
    def _deliver(self, boxed: list[Any]) -> None:
        (outcome,) = boxed
        self.deleteLater()
        (self._failed if isinstance(outcome, BoxError) else self._done)(outcome)
