"""`agent-box doctor`: what works on this machine, and how to fix the rest."""

from __future__ import annotations

import sys

from agent_box.text import setup as words

from ..arguments.options import add_json
from ..rendering.output import paint, print_json, safe, say, width

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace
    from collections.abc import Iterator

    from agent_box.setup.doctor.check import Check

COLOURS = {"ok": "green", "info": "dim", "warn": "yellow", "fail": "red"}
STATE_CELLS, NAME_CELLS = 6, 12
EXAMPLES = """\
examples:
  agent-box doctor           exit code 1 if a check fails; starts no supervisor
  agent-box doctor --json"""


def configure(parser: ArgumentParser) -> None:
    parser.epilog = EXAMPLES
    add_json(parser)


def run(args: Namespace) -> int:
    checks = []
    for check in _checks(args):
        checks.append(check)
        if not args.json:
            _show(check)
    if args.json:
        print_json([check._asdict() for check in checks])
    return int(any(check.state == "fail" for check in checks))


def _checks(args: Namespace) -> Iterator[Check]:
    if args.via:
        from agent_box.client import Client
        from agent_box.setup.doctor.check import Check
        from agent_box.setup.doctor.supervisor import check_supervisor

        with Client(via=args.via, start="never", by="doctor") as client:
            yield check_supervisor(client)
        yield Check("machine", "info", words.FAR_SIDE())
    elif sys.platform == "win32":
        from agent_box.setup.doctor.from_windows import check_windows

        yield from check_windows()
    else:
        from agent_box.core.settings.home import Home
        from agent_box.setup.doctor.machine import check_machine

        yield from check_machine(Home())


def _show(check: Check) -> None:
    state = words.STATES[check.state]()
    state = paint(state + " " * (STATE_CELLS - width(state)), COLOURS[check.state], sys.stdout)
    print(state + safe(f"{check.name:<{NAME_CELLS}}{check.detail}"), flush=True)
    if check.fix:
        say(" " * (STATE_CELLS + NAME_CELLS) + check.fix, "dim" if check.state == "info" else None)
