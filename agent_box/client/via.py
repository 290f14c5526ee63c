"""A link to the supervisor through a relay command, such as ssh or wsl.exe.

Windows cannot wait on a pipe with a timeout, so each of the three pipes has a thread.
"""

from __future__ import annotations

import contextlib
import os
import queue
import shlex
import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from functools import cache

from agent_box import __version__
from agent_box.client.exchange import cause_of
from agent_box.client.upgrade import OtherBuild, behind_relay
from agent_box.core.settings.installation import read_build
from agent_box.core.windows import to_linux_path, wsl_command, wsl_exe
from agent_box.text.messages import relay as messages
from agent_box.text.messages.common import SENTENCES
from agent_box.text.messages.link import SUPERVISOR_NOT_RUNNING, SUPERVISOR_SILENT
from agent_box_protocol import PROTOCOL_VERSION
from agent_box_protocol.errors import BoxError
from agent_box_protocol.framing import decode, encode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import IO

    from agent_box_protocol.methods import Start

HANDSHAKE_SECONDS = 10
EXIT_SECONDS = 2  # for a failed command to exit and finish its stderr
KEPT_BYTES = 8192
# `agent-box relay` prints this line on stderr, in any language, when it finds no supervisor and may
# start none. Its exit code would not do, because a wrapper around ssh may not pass that on.
NOT_RUNNING = "agent-box-relay: running=false"

_own_build = cache(read_build)


def relay_command(via: str | Sequence[str] | None) -> list[str]:
    """The argv for `via`; wsl.exe for None. Raises `BoxError` if it is not a command."""
    if via is None:
        return wsl_command(["relay"])
    if isinstance(via, str):
        words = shlex.shlex(via, posix=True)
        words.whitespace_split, words.commenters = True, ""
        if sys.platform == "win32":
            words.escape = ""
        try:
            via = list(words)
        except ValueError as error:
            raise BoxError("invalid", messages.RELAY_UNREADABLE(reason=error)) from None
    if not via:
        raise BoxError("invalid", messages.RELAY_EMPTY())
    return list(via)


def failure(argv: Sequence[str], exit_code: int | None, stdout: bytes, stderr: bytes) -> BoxError:
    """Why a relay command failed, with `running=False` if there is simply no supervisor.

    `exit_code` is None if it still runs. `stdout` is what it printed in place of an answer.
    """
    if NOT_RUNNING.encode() in stderr:
        return BoxError("unreachable", SUPERVISOR_NOT_RUNNING(), running=False)
    return BoxError("unreachable", _cause(argv, exit_code, stdout, stderr))


def _cause(argv: Sequence[str], exit_code: int | None, stdout: bytes, stderr: bytes) -> str:
    through_wsl = wsl_exe.is_wsl(argv)
    if through_wsl and (cause := wsl_exe.explain(argv, exit_code, stdout, stderr)):
        return cause
    # Only the program is named: its arguments may hold a password.
    program = argv[0]
    if stray := stdout.strip().partition(b"\n")[0].strip():
        blank = stdout[:1].isspace() and stray.startswith(b'{"jsonrpc"')
        shown = messages.RELAY_EMPTY_LINE() if blank else repr(stray[:120].decode(errors="replace"))
        return messages.RELAY_PRINTED_TEXT(program=program, text=shown)
    sentences: list[str]
    if exit_code is None and through_wsl:
        sentences = [wsl_exe.no_answer()]
    elif exit_code is None:
        sentences = [messages.RELAY_NO_ANSWER(program=program, seconds=HANDSHAKE_SECONDS)]
    elif exit_code < 0:
        sentences = [messages.RELAY_KILLED(program=program, signal=-exit_code)]
    else:
        sentences = [messages.RELAY_EXITED(program=program, exit_code=exit_code)]
    if said := wsl_exe.linux_message(stderr)[-600:]:
        sentences.append(messages.RELAY_SAID(output=said))
    if exit_code == 127:
        sentences.append(messages.RELAY_NEEDS_FULL_PATH())
    return SENTENCES(messages=sentences)


def cannot_start(argv: Sequence[str], error: OSError) -> BoxError:
    if wsl_exe.is_wsl(argv):
        return BoxError("unreachable", wsl_exe.cannot_start(error))
    return BoxError(
        "unreachable", messages.RELAY_NOT_STARTED(program=argv[0], reason=cause_of(error))
    )


