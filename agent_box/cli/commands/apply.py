"""`agent-box apply`: bring a task's changes into the user's folder, or onto a branch."""

from __future__ import annotations

import sys

from agent_box.text import review as words

from ..arguments.options import add_id, add_json, add_paths, path_params, worker_id
from ..connection import connect, warn
from ..rendering.branches import COMMIT_CHARS, moved_lines
from ..rendering.describe import file_name
from ..rendering.messages import worded_warnings
from ..rendering.next_steps import print_next_steps
from ..rendering.output import is_terminal, print_json, say

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace

EXAMPLES = """\
examples:
  agent-box diff 7 && agent-box apply 7
  agent-box apply 7 src README.md      only these
  agent-box apply 7 results/out.csv    a file that git ignores, which comes only when named
  agent-box apply 7 --on-conflict task
  agent-box apply 7 --branch fix       a new branch with its commits; your files stay as they are

It takes the work of a held task, or of one with --worktree. It merges with your own edits, and the
task's commits arrive too unless you name paths. On a conflict it changes nothing, names the files
and exits with 1. Then choose with --on-conflict, or have the agent resolve it with
`agent-box continue ID --sync`. `agent-box undo` takes it out again, and brings your side back."""


def configure(parser: ArgumentParser) -> None:
    parser.epilog = EXAMPLES
    add_id(parser)
    add_paths(parser)
    parser.add_argument("--last", action="store_true", default=None, help="its latest worker alone")
    parser.add_argument(
        "--on-conflict",
        choices=("mine", "task", "markers"),
        help="where the task collides with your edits: keep yours, take the task's, or write both",
    )
    parser.add_argument("--branch", metavar="NAME", help="make this branch, and change no file")
    parser.add_argument(
        "--force", action="store_true", default=None, help="take work that failed its check"
    )
    add_json(parser)


def run(args: Namespace) -> int:
    number = worker_id(args.id)
    with connect(args) as client:
        applied = client.call(
            "task.apply",
            id=number,
            branch=args.branch,
            last=args.last,
            on_conflict=args.on_conflict,
            force=args.force,
            **path_params(args, client),
        )
        task = client.task(applied["id"]) if is_terminal(sys.stderr) and not args.json else None
    if args.json:
        print_json(applied)
    elif "commit" in applied:
        say(words.BRANCHED(branch=applied["branch"], commit=applied["commit"][:COMMIT_CHARS]))
    elif lines := [*map(file_name, applied["files"]), *moved_lines(applied)]:
        say(words.APPLIED(repository=applied["repository"]))
        for line in lines:
            say(f"  {line}")
    elif not args.on_conflict or not applied["warnings"]:
        say((words.NO_DIFF_THERE if args.paths else words.NO_DIFF)(id=applied["id"]))
    warn(worded_warnings(applied))
    if task:
        print_next_steps(task, without="diff")
    return 0
