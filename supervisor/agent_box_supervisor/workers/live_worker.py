"""What the supervisor holds in memory of one worker, until the database has all of it."""

import time
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from typing import Any
from zoneinfo import ZoneInfo

import anyio

from agent_box.core.proxy.gateway import Tally
from agent_box.core.sandbox import Sandbox
from agent_box_protocol.errors import BoxError
from agent_box_protocol.objects import EventBody, Worker

from ..common.logging import log
from ..common.size_limits import shorten_list, shorten_text
from ..events.agent_runs import AgentRuns
from ..events.event_log import EventLog
from ..events.progress import clip
from ..events.reporter import Reporter
from ..process.scripts import ScriptRunner
from ..store import records
from ..store.rows import Ending, Findings, to_wire
from ..workspace.snapshots.ledger import Phase
from . import spending
from .context import Context
from .project_file import Watch
from .request import WorkerRequest
from .stopping import Stop, Stopper

MESSAGE_CHARS = 4000
MAX_WARNINGS = 50
REQUEST_BYTES = 256 * 1024  # of a prompt or command, as it is kept in the log
NOT_RECORDED = (
    "It has ended, but that is not yet recorded: the database is locked by another program, or "
    "cannot be written. The supervisor keeps trying."
)


@dataclass
class Result:
    """How the work has gone so far. Each step that ends adds to it."""

    failed: bool = False
    exit_code: int | None = None
    report: str | None = None
    error: str | None = None


