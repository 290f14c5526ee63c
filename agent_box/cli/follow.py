"""Following one worker's events to their end. A lost link is retried, never taken for an ending."""

from __future__ import annotations

import contextlib
import sys

from agent_box_protocol.errors import BoxError

from ..text import cli as words
from .connection import connect, link_line
from .rendering.describe import headline, latest
from .rendering.output import is_terminal, note, one_line, say
from .rendering.steps import AgentSteps, CommandOutput

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import Namespace
    from collections.abc import Callable, Iterator
    from typing import TextIO

    from agent_box_protocol.objects import Worker

    from ..client import Client
    from .rendering.steps import Detail, Printer


def show_events(
    args: Namespace,
    client: Client,
    worker: Worker,
    *,
    to: TextIO,
    follow: bool = True,
    detail: Detail = "brief",
) -> tuple[Worker, bool]:
    """The worker as it stands after its events, and whether they were all there.

    An agent's steps go `to` that stream. A command's output keeps its own two.
    """
    if worker["agent_type"] == "command":
        stdout = sys.stderr if args.json else sys.stdout
        return print_events(client, worker, CommandOutput(stdout.buffer, sys.stderr.buffer), follow)
    show = note if to is sys.stderr else _say_now
    if not follow or worker["state"] != "running":
        return print_events(client, worker, AgentSteps(show, detail), follow)
    if not is_terminal(to):
        with _watching_state(args, worker, _announcer_of_silence()):
            return print_events(client, worker, AgentSteps(show, detail), follow)

    from .rendering.live import LatestWorkers, showing, worker_view

    newest = LatestWorkers([worker])
    with showing(to, lambda: worker_view(newest), transient=True) as above:

        def on_link(trouble: str | None) -> None:
            newest.linked = not trouble
            above(link_line(trouble), "yellow")

        usual, client.on_link = client.on_link, on_link
        try:
            with _watching_state(args, worker, lambda now: newest.update([now])):
                printer = AgentSteps(above, detail, under_live_view=True)
                return print_events(client, worker, printer, follow)
        finally:
            client.on_link = usual


def print_events(
    client: Client, worker: Worker, printer: Printer, follow: bool
) -> tuple[Worker, bool]:
    whole = True
    watch = client.stream("worker.watch", id=worker["id"], follow=follow, raw=True)
    with contextlib.closing(watch) as events:
        try:
            while True:
                event = next(events)
                whole = whole and event.get("code") != "cut"
                printer.event(event)
        except StopIteration as end:
            worker = end.value
    printer.finish(worker)
    return worker, whole


@contextlib.contextmanager
def _watching_state(
    args: Namespace, worker: Worker, tell: Callable[[Worker], None]
) -> Iterator[None]:
    """Pass each new state of `worker` to `tell`. A worker that falls silent sends no event."""
    import threading

    over, telling = threading.Event(), threading.Lock()

    def listen() -> None:
        # The link that carries the events is the one to report trouble.
        with contextlib.suppress(BoxError, OSError), connect(args, "never") as client:
            client.on_link = None
            for changes in client.stream("supervisor.watch"):
                now = next((w for w in changes["running"] if w["id"] == worker["id"]), None)
                with telling:
                    if over.is_set() or now is None:
                        return
                    tell(now)

    threading.Thread(target=listen, daemon=True).start()
    try:
        yield
    finally:
        with telling:
            over.set()


def _announcer_of_silence() -> Callable[[Worker], None]:
    was_quiet = False

    def tell(worker: Worker) -> None:
        nonlocal was_quiet
        if worker["quiet"] and not was_quiet:
            note(one_line(" · ".join(filter(None, [headline(worker)[0], latest(worker)]))))
        was_quiet = worker["quiet"]

    return tell


def _say_now(text: str, style: str | None) -> None:
    say(text, style)
    sys.stdout.flush()


def missed(worker: Worker) -> int:
    note(words.MISSED(id=worker["id"]), "red")
    return 1
