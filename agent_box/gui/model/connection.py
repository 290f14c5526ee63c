"""The window's connection: a relay process, a heartbeat, and reconnecting. Nothing blocks.

Every call ends in exactly one of its two callbacks. When the connection is lost, the calls under
way fail as `unreachable`. The supervisor may or may not have acted on them.
"""

import itertools
from typing import Any, Literal

from PySide6.QtCore import QObject, QProcess, QTimer, Signal
from shiboken6 import isValid

from agent_box import __version__
from agent_box.client import Client
from agent_box.client import via as relays
from agent_box.text import gui as words
from agent_box_protocol import PROTOCOL_VERSION
from agent_box_protocol.errors import BoxError
from agent_box_protocol.framing import LineSplitter, decode, encode
from agent_box_protocol.methods import Hello, Start

from .background import Done, Failed
from .terminal import own_command

BEAT_MS = 2000
# Timeouts count heartbeats and not seconds, so that waking from sleep is not taken for a hang.
BEATS_TO_ANSWER = 4
BEATS_TO_CONNECT = 30  # WSL may have to boot first
RETRY_MS = (250, 1000, 2000, 5000)
KEPT_BYTES = 4096

State = Literal["connecting", "up", "lost", "off"]


def ignore(_: object) -> None:
    """A callback that does nothing, as for a failed call that the next reconnection repeats."""


