"""`agent-box service`: the supervisor under systemd."""

from __future__ import annotations

import sys

from agent_box.core.settings.home import Home
from agent_box.text import setup as words
from agent_box_protocol.errors import BoxError

from ..arguments.options import add_json
from ..rendering.output import print_json, say

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace

EXAMPLES = """\
examples:
  agent-box service install      also after an upgrade; exit code 75 while a worker runs
  agent-box service status       exit code 0 if the service is ready for clients, else 1
  agent-box service uninstall    back to a supervisor that starts on demand"""


def configure(parser: ArgumentParser) -> None:
    parser.epilog = EXAMPLES
    parser.add_argument("action", choices=("install", "uninstall", "status"))
    add_json(parser)


def run(args: Namespace) -> int:
    if sys.platform == "win32":
        raise BoxError("invalid", words.SERVICE_NEEDS_WSL())
    from agent_box.setup import service
    from agent_box.setup.doctor.supervisor import judge_service

    home = Home()
    if args.action == "install":
        service.install(home)
    removed = args.action == "uninstall" and service.uninstall()
    found = service.status()
    if args.json:
        print_json(found)
    elif removed:
        say(words.SERVICE_REMOVED())
    else:
        finding = judge_service(found, home)
        say("\n".join(filter(None, (finding.detail, finding.fix))))
    return int(args.action == "status" and not (found["listening"] and found["home"] == home.root))
