"""The kinds of value that a run option can have: how each is typed, stored and sent."""

from __future__ import annotations

import os

from agent_box.text.messages import option_values as messages
from agent_box_protocol.errors import BoxError

from . import units

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any


class Kind:
    """
    wire: its type in the protocol, as Python source.
    read: turns a value from the command line or `profile.toml` into the wire's. Raises `BoxError`.
    spell: turns the wire's value into what a person would write.
    many: it is a list, and its flag may be repeated.
    adds_up: a later list adds to an earlier one instead of replacing it.
    example: a value as a person would write it, for the help.
    """

    def __init__(
        self,
        wire: str,
        read: Callable[[Any], Any],
        spell: Callable[[Any], Any] = lambda value: value,
        *,
        many: bool = False,
        adds_up: bool = False,
        choices: Sequence[str] = (),
        example: str = "",
    ) -> None:
        self.wire = wire
        self.read = read
        self.spell = spell
        self.many = many
        self.adds_up = adds_up
        self.choices = choices
        self.example = example


def read_text(value: object) -> str:
    if not isinstance(value, str):
        raise BoxError("invalid", messages.VALUE_NOT_TEXT())
    if "\0" in value:
        raise BoxError("invalid", messages.VALUE_HAS_NUL())
    return value


def _texts(value: object) -> list[str]:
    return [read_text(item) for item in (value if isinstance(value, list) else [value])]


def _paths(value: object) -> list[str]:
    paths = [os.path.expanduser(path) for path in _texts(value)]
    for path in paths:
        if not os.path.isabs(path):
            raise BoxError("invalid", messages.VALUE_IS_RELATIVE_PATH(value=repr(path)))
    return paths


def _hosts(value: object) -> list[str]:
    from .allowed_hosts import check_hosts

    check_hosts(hosts := _texts(value))
    return hosts


def _duration(value: object) -> int:
    if ms := units.parse_duration(str(value)):
        return ms
    raise BoxError("invalid", messages.VALUE_IS_ZERO_TIME())


def _switch(value: object) -> bool:
    if not isinstance(value, bool):
        raise BoxError("invalid", messages.VALUE_NOT_SWITCH())
    return value


def _count(value: object) -> int:
    text = str(value).strip()
    if not (text.isdecimal() and len(text) <= 15):
        raise BoxError("invalid", messages.VALUE_NOT_COUNT(value=repr(value)))
    return int(text)


def _tokens(value: object) -> int:
    text = str(value).strip().lower().replace("_", "")
    scale = {"k": 10**3, "m": 10**6}.get(text[-1:], 1)
    if 1 <= (count := _decimal(text[:-1] if scale > 1 else text) * scale) <= 2**53:
        return round(count)
    raise BoxError("invalid", messages.VALUE_NOT_TOKENS(value=repr(value)))


def _dollars(value: object) -> float:
    text = f"{value:.9f}" if isinstance(value, float) else str(value)
    if 0 < (amount := _decimal(text.strip().removeprefix("$"))) <= 10**9:
        return amount
    raise BoxError("invalid", messages.VALUE_NOT_DOLLARS(value=repr(value)))


def _decimal(text: str) -> float:
    """0 for anything but digits and a point. A comma's meaning differs between countries."""
    return float(text) if text.replace(".", "", 1).isdecimal() else 0


def choice(wire: str, *names: str) -> Kind:
    def read(value: object) -> str:
        if (name := read_text(value).strip().lower()) in names:
            return name
        raise BoxError("invalid", messages.VALUE_NOT_A_CHOICE(names=names))

    return Kind(wire, read, choices=names)


TEXT = Kind("str", read_text)
TEXTS = Kind("list[str]", _texts, list, many=True)
PATHS = Kind("list[str]", _paths, list, many=True, adds_up=True)
HOSTS = Kind("list[str]", _hosts, list, many=True, adds_up=True)
DURATION = Kind("Positive", _duration, units.format_duration, example="90s or 10m")
SIZE = Kind("Positive", lambda value: units.parse_size(str(value)), units.format_size, example="2G")
COUNT = Kind("Count", _count)
TOKENS = Kind("Positive", _tokens, example="500k or 2M")
DOLLARS = Kind("Dollars", _dollars, example="2.50")
SWITCH = Kind("bool", _switch)
