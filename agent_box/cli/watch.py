"""`status -w`: redrawn on a terminal, and a line for each change in a pipe."""

from __future__ import annotations

import contextlib
import sys
from argparse import Namespace
from collections.abc import Iterator

from agent_box_protocol.errors import BoxError
from agent_box_protocol.objects import Worker

from ..client import Client
from ..text import cli as words
from .connection import link_line, recently_ended
from .rendering.describe import headline, latest
from .rendering.output import is_terminal, note, one_line, print_json, say


def watch(args: Namespace, client: Client, worker: Worker | None) -> None:
    """Returns when `worker` ends; without one, when the supervisor is shut down."""
    reports = _all_workers(client) if worker is None else _one_worker(client, worker)
    if args.json:
        for workers in reports:
            print_json(workers[0] if worker else workers, indent=None)
            sys.stdout.flush()
    elif is_terminal(sys.stdout):
        _draw(client, reports, single=worker is not None)
    else:
        _print_changes(reports)
    if worker is None:
        note(words.SHUT_DOWN())


def _all_workers(client: Client) -> Iterator[list[Worker]]:
    ended: list[Worker] | None = None
    were_running: list[int] = []
    for changes in client.stream("supervisor.watch"):
        running = [worker["id"] for worker in changes["running"]]
        if ended is None or changes["tasks"] or running != were_running:
            try:
                ended = [worker for worker in recently_ended(client) if worker["id"] not in running]
            except BoxError as error:
                if error.data.get("running") is False:
                    return  # The supervisor has shut down since it sent these changes.
                raise
        were_running = running
        yield changes["running"] + ended


def _one_worker(client: Client, worker: Worker) -> Iterator[list[Worker]]:
    number = worker["id"]
    yield [worker]
    if worker["state"] != "running":
        return
    with contextlib.closing(client.stream("supervisor.watch")) as stream:
        for changes in stream:
            if not (found := [now for now in changes["running"] if now["id"] == number]):
                break
            yield found
    yield [client.call("worker.wait", id=number, take=False)]


def _draw(client: Client, reports: Iterator[list[Worker]], *, single: bool) -> None:
    from .rendering.live import LatestWorkers, showing, table_view, worker_view

    newest = LatestWorkers(next(reports, []))
    view = worker_view if single else table_view
    with showing(sys.stdout, lambda: view(newest), transient=single) as above:

        def on_link(trouble: str | None) -> None:
            newest.linked = not trouble
            above(link_line(trouble), "yellow")

        client.on_link = on_link
        for workers in reports:
            newest.update(workers)


def _print_changes(reports: Iterator[list[Worker]]) -> None:
    printed: dict[int, object] = {}
    for workers in reports:
        for worker in reversed(workers):
            doing = latest(worker) if worker["state"] == "running" else None
            state = worker["state"], worker["quiet"], worker["progress"]["stage"], doing
            if printed.get(worker["id"]) != state:
                printed[worker["id"]] = state
                say(one_line(f"{headline(worker)[0]} · {doing or worker['title'] or '-'}"))
        sys.stdout.flush()
