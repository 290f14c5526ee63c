"""`agent-box rewind`: take a task back to where one of its workers left it."""

from __future__ import annotations

import sys

from agent_box.text import rewind as words
from agent_box.text.review import UNDO_ASK

from ..arguments.options import add_id, add_json, worker_id
from ..connection import connect, warn
from ..rendering.branches import moved_lines
from ..rendering.messages import worded_warnings
from ..rendering.next_steps import print_next_steps
from ..rendering.output import ask, is_terminal, note, print_json, say
from ..rendering.verdicts import check_lines
from .undo import planned_lines

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace

    from agent_box_protocol.methods import Rewound

EXAMPLES = """\
examples:
  agent-box status 7         lists the task's workers, say 7, 9 and 12
  agent-box rewind 9         take back what 12 did: list what would change, then ask
  agent-box rewind 7 --back  take that rewind back

ID is the last worker whose work is to stay. The task gets the files, the commits and the verdict
that it left. Later work that was applied leaves your folder, as with `undo`, and your own edits
stay. Nothing is discarded, and the agent is told in its next follow-up. Files that git ignores stay
as they are.
Exit code 1: a conflict, or the question went unanswered. Nothing has then changed."""


def configure(parser: ArgumentParser) -> None:
    parser.epilog = EXAMPLES
    add_id(parser)
    add = parser.add_argument
    add("-y", "--yes", action="store_true", help="do not ask")
    add("--back", action="store_true", help="take back the latest rewind of its task")
    add("--keep-both", action="store_true", help="on a conflict, set your version aside")
    add_json(parser)


def run(args: Namespace) -> int:
    params = {"id": worker_id(args.id), "back": args.back, "keep_both": args.keep_both}
    with connect(args) as client:
        _print_plan(args, planned := client.call("task.rewind", **params, dry_run=not args.yes))
        done = planned
        if not args.yes:
            if _has_effect(planned) and ask(UNDO_ASK()) not in ("y", "yes", "是"):
                note(words.DECLINED())
                return 1
            done = client.call("task.rewind", **params)
        task = client.task(done["id"]) if is_terminal(sys.stderr) and not args.json else None
    if args.json:
        print_json(done)
    else:
        said = words.REWOUND if _has_effect(done) else words.SAME_FILES
        say(said(id=done["id"], worker=done["worker"]))
    already_shown = worded_warnings(planned)
    warn([text for text in worded_warnings(done) if text not in already_shown])
    if task:
        if check := task["check"]:
            note(*check_lines(check, is_stale=task["verdict"] == "stale")[0])
        print_next_steps(task)
    return 0


def _has_effect(rewound: Rewound) -> bool:
    return bool(rewound["changed"] or rewound["files"] or rewound["moved"])


def _print_plan(args: Namespace, rewound: Rewound) -> None:
    show = note if args.json else say
    parts = {
        words.IN_THE_TASK(): planned_lines(rewound["changed"]),
        words.IN_FOLDER(folder=rewound["folder"]): [
            *planned_lines(rewound["files"]),
            *moved_lines(rewound),
        ],
    }
    if _has_effect(rewound):
        show(words.WILL_REWIND(id=rewound["id"], worker=rewound["worker"]))
    for heading, lines in parts.items():
        if lines:
            show(f"  {heading}")
        for line in lines:
            show(f"    {line}")
    sys.stdout.flush()
    warn(worded_warnings(rewound))
