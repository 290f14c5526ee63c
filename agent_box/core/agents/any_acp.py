"""Any other agent that speaks the Agent Client Protocol. Its profile says how to start it."""

import os
import re
import shlex
from collections.abc import Mapping, Sequence
from pathlib import PurePosixPath

from agent_box.text.messages.agent_errors import THE_AGENT
from agent_box.text.messages.agent_setup import (
    ACP_COMMAND_EMPTY,
    ACP_COMMAND_NEEDS_SHELL,
    ACP_COMMAND_OPEN_ESCAPE,
    ACP_COMMAND_OPEN_QUOTE,
    ACP_HAS_NO_TERMINAL,
    STATE_FOLDER_OUTSIDE_HOME,
    STATE_FOLDERS_OVERLAP,
    TOO_MANY_STATE_FOLDERS,
)
from agent_box.text.messages.gateway import ROUTE_NEEDS_ONE_BASE_URL
from agent_box_protocol.errors import BoxError

from .acp import AcpStream
from .base import Agent, Command, Job
from .hosts import hosts_of_user_url
from .model_route import ModelRoute, no_route, values

# The word that turns an agent's terminal interface into its ACP server.
ACP_SWITCHES = ("acp", "--acp", "--experimental-acp")
MAX_FOLDERS = 20
MAX_PATH_BYTES = 200


def split_command(command: str) -> list[str]:
    """The words of a profile's `command`. Raises `BoxError` if it is no plain command."""
    try:
        words = shlex.split(command)
    except ValueError as error:
        wording = ACP_COMMAND_OPEN_QUOTE if "quotation" in str(error) else ACP_COMMAND_OPEN_ESCAPE
        raise BoxError("invalid", wording()) from None
    if not words or not words[0] or "\0" in command:
        raise BoxError("invalid", ACP_COMMAND_EMPTY())
    if re.match(r"\w+=", words[0]) or {"|", "&&", "||", ";", ">", "<"} & set(words):
        raise BoxError("invalid", ACP_COMMAND_NEEDS_SHELL())
    return words


def state_folders(paths: Sequence[str]) -> dict[str, str]:
    """Map each folder in the profile to its path from home. Raises `BoxError` for a bad path."""
    if len(paths) > MAX_FOLDERS:
        raise BoxError("invalid", TOO_MANY_STATE_FOLDERS(most=MAX_FOLDERS))
    folders: dict[str, str] = {}
    for written in paths:
        path = PurePosixPath(
            written.removeprefix("~").lstrip("/") if written[:2] in ("~", "~/") else written
        )
        if path.is_relative_to(home := os.path.expanduser("~")):
            path = path.relative_to(home)
        unfit = len(written.encode(errors="replace")) > MAX_PATH_BYTES or not written.isprintable()
        if unfit or path.is_absolute() or not path.parts or ".." in path.parts:
            raise BoxError("invalid", STATE_FOLDER_OUTSIDE_HOME(path=repr(written[:80])))
        folder = "dot-" + "-".join(path.parts).removeprefix(".")
        for name, other in folders.items():
            nested = path.is_relative_to(other) or PurePosixPath(other).is_relative_to(path)
            if str(path) != other and (nested or name == folder):
                raise BoxError("invalid", STATE_FOLDERS_OVERLAP(first=other, second=path))
        folders[folder] = str(path)
    return folders


class AnyAcp(Agent):
    type = "acp"
    install = ""
    version = ""
    settings = ()  # Nothing is copied, because any of an unknown agent's files may hold a login.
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
        stream.name = THE_AGENT()
        return stream

    def interactive(self, args: Sequence[str]) -> Command:
        argv = self._argv(os.path.expanduser("~"))
        plain = [word for at, word in enumerate(argv) if not at or word not in ACP_SWITCHES]
        if plain == argv and not args:
            raise BoxError("invalid", ACP_HAS_NO_TERMINAL(program=self.program))
        return Command([*plain, *args])

    def login(self, profile: str) -> Command:
        return self.interactive([])  # An agent that is not logged in offers that at its start.

    def endpoints(self, directory: str, env: Mapping[str, str]) -> list[str]:
        return [
            host
            for name in env
            if name.endswith("BASE_URL")
            for host in hosts_of_user_url(env[name])
        ]

    def routes(self, directory: str, env: Mapping[str, str], model: str = "") -> list[ModelRoute]:
        urls = set(values([name for name in env if name.endswith("BASE_URL")], env))
        if len(urls) != 1:
            return [no_route(ROUTE_NEEDS_ONE_BASE_URL())]
        keys = values([name for name in env if name.endswith(("API_KEY", "AUTH_TOKEN"))], env)
        return [ModelRoute(urls.pop(), keys, is_login=not keys)]

    def _argv(self, home: str) -> list[str]:
        return [home + word[1:] if word.startswith("~/") else word for word in self._words]
