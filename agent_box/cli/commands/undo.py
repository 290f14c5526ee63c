"""`agent-box undo`: take a task's changes out of the user's folder."""

from __future__ import annotations

import sys

from agent_box.text import review as words

from ..arguments.options import add_id, add_json, add_paths, path_params, worker_id
from ..connection import connect, warn
from ..rendering.branches import moved_lines
from ..rendering.describe import file_name, first_few
from ..rendering.messages import worded_warnings
from ..rendering.output import ask, note, print_json, say, table

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace

    from agent_box_protocol.methods import Undone
    from agent_box_protocol.objects import FileChange

MAX_LISTED = 200
EXAMPLES = """\
examples:
  agent-box undo last              list what would change, then ask
  agent-box undo 7 --last          only what its latest worker did
  agent-box undo 7 src/app.py --yes

Edits that you made since stay. A commit of the task's leaves your branch if it is still the tip
and was not pushed. `agent-box apply` brings it all back.
Exit code 1: a conflict, or the question went unanswered. Nothing has then changed."""


def configure(parser: ArgumentParser) -> None:
    parser.epilog = EXAMPLES
    add_id(parser)
    add_paths(parser)
    add = parser.add_argument
    add("-y", "--yes", action="store_true", help="do not ask")
    add("--last", action="store_true", default=None, help="its latest worker alone")
    add("--keep-both", action="store_true", help="on a conflict, set your version aside")
    add_json(parser)


def run(args: Namespace) -> int:
    given = worker_id(args.id)
    with connect(args) as client:
        params = {"id": given, "last": args.last, "keep_both": args.keep_both}
        params |= path_params(args, client)
        _print_plan(args, planned := client.call("task.undo", **params, dry_run=not args.yes))
        done = planned
        if not args.yes:
            if _has_effect(planned) and ask(words.UNDO_ASK()) not in ("y", "yes", "是"):
                note(words.UNDO_DECLINED())
                return 1
            done = client.call("task.undo", **params | {"id": planned["id"]})
    if args.json:
        print_json(done)
    elif _has_effect(done):
        say(words.UNDONE(id=done["id"]))
    else:
        nothing = words.NOTHING_LAST_TO_UNDO if args.last else words.NOTHING_TO_UNDO
        say(nothing(id=done["id"], folder=done["folder"]))
    already_shown = worded_warnings(planned)
    warn([text for text in worded_warnings(done) if text not in already_shown])
    return 0


def planned_lines(files: list[FileChange]) -> list[str]:
    rows = [[words.UNDO_VERBS[it["change"]](), file_name(it["path"])] for it in files]
    return first_few(["".join(row) for row in table(None, rows)], MAX_LISTED) if rows else []


def _has_effect(undone: Undone) -> bool:
    return bool(undone["files"] or moved_lines(undone))


def _print_plan(args: Namespace, undone: Undone) -> None:
    show = note if args.json else say
    if _has_effect(undone):
        heading = words.WILL_UNDO_LAST if args.last else words.WILL_UNDO
        show(heading(id=undone["id"], folder=undone["folder"]))
        for line in [*planned_lines(undone["files"]), *moved_lines(undone)]:
            show(f"  {line}")
        sys.stdout.flush()
    warn(worded_warnings(undone))
