"""Tells the clients that watch the whole supervisor that something has changed.

Changes are merged into one set for each client, so nothing queues up behind a slow one.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from ..common.repeatable_event import RepeatableEvent


@dataclass(eq=False)
class PendingChanges:
    pending: bool = True
    tasks: set[int] = field(default_factory=set)


class ChangeFeed:
    def __init__(self) -> None:
        self.updated = RepeatableEvent()
        self._readers: set[PendingChanges] = set()

    def progressed(self) -> None:
        for unsent in self._readers:
            unsent.pending = True
        self.updated.notify()

    def task_changed(self, task: int | None) -> None:
        if task is not None:
            for unsent in self._readers:
                unsent.tasks.add(task)
        self.progressed()

    @contextmanager
    def subscribe(self) -> Iterator[PendingChanges]:
        self._readers.add(unsent := PendingChanges())
        try:
            yield unsent
        finally:
            self._readers.remove(unsent)
