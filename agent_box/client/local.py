"""The socket of this machine's supervisor, which is started or replaced if need be."""

from __future__ import annotations

import _socket  # `socket` adds only conveniences, and takes 2 ms to load.
import os
import sys
import time

from agent_box_protocol.errors import BoxError
from agent_box_protocol.messages import message_at

from ..core.settings.home import Home, storage_error
from ..core.settings.installation import current_build, serving_build
from ..text.messages import for_terminal
from ..text.messages import link as messages

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from agent_box_protocol.methods import Start

    from .upgrade import OtherBuild

START_SECONDS = 30
MAX_ADDRESS_BYTES = 107  # the kernel's limit on a socket's path


def serve_command() -> list[str]:
    """`-P` keeps a project's own modules, in the current folder, from being imported."""
    return [sys.executable, "-P", "-m", "agent_box_supervisor"]


def with_socket_address(home: Home, use: Callable[[str], None]) -> None:
    """Call `use` with a name for the socket that is short enough, however deep the home lies."""
    if len(os.fsencode(home.socket)) <= MAX_ADDRESS_BYTES:
        use(home.socket)
        return
    folder = os.open(home.root, os.O_PATH)
    try:
        use(f"/proc/self/fd/{folder}/{os.path.basename(home.socket)}")
    finally:
        os.close(folder)


def connect(home: Home, start: Start = "always") -> tuple[_socket.socket, OtherBuild | None]:
    """A link, and what is known of the supervisor if it runs another build than this client.

    Raises `BoxError`: `unreachable`, or `invalid` for a mistake in `config.toml`.
    """
    deadline = time.monotonic() + START_SECONDS
    upgrade = None
    while True:
        may_start = start == "always" or (
            start == "after_crash" and not os.path.exists(home.shutdown_mark)
        )
        # The lock is tested first, because connecting to systemd's socket starts a supervisor.
        if not (may_start or home.is_served()):
            raise BoxError("unreachable", messages.SUPERVISOR_NOT_RUNNING(), running=False)
        # The lock file is read first, because later it may describe this supervisor's successor.
        their_build = serving_build(home)
        if link := _dial(home):
            if (our_build := current_build(home)) == their_build:
                return link, None
            from .upgrade import Upgrade

            upgrade = upgrade or Upgrade(home)
            if upgrade.keeps(link, our_build, may_replace=may_start):
                return link, upgrade.other_build
            link.close()
        if time.monotonic() > deadline:
            cause = messages.SOCKET_SILENT(path=home.socket, seconds=START_SECONDS)
            raise _unreachable(home, cause)
        if may_start and not home.is_served():
            try:
                _spawn(home)
            except BoxError as error:
                # A mistake in config.toml is bad input. Anything else leaves no supervisor.
                kind = "invalid" if error.kind == "invalid" else "unreachable"
                raise BoxError(kind, error.message) from None
        else:
            time.sleep(0.02)  # A supervisor is starting or leaving.


def _dial(home: Home) -> _socket.socket | None:
    link = _socket.socket(_socket.AF_UNIX)
    try:
        link.settimeout(START_SECONDS)
        with_socket_address(home, link.connect)
    except OSError as error:
        link.close()
        if isinstance(error, PermissionError):
            raise BoxError("unreachable", messages.HOME_OF_OTHER_USER(path=home.root)) from None
        return None
    return link


def _spawn(home: Home) -> None:
    """Start a supervisor. Return when it is ready, or when another one holds the lock."""
    import json
    import select
    import subprocess

    home.ensure()
    read_end, write_end = os.pipe()
    with open(read_end, "rb") as pipe:
        try:
            with open(write_end, "wb"), open(home.log, "ab") as log:
                subprocess.run(
                    [*serve_command(), f"--ready-fd={write_end}"],
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    pass_fds=[write_end],
                    env=os.environ | {"AGENT_BOX_HOME": home.root},
                    start_new_session=True,
                )
        except OSError as error:
            raise storage_error(home.log, error) from None
        if not select.select([pipe], [], [], START_SECONDS)[0]:
            raise _unreachable(home, messages.START_TOO_SLOW(seconds=START_SECONDS))
        report = json.loads(pipe.read() or "null")
    if report is None:
        raise _unreachable(home, messages.ENDED_WHILE_STARTING())
    if warning := message_at(report, "notice"):
        print(f"agent-box: {for_terminal(warning)}", file=sys.stderr)
    if "error" in report and (refusal := BoxError.from_wire(report["error"])).kind != "busy":
        raise refusal


def _unreachable(home: Home, cause: str) -> BoxError:
    return BoxError("unreachable", messages.SUPERVISOR_NOT_REACHED(cause=cause, log=home.log))
