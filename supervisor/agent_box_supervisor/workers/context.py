"""What every part of a running supervisor shares."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from anyio.abc import TaskGroup

from agent_box.core.settings.config import Config
from agent_box.core.settings.home import Home

from ..common.locks import Locks
from ..events.feed import ChangeFeed
from ..process.process_tree import Spawner
from ..process.scripts import ScriptRunner
from ..store.connection import Store


@dataclass
class Context:
    home: Home
    config: Config  # read again at each start
    store: Store
    spawner: Spawner
    tasks: TaskGroup  # lives as long as the supervisor
    feed: ChangeFeed = field(default_factory=ChangeFeed)
    locks: Locks = field(default_factory=Locks)

    def scripts(self, client_env: Mapping[str, str] | None = None) -> ScriptRunner:
        return ScriptRunner(self.home, self.config, self.spawner, client_env or {})
