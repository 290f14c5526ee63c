"""Keeps what we send within the wire's line limit, whatever a worker produced."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

from agent_box.text.messages import event_log
from agent_box_protocol.messages import code_of, with_code
from agent_box_protocol.methods import Page
from agent_box_protocol.objects import EventBody, Worker

from .encoding import to_json

T = TypeVar("T")

TEXT_BYTES = 6 * 1024 * 1024
FILES_BYTES = 1024 * 1024
PAGE_BYTES = 3 * 1024 * 1024
PAGE_ITEMS = 50
MAX_PAGE_ITEMS = 500
LISTED_REPORT_CHARS = 16_000
LISTED_FILES = 200


def shorten_text(text: str) -> str:
    """`text` as valid Unicode, cut and marked if its JSON form is over `TEXT_BYTES`."""
    text = with_code(text.encode(errors="replace").decode(), code_of(text))
    size = len(to_json(text))
    if size <= TEXT_BYTES:
        return text
    while size > TEXT_BYTES:
        text = text[: len(text) * TEXT_BYTES // size - 100]
        size = len(to_json(text))
    return f"{text}\n[cut at {TEXT_BYTES >> 20} MiB]"


def shorten_event(event: EventBody) -> EventBody:
    """An agent's event, or a notice in its place if it cannot be sent."""
    if "text" in event:
        return {**event, "text": shorten_text(event["text"])}
    try:
        if len(to_json(event)) <= TEXT_BYTES:
            return event
    except UnicodeEncodeError:
        pass
    text = event_log.EVENT_LEFT_OUT(kind=event["kind"])
    return {"kind": "notice", "code": "unparsed", "text": text}


def shorten_list(items: Iterable[T], most_bytes: int = PAGE_BYTES) -> list[T]:
    """The leading items that fit."""
    kept = []
    for item in items:
        most_bytes -= len(to_json(item)) + 1
        if most_bytes < 0:
            break
        kept.append(item)
    return kept


def page_size(params: Page) -> int:
    return min(params.get("limit", PAGE_ITEMS), MAX_PAGE_ITEMS)


def page(items: Sequence[T], limit: int) -> tuple[list[T], bool]:
    """Up to `limit` items that fit in one message, and whether any were left over."""
    kept = shorten_list(items[:limit])
    return kept, len(kept) < len(items)


def shorten_worker(worker: Worker, *, listed: bool = False) -> Worker:
    """`worker` for a message of its own or, shorter, as one of a list."""
    report, files = worker["report"], worker["files"]
    if listed:
        report, files = report and report[:LISTED_REPORT_CHARS], files and files[:LISTED_FILES]
    files = files and shorten_list(files, FILES_BYTES)
    abridged = worker["abridged"] or (report, files) != (worker["report"], worker["files"])
    return {**worker, "report": report, "files": files, "abridged": abridged}
