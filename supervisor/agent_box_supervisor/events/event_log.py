"""A worker's numbered events: one JSON object a line in `events.jsonl`.

Watchers read the file, each at its own pace, so nothing queues in memory for them. Past the
cap, events go to a short tail in memory instead, and the file gets a `cut` notice and, later,
`ended`. The tail waits for a watcher that keeps up, and gives up on one that does not.

Reads and writes are synchronous and small. They touch the page cache, and being on the event
loop is what guarantees that a reader never sees half a line.
"""

import os
import re
from collections import deque
from collections.abc import AsyncGenerator, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

import anyio
import anyio.lowlevel
import msgspec

from agent_box.history.database import timestamp
from agent_box.settings.home import Home
from agent_box_protocol.objects import EventBody, Worker

from ..common.notifier import Notifier

TAIL_BYTES = 6 * 1024 * 1024
KEEP_UP_BYTES_A_SECOND = 4 * 1024 * 1024
BATCH_BYTES = 128 * 1024

_HEAD = re.compile(rb'\{"seq":(\d+),"kind":"(\w+)"(,"code":"cut")?')


class Entry(NamedTuple):
    seq: int
    kind: str
    line: bytes
    is_cut: bool = False


@dataclass(eq=False)
class _Cursor:
    seq: int
    taken: int = 0
    keeps_up: bool = True


def log_path(home: Home, worker_id: int) -> str:
    return home.worker(worker_id, "events.jsonl")


class EventLog:
    """The writing side. `failure` holds the error if the disk refused an event."""

    def __init__(self, home: Home, worker_id: int, max_bytes: int) -> None:
        self.path = log_path(home, worker_id)
        os.makedirs(os.path.dirname(self.path), 0o700, exist_ok=True)
        self._fd = os.open(self.path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600)
        self.worker_id = worker_id
        self._max_bytes = max_bytes
        self._size = 0
        self._seq = 0
        self._stored_seq = 0
        self._tail: deque[Entry] = deque()
        self._tail_bytes = 0
        self._grew, self._moved = Notifier(), Notifier()
        # Stands in for the client that started the worker, until its watch arrives.
        self._expected = _Cursor(0)
        self._cursors = {self._expected}
        self._patient = True
        self.at = timestamp()
        self.closed = False
        self.failure: OSError | None = None

    @property
    def has_tail(self) -> bool:
        """Whether it holds events that the file lacks."""
        return bool(self._tail) and os.path.exists(self.path)

    def append(self, body: EventBody | dict[str, Any]) -> None:
        self._seq += 1
        self.at = max(self.at, timestamp())  # The wall clock can step backwards.
        entry = _entry(self.worker_id, self._seq, self.at, body)
        last = entry.kind == "ended"
        fits = last or self._size + len(entry.line) <= self._max_bytes
        if not self._tail and fits and self._store(entry):
            self._stored_seq = self._seq
        else:
            if not self._tail and not last:
                why = "the disk is full" if self.failure else "it reached max_log_bytes"
                self._store(
                    _cut(self.worker_id, self._seq, self.at, f"The log is cut here: {why}.")
                )
            if last:
                self._store(entry)
            self._tail.append(entry)
            self._tail_bytes += len(entry.line)
        self._grew.notify()

    async def make_room(self) -> None:
        """Bring the tail back within its bound. Call between appends."""
        while self._patient and self._tail_bytes > TAIL_BYTES and len(self._tail) > 1:
            oldest = self._tail[0].seq
            behind = next((c for c in self._cursors if c.keeps_up and c.seq < oldest), None)
            if behind is None:
                self._tail_bytes -= len(self._tail.popleft().line)
                continue
            goal = behind.taken + KEEP_UP_BYTES_A_SECOND
            with anyio.move_on_after(1) as patience:
                while self._patient and behind in self._cursors:
                    if behind.taken >= goal or behind.seq >= self._seq:
                        break
                    await self._moved.wait()
            if patience.cancelled_caught:
                behind.keeps_up = False

    def stop_waiting(self) -> None:
        """The program is dead, so only a pipeful is still to come, and its ending must not wait."""
        self._patient = False
        self._moved.notify()

    def resume_waiting(self) -> None:
        self._patient = True

    def close(self) -> None:
        os.close(self._fd)
        self.closed = True
        self._grew.notify()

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
                        read = [_parse(line) for line in file.readlines(BATCH_BYTES)]
                        stored = read[-1].seq if read else self._stored_seq
                        batch = [e for e in read if cursor.seq < e.seq <= self._stored_seq]
                    elif cursor.seq >= (self._seq if until is None else until):
                        if self.closed or not live:
                            return
                        await self._grew.wait()
                        continue
                    else:
                        batch = self._from_tail(cursor.seq)
                    if batch:
                        yield batch
                        cursor.seq = batch[-1].seq
                        cursor.taken += sum(len(entry.line) for entry in batch)
                        self._moved.notify()
                    else:
                        await anyio.lowlevel.checkpoint()
        finally:
            self._cursors.discard(cursor)
            self._moved.notify()

    def _from_tail(self, after: int) -> list[Entry]:
        first = self._tail[0].seq if self._tail else self._seq + 1
        if after + 1 < first:
            return [_cut(self.worker_id, first - 1, self.at, _MISSED)]
        batch, size = [], 0
        for index in range(after + 1 - first, len(self._tail)):
            batch.append(self._tail[index])
            if (size := size + len(batch[-1].line)) >= BATCH_BYTES:
                break
        return batch

    def _store(self, entry: Entry) -> bool:
        try:
            written = 0
            while written < len(entry.line):
                written += os.pwrite(self._fd, entry.line[written:], self._size + written)
        except OSError as error:
            self.failure = self.failure or error
            with suppress(OSError):
                os.ftruncate(self._fd, self._size)
            return False
        self._size += written
        return True


