"""`agent-box serve`: become the supervisor."""

from __future__ import annotations

import os
import sys

from agent_box.text.messages.typed_command import COMMAND_NEEDS_LINUX
from agent_box_protocol.errors import BoxError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace

EXAMPLES = """\
examples:
  agent-box serve    until Ctrl-C or `agent-box shutdown`, which stop its workers too

You seldom need this: any command starts a supervisor, and `agent-box service` keeps one running."""


def configure(parser: ArgumentParser) -> None:
    parser.epilog = EXAMPLES


def run(args: Namespace) -> int:
    if sys.platform == "win32":
        raise BoxError("invalid", COMMAND_NEEDS_LINUX(command="serve"))
    from agent_box.client import local

    command = local.serve_command()
    os.execv(command[0], command)
