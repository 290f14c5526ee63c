"""Printing a comparison, and `run -p a -p b`, which gives one job to several profiles."""

from __future__ import annotations

import contextlib
import os
import sys

from agent_box_protocol.errors import BoxError
from agent_box_protocol.messages import for_wire

from ..text import agents as words
from ..text import cli as cli_words
from ..text.display.comparison import comparison_row, spent_cell
from ..text.display.results import cost_label, verdict_label
from ..text.display.task_view import duration, state_label
from .rendering.describe import STATE_STYLES, headline, number, who
from .rendering.ending import exit_code, mark_seen, stop
from .rendering.messages import worded_at, worded_warnings
from .rendering.output import is_terminal, note, print_json, print_table, say

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import Namespace
    from collections.abc import Generator
    from typing import Any

    from agent_box_protocol.objects import Task, Worker

    from ..client import Client

REPORT_LINES = 6


def print_comparison(client: Client, tasks: list[Task], *, as_json: bool) -> None:
    rows, latest = [], []
    for task in tasks:
        workers = {each: client.call("worker.status", id=each) for each in task["workers"]}
        rows.append(row := comparison_row(task, list(workers.values())))
        latest.append(workers[row["worker"]])
    if as_json:
        print_json(for_wire(rows))
        return
    styles = [{2: STATE_STYLES.get(row["state"])} for row in rows]
    print_table([header() for header in words.HEADERS], map(_cells, rows, latest), styles)
    for row, worker in zip(rows, latest, strict=True):
        _print_report_start(row["id"], worker)
    sys.stdout.flush()
    if any(row["files"] for row in rows):
        note(f"\n{words.NEXT()}", "dim")


def _cells(row: dict[str, Any], worker: Worker) -> list[object]:
    tokens = [row["input_tokens"], row["output_tokens"]]
    return [
        f"#{row['id']}",
        " · ".join(filter(None, [who(worker), row["model"]])),
        state_label(row["state"]),
        verdict_label(worker),
        row["files"],
        None if row["added"] is None else f"+{row['added']} -{row['removed']}",
        None if row["elapsed_ms"] is None else duration(row["elapsed_ms"]),
        None if tokens == [None, None] else spent_cell(row, " / ".join(map(number, tokens))),
        spent_cell(row, cost_label(row["cost_usd"])),
    ]


def _print_report_start(task: int, worker: Worker) -> None:
    lines = [line for line in (worker["report"] or "").splitlines() if line.strip()]
    if not (lines or worker["error"] or worker["warnings"]):
        return
    say(f"\n#{task} {who(worker)}", "dim")
    for line in lines[:REPORT_LINES]:
        say(f"  {line}")
    if len(lines) > REPORT_LINES:
        say(f"  {words.WHOLE_REPORT(id=worker['id'])}", "dim")
    if worker["error"]:
        say(f"  {worded_at(worker, 'error')}", "red")
    for text in worded_warnings(worker):
        say(f"  {cli_words.WARNING(text=text)}", "yellow")


def run_each(args: Namespace, client: Client, params: dict[str, Any]) -> int:
    """`params` are those of `worker.run_each`. Ctrl-C cancels every worker."""
    client.call("hello")  # Connect first: until then, Ctrl-C has no worker to cancel.
    params["key"] = os.urandom(16).hex()
    started: list[Worker] = []
    try:
        started = client.call("worker.run_each", **params)["workers"]
        if args.detach:
            return _detach(args, started)
        for worker in started:
            note(cli_words.STARTED(id=worker["id"], who=who(worker), cwd=worker["cwd"]), "dim")
        _follow(client, started)
    except KeyboardInterrupt:
        note(f"\n{cli_words.STOPPING()}" if is_terminal(sys.stderr) else cli_words.STOPPING())
        # The same key finds the workers whose ids had not arrived yet.
        started = started or client.call("worker.run_each", **params)["workers"]
        for worker in started:
            stop(client, worker["id"])
    except (BrokenPipeError, BoxError):
        for worker in started:
            note(cli_words.DETACHED(id=worker["id"]))
        raise
    ended = [client.call("worker.wait", id=worker["id"], take=False) for worker in started]
    tasks = [client.call("task.status", id=worker["id"]) for worker in ended]
    print_comparison(client, tasks, as_json=args.json)
    for worker in ended:
        mark_seen(client, worker)
    return next(filter(None, map(exit_code, ended)), 0)


def _detach(args: Namespace, started: list[Worker]) -> int:
    for worker in started:
        for text in worded_warnings(worker):
            note(cli_words.WARNING(text=f"#{worker['id']}: {text}"), "yellow")
    if args.json:
        print_json(started)
    else:
        say("\n".join(str(worker["id"]) for worker in started))
    return 0


def _follow(client: Client, started: list[Worker]) -> None:
    """Returns when all have ended. A terminal gets a live table, and a pipe a line for each end."""
    with contextlib.closing(_updates(client, started)) as updates:
        if is_terminal(sys.stderr):
            from .rendering.live import LatestWorkers, showing, table_view

            newest = LatestWorkers(started)
            with showing(sys.stderr, lambda: table_view(newest), transient=True):
                for workers in updates:
                    newest.update(workers)
            return
        announced = set()
        for workers in updates:
            for worker in workers:
                if worker["state"] != "running" and worker["id"] not in announced:
                    announced.add(worker["id"])
                    note(*headline(worker))


def _updates(client: Client, started: list[Worker]) -> Generator[list[Worker], None, None]:
    ours = {worker["id"]: worker for worker in started}
    with contextlib.closing(client.stream("supervisor.watch")) as stream:
        for changes in stream:
            running = {worker["id"]: worker for worker in changes["running"]}
            for each, last in ours.items():
                if last["state"] == "running":
                    ours[each] = running.get(each) or client.call(
                        "worker.wait", id=each, take=False
                    )
            yield list(ours.values())
            if not running.keys() & ours.keys():
                return