class Connection(QObject):
    """`state` is `off` when no supervisor runs, and `lost` when nothing is known."""

    changed = Signal()
    opened = Signal()
    notified = Signal(object)
    session_event = Signal(object)  # of a preview

    def __init__(self, parent: QObject, via: str | None) -> None:
        super().__init__(parent)
        self.via = via
        self.state: State = "connecting"
        self.problem = ""
        self.hello: Hello | None = None
        self.process: QProcess | None = None
        # Other threads use this blocking client to fetch and parse long answers.
        self.client = Client(via=via, start="never", by="gui")
        self._start: Start = "always"
        self._ids = itertools.count(1)
        self._pending: dict[int, tuple[QObject, Done, Failed]] = {}
        self._failures = self._missed_beats = 0
        self._lines = LineSplitter()
        self._stdout = self._stderr = b""
        self._heartbeat = QTimer(self)
        self._heartbeat.timeout.connect(self._send_heartbeat)
        self._retry = QTimer(self)
        self._retry.setSingleShot(True)
        self._retry.timeout.connect(self._start_relay)

    def start(self) -> None:
        """Connect now, starting the supervisor even if it was shut down on purpose."""
        self._start = "always"
        self.retry()

    def retry(self) -> None:
        self._disconnect("connecting")
        self._start_relay()

    def _kill(self) -> None:
        self._heartbeat.stop()
        self._retry.stop()
        if process := self.process:
            self.process = None
            process.finished.connect(process.deleteLater)
            process.kill()
            if process.state() == QProcess.ProcessState.NotRunning:
                process.deleteLater()

    def close(self) -> None:
        """Disconnect and do not reconnect. Only this method blocks, to reap the killed relay."""
        self._kill()
        self.client.close()
        for process in self.findChildren(QProcess):
            process.waitForFinished(1000)

    def call(self, owner: QObject, method: str, done: Done, failed: Failed, **params: Any) -> None:
        """The answer is dropped if `owner` has been deleted by then."""
        if self.state == "up":
            self._send(owner, method, done, failed, params)
        else:
            failed(BoxError("unreachable", words.NOT_CONNECTED()))

    def _send(self, owner: QObject, method: str, done: Done, failed: Failed, params: Any) -> None:
        number = next(self._ids)
        try:
            line = encode({"jsonrpc": "2.0", "id": number, "method": method, "params": params})
        except BoxError as error:
            failed(error)
            return
        self._pending[number] = owner, done, failed
        if self.process:
            self.process.write(line)

    def _start_relay(self) -> None:
        try:
            argv = relays.relay_command(self.via) if self.via else own_command("relay")
        except BoxError as error:
            self._refused(error)
            return
        self.process = process = QProcess(self)
        self._lines = LineSplitter()
        self._stdout = self._stderr = b""
        self._missed_beats = 0
        self._heartbeat.start(BEAT_MS)
        process.readyReadStandardOutput.connect(lambda: self._read(process))
        process.readyReadStandardError.connect(lambda: self._read(process))
        process.finished.connect(lambda code, _: self._ended(process, argv, code))
        process.errorOccurred.connect(lambda error: self._relay_failed(process, argv, error))
        process.started.connect(lambda: self._send_hello() if process is self.process else None)
        process.start(argv[0], argv[1:])

    def _send_hello(self) -> None:
        params = {"protocol": PROTOCOL_VERSION, "version": __version__, "start": self._start}
        self._send(self, "hello", self._connected, self._refused, params)

    def _connected(self, hello: Hello) -> None:
        self.hello = hello
        self._start = "after_crash"
        self._failures = 0
        self._set("up")
        self.opened.emit()

    def _refused(self, error: BoxError) -> None:
        self._reconnect_later(
            "off" if error.data.get("running") is False else "lost", error.message
        )

    def _read(self, process: QProcess) -> None:
        if process is not self.process:
            return
        self._stderr = (self._stderr + bytes(process.readAllStandardError().data()))[-KEPT_BYTES:]
        if chunk := bytes(process.readAllStandardOutput().data()):
            if self.state == "up":
                self._missed_beats = 0
            else:
                self._stdout = (self._stdout + chunk)[-KEPT_BYTES:]
        for line in self._lines.feed(chunk):
            try:
                message = decode(line)
            except BoxError:
                continue  # a login shell's greeting, or wsl.exe's own words
            if process is self.process:
                self._dispatch(message)

    def _dispatch(self, message: dict[str, Any]) -> None:
        if message.get("method") == "supervisor.event":
            self.notified.emit(message["params"])
        elif message.get("method") == "session.event":
            self.session_event.emit(message["params"])
        elif waiting := self._pending.pop(message.get("id", 0), None):
            owner, done, failed = waiting
            if not isValid(owner):
                return
            if "error" in message:
                failed(BoxError.from_wire(message["error"]))
            else:
                done(message["result"])

    def _send_heartbeat(self) -> None:
        self._missed_beats += 1
        if self._missed_beats > (BEATS_TO_ANSWER if self.state == "up" else BEATS_TO_CONNECT):
            self._reconnect_later("lost", words.RELAY_HANGS())
        elif self.state == "up":
            self._send(self, "hello", ignore, ignore, {})

    def _ended(self, process: QProcess, argv: list[str], code: int) -> None:
        self._read(process)
        if process is self.process:
            if self.state == "up":
                self._reconnect_later("lost", words.RELAY_ENDED())
            else:
                self._refused(relays.failure(argv, code, self._stdout, self._stderr))

    def _relay_failed(
        self, process: QProcess, argv: list[str], error: QProcess.ProcessError
    ) -> None:
        if process is self.process and error == QProcess.ProcessError.FailedToStart:
            self._refused(relays.cannot_start(argv, OSError(0, process.errorString())))

    def _reconnect_later(self, state: State, problem: str) -> None:
        self._disconnect(state, problem)
        self._retry.start(RETRY_MS[min(self._failures, len(RETRY_MS) - 1)])
        self._failures += 1

    def _disconnect(self, state: State, problem: str = "") -> None:
        unanswered = list(self._pending.values()) if self.state == "up" else []
        self._pending.clear()
        self.client.close()
        self._kill()
        self._set(state, problem)
        for owner, _, failed in unanswered:
            if isValid(owner):
                failed(BoxError("unreachable", words.NO_ANSWER()))

    def _set(self, state: State, problem: str = "") -> None:
        self.state, self.problem = state, problem
        self.changed.emit()
