"""What the supervisor holds in memory of one worker, until the database has all of it."""

import time
from collections.abc import Awaitable, Callable
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from typing import Any
from zoneinfo import ZoneInfo

import anyio

from agent_box.core.linux import CLOCK_OF_FILES
from agent_box.core.proxy.gateway import Tally
from agent_box.core.sandbox import Sandbox
from agent_box.text.messages import holds, quota, running
from agent_box_protocol.errors import BoxError
from agent_box_protocol.objects import EventBody, Worker

from ..common.logging import log
from ..common.size_limits import shorten_list, shorten_text
from ..events.agent_runs import AgentRuns
from ..events.event_log import EventLog
from ..events.progress import clip
from ..events.reporter import Reporter
from ..process.scripts import ScriptRunner
from ..requests import WorkerRequest
from ..requests.project_file import ProjectFileMonitor
from ..store import records
from ..store.rows import Ending, Findings, to_wire
from ..workspace import Phase, Workspace
from . import blocked, spending
from .context import Context
from .network import WorkerNetwork
from .servers import Servers
from .stopping import Stop, Stopper

MESSAGE_CHARS = 4000
MAX_WARNINGS = 50
REQUEST_BYTES = 256 * 1024  # of a prompt or command, as it is kept in the log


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
    finished   what it left is known, its result is in the inbox, and its log is closed

    Between the last two, a default task's worker that is `done` still counts as running, so that
    nobody hears `done` before its changes are applied or held.
    """

    def __init__(self, context: Context, request: WorkerRequest) -> None:
        self.context = context
        self.request = request
        self.start = request.new_start()
        self.ending: Ending | None = None
        self.findings = Findings(warnings=list(request.warnings))
        # An earlier verdict does not stand until the workspace has seen what this worker changed.
        self.findings.verdict = "stale" if request.earlier_verdict else None
        self.network = WorkerNetwork(request, self.findings)
        self.servers = Servers(context, self.warn)
        self.result = Result()
        self.resume_state = request.resume  # what lets the agent resume its conversation
        self.agent_runs = AgentRuns()
        self.project_file_monitor: ProjectFileMonitor | None = None
        self.tally: Tally | None = None  # what the gateway has counted, if it has one
        self.limit_resets_at: float | None = None
        self.first_sandbox: Sandbox | None = None
        self.reporter: Reporter | None = None  # from when it is numbered
        self.resources = ExitStack()  # closed when it is finished
        self.stopper = Stopper(request.timeout_ms)
        self.stopped: Stop | None = None  # the stop that ended it, if one did
        self.refusal: BoxError | None = None  # why it never started
        self.recorded = True  # whether every write so far is known to be committed
        self.closes_task = True  # A cancelled command closes its task, unless this is false.
        self.waiting_clients = 0  # clients that are waiting to take the result
        self.result_seen = False
        self.is_answered = False  # What it left is known, and has been handed to the database.
        self.numbered, self.started = anyio.Event(), anyio.Event()
        self.ended, self.finished = anyio.Event(), anyio.Event()
        self.began_ns = time.clock_gettime_ns(CLOCK_OF_FILES)
        self._began = anyio.current_time()

    @property
    def id(self) -> int:
        return self.start.id

    @property
    def elapsed_ms(self) -> int:
        return _ms_since(self._began)

    @property
    def is_delivering(self) -> bool:
        """Whether it has ended well, and its changes are still to be applied or held."""
        return self._has_undecided_work and not self.stopper.is_final

    @property
    def _has_undecided_work(self) -> bool:
        is_done = self.ending is not None and self.ending.state == "done"
        return is_done and self.request.settings["workspace"] == "copy" and not self.is_answered

    @property
    def is_running(self) -> bool:
        return not self.ended.is_set() or self.is_delivering

    @property
    def scripts(self) -> ScriptRunner:
        return self.context.scripts(self.request.client_env)

    async def enter(self, phase: Phase, workspace: Workspace) -> None:
        """Tell the workspace whether changes in the folder count as this worker's from now on."""
        assert self.start.task, "a worker is numbered before it may change anything"
        for text in await workspace.enter(phase, self.id, self.scripts):
            self.warn(text)

    def view(self) -> Worker:
        ending = None if self.is_delivering else self.ending
        worker = to_wire(self.start, ending, self.findings)
        if not ending:
            silent = _ms_since(self.reporter.heard_at if self.reporter else self._began)
            worker["elapsed_ms"] = self.elapsed_ms
            worker["silent_ms"] = silent
            worker["quiet"] = silent >= self.request.config.quiet_after_ms
            worker["limits"] = self.first_sandbox.limits if self.first_sandbox else None
            if self.reporter:
                worker["progress"] = self.reporter.live_progress()
            return worker
        if not self.recorded:
            worker["warnings"].append(running.ENDING_NOT_YET_RECORDED())
        if self._has_undecided_work and not self.stopper.is_applying:
            worker["held"] = holds.STOPPED_BEFORE_APPLYING(task=self.start.task, id=self.id)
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

    def warn_of_blocked_host(self, text: str) -> None:
        """Hosts share one warning. Other refusals fill at most half, so later ones have room."""
        assert self.reporter
        if item := blocked.from_report(text):
            if news := self.network.note(item):
                self.reporter.emit({"kind": "notice", "code": "blocked_host", "text": news})
            return
        self.reporter.emit({"kind": "notice", "code": "blocked_host", "text": text})
        warnings = self.findings.warnings
        if text not in warnings and len(warnings) < MAX_WARNINGS // 2:
            warnings.append(text)

    def note_limit(self, resets_at: float | None) -> None:
        self.limit_resets_at = resets_at
        self.findings.facts["limit_resets_at"] = spending.stored_time(resets_at)

    def outlasts(self, moment: float) -> bool:
        """Whether the worker's time limit lies after this Unix time."""
        return moment - time.time() < self.stopper.deadline - anyio.current_time()

    def late_reset_error(self, resets_at: float) -> str:
        return quota.LIMIT_RESETS_TOO_LATE(time=self.clock_time(resets_at), id=self.id)

    def clock_time(self, moment: float) -> str:
        zone = None
        with suppress(KeyError, ValueError, OSError):
            zone = ZoneInfo(self.request.client_env["TZ"].removeprefix(":"))
        return spending.clock_time(moment, zone)

    async def take_number(self) -> None:
        """Commit the worker's row and open its log. Raises `BoxError`. It cannot be cancelled."""
        request, context = self.request, self.context
        context.store.hold_reserve()
        self.start = await context.store.write(
            records.begin,
            request.home,
            self.start,
            request.settings,
            self.findings.facts,
            key=request.key,
            by=request.by,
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
        """Emit `started` and the warnings so far. Only the first call does anything."""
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
        if comments := self.request.comments:
            event["comments"] = shorten_list(comments)
        if attachments := self.request.attachments:
            event["attachments"] = [it.name for it in attachments]
        return event

    async def remember(self, resume_state: dict[str, Any]) -> None:
        self.resume_state = resume_state
        await self.write(records.remember, self.id, resume_state)

    async def write(self, query: Callable[..., Awaitable[None]], *args: object) -> None:
        """Write without holding up a stop. The pool later repeats a slow or refused write."""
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
