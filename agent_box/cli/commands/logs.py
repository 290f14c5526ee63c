"""`agent-box logs`: print what a worker did."""

from __future__ import annotations

import sys

from agent_box.text import cli as words

from ..arguments.options import add_id, add_json, worker_id
from ..connection import connect
from ..follow import missed, print_events, show_events
from ..rendering.ending import print_follow_up, print_report, print_summary, shown_as_events
from ..rendering.output import is_terminal, note, print_json
from ..rendering.steps import Printer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace

    from agent_box_protocol.objects import Event, Worker

EXAMPLES = """\
examples:
  agent-box logs 7              a command's output as written, or an agent's steps
  agent-box logs 7 --full       with nothing folded: each command's output, and the check's
  agent-box logs 7 -f           and follow it to its end; Ctrl-C leaves it running
  agent-box logs 7 --json       a list of its events
  agent-box logs 7 -f --json    one event a line"""


def configure(parser: ArgumentParser) -> None:
    parser.epilog = EXAMPLES
    add_id(parser)
    parser.add_argument("-f", "--follow", action="store_true", help="follow it until it ends")
    parser.add_argument("--full", action="store_true", help="fold no output, prompt or thought")
    add_json(parser)


def run(args: Namespace) -> int:
    number = worker_id(args.id)
    with connect(args) as client:
        before = client.call("worker.status", id=number)
        was_live = args.follow and before["state"] == "running"
        try:
            if args.json:
                printer = JsonLines() if args.follow else JsonList()
                worker, whole = print_events(client, before, printer, args.follow)
            else:
                worker, whole = show_events(
                    args,
                    client,
                    before,
                    to=sys.stdout,
                    follow=args.follow,
                    detail="full" if args.full else "folded",
                )
        except KeyboardInterrupt:
            if was_live:
                note(words.DETACHED(id=before["id"]))
            raise
    if args.json or worker["agent_type"] == "command":
        print_follow_up(worker["follow_up"])
    else:
        if was_live and is_terminal(sys.stdout):
            print_report(worker)  # The live view has not printed it.
        sys.stdout.flush()
        print_summary(worker, warned=shown_as_events(worker) if whole else [])
    return 0 if whole else missed(worker)


class JsonLines(Printer):
    def event(self, event: Event) -> None:
        print_json(event, indent=None)
        sys.stdout.flush()


class JsonList(Printer):
    """Prints each event as it comes, because a whole log may not fit in memory."""

    def __init__(self) -> None:
        self._opened = False

    def event(self, event: Event) -> None:
        print("," if self._opened else "[", end="")
        self._opened = True
        print_json(event, indent=None)

    def finish(self, worker: Worker) -> None:
        print("]" if self._opened else "[]")
