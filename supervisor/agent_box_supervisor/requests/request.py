"""A checked request: everything that one worker was asked to do, in typed fields."""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from agent_box.core.database.schema import timestamp
from agent_box.core.profiles import Profile
from agent_box.core.settings.config import Config
from agent_box.core.settings.home import Home
from agent_box_protocol.objects import Comment, Options, Verdict

from ..events.progress import clip
from ..store.rows import Start, TaskSettings
from ..workspace import Workspace
from .attachments import Attachment

TITLE_CHARS = 200


@dataclass(frozen=True)
class LandingOrders:
    message: str
    onto: str | None
    push: bool
    pr: bool
    report: str | None  # of the task's agent, for a pull request


@dataclass(frozen=True, kw_only=True)
class WorkerRequest:
    """Either `argv` or `prompt` is set. Fields that may hold secrets are left out of its repr."""

    home: Home
    config: Config
    settings: TaskSettings  # The workspace adds its folder to these once it has made one.
    workspace: Workspace
    hosts_project: str | None  # whose allowed hosts hold for it; None for a scratch task
    profile: Profile | None = field(repr=False)
    task: int | None  # None for a task's first worker

    argv: list[str] | None
    prompt: str | None
    slash: bool  # The prompt is one of the agent's own commands, such as `/review`.
    resume: dict[str, Any] | None = None  # what the agent needs to resume its conversation
    comments: Sequence[Comment] = ()  # for the log; the agent gets them among the `notes`
    attachments: Sequence[Attachment] = ()
    notes: Sequence[str] = ()  # what the agent is told after the prompt
    setup: str | None = None
    sync: bool = False

    env: Mapping[str, str] = field(repr=False)  # the variables that were passed explicitly
    client_env: Mapping[str, str] = field(repr=False)  # the client's PATH, HOME, locale and so on
    without_login: bool  # A command gets neither the profile's login nor its variables.
    roots: Sequence[str] | None  # the folders that it must work inside, or None for anywhere

    key: str | None  # A second request with this key starts nothing, and gets the same worker.
    batch_key: str | None = (
        None  # It is a batch's job, and starts only while the pool has this key.
    )
    by: str | None  # who asked, for the task's history
    only_checks: bool = False  # It runs its check in place of `argv`, and applies nothing.
    landing: LandingOrders | None = None  # It `only_checks`, and then commits what passed.
    task_has_check: bool = False  # for a command, which does not inherit that check
    earlier_verdict: Verdict | None = None  # its task's
    earlier_hold: str | None = None  # A command must not release the work that its task holds.
    warnings: Sequence[str] = ()

    @property
    def options(self) -> Options:
        """The options that a follow-up inherits. They already include the profile's."""
        return self.settings["options"]

    @property
    def agent_type(self) -> str:
        return self.profile.agent_type if self.profile and not self.argv else "command"

    @property
    def title(self) -> str:
        text = shlex.join(self.argv) if self.argv else self.prompt or ""
        text = f"check: {self.check}" if self.only_checks else text
        text = f"land: {self.landing.message}" if self.landing else text
        return clip(" ".join(text[: TITLE_CHARS * 20].split()), TITLE_CHARS)

    @property
    def timeout_ms(self) -> int:
        most = self.config.job_max_ms
        return min(self.options.get("timeout_ms", most), most)

    @property
    def check(self) -> str | None:
        return self.options.get("check", "").strip() or None

    @property
    def retries(self) -> int:
        return self.options.get("retry", 0) if self.prompt else 0

    def new_start(self) -> Start:
        return Start(
            id=0,
            task=self.task,
            profile=self.settings["profile"] or "default",
            agent_type=self.agent_type,
            title=self.title,
            cwd=self.workspace.folder,
            pid=None,
            launched_at=timestamp(),
            timeout_ms=self.timeout_ms,
        )
