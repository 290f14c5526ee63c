"""Where a running worker's events go: its log, its progress, and the feed of changes."""

from collections.abc import Callable
from typing import Literal

import anyio

from agent_box.core.settings.home import storage_error
from agent_box_protocol.objects import EventBody, Progress

from .event_log import EventLog
from .failures import FailureText
from .feed import ChangeFeed
from .progress import MAX_CHARS, ProgressTracker

STDERR_TAIL_BYTES = 8192

Stream = Literal["stdout", "stderr"]


class Reporter:
    def __init__(
        self,
        log: EventLog,
        feed: ChangeFeed,
        *,
        on_disk_error: Callable[[str], None],
        is_agent: bool,
    ) -> None:
        self.log = log
        self.tracker = ProgressTracker(counts_steps=is_agent)
        self.heard_at = anyio.current_time()
        self.failures = FailureText()  # of the present program
        self._feed = feed
        self._on_disk_error = on_disk_error
        self._is_agent = is_agent
        self._stderr = b""
        self._output = b""

    def begin_program(self) -> None:
        """The next step's program starts, so what the last one printed is no longer the latest."""
        self._stderr = self._output = b""
        self.failures = FailureText()
        self.log.resume_waiting()

    def emit(self, event: EventBody) -> None:
        self.log.append(event)
        self.failures.add_event(event)
        self.tracker.apply(event, self.log.at)
        self._after_event()

    def emit_output(self, stream: Stream, data: bytes) -> None:
        self.log.append_output(stream, data)
        self.failures.add_output(stream, data)
        self.tracker.progress["last_event_at"] = self.log.at
        if stream == "stderr":
            self._stderr = (self._stderr + data[-STDERR_TAIL_BYTES:])[-STDERR_TAIL_BYTES:]
        self._output = (self._output + data[-MAX_CHARS:])[-MAX_CHARS:]
        self._after_event()

    async def make_room(self) -> None:
        await self.log.make_room()

    @property
    def stderr_tail(self) -> str:
        return self._stderr.decode(errors="replace")

    @property
    def disk_error(self) -> str | None:
        """Why the log could not be written. A worker does not go on unrecorded."""
        return storage_error(self.log.path, self.log.failure).message if self.log.failure else None

    def live_progress(self) -> Progress:
        """A command's latest line is shown while it runs, and kept out of the database."""
        progress = self.tracker.progress.copy()
        lines = self._output.decode(errors="replace").strip().splitlines()
        stage = progress["stage"]
        if lines and (not self._is_agent or (stage and stage["name"] in ("setup", "check"))):
            progress["text"] = lines[-1]
        return progress

    def _after_event(self) -> None:
        self.heard_at = anyio.current_time()
        if error := self.disk_error:
            self._on_disk_error(error)
        self._feed.progressed()
