"""`agent-box diff`: what a task changed."""

from __future__ import annotations

import sys
from contextlib import nullcontext
from itertools import chain

from agent_box.text import review as words

from ..arguments.options import add_id, add_json, add_paths, path_params, worker_id
from ..connection import chunks, connect, warn
from ..rendering.messages import worded_warnings
from ..rendering.output import note, print_json, print_untrusted, say

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace
    from collections.abc import Iterable
    from typing import Any

    from agent_box.client import Client

EXAMPLES = """\
examples:
  agent-box diff last --stat       its files, with the lines added and removed
  agent-box diff 7 src             all that it changed there, committed or not
  agent-box diff 7 --last          only what its latest worker did
  agent-box diff 7 > change.patch  a patch for `git apply`, binary files too

On a terminal it goes through $PAGER. It works while the worker runs too.
Files that git ignores are never shown."""

STYLES = {"diff ": "bold", "+++ ": "bold", "--- ": "bold", "@@": "cyan", "+": "green", "-": "red"}


def configure(parser: ArgumentParser) -> None:
    parser.epilog = EXAMPLES
    add_id(parser)
    add_paths(parser)
    add = parser.add_argument
    add("--stat", action="store_true", help="list the files instead")
    add("--last", action="store_true", default=None, help="its latest worker alone")
    add("--no-pager", action="store_true", help="print it straight to the terminal")
    add_json(parser)


def run(args: Namespace) -> int:
    number = int(worker_id(args.id))
    with connect(args) as client:
        params = {"id": number, "last": args.last, **path_params(args, client)}
        shown = _stat(args, client, params) if args.stat else _patch(args, client, params)
    if not shown:
        note((words.NO_DIFF_THERE if args.last or "paths" in params else words.NO_DIFF)(id=number))
    return 0


def _stat(args: Namespace, client: Client, params: dict[str, Any]) -> bool:
    from ..rendering.diffstat import diffstat_lines

    found = client.call("task.changes", **params)
    while found["more"]:
        page = client.call("task.changes", **params, offset=len(found["files"]))
        found |= {"files": found["files"] + page["files"], "more": page["more"]}
    if args.json:
        print_json(found)
    elif found["files"]:
        for line in diffstat_lines(found["files"], found["totals"]):
            say(line)
    warn(worded_warnings(found))
    return bool(args.json or found["files"])


def _patch(args: Namespace, client: Client, params: dict[str, Any]) -> bool:
    patch = chunks(client, "task.diff", **params)
    if args.json:
        from base64 import b64encode

        print_json({"id": params["id"], "data": b64encode(b"".join(patch)).decode()})
        return True
    if beginning := next(patch):
        _print(chain([beginning], patch), page=sys.stdout.isatty() and not args.no_pager)
    return bool(beginning)


def _print(patch: Iterable[bytes], *, page: bool) -> None:
    if page:
        from ..rendering.pager import paged
    with paged() if page else nullcontext():
        print_untrusted(patch, _style)


def _style(line: str) -> str | None:
    return next((style for start, style in STYLES.items() if line.startswith(start)), None)
