"""One request, from its first sending to its answer, over as many links as that takes.

No I/O happens here. A driver opens a link and calls `begin`; it then sends what `outgoing`
returns and reports what happened to `received`, `silent` or `lost`, until `answered`.
"""

from __future__ import annotations

from agent_box_protocol import PROTOCOL_VERSION
from agent_box_protocol.errors import METHOD_NOT_FOUND, BoxError
from agent_box_protocol.framing import encode

from .. import __version__
from ..text.messages import link as messages
from .bulk import MessageReader

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from agent_box_protocol.methods import Start

REQUEST, PROBE = 1, 2
RETRY_AFTER_SECONDS = (0.0, 0.2, 0.5, 1.0, 2.0, 4.0)
MAX_HANGS = 2

# Sending one of these twice does no more than sending it once. So does a request with a `key`.
REPEATABLE = {
    *("config.show", "config.update", "task.changes", "task.reopen", "usage.list"),
    *("batch.end", "task.conflicts", "task.read"),
    *("hosts.list", "hosts.update", "project.show"),
    *("hello", "inbox.list", "profile.list", "profile.show", "session.list", "supervisor.watch"),
    *("task.diff", "task.list", "task.status", "worker.cancel", "worker.explain", "worker.files"),
    *("worker.list", "worker.read", "worker.status", "worker.wait", "worker.watch"),
}


class Exchange:
    def __init__(
        self,
        method: str,
        params: dict[str, Any],
        start: Start,
        on_link: Callable[[str | None], None],
    ) -> None:
        self.start = start  # whether opening the next link may start a supervisor
        self.answered = False
        self.method = method
        self._params = dict(params)
        self._on_link = on_link
        self._reply: dict[str, Any] = {}
        self._peer: dict[str, Any] = {}
        self._begun = self._sent = self._probing = False
        self._failures = self._hangs = 0
        self._line = _line(REQUEST, method, params)

    def begin(self) -> None:
        """Start sending the request on a link that has just become available."""
        self._begun, self._probing = True, False
        self._messages = MessageReader(
            watches=self.method == "worker.watch", raw=bool(self._params.get("raw"))
        )
        self._outgoing = self._line

    def outgoing(self) -> bytes:
        data, self._outgoing = self._outgoing, b""
        return data

    def received(self, chunk: bytes) -> list[Any]:
        """The notifications that `chunk` completes. Raises `ConnectionError` at the link's end."""
        self._sent = True
        if not chunk:
            raise ConnectionError(messages.SUPERVISOR_HUNG_UP())
        notes = []
        for message in self._messages.feed(chunk):
            if "method" in message:
                notes.append(message["params"])
            elif message.get("id") == PROBE:
                self._probing, self._peer = False, message.get("result", {})
            else:
                self._reply = message
            self._recovered()
        if notes and self.method == "worker.watch":
            self._params["after"] = notes[-1]["seq"]
        if self._reply and self._unknown_method() and not self._peer:
            self._probe()
        else:
            self.answered = bool(self._reply)
        return notes

    def silent(self) -> None:
        """Nothing came for a while. Asks for a sign of life, or raises `TimeoutError`."""
        self._sent = True
        if self._probing:
            raise TimeoutError(messages.SUPERVISOR_SILENT())
        self._probe()

    def lost(self, error: Exception) -> float:
        """How long to wait before the next link. Raises `BoxError` if there should be none."""
        cause = cause_of(error)
        if isinstance(error, BoxError):
            if not self._begun:
                raise error
            if error.data.get("running") is False:
                cause = messages.SUPERVISOR_HAS_GONE()
                raise self._unreachable(cause, messages.NO_WORKER_IS_LEFT(), running=False)
        if self._sent and not (self.method in REPEATABLE or "key" in self._params):
            raise self._unreachable(cause, messages.MAYBE_CARRIED_OUT())
        self._hangs += isinstance(error, TimeoutError)
        if self._failures == len(RETRY_AFTER_SECONDS) or self._hangs == MAX_HANGS:
            raise self._unreachable(cause, messages.WORKERS_MAY_RUN_ON())
        if self._sent and self.start == "always":
            self.start = "after_crash"  # Reconnecting never undoes a shutdown.
        if not self._failures:
            self._on_link(cause)
        self._line = _line(REQUEST, self.method, self._params)
        self._failures += 1
        return RETRY_AFTER_SECONDS[self._failures - 1]

    @property
    def link_is_idle(self) -> bool:
        """Whether nothing more will arrive, so that the link can carry another request."""
        return self.answered and not self._probing

    def result(self) -> Any:
        if self._unknown_method():
            message = messages.METHOD_OF_OTHER_BUILD(
                method=self.method,
                theirs=self._peer.get("version"),
                their_protocol=self._peer.get("protocol"),
                ours=__version__,
                our_protocol=PROTOCOL_VERSION,
            )
            raise BoxError("invalid", message, code=METHOD_NOT_FOUND)
        if "error" in self._reply:
            raise BoxError.from_wire(self._reply["error"])
        return self._reply["result"]

    def _unknown_method(self) -> bool:
        return bool(self._reply.get("error", {}).get("code") == METHOD_NOT_FOUND)

    def _unreachable(self, cause: str, consequence: str, **data: bool) -> BoxError:
        message = messages.LINK_GIVEN_UP(cause=cause, consequence=consequence)
        return BoxError("unreachable", message, sent=self._sent, **data)

    def _probe(self) -> None:
        if not self._probing:
            self._probing, self._outgoing = True, _line(PROBE, "hello", {})

    def _recovered(self) -> None:
        if self._failures:
            self._on_link(None)
        self._failures = self._hangs = 0


def cause_of(error: Exception) -> str:
    """What `error` says. Unlike `str(error)`, this keeps the code of a message of our own."""
    said = getattr(error, "strerror", None) or next(iter(error.args), None)
    return said if isinstance(said, str) else type(error).__name__


def _line(number: int, method: str, params: dict[str, Any]) -> bytes:
    return encode({"jsonrpc": "2.0", "id": number, "method": method, "params": params})
