from __future__ import annotations

from agent_box.text import profiles as words

from ..arguments.options import add_json
from ..profile_tools import call, usage
from ..rendering.messages import worded_at
from ..rendering.output import note, print_json, print_table, say

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace


def configure(parser: ArgumentParser) -> None:
    add_json(parser)


def run(args: Namespace) -> int:
    infos = call(args, "list")["profiles"]
    if args.json:
        print_json(infos)
    elif not infos:
        say(words.NO_PROFILES())
    else:
        print_table(
            [words.HEADERS[key]() for key in ("profile", "agent", "usage", "description")],
            [
                [
                    info["name"],
                    info["agent_type"] or words.BROKEN(),
                    usage(info, brief=True),
                    info["description"],
                ]
                for info in infos
            ],
            [{1: "red"} if info["error"] else {} for info in infos],
        )
        for info in infos:
            if info["error"]:
                note(worded_at(info, "error"), "red")
    return 0
