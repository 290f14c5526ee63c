"""Runs a blocking call away from the window's thread."""

import contextlib
import itertools
import threading
from collections.abc import Callable
from functools import cache
from typing import Any

from PySide6.QtCore import QObject, Signal, Slot
from shiboken6 import isValid

from agent_box_protocol.errors import BoxError

Done = Callable[[Any], object]
Failed = Callable[[BoxError], object]


def run_in_background(owner: QObject, work: Callable[[], Any], done: Done, failed: Failed) -> None:
    """Run `work` on a new thread, then `done` or `failed` on this one, if `owner` still exists."""
    _dispatcher().start(owner, work, done, failed)


class _Dispatcher(QObject):
    """Brings results back to the window's thread.

    One of these serves every call, and lasts as long as the process. It must not belong to a
    widget, because Qt crashes if one thread emits an object's signal while another deletes it.
    """

    _finished = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self._ids = itertools.count()
        self._pending: dict[int, tuple[QObject, Done, Failed]] = {}
        self._finished.connect(self._deliver)

    def start(self, owner: QObject, work: Callable[[], Any], done: Done, failed: Failed) -> None:
        number = next(self._ids)
        self._pending[number] = owner, done, failed
        # A daemon thread, since closing the window must not wait for a terminal or for WSL.
        threading.Thread(
            target=self._run, args=(number, work), name="background", daemon=True
        ).start()

    def _run(self, number: int, work: Callable[[], Any]) -> None:
        try:
            outcome = work()
        except BoxError as error:
            outcome = error
        with contextlib.suppress(RuntimeError):  # Qt has shut down, as the process is exiting.
            self._finished.emit([number, outcome])

    @Slot(object)
    def _deliver(self, result: list[Any]) -> None:
        number, outcome = result
        owner, done, failed = self._pending.pop(number)
        if isValid(owner):
            (failed if isinstance(outcome, BoxError) else done)(outcome)


@cache
def _dispatcher() -> _Dispatcher:
    return _Dispatcher()
