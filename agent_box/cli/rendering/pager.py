"""Sends what is printed through the user's pager, as git does."""

import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from io import TextIOWrapper

from .output import is_terminal


class _ToTerminal(TextIOWrapper):
    """What goes to a pager ends on a terminal, so it is coloured and made safe as for one."""

    def isatty(self) -> bool:
        return True


@contextmanager
def paged() -> Iterator[None]:
    command = os.environ.get("PAGER", "less" if shutil.which("less") else "")
    if not (command and is_terminal(sys.stdout)):
        yield
        return
    # With these, less shows colours, leaves the text on the screen, and does not page a short one.
    env = {"LESS": "FRX", **os.environ}
    with suppress(BrokenPipeError):
        pager = subprocess.Popen(command, shell=True, stdin=subprocess.PIPE, env=env)
        assert pager.stdin
        usual = signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the pager.
        try:
            with (
                _ToTerminal(pager.stdin, "utf-8", "backslashreplace") as pipe,
                redirect_stdout(pipe),
            ):
                yield
        finally:
            pager.wait()
            signal.signal(signal.SIGINT, usual)
