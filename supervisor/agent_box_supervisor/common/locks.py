"""A lock for each name, kept only while someone holds or wants it."""

from collections.abc import AsyncIterator, Hashable
from contextlib import asynccontextmanager
from weakref import WeakValueDictionary

import anyio


class Locks:
    def __init__(self) -> None:
        self._locks: WeakValueDictionary[Hashable, anyio.Lock] = WeakValueDictionary()

    @asynccontextmanager
    async def hold(self, *name: Hashable) -> AsyncIterator[None]:
        lock = self._locks.setdefault(name, anyio.Lock(fast_acquire=True))
        async with lock:
            yield

    async def hold_until(
        self, name: Hashable, held: anyio.Event, done: anyio.Event, most_seconds: float
    ) -> None:
        """Hold a lock on behalf of another task, which waits for `held` and later sets `done`."""
        async with self.hold(name):
            held.set()
            with anyio.move_on_after(most_seconds):
                await done.wait()
