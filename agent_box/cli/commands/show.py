"""`agent-box show`: print one profile."""

from __future__ import annotations

import re
import shlex

from agent_box.core.settings.run_options import BY_NAME
from agent_box.text import profiles as words
from agent_box.text.display.task_view import agent_name
from agent_box.text.messages.typed_command import ID_IN_PLACE_OF_PROFILE
from agent_box_protocol.errors import BoxError
from agent_box_protocol.messages import message_at

from ..arguments.options import add_json
from ..arguments.run_flags import as_flags
from ..profile_tools import add_name, call, usage, warn
from ..rendering.output import print_json, say, table

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace
    from typing import Any


def configure(parser: ArgumentParser) -> None:
    add_name(parser)
    add_json(parser)


def run(args: Namespace) -> int:
    try:
        info = call(args, "show", name=args.name)
    except BoxError as error:
        if error.kind == "not_found" and re.fullmatch("#?[0-9]+|last", args.name):
            message = ID_IN_PLACE_OF_PROFILE(name=repr(args.name), id=args.name.lstrip("#"))
            raise BoxError("not_found", message) from None
        raise
    if args.json:
        print_json(info)
    if info["error"]:
        raise BoxError("invalid", message_at(info, "error"))
    if args.json:
        return 0
    values = {key: [info.get(key)] for key in words.FIELDS} | {
        "agent_type": [f"{agent_name(info['agent_type'])} ({info['agent_type']})"],
        "usage": [usage(info, brief=False)],
        "env": [f"{name}={mask}" for name, mask in info["env"].items()],
        "options": _as_flags(info["options"]),
    }
    rows = [
        ["" if at else words.FIELDS[key](), line]
        for key, lines in values.items()
        for at, line in enumerate(lines)
        if line
    ]
    for row in table(None, rows):
        say("".join(row))
    warn(info)
    return 0


def _as_flags(options: dict[str, Any]) -> list[str]:
    """Only an equals sign keeps a value that starts with a dash from being read as a flag."""
    return [
        flag if text is None else f"{flag}{'=' if text[:1] == '-' else ' '}{shlex.quote(text)}"
        for name, value in options.items()
        if name in BY_NAME
        for flag, text in as_flags(BY_NAME[name], value)
    ]
