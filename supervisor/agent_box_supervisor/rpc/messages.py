"""From a line to a checked request, and from a result to a line."""

import difflib
from typing import Any, Literal

import msgspec

from agent_box import __version__
from agent_box_protocol import PROTOCOL_VERSION
from agent_box_protocol.errors import INVALID_REQUEST, METHOD_NOT_FOUND, BoxError
from agent_box_protocol.framing import MAX_LINE_BYTES, Oversized, not_json, too_long
from agent_box_protocol.messages import for_wire
from agent_box_protocol.methods import METHODS

from ..common.encoding import to_json

RequestId = int | float | str | None

UPGRADE = "Install the same version on both sides, then run `agent-box shutdown --if-idle`."
MAX_ID_CHARS = 1000


class Request(msgspec.Struct):
    jsonrpc: Literal["2.0"]
    method: str
    params: Any = None
    id: RequestId | msgspec.UnsetType = msgspec.UNSET


_decoder = msgspec.json.Decoder(Request)


def parse(line: bytes) -> Request:
    """Raises `BoxError` if the line is not a request at all."""
    if isinstance(line, Oversized):
        raise too_long()
    try:
        request = _decoder.decode(line)
    except msgspec.ValidationError as error:
        raise _not_a_request(str(error)[:200]) from None
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise not_json(error) from None
    if len(str(request.id)) > MAX_ID_CHARS:
        raise _not_a_request(f"its id is over {MAX_ID_CHARS} characters")
    return request


def checked_params(request: Request) -> Any:
    """An unknown parameter is refused: it may be a restriction that a newer client relies on."""
    method, given = request.method, {} if request.params is None else request.params
    if method not in METHODS:
        raise BoxError(
            "invalid",
            f"This supervisor (agent-box {__version__}, protocol {PROTOCOL_VERSION}) has no method "
            f"{method[:80]!r}. {_hint(method, list(METHODS))}",
            code=METHOD_NOT_FOUND,
        )
    if not isinstance(given, dict):
        raise BoxError("invalid", f"The params of {method} must be an object.")
    shape = METHODS[method][0]
    given = {name: value for name, value in given.items() if value is not None}
    if method != "hello" and (unknown := given.keys() - shape.__annotations__.keys()):
        name = min(unknown)[:80]
        raise BoxError(
            "invalid",
            f"{method} has no parameter {name!r} in agent-box {__version__}. "
            + _hint(name, list(shape.__annotations__)),
        )
    try:
        params: Any = msgspec.convert(given, shape)
    except msgspec.ValidationError as error:
        message = f"Wrong parameters for {method}: {str(error)[:200]}. See docs/protocol.md."
        raise BoxError("invalid", message) from None
    if isinstance(params.get("id"), str) and params["id"] != "last":
        params["id"] = int(params["id"].lstrip("#"))
    return params


def result_line(request_id: RequestId, result: object) -> bytes:
    line = to_json({"jsonrpc": "2.0", "id": request_id, "result": for_wire(result)})
    if len(line) > MAX_LINE_BYTES:
        raise BoxError("invalid", f"The answer is over {MAX_LINE_BYTES >> 20} MiB. Ask for less.")
    return line + b"\n"


def error_line(request_id: RequestId, error: BoxError) -> bytes:
    wire = error.to_wire()
    wire["message"] = error.message[:4000].encode(errors="backslashreplace").decode()
    return msgspec.json.encode({"jsonrpc": "2.0", "id": request_id, "error": wire}) + b"\n"


def notification_lines(method: bytes, params: list[bytes]) -> bytes:
    """Each of `params` is JSON already, and may end in a line feed."""
    head = b'{"jsonrpc":"2.0","method":"%s","params":' % method
    return b"".join([part for body in params for part in (head, body.rstrip(b"\n"), b"}\n")])


def _not_a_request(cause: str) -> BoxError:
    message = f'That is not a request: {cause}. Send {{"jsonrpc":"2.0","id":1,"method":"hello"}}.'
    return BoxError("invalid", message, code=INVALID_REQUEST)


def _hint(name: str, known: list[str]) -> str:
    close = difflib.get_close_matches(name[:80], known, 1, 0.8)
    return (f"Did you mean {close[0]}? " if close else "") + f"Is the client newer? {UPGRADE}"
