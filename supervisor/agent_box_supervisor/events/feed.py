"""Tells the clients that watch the whole supervisor that something has changed.

Changes are merged into one set for each client, so nothing queues up behind a slow one.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from ..common.notifier import Notifier


@dataclass(eq=False)
class News:
    pending: bool = True
    tasks: set[int] = field(default_factory=set)


class Feed:
    def __init__(self) -> None:
        self.notifier = Notifier()
        self._readers: set[News] = set()

    def progressed(self) -> None:
        for news in self._readers:
            news.pending = True
        self.notifier.notify()

    def task_changed(self, task: int | None) -> None:
        if task is not None:
            for news in self._readers:
                news.tasks.add(task)
        self.progressed()

    @contextmanager
    def subscribe(self) -> Iterator[News]:
        self._readers.add(news := News())
        try:
            yield news
        finally:
            self._readers.remove(news)
