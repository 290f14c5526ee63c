"""`agent-box inbox`: the results that nobody has read."""

from __future__ import annotations

import sys

from agent_box.text import cli as words
from agent_box.text.display.results import blocked_warning, is_held, other_error, verdict
from agent_box.text.messages import for_terminal
from agent_box.text.results import SHORT_VERDICTS

from ..arguments.options import add_json
from ..connection import connect, listing
from ..rendering.describe import condition, headers, who
from ..rendering.messages import worded_at
from ..rendering.output import fit, note, one_line, print_json, print_table, say

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace

    from agent_box_protocol.objects import Worker

EXAMPLES = """\
examples:
  agent-box inbox
  agent-box wait 7    print one result, which takes it out of the inbox"""


def configure(parser: ArgumentParser) -> None:
    parser.epilog = EXAMPLES
    add_json(parser)


def run(args: Namespace) -> int:
    with connect(args) as client:
        workers = listing(client, "inbox.list", "workers")
    if args.json:
        print_json(workers)
    elif not workers:
        say(words.INBOX_EMPTY())
    else:
        rows = []
        for worker in workers:
            label, summary = condition(worker)[0], fit(one_line(_result(worker)), 80)
            rows.append([f"#{worker['id']}", label, who(worker), worker["title"], summary])
        styles = [{1: condition(worker)[1]} for worker in workers]
        print_table(headers("id", "state", "agent", "task", "result"), rows, styles)
        sys.stdout.flush()
        # A reason ends with the command that goes on, so it must not be cut to fit a column.
        for worker in {it["task"]: it for it in reversed(workers) if is_held(it)}.values():
            note(f"#{worker['id']}: {one_line(worded_at(worker, 'held'))}", "yellow")
        for worker in workers:
            if blocked := blocked_warning(worker):
                note(f"#{worker['id']}: {for_terminal(blocked)}", "yellow")
        note(words.INBOX_HINT(id=workers[0]["id"]), "dim")
    return 0


def _result(worker: Worker) -> str:
    """What went wrong in the check says more than the agent's own report."""
    check, kind = worker["check"], verdict(worker)
    output = (check["output"] or "") if check and kind == "failed" else ""
    of_check = output.strip().rpartition("\n")[2]
    if check and kind == "altered" and check["altered"]:
        of_check = f"{SHORT_VERDICTS['altered']()}: {', '.join(check['altered'])}"
    error = for_terminal(other_error(worker) or "")
    return error or of_check or worker["report"] or worker["progress"]["text"] or "-"
