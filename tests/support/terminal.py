"""A real terminal: a shell in a tmux server of the test's own."""

import subprocess

from .box import BIN, eventually


class Terminal:
    def __init__(self, box, columns=100):
        self._command = ["tmux", "-u", "-f", "/dev/null", "-S", str(box.root / "tmux.sock")]
        self._env = box.env | {"PATH": f"{box.env['PATH']}:{BIN}", "PS1": "$ "}
        size = ("-x", str(columns), "-y", "40")
        self._tmux("new-session", "-d", *size, "-c", str(box.project), "sh", "-i")

    def type(self, line):
        self._tmux("send-keys", "-l", line)
        self.press("Enter")

    def run(self, command):
        """The screen shows `[exit N]` once the command has ended."""
        self.type(f'clear; trap : INT; {command}; echo "[exit $?]"')

    def press(self, key):
        self._tmux("send-keys", key)

    def screen(self, *, colours=False):
        return self._tmux("capture-pane", "-p", *["-e"] * colours)

    def title(self):
        return self._tmux("display-message", "-p", "#{pane_title}").strip()

    def expect(self, *texts):
        """The screen, once it shows all of `texts`."""

        def shown():
            screen = self.screen()
            return all(text in screen for text in texts) and screen

        try:
            return eventually(shown)
        except AssertionError:
            raise AssertionError(f"no {texts} on the screen:\n{self.screen()}") from None

    def close(self):
        subprocess.run([*self._command, "kill-server"], env=self._env, capture_output=True)

    def _tmux(self, *args):
        return subprocess.check_output([*self._command, *args], env=self._env, text=True)
