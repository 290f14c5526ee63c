"""`status` for a supervisor of another build, whose workers may lack keys that this one needs.

The table here reads only `id`, `state` and `title`, which every release sends. `cancel` and
`shutdown` need as little, so a user can see and stop the workers of any build.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import msgspec

from agent_box_protocol.objects import Task, Worker

from .describe import headers
from .output import print_table


def is_complete(workers: Sequence[Worker], task: Task | None = None) -> bool:
    """Whether these have every key that this build requires, each with the expected type."""
    try:
        msgspec.convert((workers, task), tuple[list[Worker], Task | None])
    except msgspec.ValidationError:
        return False
    return True


def print_core(workers: Sequence[Mapping[str, Any]]) -> None:
    rows: list[list[object]] = [[f"#{it['id']}", it["state"], it["title"]] for it in workers]
    print_table(headers("id", "state", "task"), rows)
