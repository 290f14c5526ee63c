"""What every part of a running supervisor shares."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeVar

import anyio.to_thread
from anyio.abc import TaskGroup

from agent_box.settings.config import Config
from agent_box.settings.home import Home

from ..common.locks import Locks
from ..events.feed import Feed
from ..process.process_tree import Spawner
from ..store.connection import Store

T = TypeVar("T")


@dataclass
class Context:
    home: Home
    config: Config  # read again at each start
    store: Store
    spawner: Spawner
    tasks: TaskGroup  # lives as long as the supervisor
    feed: Feed = field(default_factory=Feed)
    locks: Locks = field(default_factory=Locks)


async def in_thread(work: Callable[[], T]) -> T:
    """Blocking work that is abandoned on cancellation: a hung drive must not hold up a stop."""
    return await anyio.to_thread.run_sync(work, abandon_on_cancel=True)
