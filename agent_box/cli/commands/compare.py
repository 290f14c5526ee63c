"""`agent-box compare`: tasks side by side."""

from __future__ import annotations

from agent_box.text import cli_errors as errors
from agent_box_protocol.errors import BoxError

from ..arguments.options import add_id, add_json, worker_ids
from ..comparing import print_comparison
from ..connection import connect

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace

EXAMPLES = """\
examples:
  agent-box compare 7 8
  agent-box run -p work -p gpt --worktree --check 'make test' "fix the parser"

The second gives one job to each profile, and compares the tasks when they end."""


def configure(parser: ArgumentParser) -> None:
    parser.epilog = EXAMPLES
    add_id(parser, many=True)
    add_json(parser)


def run(args: Namespace) -> int:
    numbers = worker_ids(args.ids)
    with connect(args) as client:
        found = (client.call("task.status", id=number) for number in numbers)
        tasks = list({task["id"]: task for task in found}.values())
        if len(tasks) < 2:
            raise BoxError("invalid", errors.ONE_TASK_TO_COMPARE(id=tasks[0]["id"]))
        print_comparison(client, tasks, as_json=args.json)
    return 0
