"""`agent-box preview`: run a server on a throwaway copy of a task, and print its URL."""

from __future__ import annotations

import re
import sys

from agent_box.text import cli_shell as words

from ..arguments.options import add_id, env_values, task_env, worker_id
from ..arguments.run_flags import add_flags, given_options
from ..attending import KILLED, OPTIONS, follow, line_for
from ..connection import connect
from ..rendering.output import note, print_json, safe, say

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import Namespace
    from collections.abc import Callable

    from agent_box_protocol.objects import SessionEvent

    from ..arguments.parser import Parser

EXAMPLES = """\
examples:
  agent-box preview last -- npm run dev
  agent-box preview 7                       with `preview = "npm run dev"` in .agent-box.toml

Each port that the command opens is published on your localhost, under another number if its own
is taken. Nothing that it writes reaches the task, and the task's later changes reach it.
Only the URLs go to stdout. Exit code: the command's own."""

_COLOURS = re.compile(r"\x1b\[[0-9;]*m")


def configure(parser: Parser) -> None:
    parser.usage = "%(prog)s [options] ID [-- CMD [ARG ...]]"
    parser.epilog = EXAMPLES
    parser.unrecognized_advice = "Put -- before the command."
    parser.set_defaults(after_dashes=[])
    add_id(parser)
    parser.add_argument("--json", action="store_true", help="print a line of JSON for each port")
    parser.add_argument(
        "--until-stdin-closes", action="store_true", help="end with stdin; for other programs"
    )
    add_flags(parser, OPTIONS)


def run(args: Namespace) -> int:
    number, env, sessions = worker_id(args.id), env_values(args.env), list[int]()
    with connect(args) as client:
        task = client.task(number)

        def stop() -> None:
            """This returns when no process is left."""
            for session in sessions:
                client.cancel(session)

        def show(event: SessionEvent) -> None:
            if event["kind"] == "started":
                sessions.append(event["session"])
                note(words.PREVIEWING(id=task["id"]), "dim")
                if args.until_stdin_closes:
                    _at_end_of_stdin(stop)
            elif event["kind"] == "output":
                print(safe(_COLOURS.sub("", event["text"])), end="", file=sys.stderr, flush=True)
            elif event["kind"] != "port":
                note(*line_for(event))
            elif args.json:
                print_json(event, indent=None)
            else:
                say(*line_for(event))
            sys.stdout.flush()

        params = {"argv": args.after_dashes or None, "env": task_env(task) | env}
        params |= given_options(args, client.path)
        try:
            code = follow(client.stream("task.preview", id=task["id"], **params), show)
        except KeyboardInterrupt:
            stop()
            raise
    if code is None and not args.until_stdin_closes:
        note(words.STOPPED(), "yellow")
        return KILLED
    return code or 0


def _at_end_of_stdin(then: Callable[[], None]) -> None:
    import os
    from threading import Thread

    def wait() -> None:
        while os.read(0, 4096):
            pass
        then()

    Thread(target=wait, daemon=True).start()
