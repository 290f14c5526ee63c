"""`agent-box wait`: take the results of workers."""

from __future__ import annotations

from agent_box.text import cli as words

from ..arguments.options import add_id, add_json, worker_ids
from ..connection import connect
from ..rendering.ending import (
    exit_code,
    mark_seen,
    print_check,
    print_report,
    print_summary,
    print_way_on,
)
from ..rendering.output import note, print_json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace

EXAMPLES = """\
examples:
  agent-box wait 7 > report.md
  agent-box wait 7 8 --json

It takes the results out of the inbox. Ctrl-C leaves the workers running.
Exit code: as for run; for several, the first that is not 0."""


def configure(parser: ArgumentParser) -> None:
    parser.epilog = EXAMPLES
    add_id(parser, many=True)
    add_json(parser)


def run(args: Namespace) -> int:
    given = worker_ids(args.ids)
    ended = []
    with connect(args) as client:
        numbers = list(dict.fromkeys(map(int, given)))
        for number in numbers[1:]:
            client.call("worker.status", id=number)  # Refuse a wrong id before a long wait.
        for number in numbers:
            try:
                ended.append(worker := client.call("worker.wait", id=number, take=False))
            except KeyboardInterrupt:
                note(words.DETACHED(id=number))
                raise
            if not args.json:
                print_check(worker)
                print_report(worker)
                print_summary(worker)
                print_way_on(client, worker)
                mark_seen(client, worker)
        if args.json:
            print_json(ended[0] if len(args.ids) == 1 else ended)
            for worker in ended:
                mark_seen(client, worker)
    return next(filter(None, map(exit_code, ended)), 0)
