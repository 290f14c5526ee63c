"""`agent-box relay`: the supervisor's socket on stdin and stdout, byte for byte."""

from __future__ import annotations

import _thread
import os
import select
import socket

from agent_box_protocol.errors import BoxError
from agent_box_protocol.framing import MAX_LINE_BYTES, decode

from ..settings.home import Home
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
    supervisor = local.connect(home, _may_start(opening))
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
        return "always"  # the supervisor is the one to say what is wrong with it
    match request:
        case {"method": "hello", "params": {"start": "after_crash"}}:
            return "after_crash"
        case {"method": "hello", "params": {"start": "never"}} | {"method": "supervisor.shutdown"}:
            return "never"
    return "always"


def _pass_requests(chunk: bytes, supervisor: socket.socket) -> None:
    try:
        try:
            while chunk:
                supervisor.sendall(chunk)
                chunk = os.read(STDIN, CHUNK)
        finally:
            supervisor.shutdown(socket.SHUT_WR)
    except OSError:
        pass  # whichever side went, the other direction sees it too


def _pass_replies(supervisor: socket.socket) -> None:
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
