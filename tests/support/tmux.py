"""A real terminal, with a shell in it, on a tmux server of the test's own."""

import subprocess
from contextlib import contextmanager

from .box import eventually


class Terminal:
    def __init__(self, box):
        self._box = box

    def tmux(self, *args, check=True):
        command = ["tmux", "-u", "-f", "/dev/null", "-S", self._box.root / "tmux", *map(str, args)]
        options = {"env": self._box.env, "cwd": self._box.project, "check": check}
        return subprocess.run(command, capture_output=True, text=True, **options).stdout

    def type(self, line):
        self.tmux("send-keys", "-l", line)
        self.press("Enter")

    def press(self, key):
        self.tmux("send-keys", key)

    def screen(self):
        return self.tmux("capture-pane", "-p", "-J")

    def expect(self, text):
        self.until(lambda: text in self.screen())

    def until(self, probe, seconds=60):
        try:
            return eventually(probe, seconds)
        except AssertionError:
            raise AssertionError(
                f"gave up waiting, with this on screen:\n{self.screen()}"
            ) from None


@contextmanager
def terminal(box):
    opened = Terminal(box)
    opened.tmux("new-session", "-d", "-x", 120, "-y", 40, "bash", "--noprofile", "--norc")
    try:
        yield opened
    finally:
        opened.tmux("kill-server", check=False)
