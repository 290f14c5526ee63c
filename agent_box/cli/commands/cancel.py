"""`agent-box cancel`: stop workers."""

from __future__ import annotations

from agent_box.text import cli as words
from agent_box.text.messages import for_terminal
from agent_box.text.messages.typed_command import CANCEL_IDS_AND_ALL
from agent_box.text.tasks import HISTORY
from agent_box_protocol.errors import METHOD_NOT_FOUND, BoxError

from ..arguments.options import add_id, add_json, worker_ids
from ..connection import connect, listing
from ..rendering.ending import stop
from ..rendering.output import note, print_json, say

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace

    from agent_box.client import Client
    from agent_box_protocol.methods import Cancelled

EXAMPLES = """\
examples:
  agent-box cancel 7
  agent-box cancel --all    every worker and batch, but no interactive launch

It kills at once, and answers when no process is left. Files stay as they are.
Exit code: 0 stopped, 1 was not running; for several, 0 if none is left running."""


def configure(parser: ArgumentParser) -> None:
    parser.epilog = EXAMPLES
    add_id(parser, many=True)
    parser.add_argument("--all", action="store_true", help="stop every worker")
    add_json(parser)


def run(args: Namespace) -> int:
    if args.all and args.ids:
        raise BoxError("invalid", CANCEL_IDS_AND_ALL())
    numbers = [] if args.all else worker_ids(args.ids)
    answers = []
    code = 0
    with connect(args) as client:
        if args.all:
            _end_batches(client)
        if args.all and not (numbers := [*_running(client)]) and not args.json:
            say(words.NOTHING_RUNNING())
        for number in numbers:
            try:
                answers.append(answer := stop(client, int(number)))
            except BoxError as error:
                # One mistyped id must not keep the others running.
                if error.kind != "not_found" or len(numbers) == 1:
                    raise
                note(f"agent-box: {for_terminal(error.message)}")
                code = 2
            else:
                if not args.json:
                    _tell(answer)
        for number in _running(client) if args.all else ():
            note(words.LEFT_RUNNING(id=number))
            code = 1
    single = len(args.ids) == 1
    if args.json:
        print_json(answers[0] if single else answers)
    return int(not answers[0]["cancelled"]) if single else code


def _end_batches(client: Client) -> None:
    try:
        client.call("batch.end")
    except BoxError as error:
        if error.code != METHOD_NOT_FOUND:  # A supervisor from before an upgrade runs no batch.
            raise


def _running(client: Client) -> list[int]:
    workers = listing(client, "worker.list", "workers", state="running")
    return sorted(worker["id"] for worker in workers if worker["task"] is not None)


def _tell(answer: Cancelled) -> None:
    number = answer["id"]
    say(HISTORY["stopped"](worker=number) if answer["cancelled"] else words.NOT_RUNNING(id=number))
    if answer.get("recorded") is False:
        say(words.NOT_RECORDED(), "yellow")
    if follow_up := answer.get("follow_up"):
        say(words.FOLLOW_UP_RUNNING(id=follow_up), "yellow")
