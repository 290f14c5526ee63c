"""`agent-box reopen`: undo `done` or `drop`."""

from __future__ import annotations

from agent_box.text import cli_tasks as words

from ..arguments.options import add_id, add_json, worker_ids
from ..connection import connect
from ..rendering.output import print_json, say

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace

EXAMPLES = """\
examples:
  agent-box reopen 7 && agent-box continue 7 "one more thing"

It stays open until you close it again."""


def configure(parser: ArgumentParser) -> None:
    parser.epilog = EXAMPLES
    add_id(parser, many=True)
    add_json(parser)


def run(args: Namespace) -> int:
    numbers = worker_ids(args.ids)
    with connect(args) as client:
        # Looking them all up first means that a wrong id reopens nothing.
        found = [client.call("task.status", id=number) for number in numbers]
        tasks = []
        for before in {task["id"]: task for task in found}.values():
            tasks.append(client.call("task.reopen", id=before["id"]))
            if not args.json:
                phrase = words.OPEN_ALREADY if before["state"] == "open" else words.REOPENED
                say(phrase(id=before["id"]))
    if args.json:
        print_json(tasks[0] if len(args.ids) == 1 else tasks)
    return 0
