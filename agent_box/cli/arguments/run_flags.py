"""The flags that follow from the table of run options, and what they become on the wire."""

from __future__ import annotations

import os

from agent_box.core.settings.option_kinds import HOSTS, PATHS, SWITCH
from agent_box.core.settings.run_options import TABLE
from agent_box_protocol.errors import BoxError

from .options import bad_flag_value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace
    from collections.abc import Callable, Iterable
    from typing import Any

    from agent_box.core.settings.run_options import Option


def add_flags(parser: ArgumentParser, options: Iterable[Option], *, cwd: bool = False) -> None:
    """A flag for each of `options`, and `--env`."""
    sandbox = parser.add_argument_group("sandbox options")
    if cwd:
        sandbox.add_argument(
            "--cwd", metavar="DIR", help="the working directory (default: this one)"
        )
    sandbox.add_argument(
        "--env",
        action="append",
        metavar="K[=V]",
        help="set a variable; K alone passes its value from here, which suits secrets",
    )
    for option in options:
        add, kind = (sandbox if option.sandbox else parser).add_argument, option.kind
        how: dict[str, Any] = {"action": "store_const", "const": True}
        if kind is not SWITCH:
            action = "append" if kind.many else "store"
            how = {"action": action, "metavar": option.metavar, "choices": kind.choices or None}
        about = f"{option.help}, such as {kind.example}" if kind.example else option.help
        add(f"--{option.flag}", dest=option.name, help=about, **how)
        if option.off:
            off = {"action": "store_const", "const": False if kind is SWITCH else ""}
            add(f"--no-{option.flag}", dest=option.name, help=option.off, **off)  # type: ignore[arg-type]


def given_options(args: Namespace, path: Callable[[str], str] = os.path.abspath) -> Any:
    """The options that were given. Pass `Client.path` for paths as a supervisor knows them."""
    found = {}
    for option in TABLE:
        if (value := getattr(args, option.name, None)) is None:
            continue
        if option.kind is PATHS:
            value = [path(item) for item in value]
        elif option.kind is not HOSTS:
            # Hosts are checked where they are used, because that code is slow to import.
            try:
                value = option.kind.read(value)
            except BoxError as error:
                raise bad_flag_value(option.flag, error) from None
        found[option.name] = value
    return found


def as_flags(option: Option, value: Any) -> list[tuple[str, str | None]]:
    """The flags that would give `option` this value, each with its argument if it takes one."""
    if option.off and not value:
        return [(f"--no-{option.flag}", None)]
    if option.kind is SWITCH:
        return [(f"--{option.flag}", None)] if value else []
    items = value if option.kind.many else [option.kind.spell(value)]
    return [(f"--{option.flag}", str(item)) for item in items]
