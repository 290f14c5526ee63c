from __future__ import annotations

import sys

from agent_box.core.settings.run_options import OF_LAUNCH

from ..arguments.options import env_values
from ..arguments.run_flags import add_flags, given_options
from ..rendering.messages import note_warning

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help="the profile")
    add_flags(parser, OF_LAUNCH)
    parser.epilog = "This runs the agent's own login, in a sandbox. Only this profile gets it."


def run(args: Namespace) -> int:
    if sys.platform == "win32":
        from ..through_wsl import hand_over

        return hand_over(args, [args.name])
    from agent_box.core.launch.interactive import login
    from agent_box.core.settings.home import Home

    return login(
        Home(),
        args.name,
        options=given_options(args),
        env=env_values(args.env),
        warn=note_warning,
    )
