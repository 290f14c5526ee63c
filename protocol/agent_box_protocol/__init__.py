"""What agent-box's supervisor and its clients say to each other. No I/O happens here.

Names load on first use, because a one-shot command cannot afford to import `typing`.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .errors import BoxError
    from .framing import MAX_LINE_BYTES, LineSplitter, Oversized, decode, encode
    from .objects import Event, Task, Worker
    from .schema import json_schema
    from .states import WORKER_STATES

PROTOCOL_VERSION = 1

__all__ = [
    "MAX_LINE_BYTES",
    "PROTOCOL_VERSION",
    "WORKER_STATES",
    "BoxError",
    "Event",
    "LineSplitter",
    "Oversized",
    "Task",
    "Worker",
    "decode",
    "encode",
    "json_schema",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        from importlib import import_module

        if name in __all__:
            for home in ("errors", "framing", "states", "objects", "schema"):
                if hasattr(module := import_module(f".{home}", __name__), name):
                    return getattr(module, name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
