"""What `run` and `continue` share: reading a prompt, starting a worker and staying with it."""

from __future__ import annotations

import os
import sys

from agent_box_protocol.errors import BoxError
from agent_box_protocol.framing import MAX_LINE_BYTES, too_long

from ..text import cli as words
from ..text import cli_errors as errors
from ..text.display.results import is_held, other_error
from ..text.messages import for_terminal
from .rendering.describe import who
from .rendering.ending import (
    exit_code,
    is_altered,
    mark_seen,
    print_report,
    print_summary,
    print_warnings,
    print_way_on,
    shown_as_events,
    stop,
)
from .rendering.output import note, print_json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace
    from typing import Any

    from agent_box_protocol.objects import Worker

    from ..client import Client


def add_detach(parser: ArgumentParser) -> None:
    parser.add_argument("-d", "--detach", action="store_true", help="print the id and return")


def prompt_text(argument: str) -> str:
    """`argument`, or for `-` what is piped in."""
    if argument != "-":
        return argument
    if sys.stdin.isatty():
        note(words.READING(), "dim")
    data = sys.stdin.buffer.read(MAX_LINE_BYTES + 1)
    if len(data) > MAX_LINE_BYTES:
        raise too_long()
    try:
        return data.decode("utf-8-sig").replace("\r\n", "\n")
    except UnicodeDecodeError as error:
        is_utf16 = data[:2] in (b"\xff\xfe", b"\xfe\xff")
        phrase = errors.PROMPT_IS_UTF16 if is_utf16 else errors.PROMPT_NOT_UTF8
        raise BoxError("invalid", phrase(offset=error.start)) from None


def start(
    args: Namespace, client: Client, method: str, params: dict[str, Any], *, was_held: bool = False
) -> int:
    """`was_held` tells that the task held changes, which this worker's end may apply."""
    client.call("hello")  # Connect first: until then, Ctrl-C has no worker to cancel.
    params["key"] = os.urandom(16).hex()
    worker: Worker | None = None
    try:
        worker = started = client.call(method, **params)
        return _detach(args, started) if args.detach else _attach(args, client, started, was_held)
    except KeyboardInterrupt:
        note(f"\n{words.STOPPING()}" if sys.stderr.isatty() else words.STOPPING())
        # The same key finds the worker whose id had not arrived yet.
        return _stop(args, client, worker or client.call(method, **params))
    except (BrokenPipeError, BoxError):
        if worker:
            note(words.DETACHED(id=worker["id"]))
        raise


def _detach(args: Namespace, worker: Worker) -> int:
    print_warnings(worker)
    print_json(worker if args.json else worker["id"])
    return 0


def _attach(args: Namespace, client: Client, started: Worker, was_held: bool) -> int:
    from .follow import missed, show_events

    is_agent = started["agent_type"] != "command"
    if is_agent:
        note(words.STARTED(id=started["id"], who=who(started), cwd=started["cwd"]), "dim")
    worker, whole = show_events(args, client, started, to=sys.stderr)
    warned = shown_as_events(worker) if whole else []
    if args.json:
        print_json(worker)
    else:
        print_report(worker)
    # A command that ended by itself gets no summary, unless it left files to tell the user of.
    changed = (changes := worker["changes"]) and changes["files"]
    left_scratch_files = worker["files"] and vars(args).get("scratch")
    left_work = changed or left_scratch_files or is_held(worker) or is_altered(worker)
    if (
        is_agent
        or left_work
        or args.command == "check"
        or worker["state"] not in ("done", "failed")
    ):
        print_summary(worker, warned=warned, saw_output=whole)
        print_way_on(client, worker, was_held=was_held)
    else:
        if error := other_error(worker):
            note(f"agent-box: {for_terminal(error)}", "red")
        print_warnings(worker, warned)
    mark_seen(client, worker)
    incomplete = 0 if whole else missed(worker)
    if args.command == "exec" and worker["state"] == "done":
        return incomplete  # Scripts ask it how the command went, also in a task that is held.
    return exit_code(worker) or incomplete


def _stop(args: Namespace, client: Client, started: Worker) -> int:
    try:
        stop(client, started["id"])
    except KeyboardInterrupt:
        from ..text.tasks import STOP_UNANSWERED

        note(STOP_UNANSWERED(id=started["id"]), "red")
        raise
    worker = client.call("worker.wait", id=started["id"], take=False)
    if args.json:
        print_json(worker)
    elif worker.get("landing"):
        print_report(worker)  # It may have been stopped after its commit.
    print_summary(worker, warned=started["warnings"])
    print_way_on(client, worker)
    return exit_code(worker)
