"""From a line to a checked request, and from a result to a line."""

import difflib
from typing import Any, Literal

import msgspec

from agent_box import __version__
from agent_box.text.messages import wire
from agent_box_protocol import PROTOCOL_VERSION
from agent_box_protocol.errors import INVALID_REQUEST, METHOD_NOT_FOUND, BoxError
from agent_box_protocol.framing import MAX_LINE_BYTES, Oversized, not_json, too_long
from agent_box_protocol.messages import code_of, for_wire, lacks_a_code
from agent_box_protocol.methods import METHODS

from ..common.encoding import to_json
from ..common.logging import log

RequestId = int | float | str | None

MAX_ID_CHARS = 1000


class RpcRequest(msgspec.Struct):
    jsonrpc: Literal["2.0"]
    method: str
    params: Any = None
    id: RequestId | msgspec.UnsetType = msgspec.UNSET


_decoder = msgspec.json.Decoder(RpcRequest)


def parse(line: bytes) -> RpcRequest:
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
        raise _not_a_request(wire.REQUEST_ID_TOO_LONG(most=MAX_ID_CHARS))
    return request


def checked_params(request: RpcRequest) -> Any:
    """An unknown parameter is refused: it may be a restriction that a newer client relies on."""
    method, given = request.method, {} if request.params is None else request.params
    if method not in METHODS:
        message = wire.UNKNOWN_METHOD(
            version=__version__,
            protocol=PROTOCOL_VERSION,
            method=repr(method[:80]),
            hints=_hints(method, list(METHODS)),
        )
        raise BoxError("invalid", message, code=METHOD_NOT_FOUND)
    if not isinstance(given, dict):
        raise BoxError("invalid", wire.PARAMS_NOT_AN_OBJECT(method=method))
    shape = METHODS[method][0]
    given = {name: value for name, value in given.items() if value is not None}
    if method != "hello" and (unknown := given.keys() - shape.__annotations__.keys()):
        name = min(unknown)[:80]
        hints = _hints(name, list(shape.__annotations__))
        message = wire.UNKNOWN_PARAMETER(
            method=method, name=repr(name), version=__version__, hints=hints
        )
        raise BoxError("invalid", message)
    try:
        params: Any = msgspec.convert(given, shape)
    except msgspec.ValidationError as error:
        message = wire.WRONG_PARAMETERS(method=method, cause=str(error)[:200])
        raise BoxError("invalid", message) from None
    if isinstance(params.get("id"), str) and params["id"] != "last":
        params["id"] = int(params["id"].lstrip("#"))
    return params


def result_line(request_id: RequestId, result: object, method: str) -> bytes:
    if lacks_a_code(result):
        _log_missing_code(method)
    line = to_json({"jsonrpc": "2.0", "id": request_id, "result": for_wire(result)})
    if len(line) > MAX_LINE_BYTES:
        raise BoxError("invalid", wire.ANSWER_TOO_LONG(mib=MAX_LINE_BYTES >> 20))
    return line + b"\n"


def error_line(request_id: RequestId, error: BoxError, method: str | None = None) -> bytes:
    """`method` is None if no request could be read."""
    if not code_of(error.message):
        _log_missing_code(method)
    sent = error.to_wire()
    sent["message"] = error.message[:4000].encode(errors="backslashreplace").decode()
    return to_json({"jsonrpc": "2.0", "id": request_id, "error": sent}) + b"\n"


def notification_lines(method: bytes, params: list[bytes]) -> bytes:
    """Each of `params` is JSON already, and may end in a line feed."""
    head = b'{"jsonrpc":"2.0","method":"%s","params":' % method
    return b"".join([part for body in params for part in (head, body.rstrip(b"\n"), b"}\n")])


def _log_missing_code(method: str | None) -> None:
    """No front end can word such a message. Its text may quote a prompt, so it is not logged."""
    log.warning("message without a code", method=method)


def _not_a_request(cause: str) -> BoxError:
    return BoxError("invalid", wire.NOT_A_REQUEST(cause=cause), code=INVALID_REQUEST)


def _hints(name: str, known: list[str]) -> list[str]:
    close = difflib.get_close_matches(name[:80], known, 1, 0.8)
    return [*(wire.SIMILAR_NAME(name=it) for it in close), wire.CLIENT_MAY_BE_NEWER()]
