"""A worker's numbered events: one JSON object a line in `events.jsonl`.

Watchers read the file, each at its own pace, so nothing queues in memory for them. Past the
cap, events go to a short tail in memory instead, and the file gets a `cut` notice and, later,
`ended`. The tail waits for a watcher that keeps up, and gives up on one that does not.

Reads and writes are synchronous and small. They touch the page cache, and being on the event
loop is what guarantees that a reader never sees half a line.
"""

import os
from collections import deque
from collections.abc import AsyncGenerator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import anyio
import anyio.lowlevel

from agent_box.core.database.schema import timestamp
from agent_box.core.settings.home import Home
from agent_box.text.messages import event_log as notices
from agent_box_protocol.objects import EventBody

from ..common.repeatable_event import RepeatableEvent
from .entries import (
    BATCH_BYTES,
    Entry,
    bulk_path,
    cut_notice,
    in_batches,
    log_path,
    make_entry,
    parse,
)

TAIL_BYTES = 6 * 1024 * 1024
KEEP_UP_BYTES_A_SECOND = 4 * 1024 * 1024
# Output is bulk in chunks of at least this size, once the log is longer than most ever get.
BULK_CHUNK_BYTES = 16 * 1024
BULK_AFTER_BYTES = 2 * 1024 * 1024


@dataclass(eq=False)
class _Cursor:
    seq: int
    taken: int = 0
    keeps_up: bool = True


