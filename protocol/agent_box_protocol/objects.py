"""The things that the supervisor reports. What is unknown is null, never 0.

Times are UTC, `YYYY-MM-DD HH:MM:SS`. Every `_ms` figure is on the supervisor's monotonic clock.
"""

from typing import Any, Literal, NotRequired, TypedDict

from .options import Net as Net
from .options import Options as Options
from .options import Positive as Positive
from .options import ProfileOptions as ProfileOptions
from .usage import Meter

WorkerState = Literal["running", "done", "failed", "cancelled", "timed_out", "interrupted"]
TaskState = Literal["open", "done", "dropped"]
Wait = Literal["open", "unseen", "seen"]
WorkspaceKind = Literal["copy", "clone", "scratch", "in_place"]
Verdict = Literal["passed", "failed", "altered", "stale"]
OnConflict = Literal["mine", "task", "markers"]
BlockedReason = Literal["host", "private_address", "upload", "certificate"]
EventKind = Literal[
    "started", "output", "text", "thought", "action", "todos", "usage", "notice", "ended"
]


class Coded(TypedDict):
    """A message's code and arguments. An argument may be a list, or another such object."""

    code: str
    args: dict[str, Any]


class Warned(TypedDict):
    """If any of its warnings has a code, `warning_messages` has an item for each of them."""

    warnings: list[str]
    warning_messages: NotRequired[list[Coded | None]]


class Usage(TypedDict):
    """Quota spent. `input_tokens` includes cached input."""

    input_tokens: int | None
    output_tokens: int | None
    cost_usd: float | None


class Action(TypedDict):
    """One tool call. Later reports with the same `call` replace earlier ones."""

    call: str
    tool: str
    title: str
    status: Literal["running", "done", "failed"]
    exit_code: NotRequired[int]  # of a command that has ended, if the agent tells it
    output: NotRequired[str]  # the end of what that command printed; in events, not in `progress`


class Todo(TypedDict):
    """One line of the agent's own plan."""

    text: str
    status: Literal["pending", "in_progress", "completed"]


class Stage(TypedDict):
    """Which step of a worker runs. `agent` is also a plain command. Attempts count from 1."""

    name: Literal["setup", "agent", "check", "waiting", "commit", "push"]
    attempt: int
    attempts: int  # the most that there can be


class Check(TypedDict):
    """One run of a check. `verdict` and `passed` are null unless it came to its own end.

    Its `verdict` is of the files as they were then. The task's says whether that still holds.
    """

    command: str
    exit_code: int | None
    verdict: Verdict | None
    passed: bool | None  # true only for the verdict `passed`
    output: str | None  # its end, with stdout and stderr together
    attempts: int  # how often the check has run
    altered: list[str]  # it passes only with the task's changes to these
    original_output: str | None  # the end of what it printed with those files as they were


class Progress(TypedDict):
    """The latest of a worker's events. `step` counts tool calls; a command has none."""

    step: int | None
    actions: list[Action]
    thought: str | None
    text: str | None  # the agent's latest words, or a command's latest line
    notice: str | None  # a retry or refusal that nothing has followed yet
    notice_message: NotRequired[Coded]
    todos: list[Todo]
    usage: Usage | None
    last_event_at: str | None
    stage: Stage | None  # null for a worker that has only one step


class FileChange(TypedDict):
    """A path, relative to the working directory, that changed during a run."""

    path: str
    change: Literal["added", "changed", "deleted"]


class FileDiff(TypedDict):
    """One file of a diff. Its path is relative to the top of the folder that was compared."""

    path: str
    old_path: str | None  # if it was renamed
    change: Literal["added", "changed", "deleted", "renamed"]
    added: int | None  # lines; null for a binary file
    removed: int | None
    binary: bool
    altered: bool  # the task's check lists it under `altered`; such files come first
    # These two are in every answer of `task.changes`, and in no worker's `diffstat`.
    applied: NotRequired[bool]  # the change is in the user's folder now
    version: NotRequired[str]  # changes when the file's diff does


class ConflictSide(TypedDict):
    """What a conflicting path holds if this side is chosen. Two texts differ only in conflicts."""

    path: str  # its own name for the file, if it has renamed that
    kind: Literal["text", "binary", "link", "folder", "absent", "unreadable"]
    size: int | None
    text: str | None  # of a text up to 250 KiB, or the target of a link


