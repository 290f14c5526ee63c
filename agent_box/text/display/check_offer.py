"""The offer of a check, to a project that has none and whose test command is evident."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from agent_box_protocol.objects import Task


def line_to_set(task: Task) -> str:
    """The line for `.agent-box.toml`. A suggestion is our own text, and never needs escaping."""
    return f'check = "{task["suggested_check"]}"'
