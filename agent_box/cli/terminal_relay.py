"""Joins the user's terminal to the one that a sandbox has of its own. For Linux only."""

import fcntl
import os
import re
import select
import signal
import socket
import termios
import time
import tty
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from agent_box.core.settings.home import Home

KEYS, SCREEN = 0, 1
CHUNK_BYTES = 64 * 1024
ANSWER_SECONDS, QUIET_SECONDS = 2, 0.05

# Ends an unfinished sequence, and turns off whatever makes a terminal type by itself: reports of
# the mouse, the focus and pastes. It also restores the cursor and the colours.
_RESTORE = b"\x18\x1b\\\x1b[?1000;1002;1003;1004;1006;2004l\x1b[?25h\x1b[m"
_QUESTION, _ANSWER = b"\x1b[c", re.compile(rb"\x1b\[\?[0-9;]*c")


@contextmanager
def terminal_socket() -> Iterator[socket.socket]:
    """A listener for the terminal. It lies in agent-box's home, which no sandbox can reach."""
    folder = os.open(Home().root, os.O_PATH)
    # The name of a socket must be short, and the supervisor must be able to follow it.
    path = f"/proc/{os.getpid()}/fd/{folder}/terminal-{os.urandom(8).hex()}.sock"
    try:
        with socket.create_server(path, family=socket.AF_UNIX) as listener:
            yield listener
    finally:
        with suppress(OSError):
            os.unlink(path)
        os.close(folder)


def receive_terminal(listener: socket.socket, ended: int) -> int | None:
    """The sandbox's terminal, set up like the user's. None if the session has `ended` first."""
    if ended in select.select([listener.fileno(), ended], [], [])[0]:
        return None
    with listener.accept()[0] as supervisor:  # Hanging up lets the shell start.
        for inner in socket.recv_fds(supervisor, 1, 1)[1]:
            termios.tcsetattr(inner, termios.TCSANOW, termios.tcgetattr(KEYS))
            _copy_size(inner)
            os.set_blocking(inner, False)
            return inner
    return None


def relay(inner: int, ended: int) -> None:
    """Pass keys and output on, until the sandbox lets go of its terminal or `ended` is readable.

    Raises `OSError` if the user's terminal is closed.
    """
    signal.signal(signal.SIGWINCH, lambda *_: _copy_size(inner))
    typed = b""
    with _raw_mode():
        while True:
            sources, sinks = ([inner, ended], [inner]) if typed else ([inner, ended, KEYS], [])
            readable, writable, _ = select.select(sources, sinks, [])
            shown = b""
            try:
                with suppress(BlockingIOError):
                    shown = os.read(inner, CHUNK_BYTES) if inner in readable else b""
                    typed = typed[os.write(inner, typed) :] if writable else typed
            except OSError:
                _show(shown)
                return
            if ended in readable and not shown:
                return
            _show(shown)
            if KEYS in readable and not (typed := os.read(KEYS, CHUNK_BYTES)):
                raise BrokenPipeError


@contextmanager
def _raw_mode() -> Iterator[None]:
    usual = termios.tcgetattr(KEYS)
    tty.setraw(KEYS, termios.TCSANOW)
    try:
        yield
    finally:
        with suppress(OSError, termios.error):
            _discard_answers()
            termios.tcsetattr(KEYS, termios.TCSAFLUSH, usual)


def _discard_answers() -> None:
    """A terminal answers some output as if it were typed, which must not reach the user's shell.

    Answers come in order, so all of the sandbox's have come once ours has and the line is quiet.
    """
    is_dumb = os.environ.get("TERM", "dumb") == "dumb"
    _show(b"" if is_dumb else _RESTORE + _QUESTION)
    heard, deadline = b"", time.monotonic() + (0 if is_dumb else ANSWER_SECONDS)
    while select.select([KEYS], [], [], max(deadline - time.monotonic(), QUIET_SECONDS))[0]:
        if not (data := os.read(KEYS, CHUNK_BYTES)):
            return
        heard = heard[-100:] + data
        deadline = 0 if _ANSWER.search(heard) else deadline


def _show(data: bytes) -> None:
    while data:
        select.select([], [SCREEN], [])
        data = data[os.write(SCREEN, data) :]


def _copy_size(inner: int) -> None:
    with suppress(OSError):
        fcntl.ioctl(inner, termios.TIOCSWINSZ, fcntl.ioctl(KEYS, termios.TIOCGWINSZ, bytes(8)))
