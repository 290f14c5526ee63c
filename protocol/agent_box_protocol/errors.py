"""The one error that crosses the wire."""

from __future__ import annotations

from .messages import code_of, with_code

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

PARSE_ERROR = -32700
INVALID_REQUEST = -32600
METHOD_NOT_FOUND = -32601

CODES = {
    "invalid": -32602,
    "internal": -32603,
    "not_found": -32001,
    "busy": -32002,
    "still_running": -32003,
    "conflict": -32004,
    "sandbox": -32005,
    "storage": -32006,
}


class BoxError(Exception):
    """A refusal or failure. `message` names the cause and the way out; branch on `kind`."""

    def __init__(self, kind: str, message: str, /, *, code: int | None = None, **data: Any) -> None:
        super().__init__(message)
        self.kind = kind
        self.message = message
        self.code = code or CODES.get(kind, CODES["internal"])
        self.data = data

    def __reduce__(self) -> tuple[Any, ...]:
        """For `pickle` and `copy`, which would pass only the message."""
        return type(self), (self.kind, self.message), self.__dict__

    def to_wire(self) -> dict[str, Any]:
        """The JSON-RPC error object."""
        data = {"kind": self.kind, **self.data}
        if coded := code_of(self.message):
            data["message"] = coded
        return {"code": self.code, "message": str(self.message), "data": data}

    @staticmethod
    def from_wire(error: dict[str, Any]) -> BoxError:
        """The exception for a JSON-RPC error object."""
        data = dict(error.get("data") or {})
        message = with_code(error["message"], data.pop("message", None))
        return BoxError(data.pop("kind", "internal"), message, code=error["code"], **data)
