"""Blocking work, off the event loop."""

import math
from collections.abc import Callable
from typing import TypeVar

import anyio.to_thread

T = TypeVar("T")


async def in_thread(work: Callable[[], T]) -> T:
    """The thread is abandoned on cancellation, because a hung drive must not hold up a stop."""
    return await anyio.to_thread.run_sync(work, abandon_on_cancel=True)


async def in_own_thread(work: Callable[[], T]) -> T:
    """For work that waits for other threads, and so must not use up the limit that those share."""
    unlimited = anyio.CapacityLimiter(math.inf)
    return await anyio.to_thread.run_sync(work, abandon_on_cancel=True, limiter=unlimited)
