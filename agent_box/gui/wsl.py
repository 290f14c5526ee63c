"""Sessions and launches for scripts, from Windows or Linux. It imports without Qt.

On Windows these reach the WSL distribution named by `$AGENT_BOX_DISTRO`, else the default one. On
Linux they reach this user's supervisor, or the one behind `$AGENT_BOX_VIA`. Each blocks, starts the
supervisor if none runs, and raises `agent_box_protocol.BoxError` on failure.
"""

import contextlib
import os
import subprocess
import sys
import tempfile
import threading
import time
from typing import Any

from agent_box.client import Client
from agent_box.core.agents import agent_of_profile
from agent_box.text.messages import desktop
from agent_box_protocol.errors import BoxError

from .model import terminal

__all__ = ["fetch_sessions", "launch_profile", "sessions_cleanup", "sessions_record_exit"]

_LAUNCH_SECONDS = 60
_UNKNOWN_EXIT = -1


def fetch_sessions(active_only: bool = False) -> list[dict[str, Any]]:
    """Every session, or only those that have not ended, newest first and keyed by column name."""
    sessions: list[dict[str, Any]] = []
    with Client(by="gui") as client:
        while True:
            before = sessions[-1]["id"] if sessions else None
            page = client.call("session.list", active=active_only, limit=1000, before=before)
            sessions += page["sessions"]
            if not page["more"]:
                return sessions


def sessions_cleanup() -> int:
    """Close the sessions whose process is gone, and return how many those were."""
    with Client(by="gui") as client:
        return int(client.call("session.cleanup")["cleaned"])


def sessions_record_exit(session_id: int, exit_code: int) -> None:
    """Close a session. Nothing changes if it is unknown, still runs, or has an exit code."""
    with Client(by="gui") as client:
        _record_exit(client, session_id, exit_code)


def launch_profile(name: str, cwd: str | None = None, *, resume: bool = False) -> int:
    """Open a terminal window with the profile's agent in its sandbox, and return the session's id.

    `cwd` is a Windows or Linux path; without it, the profile's latest folder, else the current one.
    `resume` reopens the latest conversation there. This returns once the agent has started, and a
    thread records the exit when the terminal closes. The terminal outlives the calling program.
    """
    by_hand = terminal.command_line("launch", name)
    terminal.require_local_supervisor(by_hand)
    with Client(by="gui") as client, tempfile.TemporaryDirectory(prefix="agent-box-") as scratch:
        profile = client.call("profile.show", name=name)
        folder = client.path(
            os.path.expanduser(cwd) if cwd and sys.platform != "win32" else cwd or "."
        )
        folder = folder if cwd else profile["latest_cwd"] or folder
        # A terminal closes with its program and would hide an error, so look for errors first.
        folder = client.call("worker.explain", profile=name, prompt="-", cwd=folder)["cwd"]
        agent = agent_of_profile(profile)
        args = agent.resume_args if resume else ()
        agent.interactive(args)
        id_file = os.path.join(scratch, "id")
        options = ("--id-file", client.path(id_file), f"--cwd={folder}")
        window = terminal.open_terminal("launch", *options, "--", name, *args, by_hand=by_hand)
        session_id = _await_id(window, id_file, name, by_hand)
    threading.Thread(target=_record_exit_on_close, args=(window, session_id), daemon=True).start()
    return session_id


def _await_id(window: "subprocess.Popen[bytes]", id_file: str, name: str, by_hand: str) -> int:
    deadline = time.monotonic() + _LAUNCH_SECONDS
    while True:
        code = window.poll()
        with contextlib.suppress(OSError, ValueError), open(id_file, "rb") as file:
            return int(file.read())
        # Some terminals hand over to a server and exit with 0 at once, so only a failure is final.
        if code or time.monotonic() > deadline:
            message = desktop.TERMINAL_DID_NOT_LAUNCH(name=name, command=by_hand)
            raise BoxError("sandbox", message)
        time.sleep(0.05)


def _record_exit_on_close(window: "subprocess.Popen[bytes]", session_id: int) -> None:
    code = window.wait()
    # wsl.exe exits as its program did; a Linux terminal's code says nothing of the agent.
    code = code if sys.platform == "win32" else _UNKNOWN_EXIT
    # If this fails, the next cleanup closes the session.
    with contextlib.suppress(BoxError), Client(by="gui", start="after_crash") as client:
        for pause in (0.1, 0.5, 2, 0):  # the sandbox dies a moment after its terminal
            if _record_exit(client, session_id, code):
                return
            time.sleep(pause)


def _record_exit(client: Client, session_id: int, exit_code: int) -> bool:
    """Returns False if the session still runs, so that the caller should try again."""
    try:
        client.call("session.exit", id=session_id, exit_code=exit_code)
    except BoxError as error:
        if error.kind not in ("still_running", "not_found"):
            raise
        return error.kind == "not_found"
    return True
