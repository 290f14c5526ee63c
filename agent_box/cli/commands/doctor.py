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

    from agent_box.setup.doctor.finding import Finding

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
    findings = []
    for finding in _run_checks(args):
        findings.append(finding)
        if not args.json:
            _show(finding)
    if args.json:
        print_json([finding._asdict() for finding in findings])
    return int(any(finding.state == "fail" for finding in findings))


def _run_checks(args: Namespace) -> Iterator[Finding]:
    if args.via:
        from agent_box.client import Client
        from agent_box.setup.doctor.finding import Finding
        from agent_box.setup.doctor.supervisor import check_supervisor

        with Client(via=args.via, start="never", by="doctor") as client:
            yield check_supervisor(client)
        yield Finding("machine", "info", words.FAR_SIDE())
    elif sys.platform == "win32":
        from agent_box.setup.doctor.from_windows import check_windows

        yield from check_windows()
    else:
        from agent_box.core.settings.home import Home
        from agent_box.setup.doctor.machine import check_machine

        yield from check_machine(Home())


def _show(finding: Finding) -> None:
    state = words.STATES[finding.state]()
    state = paint(state + " " * (STATE_CELLS - width(state)), COLOURS[finding.state], sys.stdout)
    print(state + safe(f"{finding.name:<{NAME_CELLS}}{finding.detail}"), flush=True)
    if finding.fix:
        style = "dim" if finding.state == "info" else None
        say(" " * (STATE_CELLS + NAME_CELLS) + finding.fix, style)
