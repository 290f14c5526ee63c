"""What an adapter provides. A conversation does no I/O: the supervisor moves its bytes."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from agent_box_protocol.objects import EventBody


@dataclass(frozen=True)
class Job:
    """One unattended run."""

    prompt: str
    cwd: str
    profile: str
    model: str | None = None
    agent_args: Sequence[str] = ()
    resume: Mapping[str, Any] | None = None  # the previous worker's `Conversation.memo`


@dataclass(frozen=True)
class Command:
    """A program to run in the sandbox. The profile's variables and `--env` override `env`."""

    argv: Sequence[str]
    env: Mapping[str, str] = field(default_factory=dict)
    files: Mapping[str, str] = field(default_factory=dict)  # path in the sandbox: read-only text


@dataclass(frozen=True)
class Outcome:
    """How a job really went, whatever the exit code says. No `error` means success."""

    report: str | None
    error: str | None = None


class Conversation(ABC):
    """One run's talk with an agent, as a state machine."""

    outbox: bytearray
    """Bytes for the agent's stdin. The caller takes them out, at the start and after each line."""

    said_all: bool
    """Nothing more will be put in `outbox`: close stdin once it is empty."""

    settled: bool
    """The agent gave its final result and has no background work: it has no reason to go on."""

    memo: dict[str, Any] | None
    """JSON that lets a follow-up resume, or None until the agent has named its conversation."""

    @abstractmethod
    def feed(self, line: str) -> list[EventBody]:
        """The events in one line of the agent's stdout. Never raises."""

    def feed_stderr(self, data: bytes) -> tuple[bytes, list[EventBody]]:
        """What is worth showing of the next bytes of stderr, and the events in them.

        Some agents log routinely there, and tell of their retries nowhere else.
        """
        return data, []

    @abstractmethod
    def flush(self) -> list[EventBody]:
        """Events still held back, such as unfinished text. Called on a pause and at the end."""

    @abstractmethod
    def outcome(self, exit_code: int | None, stderr: str) -> Outcome:
        """Called once the agent is gone. `exit_code` is None if it was killed by the supervisor."""


class Agent(ABC):
    """One kind of agent. `home` is the user's home directory, which keeps its path inside."""

    type: str
    program: str
    install: str  # the command that installs it

    state: Mapping[str, str]
    """Folder in the profile: where the agent sees it, relative to home."""

    settings: Sequence[str]
    """What `create --from` copies, relative to the profile: never a login or a conversation."""

    resume_args: Sequence[str]
    """Makes an interactive launch reopen the latest conversation."""

    starts_alone = False
    """Two runs on one profile collide unless the second waits for the first to have a `memo`."""

    @abstractmethod
    def env(self, home: str) -> dict[str, str]:
        """Variables that point the agent at its state, for every use of the profile."""

    @abstractmethod
    def headless(self, job: Job, home: str) -> Command: ...

    @abstractmethod
    def conversation(self, job: Job) -> Conversation: ...

    @abstractmethod
    def interactive(self, args: Sequence[str]) -> Command:
        """Raises `BoxError` if the agent has no terminal interface."""

    @abstractmethod
    def login(self, profile: str) -> Command:
        """Raises `BoxError`, naming what to do instead, if the agent has no login."""

    @abstractmethod
    def endpoints(self, directory: str, env: Mapping[str, str]) -> list[str]:
        """The `host[:port]` names that the profile in `directory` needs to reach its model."""
