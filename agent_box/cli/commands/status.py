from __future__ import annotations

from ...wording import cli as words
from ..connection import connect, listing
from ..describe import worker_rows
from ..options import add_id, add_json
from ..output import print_json, print_table, say

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace

RECENT = 5


def configure(parser: ArgumentParser) -> None:
    add_id(parser)
    add_json(parser)


def run(args: Namespace) -> int:
    with connect(args) as client:
        if args.id:
            print_json(client.call("worker.status", id=args.id))
            return 0
        running = listing(client, "worker.list", "workers", state="running")
        ended = listing(client, "worker.list", "workers", RECENT, state="ended")
    if args.json:
        print_json(running + ended)
        return 0
    if not running:
        say(words.NOTHING_RUNNING())
    if running or ended:
        print_table(*worker_rows(running + ended))
    return 0
