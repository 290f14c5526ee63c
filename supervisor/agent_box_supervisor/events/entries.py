"""One numbered event, as a log holds it and as a watcher gets it.

A flood of output would spend the supervisor's one thread on base64 and JSON. So a *bulk* event's
line has a `size` in place of its `data`, and its bytes stay as they are: at `offset` in the
worker's `output.bin`, or in memory. They are encoded only for a watcher that needs JSON.
"""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import msgspec

from agent_box.core.settings.home import Home
from agent_box.text.messages import event_log
from agent_box_protocol.messages import for_wire
from agent_box_protocol.objects import EventBody, Worker

from ..common.encoding import to_json

BATCH_BYTES = 128 * 1024

# Reads the start of a line without decoding its JSON. It relies on the order of the keys in
# `make_entry`, `cut_notice` and `EventLog.append_output`.
_HEAD = re.compile(
    rb'\{"seq":(\d+),"kind":"(\w+)"(,"code":"cut")?(?:,"size":(\d{1,8}),"offset":(\d{1,18}))?'
)


class Entry(NamedTuple):
    seq: int
    kind: str
    line: bytes
    is_cut: bool = False
    size: int = 0  # of a bulk event's bytes
    offset: int = 0
    data: bytes | None = None  # a bulk event's bytes, if they are not stored

    @property
    def weight(self) -> int:
        return len(self.line) + self.size


def log_path(home: Home, worker_id: int) -> str:
    return home.worker(worker_id, "events.jsonl")


def bulk_path(home: Home, worker_id: int) -> str:
    return home.worker(worker_id, "output.bin")


def make_entry(worker_id: int, seq: int, at: str, body: EventBody | dict[str, Any]) -> Entry:
    event = {"seq": seq, "kind": body["kind"], **body, "id": worker_id, "at": at}
    return Entry(seq, body["kind"], to_json(for_wire(event)) + b"\n")


def cut_notice(worker_id: int, seq: int, at: str, text: str) -> Entry:
    return make_entry(worker_id, seq, at, {"kind": "notice", "code": "cut", "text": text})


def ended_event(worker: Worker) -> EventBody:
    return {
        "kind": "ended",
        "state": worker["state"],
        "exit_code": worker["exit_code"],
        "error": worker["error"],
    }


def parse(line: bytes) -> Entry:
    """A line that does not start as an event does has the kind `damaged`, and no number."""
    if not (head := _HEAD.match(line)):
        return Entry(0, "damaged", line)
    size, offset = int(head[4] or 0), int(head[5] or 0)
    return Entry(int(head[1]), head[2].decode(), line, bool(head[3]), size, offset)


def in_batches(entries: Iterable[Entry]) -> Iterator[list[Entry]]:
    """Batches of about `BATCH_BYTES`, bulk bytes included. That bounds a watcher's memory."""
    batch, weight = [], 0
    for entry in entries:
        batch.append(entry)
        if (weight := weight + entry.weight) >= BATCH_BYTES:
            yield batch
            batch, weight = [], 0
    if batch:
        yield batch


def for_watcher(home: Home, worker_id: int, entry: Entry, *, raw: bool) -> tuple[bytes, bytes]:
    """The event's JSON, and the bytes that follow it on the wire of a `raw` watch."""
    if not entry.size:
        return entry.line, b""
    event, data = msgspec.json.decode(entry.line), entry.data or b""
    if not data:
        with suppress(FileNotFoundError), open(bulk_path(home, worker_id), "rb", 0) as file:
            file.seek(entry.offset)
            data = file.read(entry.size)
    if len(data) < entry.size:
        return cut_notice(worker_id, entry.seq, event["at"], event_log.LOG_DAMAGED()).line, b""
    del event["offset"]
    if raw:
        return msgspec.json.encode(event), data
    del event["size"]
    return msgspec.json.encode({**event, "data": data}), b""
