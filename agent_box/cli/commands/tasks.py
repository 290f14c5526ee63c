"""`agent-box tasks`: list tasks."""

from __future__ import annotations

from ...display.task_view import closed_label, task_view
from ...wording import cli as words
from ..connection import connect, listing
from ..describe import STATE_STYLES, headers, who
from ..options import add_json, count
from ..output import print_json, print_table, say

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace

EXAMPLES = """\
examples:
  agent-box tasks                   the open ones
  agent-box tasks --all --limit 20

`agent-box status ID` tells one's story, with the commands for what it offers."""


def configure(parser: ArgumentParser) -> None:
    parser.epilog = EXAMPLES
    parser.add_argument("-a", "--all", action="store_true", help="closed tasks too")
    parser.add_argument("--limit", type=count, default=0, metavar="N", help="only the newest N")
    add_json(parser)


def run(args: Namespace) -> int:
    with connect(args) as client:
        tasks = listing(
            client, "task.list", "tasks", args.limit, state="all" if args.all else "open"
        )
    if args.json:
        print_json(tasks)
    elif not tasks:
        say(words.NO_TASKS())
    else:
        rows = []
        styles: list[dict[int, str | None]] = []
        for task in tasks:
            view, worker = task_view(task), task["worker"]
            state = [view.label]
            if task["wait"] == "unseen":
                state.append(words.UNREAD())
            if task["state"] != "open":
                state.append(words.TASK_CLOSED(outcome=closed_label(task["state"])))
            number = f"#{task['id']}" + (
                f" → #{worker['id']}" if task["id"] != worker["id"] else ""
            )
            offers = " · ".join(view.offers.values()) or None
            rows.append([number, " · ".join(state), who(worker), task["title"], offers])
            styles.append({1: STATE_STYLES.get(view.shows), 4: "dim"})
        print_table(headers("id", "state", "agent", "task", "next"), rows, styles)
    return 0