class LiveWorker:
    """Each of its events is set in the end, whatever goes wrong. They come in this order:

    numbered   its row is committed, so nothing can run unrecorded
    started    its first sandbox stands, its pid is committed, and the gate is open
    ended      the kernel says that no process is left, and `ending` says how it went
    finished   what it left is known, its wait is answered, and its log is closed
    """

    def __init__(self, context: Context, request: WorkerRequest) -> None:
        self.context = context
        self.request = request
        self.start = request.new_start()
        self.ending: Ending | None = None
        self.findings = Findings(warnings=request.warnings.copy())
        self.result = Result()
        self.memo = request.resume  # what lets the agent resume its conversation
        self.agent_runs = AgentRuns()
        self.project_file: Watch | None = None
        self.tally: Tally | None = None  # what the gateway has counted, if it has one
        self.limit_resets_at: float | None = None
        self.neighbours: list[LiveWorker] = []  # the workers that ran in its folder meanwhile
        self.first_sandbox: Sandbox | None = None
        self.reporter: Reporter | None = None  # from when it is numbered
        self.resources = ExitStack()  # closed when it is finished
        self.stopper = Stopper(request.timeout_ms)
        self.stopped: Stop | None = None  # the stop that ended it, if one did
        self.refusal: BoxError | None = None  # why it never started
        self.recorded = True  # whether every write so far is known to be committed
        self.closes_task = True  # A cancelled command closes its task, unless this is false.
        self.takers = 0  # clients that are waiting to take the result
        self.taken = False
        self.numbered, self.started = anyio.Event(), anyio.Event()
        self.ended, self.finished = anyio.Event(), anyio.Event()
        self._began = anyio.current_time()

    @property
    def id(self) -> int:
        return self.start.id

    @property
    def elapsed_ms(self) -> int:
        return _ms_since(self._began)

    @property
    def scripts(self) -> ScriptRunner:
        return self.context.scripts(self.request.params.get("client_env"))

    async def enter(self, phase: Phase) -> None:
        """Say whether what changes in the folder from now on is its work."""
        assert self.start.task, "a worker is numbered before it may change anything"
        for text in await self.request.workspace.enter(
            phase, self.start.task, self.id, self.scripts
        ):
            self.warn(text)

    def view(self) -> Worker:
        worker = to_wire(self.start, self.ending, self.findings)
        if not self.ending:
            silent = _ms_since(self.reporter.heard_at if self.reporter else self._began)
            worker["elapsed_ms"] = self.elapsed_ms
            worker["silent_ms"] = silent
            worker["quiet"] = silent >= self.request.config.quiet_after_ms
            worker["limits"] = self.first_sandbox.limits if self.first_sandbox else None
            if self.reporter:
                worker["progress"] = self.reporter.live_progress()
        elif not self.recorded:
            worker["warnings"].append(NOT_RECORDED)
        return worker

    def warn(self, text: str) -> None:
        """Add to the result's warnings, and tell whoever watches. A repeat is dropped."""
        text, warnings = clip(shorten_text(text), MESSAGE_CHARS), self.findings.warnings
        if text in warnings:
            return
        if len(warnings) < MAX_WARNINGS:
            warnings.append(text)
        if self.started.is_set() and self.reporter:
            self.reporter.emit({"kind": "notice", "code": "warning", "text": text})

    def hear_proxy(self, news: str | dict[str, Any]) -> None:
        """Act on one line from its proxy."""
        assert self.reporter
        match news:
            case str():
                self._warn_blocked(news)
            case {"tally": tally}:
                self.tally, self.findings.facts["meter"] = tally, tally["meter"]
                usage = spending.usage_of(tally)
                self.reporter.emit({"kind": "usage", "usage": usage, "meter": tally["meter"]})
            case {"incomplete": _}:
                has_budget = self.tally and self.tally["meter"]["budget"]
                self.warn(spending.INCOMPLETE + spending.GUESSED * bool(has_budget))
            case {"warning": text}:
                self.warn(text)
            case {"stop": error}:
                self.stopper.request(Stop("failed", error=error))
            case {"limit": resets_at}:
                self.note_limit(resets_at)
                if resets_at and resets_at - time.time() >= spending.LONG_WAIT_SECONDS:
                    text = f"The provider asks for a wait until {self.clock_time(resets_at)}."
                    self.reporter.emit({"kind": "notice", "code": "retry", "text": text})
                    if not self.outlasts(resets_at):
                        self.stopper.request(Stop("failed", error=self.too_late(resets_at)))

    def note_limit(self, resets_at: float | None) -> None:
        self.limit_resets_at = resets_at
        self.findings.facts["limit_resets_at"] = spending.stored_time(resets_at)

    def outlasts(self, moment: float) -> bool:
        """Whether its time limit lies after this Unix time."""
        return moment - time.time() < self.stopper.deadline - anyio.current_time()

    def too_late(self, resets_at: float) -> str:
        return (
            f"It reached a usage limit that resets at {self.clock_time(resets_at)}, after its own "
            f"time limit. Go on then with `agent-box continue {self.id}`."
        )

    def clock_time(self, moment: float) -> str:
        zone = None
        with suppress(KeyError, ValueError, OSError):
            zone = ZoneInfo(self.request.params.get("client_env", {})["TZ"].removeprefix(":"))
        return spending.clock_time(moment, zone)

    def _warn_blocked(self, text: str) -> None:
        """Tell of a refused host. Half of the warnings stay free for what is found afterwards."""
        assert self.reporter
        self.reporter.blocked(text)
        warnings = self.findings.warnings
        if text not in warnings and len(warnings) < MAX_WARNINGS // 2:
            warnings.append(text)

    async def take_number(self) -> None:
        """Commit the worker's row and open its log. Raises `BoxError`. It cannot be cancelled."""
        request, context = self.request, self.context
        context.store.hold_reserve()
        key, by = request.params.get("key"), request.params.get("by")
        self.start = await context.store.write(
            records.begin,
            request.home,
            self.start,
            request.settings,
            self.findings.facts,
            key=key,
            by=by,
        )
        self.numbered.set()
        events = EventLog(request.home, self.id, request.config.max_log_bytes)
        self.resources.enter_context(closing(events))
        self.reporter = Reporter(
            events,
            context.feed,
            on_disk_error=lambda error: self.stopper.request(Stop("failed", error=error)),
            is_agent=request.argv is None,
        )
        context.feed.task_changed(self.start.task)

    def announce_start(self) -> None:
        """Only the first call does anything."""
        if self.started.is_set():
            return
        if self.reporter:
            self.reporter.emit(self._started_event())
            for text in self.findings.warnings:
                self.reporter.emit({"kind": "notice", "code": "warning", "text": text})
        self.started.set()
        self.context.feed.task_changed(self.start.task)

    def _started_event(self) -> EventBody:
        event: EventBody = {"kind": "started"}
        if self.start.pid:
            event["pid"] = self.start.pid
        if self.request.argv:
            event["argv"] = shorten_list(self.request.argv, REQUEST_BYTES)
        elif prompt := self.request.prompt:
            event["prompt"] = clip(prompt, REQUEST_BYTES)
        return event

    async def remember(self, memo: dict[str, Any]) -> None:
        self.memo = memo
        await self.write(records.remember, self.id, memo)

    async def write(self, query: Callable[..., None], *args: object) -> None:
        """A write that must not hold up a stop. If slow or refused, it is made again later."""
        try:
            if await self.context.store.write_soon(query, *args):
                return
            reason = "The database is locked or slow."
        except BoxError as error:
            reason = error.message
        self.recorded = False
        log.error("not recorded", worker=self.id, reason=reason)


def _ms_since(moment: float) -> int:
    return round((anyio.current_time() - moment) * 1000)
