from __future__ import annotations

import argparse
import os
import sys

from agent_box.core.settings.run_options import OF_LAUNCH
from agent_box.text import cli_errors as errors
from agent_box_protocol.errors import BoxError

from ..arguments.options import env_values
from ..arguments.run_flags import add_flags, given_options
from ..rendering.messages import note_warning

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace


def configure(parser: ArgumentParser) -> None:
    parser.usage = "%(prog)s [options] NAME [ARG ...]"
    parser.add_argument(
        "words",
        nargs=argparse.REMAINDER,
        metavar="NAME [ARG ...]",
        help="the profile; all that follows it goes to the agent",
    )
    parser.add_argument("--id-file", metavar="PATH", help="write the session's id there first")
    add_flags(parser, OF_LAUNCH, cwd=True)
    parser.epilog = """\
examples:
  agent-box launch work
  agent-box launch --ro ~/notes work --continue"""


def run(args: Namespace) -> int:
    words = args.words[1:] if args.words[:1] == ["--"] else args.words
    if not words:
        raise BoxError("invalid", errors.PROFILE_MISSING(command=args.command))
    if sys.platform == "win32":
        from ..through_wsl import hand_over

        return hand_over(args, words)
    from agent_box.core.launch.interactive import launch
    from agent_box.core.settings.home import Home

    return launch(
        Home(),
        words[0],
        words[2:] if words[1:2] == ["--"] else words[1:],
        agent_type=None if args.command == "launch" else args.command,
        cwd=os.path.abspath(args.cwd or "."),
        options=given_options(args),
        env=env_values(args.env),
        id_file=args.id_file,
        warn=note_warning,
    )
