"""The errors, warnings and notices in the wire's objects, worded for the command line."""

from __future__ import annotations

from agent_box.text.messages import for_terminal
from agent_box_protocol.messages import message_at, warnings_of

from .output import note

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any


def worded_at(holder: Mapping[str, Any], key: str) -> str:
    """The message under `key`, in the user's language. It is empty for null."""
    return for_terminal(message_at(holder, key))


def worded_warnings(holder: Mapping[str, Any]) -> list[str]:
    return [for_terminal(warning) for warning in warnings_of(holder)]


def note_warning(message: str) -> None:
    """Print a warning of code that runs in this process, such as a launch."""
    note(for_terminal(message), "yellow")
