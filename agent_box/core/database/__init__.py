"""The `sessions` table, over a connection from `database.connect`.

Three kinds of row share it, and each has its own judge of when it has ended:

- a supervised worker (it has a row in `workers`): the supervisor, for as long as that lives;
- an interactive launch (it has a status file): bwrap;
- any other row: whoever recorded it, or else `cleanup`.

Only the standard library is imported here.
"""

from .connection import opened
from .earlier import import_earlier
from .endings import cleanup, close_if_ended, open_launch, record_exit, running_sessions
from .rows import latest_cwd, list_sessions, record_launch, record_own_launch

__all__ = [
    "cleanup",
    "close_if_ended",
    "import_earlier",
    "latest_cwd",
    "list_sessions",
    "open_launch",
    "opened",
    "record_exit",
    "record_launch",
    "record_own_launch",
    "running_sessions",
]
