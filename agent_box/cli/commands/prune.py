"""`agent-box prune`: free old logs and folders, saying what will go first."""

from __future__ import annotations

import sys

from agent_box.core.settings.units import parse_duration
from agent_box.text import cli as words
from agent_box.text import cli_errors as errors
from agent_box.text import review
from agent_box_protocol.errors import BoxError

from ..arguments.options import add_json
from ..connection import connect
from ..rendering.describe import headers, size
from ..rendering.output import ask, note, print_json, say, table

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace

    from agent_box_protocol.methods import Prunable

EXAMPLES = """\
examples:
  agent-box prune                          list what is over 30 days old, then ask
  agent-box prune --older-than 7d --yes

Open tasks are spared, and so is a clone's unapplied work unless its task was dropped. The history
stays. A pruned task can no longer be undone. Exit code 1: the question went unanswered."""


def configure(parser: ArgumentParser) -> None:
    parser.epilog = EXAMPLES
    parser.add_argument(
        "--older-than", default="30d", metavar="TIME", help="ended this long ago (default: 30d)"
    )
    parser.add_argument("--unapplied", action="store_true", help="remove unapplied work too")
    parser.add_argument("-y", "--yes", action="store_true", help="do not ask")
    add_json(parser)


def run(args: Namespace) -> int:
    age = parse_duration(args.older_than)
    # Read as seconds, a `30` that meant days would remove nearly everything.
    if age and not any(map(str.isalpha, args.older_than)):
        number = args.older_than.strip()
        raise BoxError("invalid", errors.AGE_NEEDS_UNIT(number=number))
    removed: list[Prunable] = []
    declined, freed = False, 0
    asked = {"older_than_ms": age, "unapplied": args.unapplied or None}
    with connect(args) as client:
        found = latest = client.call("worker.prune", **asked)
        while found["workers"]:
            if declined := not _agreed(args, found["workers"]):
                break
            latest = client.call("worker.prune", **asked, ids=[it["id"] for it in found["workers"]])
            removed += latest["workers"]
            freed += sum(store["freed"] for store in latest["stores"])
            if not (latest["workers"] and found["more"]):
                break
            found = client.call("worker.prune", **asked)
    if args.json:
        print_json(removed)
    elif removed:
        say(words.PRUNED(size=size(sum(item["bytes"] for item in removed) + freed)))
    elif not declined:
        say(words.NOTHING_TO_PRUNE())
    for store in latest["stores"]:
        if store["bytes"]:
            text = review.STORE(folder=store["folder"] or store["path"], size=size(store["bytes"]))
            (note if args.json else say)(text)
    sys.stdout.flush()
    for item in found["spared"]:
        if item["unapplied"]:
            note(review.PRUNE_SPARES(id=item["id"]), "yellow")
    if declined and not removed:
        note(words.PRUNE_DECLINED())
    return int(declined)


def _agreed(args: Namespace, items: list[Prunable]) -> bool:
    rows = [[f"#{item['id']}", size(item["bytes"]), item["path"]] for item in items]
    for row in table(headers("id", "size", "path"), rows):
        (note if args.json else say)("".join(row))
    sys.stdout.flush()
    for item in items:
        if item["unapplied"]:
            note(review.PRUNE_LOSES(id=item["id"]), "yellow")
    return args.yes or ask(words.PRUNE_ASK(size=_total(items))) in ("y", "yes", "是")


def _total(items: list[Prunable]) -> str:
    return size(sum(item["bytes"] for item in items))