class Relay:
    """Used like a connected socket. Failures raise `BoxError` of kind `unreachable`."""

    def __init__(self, via: str | Sequence[str] | None, start: Start) -> None:
        self.argv = relay_command(via)
        self.other_build: OtherBuild | None = None
        self._process = _spawn(self.argv)
        self._outgoing: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._incoming: queue.Queue[bytes] = queue.Queue(16)
        self._unread = self._stderr = b""
        self._timeout: float | None = None
        self._ended = self._closed = False
        self._pumps = [
            threading.Thread(target=pump, args=(pipe,), daemon=True)
            for pump, pipe in (
                (self._write, self._process.stdin),
                (self._read, self._process.stdout),
                (self._keep_stderr, self._process.stderr),
            )
        ]
        for pump in self._pumps:
            pump.start()
        try:
            self._handshake(start)
        except BaseException:
            self.close()
            raise

    def path(self, path: str) -> str:
        """A client's path as the supervisor knows it."""
        if wsl_exe.is_wsl(self.argv) and sys.platform == "win32":
            return to_linux_path(path, wsl_exe.distro_of(self.argv))
        return path if path.startswith(("/", "~")) else os.path.abspath(path)

    def settimeout(self, seconds: float | None) -> None:
        self._timeout = seconds

    def sendall(self, data: bytes) -> None:
        """Never blocks. A link that has broken shows in `recv`."""
        self._outgoing.put(data)

    def recv(self, size: int) -> bytes:
        """Empty once the supervisor has hung up. Raises `TimeoutError` as a socket does."""
        if not self._unread:
            self._unread = self._next_chunk(self._timeout)
        if not self._unread and not self._closed and self._exit_code() != 0:
            raise self._failure(b"")
        data, self._unread = self._unread[:size], self._unread[size:]
        return data

    def close(self) -> None:
        """End the relay command, and wake a `recv` in another thread. Workers run on."""
        self._closed = True
        self._outgoing.put(None)
        self._process.kill()
        self._process.wait()
        with contextlib.suppress(queue.Empty):
            while True:
                self._incoming.get_nowait()
        with contextlib.suppress(queue.Full):
            self._incoming.put_nowait(b"")

    def _handshake(self, start: Start) -> None:
        params = {
            "protocol": PROTOCOL_VERSION,
            "version": __version__,
            "start": start,
            "check_files": True,
        }
        self.sendall(encode({"jsonrpc": "2.0", "id": 0, "method": "hello", "params": params}))
        our_build = _own_build()  # This reads every file, while the relay command starts.
        seconds = wsl_exe.COLD_START_SECONDS if wsl_exe.is_wsl(self.argv) else HANDSHAKE_SECONDS
        heard = self._listen(seconds, until=b"\n")
        line, _, self._unread = heard.partition(b"\n")
        try:
            reply = decode(line)
        except BoxError:
            reply = {}
        match reply:
            case {"id": 0, "result": dict(hello)}:
                self.other_build = behind_relay(hello, our_build)
                if self.other_build and start != "never":
                    self.other_build.announce()
                return
            case {"id": 0 | None, "error": {"code": int(), "message": str()}}:
                raise BoxError.from_wire(reply["error"])
        if not heard and not self._ended:
            raise failure(self.argv, None, b"", self._stderr)
        self._outgoing.put(None)
        raise self._failure(heard + self._listen(EXIT_SECONDS))

    def _listen(self, seconds: float, until: bytes | None = None) -> bytes:
        deadline = time.monotonic() + seconds
        heard = b""
        with contextlib.suppress(TimeoutError):
            while not self._ended and len(heard) < KEPT_BYTES and not (until and until in heard):
                heard += self._next_chunk(max(deadline - time.monotonic(), 0))
        return heard

    def _next_chunk(self, timeout: float | None) -> bytes:
        # The wait is cut into slices, because on Windows Ctrl-C does not interrupt it.
        deadline = time.monotonic() + (float("inf") if timeout is None else timeout)
        while not (self._ended or self._closed):
            left = max(deadline - time.monotonic(), 0)
            try:
                chunk = self._incoming.get(timeout=min(left, 0.25))
            except queue.Empty:
                if not left:
                    raise TimeoutError(SUPERVISOR_SILENT()) from None
            else:
                self._ended = not chunk
                return chunk
        return b""

    def _exit_code(self) -> int | None:
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(EXIT_SECONDS if self._ended else 0)
        return self._process.returncode

    def _failure(self, stdout: bytes) -> BoxError:
        if (exit_code := self._exit_code()) is not None:
            self._pumps[-1].join(EXIT_SECONDS)
        elif self._ended and not stdout:
            return BoxError("unreachable", messages.RELAY_CLOSED_OUTPUT(program=self.argv[0]))
        return failure(self.argv, exit_code, stdout, self._stderr)

    def _write(self, pipe: IO[bytes]) -> None:
        with contextlib.suppress(OSError), pipe:
            while (data := self._outgoing.get()) is not None:
                rest = memoryview(data)
                while rest:
                    rest = rest[pipe.write(rest) :]

    def _read(self, pipe: IO[bytes]) -> None:
        with pipe:
            while not self._closed:
                self._incoming.put(chunk := pipe.read(65536))
                if not chunk:
                    break

    def _keep_stderr(self, pipe: IO[bytes]) -> None:
        with pipe:
            while chunk := pipe.read(KEPT_BYTES):
                self._stderr = (self._stderr + chunk)[-KEPT_BYTES:]


def _spawn(argv: list[str]) -> subprocess.Popen[bytes]:
    """Start `argv` so that Ctrl-C does not end it: it must still carry the cancel request."""
    try:
        command = argv
        if sys.platform != "win32":
            if not shutil.which(argv[0]):
                there = "/" in argv[0] and os.path.exists(argv[0])
                reason = messages.RELAY_NOT_EXECUTABLE() if there else messages.RELAY_NOT_FOUND()
                raise OSError(0, reason)
            # A session of its own would do too, but ssh needs the terminal for its questions.
            command = ["/bin/sh", "-c", 'trap "" INT; exec "$@"', "sh", *argv]
        pipe = subprocess.PIPE
        return subprocess.Popen(
            command, 0, stdin=pipe, stdout=pipe, stderr=pipe, creationflags=wsl_exe.NO_WINDOW
        )
    except OSError as error:
        raise cannot_start(argv, error) from None
