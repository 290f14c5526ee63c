from __future__ import annotations

import argparse

from ..main import command_module, parse

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace

VERBS = ("create", "list", "show", "edit", "delete")


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("verb", choices=VERBS, nargs="?", default="list", help="(default: list)")
    parser.add_argument("rest", nargs=argparse.REMAINDER, metavar="...", help="its arguments")
    parser.epilog = "`agent-box profile VERB --help` says more about each."


def run(args: Namespace) -> int:
    link = [f"--via={args.via}"] if args.via else []
    code: int = command_module(args.verb).run(parse([*link, args.verb, *args.rest]))
    return code
