"""Arguments that several commands share, and what they become on the wire."""

from __future__ import annotations

import os
from argparse import ArgumentTypeError

from agent_box.text import cli_errors as errors
from agent_box.text.messages import for_terminal
from agent_box_protocol.errors import BoxError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace
    from collections.abc import Iterable
    from typing import Any

    from agent_box.client import Client
    from agent_box_protocol.objects import Task

LAST = "last"
ID_HELP = f"a worker's number, 7 or '#7', or {LAST} for the newest"


def add_json(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON")


def add_id(parser: ArgumentParser, *, many: bool = False) -> None:
    """The id is optional to argparse, so that `worker_id` can explain a missing one."""
    name, count = ("ids", "*") if many else ("id", "?")
    parser.add_argument(name, nargs=count, metavar="ID", help=ID_HELP)


def worker_id(text: str | None) -> int | str:
    """A number, or `last`, which `main` replaces with a number before a command runs."""
    if text is None:
        raise BoxError("invalid", errors.ID_MISSING())
    if text.lower() == LAST:
        return LAST
    digits = text.removeprefix("#")
    if not (digits.isascii() and digits.isdigit() and len(digits) <= 15):
        raise BoxError("invalid", errors.NOT_AN_ID(text=text))
    return int(digits)


def worker_ids(texts: list[str]) -> list[int | str]:
    """The ids without repeats. Raises `BoxError` if there is none."""
    return list(dict.fromkeys(map(worker_id, texts))) if texts else [worker_id(None)]


def count(text: str) -> int:
    """An argparse type: 0 or more."""
    if not text.strip().isdecimal():
        raise ArgumentTypeError(errors.NOT_A_COUNT(text=text))
    return int(text)


def env_values(items: Iterable[str] | None) -> dict[str, str]:
    """`--env K=V` and `--env K`, which takes the value that K has here."""
    values = {}
    for item in items or ():
        name, equals, value = item.partition("=")
        if not equals and name not in os.environ:
            raise BoxError("invalid", errors.VARIABLE_NOT_SET(name=name))
        values[name] = value if equals else os.environ[name]
    return values


def task_env(task: Task) -> dict[str, str]:
    """The task's `--env` variables, whose values are never stored, as they are set here."""
    return {name: os.environ[name] for name in task["env_names"] if name in os.environ}


def add_paths(parser: ArgumentParser) -> None:
    parser.set_defaults(after_dashes=[])
    parser.add_argument("paths", nargs="*", metavar="PATH", help="only these files or folders")


def path_params(args: Namespace, client: Client) -> dict[str, Any]:
    """Relative paths start here if this folder is in the project, and otherwise at its top."""
    paths = [*args.paths, *args.after_dashes]
    if not paths:
        return {}
    texts = (os.fsencode(path).decode(errors="backslashreplace") for path in paths)
    known = [client.path(it) if os.path.isabs(it) else it.replace(os.sep, "/") for it in texts]
    return {"paths": known, "cwd": client.path(".")}


def since_ms(text: str | None) -> int | None:
    from agent_box.core.settings.units import parse_duration

    if text is None:
        return None
    if text.strip().isdecimal():  # It would be read as seconds, which nobody means here.
        raise BoxError("invalid", errors.SINCE_NEEDS_UNIT(number=text))
    try:
        return parse_duration(text)
    except BoxError as error:
        raise bad_flag_value("since", error) from None


def bad_flag_value(flag: str, error: BoxError) -> BoxError:
    return BoxError("invalid", errors.BAD_FLAG_VALUE(flag=flag, cause=for_terminal(error.message)))
