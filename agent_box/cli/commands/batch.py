"""`agent-box batch`: run the jobs of a file, each as soon as a slot is free."""

from __future__ import annotations

import signal
import sys
from contextlib import ExitStack, nullcontext

from agent_box.client.batch import Batch, Job, split_jobs
from agent_box.core.settings.run_options import OF_RUN
from agent_box.text import batch as words
from agent_box.text import cli as cli_words
from agent_box.text import cli_tasks
from agent_box.text.display.next_steps import next_steps
from agent_box.text.display.results import cost_label, lines_changed, verdict, verdict_label
from agent_box.text.display.task_view import duration, state_label
from agent_box.text.messages import batches as messages
from agent_box.text.messages import for_terminal
from agent_box_protocol.errors import BoxError
from agent_box_protocol.framing import MAX_LINE_BYTES
from agent_box_protocol.messages import for_wire

from ..arguments.options import add_json, env_values
from ..arguments.run_flags import add_flags, given_options
from ..connection import connect
from ..rendering.describe import STATE_STYLES, VERDICT_STYLES, headline
from ..rendering.ending import EXIT_CODES, exit_code
from ..rendering.messages import worded_at, worded_warnings
from ..rendering.next_steps import print_check_offer, print_next_steps
from ..rendering.output import fit, is_terminal, note, one_line, print_json, print_table

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace
    from collections.abc import Callable

    from rich.text import Text

    from agent_box.client import Client

TITLE_CELLS = 60
EXAMPLES = """\
examples:
  agent-box batch jobs.md --check "make test"

jobs.md has one prompt after another, with a line of --- between them:
  Add a --quiet flag.
  ---
  Fix the typos in docs/.

Each job is a task with --worktree, so your folder stays as it is, and each result waits in the
inbox. Ctrl-C, `agent-box cancel --all` and `agent-box shutdown` end the batch. Closing the terminal
starts no more jobs, and leaves those that run.
Exit code: 0 if all went well; 137 if it was ended early; else that of the first bad job."""


def configure(parser: ArgumentParser) -> None:
    parser.epilog = EXAMPLES
    parser.add_argument("file", metavar="FILE", help="the jobs; - reads them from stdin")
    parser.add_argument("-p", "--profile", help="the profile (default: as for `run`)")
    add_json(parser)
    settled = ("worktree", "scratch", "snapshot")
    add_flags(parser, [it for it in OF_RUN if it.name not in settled], cwd=True)


def run(args: Namespace) -> int:
    prompts = split_jobs(_read(args.file))
    params = {"profile": args.profile, "env": env_values(args.env) or None}
    with connect(args) as client, ExitStack() as while_running:
        params |= given_options(args, client.path) | {"cwd": client.path(args.cwd or ".")}
        progress = _Progress()
        batch = Batch(client, prompts, params, lambda: progress.update(batch.jobs))
        with while_running:
            progress.start(batch.jobs, while_running)
            _stop_on_interrupt(batch, progress, while_running)
            try:
                batch.run()
            except BoxError:
                for job in batch.jobs:
                    if job.worker and job.is_running:
                        progress.print(cli_words.DETACHED(id=job.worker["id"]), None)
                raise
            progress.update(batch.jobs)
        if args.json:
            print_json(for_wire([_as_json(job) for job in batch.jobs]))
        else:
            _print_verdicts(batch.jobs)
        sys.stdout.flush()
        if batch.ended_by:
            note(for_terminal(batch.ended_by), "yellow")
            return EXIT_CODES["cancelled"]
        if not args.json:
            _print_way_on(client, batch.jobs)
    return next(filter(None, (exit_code(it.worker) if it.worker else 1 for it in batch.jobs)), 0)


def _read(path: str) -> str:
    try:
        with nullcontext(sys.stdin.buffer) if path == "-" else open(path, "rb") as file:
            data = file.read(MAX_LINE_BYTES + 1)
        if len(data) > MAX_LINE_BYTES:
            message = messages.FILE_TOO_LARGE(path=path, mebibytes=MAX_LINE_BYTES >> 20)
            raise BoxError("invalid", message)
        return data.decode()
    except OSError as error:
        message = messages.FILE_UNREADABLE(path=path, reason=error.strerror)
    except UnicodeDecodeError as error:
        message = messages.FILE_NOT_UTF8(path=path, line=data.count(b"\n", 0, error.start) + 1)
    raise BoxError("invalid", message)


