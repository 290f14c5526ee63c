"""Where a running worker's events go: its log, its progress, and a nudge to whoever looks on."""

from collections.abc import Callable

import anyio

from agent_box_protocol.objects import EventBody, Progress

from .event_log import EventLog
from .progress import MAX_CHARS, Tracker
from .talk import Stream

STDERR_TAIL_BYTES = 8192


class Reporter:
    def __init__(self, log: EventLog, on_event: Callable[[], None], *, is_agent: bool) -> None:
        self.log = log
        self.tracker = Tracker(counts_steps=is_agent)
        self.heard_at = anyio.current_time()
        self._on_event = on_event
        self._is_agent = is_agent
        self._stderr = b""
        self._output = b""

    def emit(self, event: EventBody) -> None:
        self.log.append(event)
        self.tracker.apply(event, self.log.at)
        self._heard()

    def emit_output(self, stream: Stream, data: bytes) -> None:
        self.log.append({"kind": "output", "stream": stream, "data": data})
        self.tracker.progress["last_event_at"] = self.log.at
        if stream == "stderr":
            self._stderr = (self._stderr + data[-STDERR_TAIL_BYTES:])[-STDERR_TAIL_BYTES:]
        self._output = (self._output + data[-MAX_CHARS:])[-MAX_CHARS:]
        self._heard()

    async def make_room(self) -> None:
        await self.log.make_room()

    @property
    def stderr_tail(self) -> str:
        return self._stderr.decode(errors="replace")

    def live_progress(self) -> Progress:
        """A command's latest line is shown while it runs, and kept out of the database."""
        progress = self.tracker.progress.copy()
        if not self._is_agent and (
            lines := self._output.decode(errors="replace").strip().splitlines()
        ):
            progress["text"] = lines[-1]
        return progress

    def _heard(self) -> None:
        self.heard_at = anyio.current_time()
        self._on_event()
