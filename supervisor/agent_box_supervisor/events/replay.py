"""Reading the log of a worker that has ended."""

from collections.abc import AsyncGenerator, Iterator
from contextlib import suppress

import msgspec

from agent_box.core.settings.home import Home
from agent_box.text.messages import event_log
from agent_box_protocol.objects import Worker

from .entries import (
    BATCH_BYTES,
    Entry,
    cut_notice,
    ended_event,
    in_batches,
    log_path,
    make_entry,
    parse,
)


def stored_batches(path: str) -> Iterator[list[Entry]]:
    """What a log holds, less the half line that a crash may have left. See `_checked`."""
    with suppress(FileNotFoundError), open(path, "rb") as file:
        while lines := file.readlines(BATCH_BYTES):
            yield [_checked(line) for line in lines if line.endswith(b"\n")]


def _checked(line: bytes) -> Entry:
    """A line that is no longer JSON has the kind `damaged`, and no number."""
    try:
        msgspec.json.decode(line.decode(), type=msgspec.Raw)
    except (msgspec.DecodeError, UnicodeDecodeError):
        return Entry(0, "damaged", line)
    return parse(line)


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
                    batch.append(
                        cut_notice(worker["id"], entry.seq - 1, at, event_log.LOG_DAMAGED())
                    )
                elif after >= last.seq:
                    batch.append(
                        cut_notice(worker["id"], entry.seq - 1, at, event_log.OUTPUT_MISSED())
                    )
            if entry.seq > after:
                batch.append(entry)
            last, damaged = entry, False
        for part in in_batches(batch):
            yield part
    if damaged and last.kind != "ended":
        last = cut_notice(worker["id"], last.seq + 1, at, event_log.LOG_DAMAGED())
        yield [last] if last.seq > after else []
    if last.kind != "ended":
        closing = [make_entry(worker["id"], max(last.seq, 1) + 1, at, ended_event(worker))]
        if not last.seq and worker["state"] != "interrupted":
            closing.insert(0, cut_notice(worker["id"], 1, at, event_log.LOG_NO_LONGER_STORED()))
        elif not last.seq:
            closing.insert(0, make_entry(worker["id"], 1, at, {"kind": "started"}))
        yield [entry for entry in closing if entry.seq > after]