class EventLog:
    """The writing side. `failure` holds the error if the disk refused an event."""

    def __init__(self, home: Home, worker_id: int, max_bytes: int) -> None:
        self.path = log_path(home, worker_id)
        os.makedirs(os.path.dirname(self.path), 0o700, exist_ok=True)
        self._fd = os.open(self.path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600)
        self.worker_id = worker_id
        self._max_bytes = max_bytes
        self._size = 0
        self._bulk_path = bulk_path(home, worker_id)
        self._bulk_fd: int | None = None
        self._bulk_size = 0
        self._seq = 0
        self._stored_seq = 0
        self._tail: deque[Entry] = deque()
        self._tail_bytes = 0
        self._log_grew, self._cursor_moved = RepeatableEvent(), RepeatableEvent()
        # Stands in for the client that started the worker, until its watch arrives.
        self._expected = _Cursor(0)
        self._cursors = {self._expected}
        self._waits_for_watchers = True
        self.at = timestamp()
        self.closed = False
        self.failure: OSError | None = None

    @property
    def has_tail(self) -> bool:
        """Whether it holds events that the file lacks."""
        return bool(self._tail) and os.path.exists(self.path)

    @property
    def is_long(self) -> bool:
        return bool(self._tail) or self._size > BULK_AFTER_BYTES

    def append(self, body: EventBody | dict[str, Any]) -> None:
        self._add(self._numbered(body))

    def append_output(self, stream: str, data: bytes) -> None:
        if len(data) < BULK_CHUNK_BYTES or not self.is_long:
            return self.append({"kind": "output", "stream": stream, "data": data})
        size, offset = len(data), self._bulk_size
        entry = self._numbered({"kind": "output", "size": size, "offset": offset, "stream": stream})
        return self._add(entry._replace(size=size, offset=offset, data=data))

    def _numbered(self, body: EventBody | dict[str, Any]) -> Entry:
        self._seq += 1
        self.at = max(self.at, timestamp())  # The wall clock can step backwards.
        return make_entry(self.worker_id, self._seq, self.at, body)

    def _add(self, entry: Entry) -> None:
        last = entry.kind == "ended"
        fits = last or self._size + self._bulk_size + entry.weight <= self._max_bytes
        if not self._tail and fits and self._store(entry):
            self._stored_seq = self._seq
        else:
            if not self._tail and not last:
                why = (
                    notices.LOG_CUT_BY_FULL_DISK if self.failure else notices.LOG_CUT_AT_SIZE_LIMIT
                )
                self._store(cut_notice(self.worker_id, self._seq, self.at, why()))
            if last:
                self._store(entry)
            self._tail.append(entry)
            self._tail_bytes += entry.weight
        self._log_grew.notify()

    async def make_room(self) -> None:
        """Bring the tail back within its bound. Call between appends."""
        while self._waits_for_watchers and self._tail_bytes > TAIL_BYTES and len(self._tail) > 1:
            oldest = self._tail[0].seq
            behind = next((c for c in self._cursors if c.keeps_up and c.seq < oldest), None)
            if behind is None:
                self._tail_bytes -= self._tail.popleft().weight
                continue
            goal = behind.taken + KEEP_UP_BYTES_A_SECOND
            with anyio.move_on_after(1) as deadline:
                while self._waits_for_watchers and behind in self._cursors:
                    if behind.taken >= goal or behind.seq >= self._seq:
                        break
                    await self._cursor_moved.wait()
            if deadline.cancelled_caught:
                behind.keeps_up = False

    def stop_waiting(self) -> None:
        """Stop waiting for slow watchers, so that they cannot delay a dead program's ending."""
        self._waits_for_watchers = False
        self._cursor_moved.notify()

    def resume_waiting(self) -> None:
        self._waits_for_watchers = True

    def close(self) -> None:
        os.close(self._fd)
        if self._bulk_fd is not None:
            os.close(self._bulk_fd)
        self.closed = True
        self._log_grew.notify()

    async def follow(self, after: int, *, live: bool) -> AsyncGenerator[list[Entry]]:
        """Batches of the events after `after`: so far, or if `live`, to the end."""
        cursor = _Cursor(after)
        self._cursors.add(cursor)
        self._cursors.discard(self._expected)
        until = None if live else self._seq
        try:
            with open(self.path, "rb") as file:  # noqa: ASYNC230
                stored = 0
                while True:
                    if stored < self._stored_seq:
                        read = [parse(line) for line in file.readlines(BATCH_BYTES)]
                        stored = read[-1].seq if read else self._stored_seq
                        batch = [e for e in read if cursor.seq < e.seq <= self._stored_seq]
                    elif cursor.seq >= (self._seq if until is None else until):
                        if self.closed or not live:
                            return
                        await self._log_grew.wait()
                        continue
                    else:
                        batch = self._from_tail(cursor.seq)
                    for part in in_batches(batch):
                        yield part
                        cursor.seq = part[-1].seq
                        cursor.taken += sum(entry.weight for entry in part)
                        self._cursor_moved.notify()
                    if not batch:
                        await anyio.lowlevel.checkpoint()
        finally:
            self._cursors.discard(cursor)
            self._cursor_moved.notify()

    def _from_tail(self, after: int) -> list[Entry]:
        first = self._tail[0].seq if self._tail else self._seq + 1
        if after + 1 < first:
            return [cut_notice(self.worker_id, first - 1, self.at, notices.OUTPUT_MISSED())]
        rest = (self._tail[index] for index in range(after + 1 - first, len(self._tail)))
        return next(in_batches(rest), [])

    def _store(self, entry: Entry) -> bool:
        try:
            if entry.data:
                if self._bulk_fd is None:
                    self._bulk_fd = os.open(self._bulk_path, os.O_WRONLY | os.O_CREAT, 0o600)
                _write_at(self._bulk_fd, entry.data, self._bulk_size)
            _write_at(self._fd, entry.line, self._size)
        except OSError as error:
            self.failure = self.failure or error
            return False
        self._size += len(entry.line)
        self._bulk_size += entry.size
        return True


def _write_at(fd: int, data: bytes, offset: int) -> None:
    """If the write fails, the file is cut back, so that it never ends in half an event."""
    try:
        written = 0
        while written < len(data):
            written += os.pwrite(fd, data[written:], offset + written)
    except OSError:
        with suppress(OSError):
            os.ftruncate(fd, offset)
        raise
