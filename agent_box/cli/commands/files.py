"""`agent-box files`: what a worker left."""

from __future__ import annotations

from agent_box.text import cli as words

from ..arguments.options import add_id, add_json, worker_id
from ..connection import chunks, connect
from ..rendering.describe import file_lines
from ..rendering.ending import print_follow_up
from ..rendering.output import note, print_json, print_untrusted, say

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace

    from agent_box.client import Client
    from agent_box_protocol.objects import FileChange

EXAMPLES = """\
examples:
  agent-box files 7                       what it added, changed and deleted
  agent-box files 7 out/plot.png > a.png  one file as the task has it, applied or not"""


def configure(parser: ArgumentParser) -> None:
    parser.epilog = EXAMPLES
    add_id(parser)
    parser.add_argument("path", nargs="?", metavar="PATH", help="print this file")
    add_json(parser)


def run(args: Namespace) -> int:
    given = worker_id(args.id)
    with connect(args) as client:
        worker = client.call("worker.status", id=given)
        number = worker["id"]
        print_follow_up(worker["follow_up"])
        if args.path is not None:
            content = chunks(client, "worker.read", id=number, path=args.path)
            if args.json:
                from base64 import b64encode

                print_json({"path": args.path, "data": b64encode(b"".join(content)).decode()})
            else:
                print_untrusted(content, lambda _: None)
            return 0
        files = _files(client, number)
    if args.json:
        print_json(files)
    if files is None:
        why = words.FILES_PENDING if worker["state"] == "running" else words.FILES_UNKNOWN
        note((words.FILES_OF_LAUNCH if worker["task"] is None else why)(id=number))
        return 1
    if not args.json:
        for line in file_lines(files):
            say(line)
        if not files:
            note(words.FILES_CHANGED(files=words.NO_FILES()))
    return 0


def _files(client: Client, number: int) -> list[FileChange] | None:
    files: list[FileChange] = []
    while True:
        page = client.call("worker.files", id=number, offset=len(files))
        if page["files"] is None:
            return None
        files += page["files"]
        if not page["more"]:
            return files
