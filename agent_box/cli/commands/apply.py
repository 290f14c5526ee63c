"""`agent-box apply`: bring a task's changes into the user's folder, or onto a branch."""

from __future__ import annotations

from agent_box.text import review as words

from ..arguments.options import add_id, add_json, add_paths, path_params, worker_id
from ..connection import connect, warn
from ..rendering.branches import COMMIT_CHARS, moved_lines
from ..rendering.describe import file_name
from ..rendering.messages import worded_warnings
from ..rendering.output import print_json, say

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace

EXAMPLES = """\
examples:
  agent-box diff 7 && agent-box apply 7
  agent-box apply 7 src README.md      only these
  agent-box apply 7 results/out.csv    a file that git ignores, which comes only when named
  agent-box apply 7 --branch fix       a new branch with its commits; your files stay as they are

It takes the work of a held task, or of one with --worktree. It merges with your own edits, and the
task's commits arrive too unless you name paths. On a conflict it changes nothing, names the files
and exits with 1. `agent-box undo` takes it out again."""


def configure(parser: ArgumentParser) -> None:
    parser.epilog = EXAMPLES
    add_id(parser)
    add_paths(parser)
    parser.add_argument("--branch", metavar="NAME", help="make this branch, and change no file")
    add_json(parser)


def run(args: Namespace) -> int:
    number = worker_id(args.id)
    with connect(args) as client:
        applied = client.call(
            "task.apply", id=number, branch=args.branch, **path_params(args, client)
        )
    if args.json:
        print_json(applied)
    elif "commit" in applied:
        say(words.BRANCHED(branch=applied["branch"], commit=applied["commit"][:COMMIT_CHARS]))
    elif lines := [*map(file_name, applied["files"]), *moved_lines(applied)]:
        say(words.APPLIED(repository=applied["repository"]))
        for line in lines:
            say(f"  {line}")
    else:
        say((words.NO_DIFF_THERE if args.paths else words.NO_DIFF)(id=applied["id"]))
    warn(worded_warnings(applied))
    return 0
