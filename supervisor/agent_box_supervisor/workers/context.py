"""What every part of a running supervisor shares."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import anyio
from anyio.abc import TaskGroup

from agent_box.core.settings.config import Config
from agent_box.core.settings.home import Home

from ..common.locks import Locks
from ..common.unsettled import Unsettled
from ..events.feed import ChangeFeed
from ..process.process_tree import Spawner
from ..process.scripts import ScriptRunner
from ..store.connection import Store


@dataclass
class Attended:
    """A shell or a preview that runs now. Cancelling its scope is the one way to stop it."""

    task: int | None
    stopped_by: str | None = None
    scope: anyio.CancelScope = field(default_factory=anyio.CancelScope)
    ended: anyio.Event = field(default_factory=anyio.Event)  # No process is left.

    def stop(self, by: str) -> bool:
        """Whether this is the first stop."""
        is_first, self.stopped_by = not self.stopped_by, self.stopped_by or by
        self.scope.cancel()
        return is_first


@dataclass
class Context:
    home: Home
    config: Config  # read again at each start
    store: Store
    spawner: Spawner
    tasks: TaskGroup  # lives as long as the supervisor
    feed: ChangeFeed = field(default_factory=ChangeFeed)
    locks: Locks = field(default_factory=Locks)
    # Tasks with changes that no live worker will apply or hold. A request for one waits its turn.
    catching_up: Unsettled = field(default_factory=Unsettled)  # after a crash
    in_terminal: Unsettled = field(default_factory=Unsettled)
    # Tasks whose folder stands ready for a terminal, each with its client's PATH, umask and so on.
    readied: dict[int, Mapping[str, str]] = field(default_factory=dict)
    stops_under_way: int = 0  # A worker that floods its output gives way to these.
    # For each task that waits on a branch, the state of the user's refs at the last look.
    merge_stamps: dict[int, int] = field(default_factory=dict)
    attended: dict[int, Attended] = field(default_factory=dict)  # by their sessions' ids

    def scripts(self, client_env: Mapping[str, str] | None = None) -> ScriptRunner:
        return ScriptRunner(self.home, self.config, self.spawner, client_env or {})
