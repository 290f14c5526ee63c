"""A task that runs for as long as a block does."""

from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import asynccontextmanager
from typing import Any

import anyio


@asynccontextmanager
async def alongside(work: Callable[[], Coroutine[Any, Any, Any]]) -> AsyncIterator[None]:
    """`work` is cancelled when the block ends. The block's error is not wrapped in a group."""
    failure = None
    async with anyio.create_task_group() as group:
        group.start_soon(work)
        try:
            yield
        except Exception as error:
            failure = error
        group.cancel_scope.cancel()
    if failure:
        raise failure
