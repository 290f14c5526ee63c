from __future__ import annotations

import shlex

from agent_box.text import profiles as words

from ..profile_tools import add_name, call
from ..rendering.output import ask, note, say

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace


def configure(parser: ArgumentParser) -> None:
    add_name(parser)
    parser.add_argument("-y", "--yes", action="store_true", help="do not ask first")
    parser.epilog = "Its login and conversations go with it. Its sessions stay in the history."


def run(args: Namespace) -> int:
    if not args.yes:
        call(args, "show", name=args.name)  # This refuses a wrong name before the question.
        if ask(words.ASK_DELETE(name=args.name)) not in ("y", "yes", "是"):
            note(words.NOT_DELETED(name=shlex.quote(args.name)))
            return 1
    call(args, "delete", name=args.name)
    say(words.DELETED(name=args.name))
    return 0
