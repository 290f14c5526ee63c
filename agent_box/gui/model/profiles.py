"""The window's copy of the profiles, and logging a profile in."""

from collections.abc import Callable

from PySide6.QtCore import QObject, Signal

from agent_box.client import Client
from agent_box.text import gui as words
from agent_box_protocol.errors import BoxError
from agent_box_protocol.methods import Profiles
from agent_box_protocol.objects import ProfileInfo

from . import terminal
from .background import run_in_background
from .connection import Connection, ignore
from .starting import call_with_env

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
# These agent types have no interactive use and no login. None is the type of a broken profile.
WITHOUT_TERMINAL = ("dsh", None)


class ProfileModel(QObject):
    changed = Signal()
    # The warnings from saving a profile. Declared as `list`, Qt would strip their codes.
    warned = Signal(object)

    def __init__(self, connection: Connection) -> None:
        super().__init__(connection)
        self.connection = connection
        self.profiles: dict[str, ProfileInfo] = {}
        self.listed = False
        connection.opened.connect(self.reload)

    def reload(self) -> None:
        self.connection.call(self, "profile.list", self._listed, ignore)

    def put(self, profile: ProfileInfo) -> None:
        self.profiles = dict(sorted({**self.profiles, profile["name"]: profile}.items()))
        self.changed.emit()

    def _listed(self, result: Profiles) -> None:
        profiles = {profile["name"]: profile for profile in result["profiles"]}
        if not self.listed or profiles != self.profiles:
            self.profiles, self.listed = profiles, True
            self.changed.emit()


def find_agent(
    owner: QObject, connection: Connection, name: str, show: Callable[[str | None], object]
) -> None:
    """`show` gets the reason if the profile's agent is not installed, and else None."""

    def failed(error: BoxError) -> None:
        show(error.message if "program" in error.data else None)

    job = {"profile": name, "prompt": "-", "scratch": True}
    call_with_env(connection, owner, "worker.explain", lambda _: show(None), failed, **job)


def log_in(owner: QObject, name: str, show: Callable[[str, str], object]) -> None:
    """Run the agent's own login in a terminal. `show` gets each message and its tone."""

    def work() -> int:
        by_hand = terminal.command_line("login", name)
        terminal.require_local_supervisor(by_hand)
        # Look for a missing agent first, because the terminal would close on the error at once.
        with Client(by="gui") as client:
            client.call("worker.explain", profile=name, prompt="-", scratch=True)
        return terminal.open_terminal("login", "--", name, by_hand=by_hand).wait()

    def closed(code: int) -> None:
        if code:
            show(words.LOGIN_FAILED(name=name), "bad")
        else:
            show(words.LOGIN_CLOSED(), "muted")

    show(words.LOGIN_OPEN(), "muted")
    run_in_background(owner, work, closed, lambda error: show(error.message, "bad"))
