"""Lines at the foot of a terminal, redrawn in place."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TextIO

from rich.console import Console, Group
from rich.live import Live
from rich.text import Text

from agent_box_protocol.objects import Worker

from .describe import first_few, headline, latest, todo_lines, worker_rows
from .output import columns, one_line, safe, table

MAX_TODOS = 8


class LatestWorkers:
    """The workers as the supervisor last described them, when that was, and if the link is up."""

    def __init__(self, workers: list[Worker]) -> None:
        self.linked = True
        self.update(workers)

    def update(self, workers: list[Worker]) -> None:
        self.workers, self._at = workers, time.monotonic()

    @property
    def age_ms(self) -> int:
        return int((time.monotonic() - self._at) * 1000)


def worker_view(newest: LatestWorkers) -> list[Text]:
    worker = newest.workers[0]
    line, style = headline(worker, linked=newest.linked, age_ms=newest.age_ms)
    lines = [Text(), Text(one_line(line), f"bold {style or ''}")]
    if doing := latest(worker):
        lines.append(_cut(Text(f"└ {one_line(doing)}")))
    todos = worker["progress"]["todos"]
    # In a long plan, finished items make room for those to come.
    finished = next((n for n, todo in enumerate(todos) if todo["status"] != "completed"), 0)
    todos = todos[min(finished, max(len(todos) - MAX_TODOS, 0)) :]
    return lines + [
        _cut(Text(f"  {todo}", "dim")) for todo in first_few(todo_lines(todos), MAX_TODOS)
    ]


def table_view(newest: LatestWorkers) -> list[Text]:
    headers, rows, styles = worker_rows(newest.workers, linked=newest.linked, age_ms=newest.age_ms)
    head, *body = table(headers, rows, limit=columns(sys.stdout))
    return [_cut(Text("".join(head), "dim"))] + [
        _cut(Text.assemble(*((cell, style.get(n) or "") for n, cell in enumerate(row))))
        for row, style in zip(body, styles, strict=True)
    ]


@contextmanager
def showing(
    stream: TextIO, view: Callable[[], list[Text]], *, transient: bool
) -> Iterator[Callable[[str, str | None], None]]:
    """Keeps `view` drawn, and yields a function that prints a line above it."""
    console = Console(file=stream)
    with Live(
        console=console,
        get_renderable=lambda: Group(*view()),
        transient=transient,
        redirect_stdout=False,
        redirect_stderr=False,
    ):
        console.show_cursor()  # a kill or Ctrl-Z would leave it hidden
        yield lambda text, style: console.print(Text(safe(text), style or ""), soft_wrap=True)


def _cut(text: Text) -> Text:
    text.no_wrap, text.overflow = True, "ellipsis"
    return text