_MISSED = "Some output was missed: it came after the log was cut."
_DAMAGED = "The stored log is damaged here, and at least one event is lost."


def stored_batches(path: str) -> Iterator[list[Entry]]:
    """What a log holds, less the half line that a crash may have left. See `_checked`."""
    with suppress(FileNotFoundError), open(path, "rb") as file:
        while lines := file.readlines(BATCH_BYTES):
            yield [_checked(line) for line in lines if line.endswith(b"\n")]


def _checked(line: bytes) -> Entry:
    """A line that is no longer an event has the kind `damaged`, and no number."""
    if _HEAD.match(line):
        with suppress(msgspec.DecodeError, UnicodeDecodeError):
            msgspec.json.decode(line.decode(), type=msgspec.Raw)
            return _parse(line)
    return Entry(0, "damaged", line)


async def replay(home: Home, worker: Worker, after: int) -> AsyncGenerator[list[Entry]]:
    """The log of a worker that has ended. It ends with `ended`, even if a crash kept that out."""
    at = worker["exited_at"] or worker["launched_at"]
    last, damaged = Entry(0, "", b""), False
    for read in stored_batches(log_path(home, worker["id"])):
        batch = []
        for entry in read:
            if entry.kind == "damaged" or entry.seq <= last.seq:
                damaged = True
                continue
            if entry.seq > last.seq + 1 and entry.seq - 1 > after:
                if not last.is_cut:
                    batch.append(_cut(worker["id"], entry.seq - 1, at, _DAMAGED))
                elif after >= last.seq:
                    batch.append(_cut(worker["id"], entry.seq - 1, at, _MISSED))
            if entry.seq > after:
                batch.append(entry)
            last, damaged = entry, False
        yield batch
    if damaged and last.kind != "ended":
        last = _cut(worker["id"], last.seq + 1, at, _DAMAGED)
        yield [last] if last.seq > after else []
    if last.kind != "ended":
        closing = [_entry(worker["id"], max(last.seq, 1) + 1, at, ended_event(worker))]
        if not last.seq and worker["state"] != "interrupted":
            closing.insert(0, _cut(worker["id"], 1, at, "The log is no longer stored."))
        elif not last.seq:
            closing.insert(0, _entry(worker["id"], 1, at, {"kind": "started"}))
        yield [entry for entry in closing if entry.seq > after]


def ended_event(worker: Worker) -> EventBody:
    return {
        "kind": "ended",
        "state": worker["state"],
        "exit_code": worker["exit_code"],
        "error": worker["error"],
    }


def _entry(worker_id: int, seq: int, at: str, body: EventBody | dict[str, Any]) -> Entry:
    event = {"seq": seq, "kind": body["kind"], **body, "id": worker_id, "at": at}
    return Entry(seq, body["kind"], msgspec.json.encode(event) + b"\n")


def _cut(worker_id: int, seq: int, at: str, text: str) -> Entry:
    return _entry(worker_id, seq, at, {"kind": "notice", "code": "cut", "text": text})


def _parse(line: bytes) -> Entry:
    head = _HEAD.match(line)
    assert head, "a log's lines all start alike"
    return Entry(int(head[1]), head[2].decode(), line, bool(head[3]))
