"""`agent-box relay`: the supervisor's socket on stdin and stdout.

Every byte passes as it is, except that a request to start a worker gains this side's proxy and CA
settings. The client's own belong to another machine, and WSL gives its own to the relay alone.
"""

from __future__ import annotations

import _thread
import contextlib
import os
import select
import sys
from _socket import SHUT_WR, socket

from agent_box_protocol.errors import BoxError
from agent_box_protocol.framing import MAX_LINE_BYTES, decode, encode

from ..core.settings.client_env import CA_NAMES, PROXY_NAMES
from ..core.settings.home import Home
from . import local

TYPE_CHECKING = False
if TYPE_CHECKING:
    from agent_box_protocol.methods import Start

STDIN, STDOUT = 0, 1
CHUNK = 256 * 1024


def relay(home: Home) -> None:
    """Return when the supervisor or our reader hangs up. Raises `BoxError` if it cannot connect."""
    opening = _read_past_first_line()
    if not opening:
        return
    try:
        supervisor, _ = local.connect(home, _may_start(opening))
    except BoxError as error:
        if error.data.get("running") is False:
            from .via import NOT_RUNNING

            print(NOT_RUNNING, file=sys.stderr)
        raise
    supervisor.settimeout(None)
    _thread.start_new_thread(_pass_requests, (opening, supervisor))
    _pass_replies(supervisor)


def _read_past_first_line() -> bytes:
    opening = bytearray()
    while len(opening) <= MAX_LINE_BYTES and (chunk := os.read(STDIN, CHUNK)):
        opening += chunk
        if b"\n" in chunk:
            break
    return bytes(opening)


def _may_start(opening: bytes) -> Start:
    try:
        request = decode(opening.partition(b"\n")[0])
    except BoxError:
        return "always"  # The supervisor will say what is wrong with the line.
    match request:
        case {"method": "hello", "params": {"start": "after_crash"}}:
            return "after_crash"
        case {"method": "hello", "params": {"start": "never"}} | {"method": "supervisor.shutdown"}:
            return "never"
    return "always"


def _pass_requests(chunk: bytes, supervisor: socket) -> None:
    names = [name for name in os.environ if name.lower() in PROXY_NAMES or name in CA_NAMES]
    ours = {name: os.environ[name] for name in names}
    partial_line = b""
    try:
        try:
            while chunk:
                *lines, partial_line = (partial_line + chunk).split(b"\n")
                supervisor.sendall(b"".join(_with_settings(line, ours) for line in lines))
                if len(partial_line) > MAX_LINE_BYTES:
                    supervisor.sendall(partial_line)  # The supervisor is the one to refuse it.
                    partial_line = b""
                chunk = os.read(STDIN, CHUNK)
            supervisor.sendall(partial_line)
        finally:
            supervisor.shutdown(SHUT_WR)
    except OSError:
        pass  # One side has gone, and `_pass_replies` notices that too.


def _with_settings(line: bytes, ours: dict[str, str]) -> bytes:
    if ours and b'"client_env"' in line:
        with contextlib.suppress(BoxError):  # The supervisor is the one to say what is wrong.
            match request := decode(line):
                case {"params": {"client_env": dict(env)}} if "PATH" not in env:
                    env.update(ours | env)
                    return encode(request)
    return line + b"\n"


def _pass_replies(supervisor: socket) -> None:
    # The end of stdin may be a half-close. That the client is gone shows only on stdout, and a
    # silent worker would never make us write to it.
    watched = select.poll()
    watched.register(supervisor, select.POLLIN)
    watched.register(STDOUT, 0)
    try:
        while STDOUT not in dict(watched.poll()) and (chunk := supervisor.recv(CHUNK)):
            rest = memoryview(chunk)
            while rest:
                rest = rest[os.write(STDOUT, rest) :]
    except ConnectionError:
        pass
