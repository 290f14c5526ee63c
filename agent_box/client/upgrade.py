"""What a client does about a supervisor of another build.

A supervisor is outdated if its own files have been replaced, or if this client's installation is
newer than its own. An outdated one is asked to leave, and it refuses while a worker runs. Two
installations agree on which of them is newer, so they never restart each other's supervisor in
turn.

Only `hello` and `supervisor.shutdown` are used here, and only keys that every release has are
required of them.
"""

from __future__ import annotations

import os
import re
import sys
from contextlib import suppress

from agent_box_protocol.errors import BoxError
from agent_box_protocol.framing import decode, encode

from .. import __version__
from ..core.settings.installation import known_builds
from ..text.messages import for_terminal
from ..text.messages import upgrade as messages

TYPE_CHECKING = False
if TYPE_CHECKING:
    from _socket import socket
    from typing import Any

    from ..core.settings.home import Home
    from ..text.messages import Wording

ANSWER_SECONDS = 10

_announced: set[str] = set()


class OtherBuild:
    """A supervisor of another build that the client goes on using. `advice` is the way out."""

    latest: OtherBuild | None = None  # the one that this process met last

    def __init__(self, hello: dict[str, Any], our_build: str, advice: Wording) -> None:
        self.takes_work = _has_own_files(hello)
        self._details = {
            "theirs": " ".join(filter(None, [hello["version"], hello.get("build")])),
            "ours": f"{__version__} {our_build}",
            "advice": advice(),
        }
        OtherBuild.latest = self

    def announce(self) -> None:
        """Tell the user on stderr, once for each process however many links it opens."""
        text = for_terminal(messages.OTHER_BUILD(**self._details))
        if text not in _announced:
            _announced.add(text)
            print(f"agent-box: {text}", file=sys.stderr)

    def refusal_of_work(self) -> BoxError:
        return BoxError("busy", messages.NO_WORK_FOR_OTHER_BUILD(**self._details))

    def unreadable_answer(self) -> BoxError:
        return BoxError("unreachable", messages.ANSWER_OF_OTHER_BUILD(**self._details))


def behind_relay(hello: dict[str, Any], our_build: str) -> OtherBuild | None:
    """The relay has already replaced the supervisor if it could, so this only compares builds."""
    if hello.get("build") == our_build:
        return None
    if hello.get("files_replaced"):
        return OtherBuild(hello, our_build, messages.REPLACED_WHEN_IDLE)
    return OtherBuild(hello, our_build, messages.REMOTE_OF_OTHER_BUILD)


class _TurnedAway(Exception):
    """Holds an error that answers no request, from a supervisor that takes none."""


class Upgrade:
    """One attempt to connect on this machine. It asks for at most one shutdown."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._asked_to_leave = False
        self._given_up = False
        self.other_build: OtherBuild | None = None

    def keeps(self, link: socket, our_build: str, *, may_replace: bool) -> bool:
        """Whether to use `link`. If not, the caller closes it and connects again."""
        if self._given_up:
            return True
        link.settimeout(ANSWER_SECONDS)
        try:
            hello = _call(link, "hello", check_files=True)
            if hello.get("build") == our_build:
                return True
            advice = self._reason_to_stay(hello, our_build)
            if not advice and may_replace and self._shut_down_if_idle(link):
                return False
        except ConnectionError:
            return False  # The supervisor is exiting, perhaps because another client replaces it.
        except _TurnedAway as refusal:
            # Asking again would make systemd start it again, and soon reach its limit on starts.
            link.close()
            raise refusal.args[0] from None
        except (OSError, BoxError):
            self._given_up = True  # The caller's own request will meet this trouble and report it.
            return False
        self.other_build = OtherBuild(hello, our_build, advice or messages.REPLACED_WHEN_IDLE)
        if may_replace:
            self.other_build.announce()
        return True

    def _reason_to_stay(self, hello: dict[str, Any], our_build: str) -> Wording | None:
        """Why replacing this supervisor would be wrong or in vain. None if it is outdated."""
        if _has_own_files(hello):
            if hello["service"]:
                return messages.SERVICE_OF_OTHER_BUILD
            builds = list(known_builds(self._home).values())
            if rank(hello["version"], hello["build"], builds) > rank(
                __version__, our_build, builds
            ):
                return messages.NEWER_INSTALLATION_SERVES
        # If a restart only brought another build back, the mark keeps every later command from
        # trying again. It lapses when either side is upgraded.
        mark = f"{hello['pid']} {our_build} {hello.get('files_replaced')}"
        if self._asked_to_leave:
            with suppress(OSError), open(self._home.came_back_mark, "w") as file:
                file.write(mark)
        elif _read(self._home.came_back_mark) != mark:
            return None
        if hello["service"]:
            return messages.SERVICE_OF_OTHER_BUILD
        return messages.OTHER_BUILD_CAME_BACK

    def _shut_down_if_idle(self, link: socket) -> bool:
        try:
            _call(link, "supervisor.shutdown", if_idle=True, by="upgrade")
        except BoxError as error:
            if error.kind != "busy":
                raise
            return False
        self._asked_to_leave = True
        # Another build may mark this as the user's shutdown, which keeps clients from reconnecting.
        with suppress(FileNotFoundError):
            os.unlink(self._home.shutdown_mark)
        link.recv(1)  # The supervisor hangs up once it has stopped answering.
        return True


def rank(version: str, build: str, known: list[str]) -> tuple[list[int], int]:
    """Orders installations by version, and within one version by when the home first met them."""
    numbers = [int(number) for number in re.findall(r"\d+", version)[:3]]
    return numbers, max((at for at, other in enumerate(known) if other == build), default=-1)


def _has_own_files(hello: dict[str, Any]) -> bool:
    """A supervisor that cannot check its files may have lost them, so it counts as replaced."""
    return hello.get("files_replaced") is False


def _call(link: socket, method: str, **params: Any) -> Any:
    link.sendall(encode({"jsonrpc": "2.0", "id": 0, "method": method, "params": params}))
    received = b""
    while b"\n" not in received:
        if not (chunk := link.recv(65536)):
            raise ConnectionError
        received += chunk
    reply = decode(received.partition(b"\n")[0])
    if "error" in reply:
        error = BoxError.from_wire(reply["error"])
        raise _TurnedAway(error) if reply["id"] is None else error
    return reply["result"]


def _read(path: str) -> str:
    try:
        with open(path, "rb") as file:
            return file.read(100).decode(errors="replace")
    except OSError:
        return ""
