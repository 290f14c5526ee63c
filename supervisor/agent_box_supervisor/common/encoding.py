"""JSON for the wire, the logs and the database."""

import msgspec

from agent_box_protocol.messages import Message


def _as_text(value: object) -> str:
    if not isinstance(value, Message):
        raise TypeError(f"{type(value).__name__} cannot be written as JSON.")
    return str(value)


# A `Message` is written as its text alone. Pass a value through `for_wire` to keep the codes.
to_json = msgspec.json.Encoder(enc_hook=_as_text).encode
