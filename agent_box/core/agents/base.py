"""What an adapter provides. A conversation does no I/O: the supervisor moves its bytes."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from agent_box.text.messages.agent_setup import (
    CANNOT_OPEN_CONVERSATION,
    SLASH_MALFORMED,
    SLASH_NOT_SUPPORTED,
)
from agent_box_protocol.errors import BoxError
from agent_box_protocol.objects import EventBody

from .attachments import Attached
from .model_route import ModelRoute


@dataclass(frozen=True)
class Job:
    """One unattended run."""

    prompt: str
    cwd: str
    profile: str
    model: str | None = None
    agent_args: Sequence[str] = ()
    resume: Mapping[str, Any] | None = None  # the previous worker's `Conversation.resume_state`
    slash: bool = False  # the prompt is one of the agent's own commands, such as `/review`
    timezone: str | None = None  # the agent's `TZ`, if it has one: some tell times by their clock
    attached: Sequence[Attached] = ()  # the files that the prompt names
    attachments_folder: str | None = None  # with those of earlier turns too, if there are any

    @property
    def images(self) -> list[Attached]:
        return [file for file in self.attached if file.media_type]

    @property
    def session(self) -> str:
        """The agent's name for the conversation to go on with. Empty for a new one."""
        return str(self.resume["session"]) if self.resume else ""

    @property
    def command(self) -> str:
        """The name in a slash command: `review` in `/review the parser`."""
        return "".join(self.prompt.split(maxsplit=1)[:1]).removeprefix("/")

    @property
    def model_flag(self) -> list[str]:
        return [f"--model={self.model}"] if self.model else []


@dataclass(frozen=True)
class Command:
    """A program to run in the sandbox. The profile's variables and `--env` override `env`."""

    argv: Sequence[str]
    env: Mapping[str, str] = field(default_factory=dict)
    files: Mapping[str, str] = field(default_factory=dict)  # path in the sandbox: read-only text
    if_no_model: str = ""  # the refusal for a profile that names no model, if it needs one


@dataclass(frozen=True)
class Outcome:
    """How a job really went, whatever the exit code says. No `error` means success."""

    report: str | None
    error: str | None = None
    limited: bool = False  # it failed on a rate limit or a usage limit
    resets_at: float | None = None  # the Unix time at which that limit ends, if the agent said


class Conversation(ABC):
    """One run's talk with an agent, as a state machine."""

    outbox: bytearray
    """Bytes for the agent's stdin. The caller takes them out, at the start and after each line."""

    input_complete: bool
    """Nothing more will be put in `outbox`: close stdin once it is empty."""

    settled: bool
    """The agent gave its final result and has no background work: it has no reason to go on."""

    resume_state: dict[str, Any] | None
    """JSON that lets a follow-up resume, or None until the agent has named its conversation."""

    idle_timeout: float | None = None
    """Seconds of silence after which the caller is to call `on_idle_timeout`."""

    def on_idle_timeout(self) -> None:
        """Stop waiting for an optional message that the agent has not sent."""
        self.idle_timeout = None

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
    version: str  # the version that the tests run, as its `--version` spells it

    state: Mapping[str, str]
    """Maps each folder in the profile to where the agent sees it, relative to home."""

    settings: Sequence[str]
    """What `create --from` copies, relative to the profile: never a login or a conversation."""

    resume_args: Sequence[str]
    """Makes an interactive launch reopen the latest conversation."""

    resume_flag: str | None = None
    """Makes an interactive launch reopen the conversation that is named after it."""

    takes_slash = False
    """Whether the agent can run its slash commands unattended."""

    takes_images_inline = True
    """Its conversation sends an image's bytes, as ACP does. Other agents open the file."""

    starts_alone = False
    """Two runs on one profile collide unless the second waits for the first's `resume_state`."""

    route_files: Sequence[str] = ()
    """The files in the profile that may hold its model's URL or key."""

    url_variable = ""
    """The variable that sets the model's base URL, which a profile's `endpoint` fills."""

    quiet_hosts: Sequence[str] = ()
    """Where it sends telemetry and looks for updates. It works as well without them."""

    catalogs: Sequence[str] = ()
    """The hosts of its lists of models. It reads them like a registry, and has older copies."""

    def check(self, job: Job) -> None:
        """Raises `BoxError` if the agent cannot do the job as it is asked."""
        if job.slash and not self.takes_slash:
            raise BoxError("invalid", SLASH_NOT_SUPPORTED(program=self.program))
        if job.slash and not (job.prompt.startswith("/") and job.command):
            raise BoxError("invalid", SLASH_MALFORMED())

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

    def take_over(self, job: Job, home: str) -> Command:
        """The terminal interface, in the conversation `job.resume`, with `job.model` if it is set.

        Raises `BoxError` if the agent cannot open a conversation there.
        """
        if self.resume_flag is None:
            raise BoxError("invalid", CANNOT_OPEN_CONVERSATION(program=self.program))
        return self.interactive([self.resume_flag, job.session, *job.model_flag])

    @abstractmethod
    def login(self, profile: str) -> Command:
        """Raises `BoxError`, naming what to do instead, if the agent has no login."""

    @abstractmethod
    def endpoints(self, directory: str, env: Mapping[str, str]) -> list[str]:
        """The `host[:port]` names that the profile in `directory` needs to reach its model."""

    def renewal_hosts(self, env: Mapping[str, str]) -> list[str]:
        """Where an agent that takes no lock renews its login. Its workers take turns there."""
        return []

    @abstractmethod
    def routes(self, directory: str, env: Mapping[str, str], model: str = "") -> list[ModelRoute]:
        """Where the profile's model calls may go. The first is for `model`, or the usual one.

        Raises `BoxError` for a config that does not parse, because a key in it would be missed.
        """

    def priced_model(self, model: str) -> str:
        """The provider's name for a model, or nothing if only the agent can tell."""
        return model
