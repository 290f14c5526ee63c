"""`agent-box diff`: what a task changed in its private clone."""

from __future__ import annotations

from itertools import chain

from ...wording import cli as words
from ..connection import chunks, connect
from ..options import add_id, add_json, worker_id
from ..output import note, print_json, print_untrusted

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace

EXAMPLES = """\
examples:
  agent-box diff 7                 all it changed, committed or not
  agent-box diff 7 > change.patch  a patch for `git apply`, binary files too"""
STYLES = {"diff ": "bold", "+++ ": "bold", "--- ": "bold", "@@": "cyan", "+": "green", "-": "red"}


def configure(parser: ArgumentParser) -> None:
    parser.epilog = EXAMPLES
    add_id(parser)
    add_json(parser)


def run(args: Namespace) -> int:
    number = worker_id(args.id)
    with connect(args) as client:
        patch = chunks(client, "task.diff", id=number)
        if args.json:
            from base64 import b64encode

            print_json({"id": number, "data": b64encode(b"".join(patch)).decode()})
        elif beginning := next(patch):
            print_untrusted(chain([beginning], patch), _style)
        else:
            note(words.NO_DIFF(id=number))
    return 0


def _style(line: str) -> str | None:
    return next((style for start, style in STYLES.items() if line.startswith(start)), None)
