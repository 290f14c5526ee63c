"""Messages for people. On the wire each has its English text, and beside that a code and arguments.

A front end words a message from its code, in its own language and with its own controls. Text that
has no code, such as an agent's own error, is shown as it is.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

    from .objects import Coded

# Each key that may hold a message's text, and the key beside it that holds the code and arguments.
CODE_KEYS = {
    "detail": "detail_message",
    "error": "error_message",
    "held": "held_message",
    "notice": "notice_message",
    "text": "message",
    "warnings": "warning_messages",
    "message": "coded_message",
}
# The keys below which other objects with messages lie. Lists of files are long, and have none.
_NESTED = ("history", "profiles", "progress", "running", "tasks", "worker", "workers")


class Message(str):
    """English text that remembers its code and arguments. Joining or slicing it forgets them."""

    coded: Coded

    def __new__(cls, text: str, coded: Coded) -> Message:
        message = super().__new__(cls, text)
        message.coded = coded
        return message

    def __reduce__(self) -> tuple[Any, ...]:
        return Message, (str(self), self.coded)


def with_code(text: str, coded: Coded | None) -> str:
    """`text` as a `Message` if it has a code, and otherwise unchanged."""
    return Message(text, coded) if coded else text


def code_of(text: str | None) -> Coded | None:
    return text.coded if isinstance(text, Message) else None


def message_at(holder: Mapping[str, Any], key: str) -> str:
    """The text under `key` of an object from the wire, with its code. It is empty for null."""
    return with_code(holder.get(key) or "", holder.get(CODE_KEYS[key]))


def warnings_of(holder: Mapping[str, Any]) -> list[str]:
    """The `warnings` of an object from the wire, each with its code."""
    codes = iter(holder.get("warning_messages", ()))
    return [with_code(text, next(codes, None)) for text in holder["warnings"]]


def for_wire(value: Any) -> Any:
    """A copy of an object in which each `Message` is plain text, with its code beside it."""
    if isinstance(value, list):
        return [for_wire(item) for item in value]
    if not isinstance(value, dict):
        return value
    copy = value | {key: for_wire(value[key]) for key in _NESTED if key in value}
    for key, code_key in CODE_KEYS.items():
        found = value.get(key)
        if isinstance(found, Message):
            copy[key], copy[code_key] = str(found), found.coded
        elif isinstance(found, list) and any(codes := [code_of(text) for text in found]):
            copy[key], copy[code_key] = [str(text) for text in found], codes
    return copy


def lacks_a_code(value: Any) -> bool:
    """Whether an object that is about to go through `for_wire` has a bare error or warning."""
    if isinstance(value, list):
        return any(lacks_a_code(item) for item in value)
    if not isinstance(value, dict):
        return False
    texts = (value.get("error"), *value.get("warnings", ()))
    return any(text and not code_of(text) for text in texts) or any(
        lacks_a_code(value[key]) for key in _NESTED if key in value
    )
