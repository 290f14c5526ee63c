"""The `sessions` table, over a connection from `opened`.

Three kinds of row share it, and each has its own judge of when it has ended:

- a supervised worker (it has a row in `workers`): the supervisor, for as long as that lives;
- an interactive launch (it has a status file): bwrap;
- any other row: whoever recorded it, or else `cleanup`.

The functions named here block, and take a sqlite3 connection. The supervisor awaits the same
queries from `endings` and `rows` on aiosqlite. Only the standard library is imported here.
"""

from . import endings, rows
from .blocking import blocking
from .connection import opened
from .earlier import import_earlier
from .rows import latest_cwd, record_launch, record_own_launch

cleanup = blocking(endings.cleanup)
close_if_ended = blocking(endings.close_if_ended)
list_sessions = blocking(rows.list_sessions)
open_launch = blocking(endings.open_launch)
record_exit = blocking(endings.record_exit)
running_sessions = blocking(endings.running_sessions)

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
