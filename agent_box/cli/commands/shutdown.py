"""`agent-box shutdown`: stop the supervisor and its workers."""

from __future__ import annotations

import contextlib
import select
import sys
import time

from agent_box.core import linux
from agent_box.text import cli as words
from agent_box.text.messages.serving import SUPERVISOR_DID_NOT_EXIT
from agent_box.text.tasks import HISTORY
from agent_box_protocol.errors import BoxError

from ..arguments.options import add_json
from ..connection import connect, is_remote
from ..rendering.output import print_json, say

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace

    from agent_box.client import Client

EXIT_SECONDS = 30
EXAMPLES = """\
examples:
  agent-box shutdown              stops every worker; interactive launches go on
  agent-box shutdown --if-idle    refuses with exit code 75 while a worker runs"""


def configure(parser: ArgumentParser) -> None:
    parser.epilog = EXAMPLES
    parser.add_argument("--if-idle", action="store_true", help="refuse while a worker runs")
    add_json(parser)


def run(args: Namespace) -> int:
    with connect(args, "never") as client:
        client.on_link = None
        if (pid := _pid(client)) is None:
            answer: dict[str, list[int]] = {"stopped": []}
        else:
            answer = client.call("supervisor.shutdown", if_idle=args.if_idle or None)
            if not (_stops_answering(client, pid) if is_remote(args) else _exits(pid)):
                raise BoxError("internal", SUPERVISOR_DID_NOT_EXIT(pid=pid))
    if args.json:
        print_json(answer)
        return 0
    for number in answer["stopped"]:
        say(HISTORY["stopped"](worker=number))
    say(words.NO_SUPERVISOR() if pid is None else words.SHUT_DOWN())
    return 0


def _pid(client: Client) -> int | None:
    try:
        return int(client.call("hello")["pid"])
    except BoxError as error:
        if error.data.get("running") is not False:
            raise
    return None


def _exits(pid: int) -> bool:
    assert sys.platform == "linux"
    with contextlib.suppress(ProcessLookupError), open(linux.pidfd_open(pid), "rb") as process:
        return bool(select.select([process], [], [], EXIT_SECONDS)[0])
    return True


def _stops_answering(client: Client, pid: int) -> bool:
    deadline = time.monotonic() + EXIT_SECONDS
    while _pid(client) == pid:
        if time.monotonic() > deadline:
            return False
        time.sleep(0.05)
    return True
