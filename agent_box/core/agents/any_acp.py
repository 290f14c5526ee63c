"""Any other agent that speaks the Agent Client Protocol. Its profile says how to start it."""

import os
import re
import shlex
from collections.abc import Mapping, Sequence
from pathlib import PurePosixPath

from agent_box_protocol.errors import BoxError

from .acp import AcpStream
from .base import Agent, Command, Job
from .hosts import given
from .model_route import Route, no_route, values

# The word that turns an agent's terminal interface into its ACP server.
ACP_SWITCHES = ("acp", "--acp", "--experimental-acp")
MAX_FOLDERS = 20
MAX_PATH_BYTES = 200


def split_command(command: str) -> list[str]:
    """The words of a profile's `command`. Raises `BoxError` if it is no plain command."""
    try:
        words = shlex.split(command)
    except ValueError as error:
        raise BoxError("invalid", f"The command is incomplete: {str(error).lower()}.") from None
    if not words or not words[0] or "\0" in command:
        raise BoxError("invalid", "Give the command that starts the agent, such as 'kimi acp'.")
    if re.match(r"\w+=", words[0]) or {"|", "&&", "||", ";", ">", "<"} & set(words):
        raise BoxError(
            "invalid",
            "No shell reads the command, so it is one program and its arguments. "
            "Save variables in the profile, or put the rest in a script.",
        )
    return words


def state_folders(paths: Sequence[str]) -> dict[str, str]:
    """Folder in the profile: its path relative to home. Raises `BoxError` for an unfit path."""
    if len(paths) > MAX_FOLDERS:
        raise BoxError("invalid", f"A profile keeps at most {MAX_FOLDERS} folders. Name fewer.")
    folders: dict[str, str] = {}
    for written in paths:
        path = PurePosixPath(
            written.removeprefix("~").lstrip("/") if written[:2] in ("~", "~/") else written
        )
        if path.is_relative_to(home := os.path.expanduser("~")):
            path = path.relative_to(home)
        unfit = len(written.encode(errors="replace")) > MAX_PATH_BYTES or not written.isprintable()
        if unfit or path.is_absolute() or not path.parts or ".." in path.parts:
            message = f"{written[:80]!r} is not a folder inside your home folder."
            raise BoxError("invalid", f"{message} Name one such as ~/.kimi-code.")
        folder = "dot-" + "-".join(path.parts).removeprefix(".")
        for name, other in folders.items():
            nested = path.is_relative_to(other) or PurePosixPath(other).is_relative_to(path)
            if str(path) != other and (nested or name == folder):
                message = f"A profile cannot keep both ~/{other} and ~/{path}."
                raise BoxError("invalid", f"{message} Name only the outer one.")
        folders[folder] = str(path)
    return folders


class AnyAcp(Agent):
    type = "acp"
    install = ""
    version = ""
    settings = ()  # Nobody has said which of its files hold a login.
    resume_args = ()
    takes_slash = True

    def __init__(self, command: str | None, state: Sequence[str]) -> None:
        self._words = [] if command is None else split_command(command)
        self.program = self._words[0] if self._words else "acp"
        self.state = state_folders(state)

    def env(self, home: str) -> dict[str, str]:
        return {}

    def headless(self, job: Job, home: str) -> Command:
        return Command([*self._argv(home), *job.agent_args])

    def conversation(self, job: Job) -> AcpStream:
        stream = AcpStream(job)
        stream.name = "The agent"
        return stream

    def interactive(self, args: Sequence[str]) -> Command:
        argv = self._argv(os.path.expanduser("~"))
        plain = [word for at, word in enumerate(argv) if not at or word not in ACP_SWITCHES]
        if plain == argv and not args:
            raise BoxError(
                "invalid",
                f"agent-box knows no terminal interface of {self.program}. Save its key with: "
                "agent-box edit PROFILE --env NAME. Or give it arguments, such as those of its "
                "login: agent-box launch PROFILE ARG…",
            )
        return Command([*plain, *args])

    def login(self, profile: str) -> Command:
        return self.interactive([])  # An agent that is not logged in offers that at its start.

    def endpoints(self, directory: str, env: Mapping[str, str]) -> list[str]:
        return [host for name in env if name.endswith("BASE_URL") for host in given(env[name])]

    def route(self, directory: str, env: Mapping[str, str]) -> Route:
        urls = set(values([name for name in env if name.endswith("BASE_URL")], env))
        if len(urls) != 1:
            why = "its profile needs one variable whose name ends in BASE_URL. Save that"
            raise no_route(self.program, why)
        names = [name for name in env if name.endswith(("API_KEY", "AUTH_TOKEN"))]
        return Route(urls.pop(), values(names, env))

    def _argv(self, home: str) -> list[str]:
        return [home + word[1:] if word.startswith("~/") else word for word in self._words]