class ConflictingFile(TypedDict):
    path: str
    paths: list[str]  # the files of the task's diff that take part in it
    mine: ConflictSide
    task: ConflictSide


class ChangeTotals(TypedDict):
    """The files and lines in a diff, and how many ignored files changed besides."""

    files: int
    added: int
    removed: int
    ignored: int


class Limits(TypedDict):
    """The resource limits on a worker, and what enforces each. Null means no limit."""

    memory_bytes: int | None
    memory_by: Literal["cgroup", "rlimit"] | None
    processes: int | None
    processes_by: Literal["cgroup", "rlimit"] | None
    tmp_bytes: int | None


class Blocked(TypedDict):
    """Something that a worker's network refused. The worker chose the name."""

    target: str  # `host:port`
    reason: BlockedReason
    host: str  # what admits it, in `hosts.update` or `allow_hosts`
    admitted: bool  # the project's list came to admit it while the worker ran


class Landed(TypedDict):
    """The branch of the user's that has a task's work."""

    branch: str
    commit: str
    url: str | None  # of its pull request


class Landing(TypedDict):
    """How far a `task.land` has got."""

    branch: str  # the one that gets the commit; for a pull request, the new one
    commit: str | None  # null until that branch has it
    pushed: bool
    url: str | None  # of the pull request


class Worker(Warned):
    """One sandboxed process tree. An interactive launch looks the same, with no `task`."""

    id: int
    task: int | None
    state: WorkerState
    exit_code: int | None
    profile: str
    agent_type: str
    title: str | None
    cwd: str | None
    pid: int | None
    launched_at: str
    exited_at: str | None
    elapsed_ms: int | None
    timeout_ms: int | None
    silent_ms: int | None  # since the last event, while it runs
    quiet: bool  # silent for `quiet_after_ms` or longer
    follow_up: int | None  # a later worker of the same task that is running now
    report: str | None
    error: str | None
    error_message: NotRequired[Coded]
    files: list[FileChange] | None
    abridged: bool  # `report` or `files` was shortened to fit this message
    limits: Limits | None
    progress: Progress
    meter: Meter | None
    limit_resets_at: str | None  # when the usage limit that it met is lifted
    check: Check | None  # its own latest run
    verdict: Verdict | None  # its task's, as it is now
    changes: ChangeTotals | None  # null for a worker in the user's own folder
    diffstat: list[FileDiff] | None  # the first files among those changes
    blocked: list[Blocked] | None  # the first 100; null if none is known
    landing: Landing | None  # null unless `task.land` started it
    held: str | None  # why its changes were not applied, until they are
    held_message: NotRequired[Coded]


class Comment(TypedDict):
    """A remark on one line of a task's file, or on the lines up to `end_line`."""

    path: str  # as in `FileDiff`, or absolute
    line: Positive
    text: str
    end_line: NotRequired[Positive]
    side: NotRequired[Literal["new", "old"]]  # `old` counts lines as they were before the task
    quote: NotRequired[str]  # those lines as the reviewer saw them; with it, they may be gone


class EventBody(TypedDict):
    """An event before it is numbered. Each kind has its own keys."""

    kind: EventKind
    stream: NotRequired[Literal["stdout", "stderr"]]  # output
    data: NotRequired[str]  # output, in base64
    text: NotRequired[str]  # text, thought, notice
    code: NotRequired[str]  # notice: its category, such as `warning`
    message: NotRequired[Coded]  # notice
    action: NotRequired[Action]
    todos: NotRequired[list[Todo]]
    usage: NotRequired[Usage]  # this worker's total so far
    meter: NotRequired[Meter]  # usage, if the gateway measured it
    stage: NotRequired[Stage]  # a notice with the code `stage`
    pid: NotRequired[int]  # started
    prompt: NotRequired[str]  # started, and the `stage` notice of a retry
    argv: NotRequired[list[str]]  # started
    comments: NotRequired[list[Comment]]  # started
    attachments: NotRequired[list[str]]  # started: the files' names
    state: NotRequired[WorkerState]  # ended
    exit_code: NotRequired[int | None]  # ended
    error: NotRequired[str | None]  # ended
    error_message: NotRequired[Coded]  # ended


class Event(EventBody):
    """One line of a worker's log. `seq` counts from 1."""

    id: int
    seq: int
    at: str


