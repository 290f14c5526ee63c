"""Decoding for a flood of output. msgspec is several times faster at it, but slow to import."""

from __future__ import annotations

from binascii import a2b_base64

from agent_box_protocol.framing import decode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

BULK_BYTES = 32 * 1024


def decode_event(line: bytes) -> dict[str, Any]:
    """As `framing.decode`, which also words the error for a line that cannot be read."""
    if len(line) >= BULK_BYTES:
        import msgspec

        try:
            return msgspec.json.decode(line, type=dict)
        except (ValueError, RecursionError):
            pass
    return decode(line)


def output_bytes(data: str) -> bytes:
    """The bytes that an `output` event's `data` stands for."""
    if len(data) < BULK_BYTES:
        return a2b_base64(data)
    import msgspec

    return msgspec.convert(data, bytes)
