"""Reading a flood of output.

A `raw` watch gets it as plain bytes after each event's line. Any other gets base64 in JSON, which
msgspec decodes several times faster than the standard library, though it is slow to import.
"""

from __future__ import annotations

from binascii import a2b_base64

from agent_box_protocol.framing import LineSplitter, decode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

BULK_BYTES = 32 * 1024


class MessageReader:
    """Turns one link's chunks into messages. A raw event's bytes become its `data`."""

    def __init__(self, *, watches: bool, raw: bool) -> None:
        self._watches = watches
        self._raw = raw
        self._lines = LineSplitter()
        self._message: dict[str, Any] = {}
        self._parts: list[bytes] = []
        self._missing = 0

    def feed(self, chunk: bytes) -> Iterator[dict[str, Any]]:
        start = 0
        while start < len(chunk):
            if self._missing:
                self._parts.append(part := chunk[start : start + self._missing])
                start, self._missing = start + len(part), self._missing - len(part)
                if not self._missing:
                    self._message["params"]["data"], self._parts = b"".join(self._parts), []
                    yield self._message
                continue
            # Any line may be followed by bytes, so a raw watch is split one line at a time.
            end = (self._raw and chunk.find(b"\n", start) + 1) or len(chunk)
            for message in map(
                _decode if self._watches else decode, self._lines.feed(chunk[start:end])
            ):
                if self._raw and (size := message.get("params", {}).get("size")):
                    self._message, self._missing = message, size
                else:
                    yield message
            start = end


def _decode(line: bytes) -> dict[str, Any]:
    """As `framing.decode`, which also words the error for a line that cannot be read."""
    if len(line) >= BULK_BYTES:
        import msgspec

        try:
            return msgspec.json.decode(line, type=dict)
        except (ValueError, RecursionError):
            pass
    return decode(line)


def output_bytes(data: str | bytes) -> bytes:
    """The bytes that an `output` event's `data` stands for."""
    if isinstance(data, bytes):
        return data
    if len(data) < BULK_BYTES:
        return a2b_base64(data)
    import msgspec

    return msgspec.convert(data, bytes)
