"""The profiles, as last listed, and logging one in."""

from collections.abc import Callable

from PySide6.QtCore import QObject, Signal

from agent_box.client import Client
from agent_box.text import gui as words
from agent_box_protocol.methods import Profiles
from agent_box_protocol.objects import ProfileInfo

from . import terminal
from .background import Background
from .connection import Link, ignore

# The variable that each agent most often takes its key from. The forms let it be changed.
KEY_NAMES = {
    "cc": "ANTHROPIC_API_KEY",
    "codex": "CODEX_API_KEY",
    "opencode": "ANTHROPIC_API_KEY",
    "hermes": "OPENROUTER_API_KEY",
    "dsh": "DEEPSEEK_API_KEY",
    "gemini": "GEMINI_API_KEY",
    "qwen": "OPENAI_API_KEY",
    "copilot": "COPILOT_GITHUB_TOKEN",
    "acp": "",
}
WITHOUT_TERMINAL = ("dsh", None)  # no interactive use and no login; None is a broken profile


class Roster(QObject):
    changed = Signal()
    told = Signal(list)  # what an edit had to say, as of a key that it moved

    def __init__(self, link: Link) -> None:
        super().__init__(link)
        self.link = link
        self.profiles: dict[str, ProfileInfo] = {}
        self.listed = False
        link.opened.connect(self.reload)

    def reload(self) -> None:
        self.link.call(self, "profile.list", self._listed, ignore)

    def learn(self, profile: ProfileInfo) -> None:
        self.profiles = dict(sorted({**self.profiles, profile["name"]: profile}.items()))
        self.changed.emit()

    def _listed(self, result: Profiles) -> None:
        profiles = {profile["name"]: profile for profile in result["profiles"]}
        if not self.listed or profiles != self.profiles:
            self.profiles, self.listed = profiles, True
            self.changed.emit()


def log_in(owner: QObject, name: str, say: Callable[[str, str], object]) -> None:
    """Run the agent's own login in a terminal. `say` gets the news, and its tone."""

    def work() -> int:
        terminal.require_own_supervisor("login", name)
        with Client(by="gui") as client:  # a missing agent is reported here, not in a flash
            client.call("worker.explain", profile=name, prompt="-", scratch=True)
        return terminal.open_terminal("login", "--", name).wait()

    def closed(code: int) -> None:
        say(*((words.LOGIN_FAILED(name=name), "bad") if code else (words.LOGIN_CLOSED(), "muted")))

    say(words.LOGIN_OPEN(), "muted")
    Background(owner, work, closed, lambda error: say(error.message, "bad"))