class SessionEvent(TypedDict):
    """What happens in a shell or a preview. `started` comes first. Each kind has its own keys."""

    kind: Literal["started", "port", "output", "notice", "warning"]
    session: NotRequired[int]  # started: the number that `worker.cancel` takes
    url: NotRequired[str]  # port
    port: NotRequired[int]  # port: its number inside
    host_port: NotRequired[int]  # port: its number on the supervisor's loopback
    of_setup: NotRequired[bool]  # port: it is that of a server which the set-up started
    text: NotRequired[str]  # output, notice, warning
    message: NotRequired[Coded]  # notice, warning


class HistoryEntry(TypedDict):
    """One line of a task's history. `by` is who asked, in the client's own words."""

    at: str
    kind: str  # such as started, ended, stopped, stop_failed, closed, reopened or applied
    worker: int | None
    by: str | None
    detail: str | None  # started: the title; ended, closed: the state; stop_failed: why
    detail_message: NotRequired[Coded]


class Task(TypedDict):
    """What a person wants done. Its id is that of its first worker."""

    id: int
    title: str
    state: TaskState
    wait: Wait  # open while `worker` runs
    worker: Worker  # the latest, but for an exec that has finished
    workers: list[int]
    options: Options
    env_names: list[str]  # a follow-up must supply these again
    repository: str | None  # where `task.apply` goes, for a worktree task
    history: list[HistoryEntry]
    changes: ChangeTotals | None  # of all its workers together
    applied: Literal["all", "some", "none"] | None  # how much is in the user's folder
    verdict: Verdict | None  # on its files as they are now; null if no check has run
    check: Check | None  # the run that `verdict` comes from, or came from until it went stale
    unapplied: bool  # it holds work that is nowhere else
    held: str | None  # why its changes wait for the user, though they would be applied unasked
    held_message: NotRequired[Coded]
    rewound_to: int | None  # the worker whose files it has again, until another works in them
    landed: Landed | None  # null unless a branch has all of its work
    pruned: bool  # its logs, own folder and recorded changes are gone
    opened: int | None  # the interactive session that has taken it over just now
    workspace: WorkspaceKind
    project: str | None  # the top of the user's repository, or else their folder
    suggested_check: str | None  # the project's usual test command, if the task has no check
    usage: Usage  # of its agents that have ended; null where one gave no figure


class Session(TypedDict):
    """The record of one worker, launch or login."""

    id: int
    profile: str
    agent_type: str
    cwd: str | None
    mode: str | None
    pid: int | None
    launched_at: str
    exited_at: str | None
    exit_code: int | None


class ProfileInfo(Warned):
    """A profile, without its variables' values. A broken one has `error` and little else."""

    name: str
    agent_type: str | None
    command: NotRequired[str]  # what starts an agent of the type acp
    state: NotRequired[list[str]]  # that agent's folders, relative to home
    endpoint: str | None  # its model's base URL, if the profile sets it
    description: str | None
    directory: str
    env: dict[str, str]  # values are masked
    options: ProfileOptions
    latest_cwd: str | None
    usage: Usage
    usage_partial: list[str]  # the keys of `usage` whose sums lack workers that did not report
    error: str | None
    error_message: NotRequired[Coded]


class CloneExplanation(TypedDict):
    """The private clone that a worker would have at the path of `repository`."""

    repository: str
    folder: str  # on the host
    commit: str
    uncommitted: bool
    dependencies: list[str]  # from its top: the user's content, with changes that never reach it
    included: list[str]  # from its top: ignored files that are copied in


class CopyExplanation(TypedDict):
    """The private copy that a worker would have at the path of `folder`, which it cannot write."""

    folder: str
    on_host: str
    secrets: bool  # it has the real secrets of the folder's untracked files


class Explanation(Warned):
    """What a worker would be able to read, write and reach."""

    argv: list[str]
    cwd: str
    read: list[str]
    write: list[str]
    private: list[str]  # empty at the start, gone at the end
    views: list[str]  # the user's content, with changes that never reach it
    copies: list[str]  # settings files, written anew without their secrets
    left_out: list[str]  # the names of the settings that those lack
    clone: NotRequired[CloneExplanation]
    private_copy: NotRequired[CopyExplanation]
    gateway: NotRequired[str]  # the base URL that its model calls are passed on to
    net: Net
    allow_hosts: list[str]
    env_names: list[str]
    limits: Limits
    timeout_ms: NotRequired[int]
