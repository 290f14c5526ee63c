"""Moves bytes between a worker's pipes and its events."""

from collections.abc import Awaitable, Callable
from copy import deepcopy
from math import inf
from typing import Any

import anyio

from agent_box.agents.base import Conversation
from agent_box_protocol.framing import LineSplitter, Oversized
from agent_box_protocol.objects import EventBody

from ..common.notifier import Bell
from ..common.size_limits import fit_event
from ..events.reporter import Reporter, Stream
from ..process.pipes import Pipe

MAX_AGENT_LINE_BYTES = 7 * 1024 * 1024
MAX_UNSENT_BYTES = 64 * 1024 * 1024
PAUSE_SECONDS = 0.3
LINGER_SECONDS = 10


async def copy_output(pipe: Pipe, stream: Stream, reporter: Reporter) -> None:
    while data := await pipe.read():
        reporter.emit_output(stream, data)
        await reporter.make_room()


class Talk:
    """Drives one agent's conversation."""

    def __init__(self, conversation: Conversation, reporter: Reporter) -> None:
        self._conversation = conversation
        self._reporter = reporter
        self._changed = Bell()
        self._stored_memo: dict[str, Any] | None = None

    async def speak(self, stdin: Pipe) -> None:
        """Runs until the agent has been told everything, then closes its stdin."""
        conversation = self._conversation
        while conversation.outbox or not conversation.said_all:
            if conversation.outbox:
                data = bytes(conversation.outbox)
                conversation.outbox.clear()
                await stdin.write(data)
            else:
                await self._changed.wait()
        stdin.close()

    async def listen(
        self, stdout: Pipe, remember: Callable[[dict[str, Any]], Awaitable[None]]
    ) -> None:
        """Runs to the end of the agent's stdout."""
        lines = LineSplitter(MAX_AGENT_LINE_BYTES)
        pause = inf
        while True:
            with anyio.move_on_after(pause) as quiet:
                data = await stdout.read()
            if quiet.cancelled_caught:
                self._emit(self._conversation.flush())
                pause = inf
                continue
            for line in lines.feed(data or b"\n"):
                events, memo = self._events_of(line), self._conversation.memo
                # Stored first, so that work a watcher has seen can be continued after a crash.
                if memo is not None and memo != self._stored_memo:
                    self._stored_memo = deepcopy(memo)
                    await remember(self._stored_memo)
                self._emit(events)
            if len(self._conversation.outbox) > MAX_UNSENT_BYTES:
                self._conversation.outbox.clear()  # It asks without end, and reads no answer.
            self._changed.ring()
            if not data:
                self._emit(self._conversation.flush())
                return
            await self._reporter.make_room()
            pause = PAUSE_SECONDS

    async def overhear(self, stderr: Pipe) -> None:
        """Runs to the end of the agent's stderr."""
        while data := await stderr.read():
            shown, events = self._conversation.feed_stderr(data)
            if shown:
                self._reporter.emit_output("stderr", shown)
            self._emit(events)
            self._changed.ring()
            await self._reporter.make_room()

    async def lingers(self) -> None:
        """Returns when the agent has stayed on for a while after finishing all its work."""
        while True:
            while not self._conversation.settled:
                await self._changed.wait()
            with anyio.move_on_after(LINGER_SECONDS) as grace:
                while self._conversation.settled:
                    await self._changed.wait()
            if grace.cancelled_caught:
                return

    def _events_of(self, line: bytes) -> list[EventBody]:
        text = line.decode(errors="replace")
        if isinstance(line, Oversized):
            text = f"A line over {MAX_AGENT_LINE_BYTES >> 20} MiB was cut: {text}…"
            return [{"kind": "notice", "code": "unparsed", "text": text}]
        return self._conversation.feed(text)

    def _emit(self, events: list[EventBody]) -> None:
        for event in events:
            self._reporter.emit(fit_event(event))
