"""Numbers whose work is under way in the background, for others to wait on."""

from collections.abc import Iterator
from contextlib import contextmanager

import anyio


class Unsettled:
    def __init__(self) -> None:
        self._events: dict[int, anyio.Event] = {}

    @contextmanager
    def during(self, number: int) -> Iterator[None]:
        self._events[number] = event = anyio.Event()
        try:
            yield
        finally:
            event.set()
            if self._events.get(number) is event:
                del self._events[number]

    async def wait(self, number: int | None) -> bool:
        """Whether there was anything to wait for."""
        if event := self._events.get(number or 0):
            await event.wait()
        return event is not None
