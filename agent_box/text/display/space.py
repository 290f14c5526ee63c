"""Amounts of disk space, and the names of what holds it."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from agent_box_protocol.methods import Pruned, SharedSpace


def size(count: float) -> str:
    for unit in ("B", "KiB", "MiB", "GiB"):
        if count < 1024 or unit == "GiB":
            break
        count /= 1024
    return f"{round(count, 1):g} {unit}"


def shared_spaces(found: Pruned) -> list[tuple[str, SharedSpace]]:
    from ..prune import SHARED

    kinds = {
        "copies": found["copies"],
        "pools": found["pools"],
        "stores": found["stores"],
        "trash": found["trash"],
    }
    return [
        (SHARED[kind](folder=it["folder"] or it["path"]), it)
        for kind, spaces in kinds.items()
        for it in spaces
    ]
