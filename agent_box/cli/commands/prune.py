"""`agent-box prune`: show what holds disk space, and free what is old once the user agrees."""

from __future__ import annotations

import sys

from agent_box.core.settings.units import parse_duration
from agent_box.text import cli_errors as errors
from agent_box.text import prune as words
from agent_box.text.display.space import shared_spaces, size
from agent_box.text.messages import for_terminal
from agent_box_protocol.errors import BoxError
from agent_box_protocol.messages import message_at

from ..arguments.options import add_json
from ..connection import connect
from ..rendering.describe import headers
from ..rendering.output import ask, fit, note, one_line, print_json, say, table

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace
    from collections.abc import Sequence

    from agent_box_protocol.methods import Prunable, Pruned, TaskSpace

EXAMPLES = """\
examples:
  agent-box prune                          list what is over 30 days old, then ask
  agent-box prune --dry-run                only show what holds disk space
  agent-box prune --older-than 7d --yes

Open tasks are spared, and so is unapplied work unless its task was dropped. Warm copies go at any
age. The history stays. A pruned task can no longer be undone. Exit code 1: the question went
unanswered."""

MAX_KEPT_ROWS = 20
TITLE_CELLS = 40


def configure(parser: ArgumentParser) -> None:
    parser.epilog = EXAMPLES
    parser.add_argument(
        "--older-than", default="30d", metavar="TIME", help="ended this long ago (default: 30d)"
    )
    parser.add_argument("--unapplied", action="store_true", help="remove unapplied work too")
    parser.add_argument("--dry-run", action="store_true", help="only show what would go and stay")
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
        found: Pruned = client.call("worker.prune", **asked)
        if args.dry_run:
            print_json(found) if args.json else _preview(args, found)
            return 0
        _show_kept(args, found)
        while found["workers"] or found["freed"]:
            _show_going(args, found)
            if declined := not _agreed(args, found):
                break
            done = client.call("worker.prune", **asked, ids=[it["id"] for it in found["workers"]])
            removed += done["workers"]
            freed += done["freed"]
            if not (done["workers"] and found["more"]):
                break
            found = client.call("worker.prune", **asked)
    if args.json:
        print_json(removed)
    elif removed or freed:
        say(words.FREED(size=size(freed)))
    elif not declined:
        say(words.NOTHING())
    if declined and not removed:
        note(words.DECLINED())
    return int(declined)


def _preview(args: Namespace, found: Pruned) -> None:
    _show_kept(args, found)
    if found["workers"] or found["freed"]:
        _show_going(args, found)
        say(words.WOULD_FREE(size=size(found["freed"])))
    else:
        say(words.NOTHING())


def _agreed(args: Namespace, found: Pruned) -> bool:
    return args.yes or ask(words.ASK(size=size(found["freed"]))) in ("y", "yes", "是")


def _show_kept(args: Namespace, found: Pruned) -> None:
    kept = [it for it in found["tasks"] if it["kept"]]
    rows = [
        [size(it["bytes"]), _name(it), words.KEPT_FOR[it["kept"] or ""](age=args.older_than)]
        for it in kept[:MAX_KEPT_ROWS]
    ]
    if rest := kept[MAX_KEPT_ROWS:]:
        rows.append([size(sum(it["bytes"] for it in rest)), words.SMALLER(count=len(rest)), ""])
    rows += [
        [size(it["bytes"]), name, words.NEEDED()]
        for name, it in shared_spaces(found)
        if it["bytes"]
    ]
    if rows:
        _show(args, words.KEPT(size=size(found["bytes"])), words.WHY(), rows)
    for task in kept:
        if task["detail"]:
            note(words.SPARES(id=task["id"], reason=_reason(task)), "yellow")


def _show_going(args: Namespace, found: Pruned) -> None:
    going = [it for it in found["tasks"] if not it["kept"]]
    rows = [[size(it["bytes"]), _name(it), it["path"]] for it in going]
    # The list of tasks is bounded, and nothing may go unlisted.
    listed = {it["id"] for it in going}
    if rest := [it for it in found["workers"] if it["task"] not in listed]:
        count = len({it["task"] for it in rest})
        rows.append([size(sum(it["bytes"] for it in rest)), words.SMALLER(count=count), ""])
    rows += [
        [size(it["freed"]), name, it["path"]] for name, it in shared_spaces(found) if it["freed"]
    ]
    _show(args, words.TO_REMOVE(), headers("path")[0], rows)
    for task in going:
        if task["detail"]:
            note(words.LOSES(id=task["id"], reason=_reason(task)), "yellow")


def _show(args: Namespace, heading: str, last_header: str, rows: Sequence[list[str]]) -> None:
    write = note if args.json else say
    write(heading, "bold")
    for row in table([*headers("size"), words.WHAT(), last_header], rows):
        write("  " + "".join(row).rstrip())
    sys.stdout.flush()


def _name(task: TaskSpace) -> str:
    return f"#{task['id']} {fit(one_line(task['title']), TITLE_CELLS)}"


def _reason(task: TaskSpace) -> str:
    return for_terminal(message_at(task, "detail"))
