"""`agent-box status`: what runs, or the story of one task."""

from __future__ import annotations

from agent_box.text import cli as words

from ..arguments.options import add_id, add_json, worker_id
from ..connection import connect, listing, recently_ended
from ..rendering.describe import worker_rows
from ..rendering.output import print_json, print_table, say

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace

    from agent_box.client import Client
    from agent_box_protocol.objects import Task, Worker

EXAMPLES = """\
examples:
  agent-box status            what runs, then the last few that ended
  agent-box status -w         the same, live
  agent-box status 7          its state, limits, files, report and history, and what to do next
  agent-box status 7 --json"""


def configure(parser: ArgumentParser) -> None:
    parser.epilog = EXAMPLES
    add_id(parser)
    parser.add_argument("-w", "--watch", action="store_true", help="keep it up to date")
    add_json(parser)


def run(args: Namespace) -> int:
    number = None if args.id is None else worker_id(args.id)
    with connect(args) as client:
        if args.watch:
            from ..watch import watch

            watch(args, client, None if number is None else client.call("worker.status", id=number))
        if number is None and not args.watch:
            _overview(args, client)
        elif number is not None and not (args.watch and args.json):
            _one(args, client, client.call("worker.status", id=number))
    return 0


def _overview(args: Namespace, client: Client) -> None:
    running = listing(client, "worker.list", "workers", state="running")
    # A worker that ends between the two answers is in both.
    workers = list({worker["id"]: worker for worker in running + recently_ended(client)}.values())
    if args.json:
        print_json(workers)
        return
    if not running:
        say(words.NOTHING_RUNNING())
    if workers and not _printed_core(client, workers):
        print_table(*worker_rows(workers))


def _one(args: Namespace, client: Client, worker: Worker) -> None:
    if args.json:
        print_json(worker)
        return
    if _printed_core(client, [worker]):
        return
    from ..rendering.task_details import print_task_details

    task = None if worker["task"] is None else client.call("task.status", id=worker["id"])
    if _printed_core(client, [worker], task):
        return
    if task and task["worker"]["id"] == worker["id"] and task["worker"]["state"] != worker["state"]:
        worker = task["worker"]
    print_task_details(worker, task)


def _printed_core(client: Client, workers: list[Worker], task: Task | None = None) -> bool:
    """Print a short table if another build's answer lacks what the usual output needs."""
    if not client.other_build:
        return False
    from ..rendering import core_status

    if core_status.is_complete(workers, task):
        return False
    core_status.print_core(workers)
    return True
