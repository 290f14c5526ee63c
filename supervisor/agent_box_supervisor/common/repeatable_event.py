"""Like an event, but it can be set any number of times."""

import anyio


class RepeatableEvent:
    """Wakes whoever is waiting now. Check your condition, then wait, with no await in between."""

    def __init__(self) -> None:
        self._next: anyio.Event | None = None

    def notify(self) -> None:
        if self._next is not None:
            self._next.set()
            self._next = None

    async def wait(self) -> None:
        if self._next is None:
            self._next = anyio.Event()
        await self._next.wait()
