"""`agent-box apply`: accept what a task changed in its private clone."""

from __future__ import annotations

from ...wording import cli as words
from ..connection import connect
from ..describe import file_name
from ..options import add_id, add_json, worker_id
from ..output import print_json, say

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace

EXAMPLES = """\
examples:
  agent-box diff 7 && agent-box apply 7

It applies everything, uncommitted; or it changes nothing, names the conflict and exits with 1."""


def configure(parser: ArgumentParser) -> None:
    parser.epilog = EXAMPLES
    add_id(parser)
    add_json(parser)


def run(args: Namespace) -> int:
    number = worker_id(args.id)
    with connect(args) as client:
        applied = client.call("task.apply", id=number)
    if args.json:
        print_json(applied)
    elif not applied["files"]:
        say(words.NO_DIFF(id=number))
    else:
        say(words.APPLIED(repository=applied["repository"]))
        for path in applied["files"]:
            say(f"  {file_name(path)}")
    return 0