def _stop_on_interrupt(batch: Batch, progress: _Progress, stack: ExitStack) -> None:
    """An exception could come between a job's start and its answer. A second Ctrl-C raises one."""

    def stop(*_: object) -> None:
        signal.signal(signal.SIGINT, usual)
        batch.stop()
        progress.is_stopping = True

    usual = signal.signal(signal.SIGINT, stop)
    stack.callback(signal.signal, signal.SIGINT, usual)


class _Progress:
    """A line for each start and end. On a terminal, the running jobs are drawn below those."""

    def __init__(self) -> None:
        self.print: Callable[[str, str | None], None] = note
        self.is_stopping = False
        self._told: set[tuple[int, bool]] = set()
        self._warned: set[str] = set()
        self._redraw: Callable[[], None] = lambda: None

    def start(self, jobs: list[Job], stack: ExitStack) -> None:
        if not is_terminal(sys.stderr):
            return
        from rich.text import Text

        from ..rendering.live import LatestWorkers, showing, table_view

        newest = LatestWorkers([])

        def view() -> list[Text]:
            running, waiting = sum(it.is_running for it in jobs), sum(it.is_waiting for it in jobs)
            counts = {"ended": len(jobs) - running - waiting, "count": len(jobs)}
            line = words.PROGRESS(**counts, running=running, waiting=waiting)
            head = Text(cli_words.STOPPING() if self.is_stopping else line, "bold")
            return [Text(), head, *(table_view(newest) if newest.workers else ())]

        self._redraw = lambda: newest.update([j.worker for j in jobs if j.worker and j.is_running])
        self.print = stack.enter_context(showing(sys.stderr, view, transient=True))

    def update(self, jobs: list[Job]) -> None:
        self._redraw()
        for job in jobs:
            if not job.is_waiting and (job.number, job.is_running) not in self._told:
                self._told.add((job.number, job.is_running))
                for text, style in self._lines(job):
                    self.print(words.JOB(number=job.number, count=len(jobs), text=text), style)

    def _lines(self, job: Job) -> list[tuple[str, str | None]]:
        if not (worker := job.worker):
            return [(for_terminal(job.error or ""), "red")]
        started = words.STARTED(id=worker["id"], title=_title(job))
        lines = [(started, "dim") if job.is_running else headline(worker)]
        if worker["error"]:
            lines.append((worded_at(worker, "error"), "red"))
        # Most warnings are about the project, and so the same for every job.
        warnings = [text for text in worded_warnings(worker) if text not in self._warned]
        self._warned.update(warnings)
        return lines + [(cli_words.WARNING(text=text), "yellow") for text in warnings]


def _title(job: Job) -> str:
    return fit(one_line(job.prompt[: TITLE_CELLS * 20]), TITLE_CELLS)


def _as_json(job: Job) -> dict[str, object]:
    return {"job": job.number, "prompt": job.prompt, "worker": job.worker, "error": job.error}


def _print_verdicts(jobs: list[Job]) -> None:
    named = cli_words.HEADERS | cli_tasks.HEADERS
    names = ("id", "state", "check", "lines", "time", "cost", "task")
    rows: list[list[object]] = []
    styles: list[dict[int, str | None]] = []
    for job in jobs:
        if not (worker := job.worker):
            state = words.REFUSED() if job.error else words.NOT_STARTED()
            rows.append([job.number, None, state, *[None] * 4, _title(job)])
            styles.append({2: "yellow"})
            continue
        elapsed, usage = worker["elapsed_ms"], worker["progress"]["usage"]
        rows.append(
            [
                *(job.number, f"#{worker['id']}", state_label(worker["state"])),
                *(verdict_label(worker), lines_changed(worker["changes"])),
                None if elapsed is None else duration(elapsed),
                *(cost_label(usage["cost_usd"]) if usage else None, _title(job)),
            ]
        )
        styles.append(
            {2: STATE_STYLES.get(worker["state"]), 3: VERDICT_STYLES.get(verdict(worker))}
        )
    print_table([words.JOB_HEADER(), *(named[name]() for name in names)], rows, styles)


def _print_way_on(client: Client, jobs: list[Job]) -> None:
    """The next steps of the first job that has any."""
    tasks = (client.task(job.worker["id"]) for job in jobs if job.worker)
    if task := next(filter(next_steps, tasks), None):
        print_check_offer(task)
        print_next_steps(task)
