"""`agent-box tasks`: list tasks."""

from __future__ import annotations

from agent_box.text.cli import NO_TASKS
from agent_box.text.cli_tasks import NO_MATCH

from ..arguments.options import add_json, count, since_ms
from ..connection import connect, listing
from ..rendering.output import print_json, say
from ..rendering.task_table import print_tasks

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace

EXAMPLES = """\
examples:
  agent-box tasks                       the open ones
  agent-box tasks --here --since 12h    last night's, in this project
  agent-box tasks --all --limit 20

`agent-box status ID` shows one in full, with the commands that can come next."""


def configure(parser: ArgumentParser) -> None:
    parser.epilog = EXAMPLES
    add = parser.add_argument
    add("-a", "--all", action="store_true", help="closed tasks too")
    add("--here", action="store_true", help="only those of the project that you are in")
    add("--since", metavar="TIME", help="only those that ran within this long, such as 12h or 7d")
    add("--limit", type=count, default=0, metavar="N", help="only the newest N")
    add_json(parser)


def run(args: Namespace) -> int:
    since = since_ms(args.since)
    with connect(args) as client:
        tasks = listing(
            client,
            "task.list",
            "tasks",
            args.limit,
            state="all" if args.all else "open",
            project=client.path(".") if args.here else None,
            since_ms=since,
        )
    if args.json:
        print_json(tasks)
    elif tasks:
        print_tasks(tasks)
    else:
        say(NO_MATCH() if args.here or args.since else NO_TASKS())
    return 0
