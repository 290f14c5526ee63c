"""Replacing a supervisor that is older than this client.

The supervisor writes its version into the home's lock file, so a current one costs a client no
request. Version 0.1.0 wrote none. The file is only a hint: before anything is done, the supervisor
itself is asked, and it is the one to refuse a shutdown while a worker runs.
"""

from __future__ import annotations

import os
import re
import sys
from contextlib import suppress

from agent_box_protocol.errors import BoxError
from agent_box_protocol.framing import decode, encode

from .. import __version__
from ..text import upgrade as words

TYPE_CHECKING = False
if TYPE_CHECKING:
    from socket import socket
    from typing import Any

    from ..core.settings.home import Home
    from ..text import Phrase

ANSWER_SECONDS = 10

_said: set[str] = set()


def is_older(version: str) -> bool:
    """Whether `version` is before this client's. An empty one is."""
    theirs, ours = ([int(n) for n in re.findall(r"\d+", v)[:3]] for v in (version, __version__))
    return theirs < ours


def may_be_older(home: Home) -> bool:
    return is_older(_read(home.lock).partition("\n")[2])


def say_older(version: str, advice: Phrase) -> None:
    """Says it once for each process, however many links that opens."""
    text = f"agent-box: {words.OLDER(theirs=version, ours=__version__)} {advice()}"
    if text not in _said:
        _said.add(text)
        print(text, file=sys.stderr)


class Upgrade:
    """One client's attempt, which asks for at most one shutdown."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._asked_to_leave = False
        self.given_up = False

    def keeps(self, link: socket) -> bool:
        """Whether to use `link`. If not, the caller closes it and connects again."""
        link.settimeout(ANSWER_SECONDS)
        try:
            return self._keeps(link)
        except ConnectionError:
            pass  # It is exiting, perhaps because another client is replacing it.
        except (OSError, BoxError):
            self.given_up = True  # The caller's own request meets the same trouble, and reports it.
        return False

    def _keeps(self, link: socket) -> bool:
        hello = _call(link, "hello")
        if not is_older(hello["version"]):
            return True
        if self._asked_to_leave or _read(self._home.older_mark) == str(hello["pid"]):
            # An older installation started this one. Without the mark, every later command would
            # restart it in vain.
            with suppress(OSError), open(self._home.older_mark, "w") as mark:
                mark.write(str(hello["pid"]))
            say_older(hello["version"], words.SERVICE if hello["service"] else words.CAME_BACK)
            return True
        try:
            _call(link, "supervisor.shutdown", if_idle=True, by="upgrade")
        except BoxError as error:
            if error.kind != "busy":
                raise
            say_older(hello["version"], words.WHEN_IDLE)
            return True
        self._asked_to_leave = True
        # The user asked for no shutdown, so other clients may reconnect.
        with suppress(FileNotFoundError):
            os.unlink(self._home.shutdown_mark)
        link.recv(1)  # It hangs up once it has stopped answering.
        return False


def _call(link: socket, method: str, **params: Any) -> Any:
    link.sendall(encode({"jsonrpc": "2.0", "id": 0, "method": method, "params": params}))
    with link.makefile("rb") as replies:
        line = replies.readline()
    if not line.endswith(b"\n"):
        raise ConnectionError
    reply = decode(line)
    if "error" in reply:
        raise BoxError.from_wire(reply["error"])
    return reply["result"]


def _read(path: str) -> str:
    try:
        with open(path, "rb") as file:
            return file.read(100).decode(errors="replace")
    except OSError:
        return ""
