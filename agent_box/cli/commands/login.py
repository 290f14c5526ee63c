from __future__ import annotations

import sys

from ..options import add_sandbox_options, env_values, options
from ..output import note

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help="the profile")
    add_sandbox_options(parser, cwd=False)
    parser.epilog = "This runs the agent's own login, in a sandbox. Only this profile gets it."


def run(args: Namespace) -> int:
    if sys.platform == "win32":
        from ..handover import hand_over

        return hand_over(args, [args.name])
    from ...launch.interactive import login
    from ...settings.home import Home

    return login(
        Home(),
        args.name,
        options=options(args),
        env=env_values(args.env),
        warn=lambda text: note(text, "yellow"),
    )
