"""Every request: its name, parameters and result."""

from typing import TYPE_CHECKING, Annotated, Any, Literal, NotRequired, Required, TypedDict

from msgspec import Meta

from .objects import (
    ChangeTotals,
    Coded,
    Comment,
    ConflictingFile,
    Event,
    EventKind,
    Explanation,
    FileChange,
    FileDiff,
    OnConflict,
    Options,
    Positive,
    ProfileInfo,
    ProfileOptions,
    Session,
    SessionEvent,
    Task,
    Wait,
    Warned,
    Worker,
    WorkerState,
)
from .options import Count, FirstOptions, FollowUpOptions, WorkerOptions
from .usage import UsageListParams, UsageRows

if TYPE_CHECKING:
    Id = int  # once the supervisor has checked a request
else:
    Id = (
        Annotated[int, Meta(ge=0, le=2**53)]
        | Annotated[str, Meta(pattern=r"^(#?[0-9]{1,15}|last)$")]
    )
Label = Annotated[str, Meta(min_length=1, max_length=200)]
Start = Literal["always", "after_crash", "never"]


class Nothing(TypedDict):
    """An empty object."""


class HelloParams(TypedDict, total=False):
    protocol: int
    version: str
    start: Start  # for a relay that reads this as its first line: may it start a supervisor?
    check_files: bool  # also answer `files_replaced`


class Hello(TypedDict):
    version: str
    build: str  # a digest of its code, which tells two commits of one version apart
    files_replaced: NotRequired[bool]  # with `check_files`: its installation is another build now
    protocol: int
    pid: int
    service: bool  # started by systemd
    max_running: int
    job_max_ms: int
    quiet_after_ms: int
    max_log_bytes: int
    max_line_bytes: int
    default_profile: str | None  # the one in config.toml, or else the only one


class StartParams(Options, WorkerOptions, total=False):
    """What a first worker and a follow-up have in common."""

    env: dict[str, str]
    # The client's PATH, HOME, locale, proxy and CA settings. Signing and pushing get every variable
    # that is sent, and may need more, such as SSH_AUTH_SOCK.
    client_env: dict[str, str]
    roots: list[str]  # resolved folders: refuse, or fail, sooner than work outside them
    keep_check: bool  # `check` is added to the project's or the task's, and never replaces it
    key: Label
    by: Label


class RunParams(StartParams, FirstOptions, total=False):
    """Give `argv`, or `prompt` and `profile`; and `cwd`, unless `scratch`."""

    argv: list[str]
    prompt: str
    profile: str
    cwd: str
    batch_key: Label  # from `supervisor.watch`: refuse to start if it has changed since


class RunEachParams(RunParams):
    """One prompt for each of `profiles`, with `worktree` or `scratch`. All start, or none."""

    profiles: list[str]


class Started(TypedDict):
    workers: list[Worker]


class ContinueParams(StartParams, FollowUpOptions, total=False):
    id: Required[Id]
    text: str
    comments: list[Comment]
    cwd: str  # the comments' relative paths may also start here


class ExecParams(StartParams):
    """A plain command in a task's folder and sandbox. Its options hold for it alone."""

    id: Id
    argv: list[str]


class CheckParams(StartParams, total=False):
    """Judge a task's files as they are now, with no agent. Nothing is applied."""

    id: Required[Id]
    command: str  # in place of the task's check


class IdParams(TypedDict):
    id: Id


class AskParams(IdParams, total=False):
    by: Label


class Cancelled(TypedDict):
    id: int
    cancelled: bool
    message: str
    coded_message: NotRequired[Coded]
    recorded: NotRequired[bool]  # false: it is stopped, but the database does not say so yet
    follow_up: NotRequired[int]  # a later worker of the same task that is still running


class WaitParams(IdParams, total=False):
    timeout_ms: Count  # then answer with the worker still running
    take: bool  # mark the result seen; true unless given


class WatchParams(IdParams, total=False):
    after: Count
    follow: bool  # false: stop at the end of what has happened so far
    kinds: list[EventKind]
    raw: bool  # a large `output` may have `size` in place of `data`; its bytes follow its line


class Page(TypedDict, total=False):
    """Newest first. A page may be short: pass its last id as `before` while `more` is true."""

    before: Count
    limit: Positive


class WorkerListParams(Page, total=False):
    state: WorkerState | Literal["ended"]
    profile: str
    project: str  # a folder: only the workers of the project that holds it


class Workers(TypedDict):
    workers: list[Worker]
    more: bool


class ChunkParams(IdParams, total=False):
    offset: Count


class Files(TypedDict):
    files: list[FileChange] | None
    more: bool


class ReadParams(ChunkParams):
    path: str


class Chunk(TypedDict):
    """Bytes from `offset`, in base64. Ask again from where they end while `more` is true."""

    data: str
    size: int
    more: bool


class TaskListParams(Page, total=False):
    state: Literal["open", "closed", "all"]  # open unless given
    wait: Wait
    project: str  # a folder: only the tasks of the project that holds it
    since_ms: Count  # only the tasks that ran within this long
    # Only those that have each of its words in a prompt, a report, a path, a profile or `#WORKER`.
    search: Annotated[str, Meta(max_length=1000)]


class Tasks(TypedDict):
    tasks: list[Task]
    more: bool


class CloseParams(AskParams, total=False):
    outcome: Literal["done", "dropped"]  # done unless given
    if_running: Literal["refuse", "stop", "leave"]  # refuse unless given


class PathParams(IdParams, total=False):
    """`paths` are files or folders, taken literally. With none, the whole task is meant."""

    paths: list[str]  # absolute, or relative to the top of the task's folder
    cwd: str  # if it lies in that folder, relative paths start here instead


class DiffParams(PathParams, total=False):
    last: bool  # the task's latest worker alone
    offset: Count


class Patch(Chunk, Warned):
    """The warnings come with the first chunk."""


class ChangedFiles(Warned):
    """`offset` counts files. `totals` covers those on every page."""

    id: int
    folder: str
    files: list[FileDiff]
    totals: ChangeTotals
    more: bool
    can_branch: bool  # its project has a commit that a branch can start from


class SideParams(ReadParams):
    """One version of a file in the diff. The old side of a renamed file is at its `old_path`."""

    side: Literal["old", "new"]
    last: NotRequired[bool]  # of the latest worker's diff


class Conflicts(TypedDict):
    """What `task.apply` would refuse. `offset` counts files."""

    id: int
    files: list[ConflictingFile]
    more: bool


class ApplyParams(PathParams, total=False):
    last: bool  # the task's latest worker alone
    on_conflict: OnConflict  # without it, a conflict refuses the whole request
    choices: dict[str, OnConflict]  # in place of that, for these paths of `task.conflicts`
    branch: Label  # make this branch, and leave the working tree alone
    force: bool  # take work whose verdict is `failed`, or was until it went stale
    cautious: bool  # refuse work that is held or has a reason to be, and take no ignored file
    client_env: dict[str, str]  # for the umask of new files, and the git settings of a branch
    by: Label


class MovedBranch(TypedDict):
    """A branch of the user's that got a task's commits, or lost them. Null means no such branch."""

    repository: str  # `.`, or the path of a submodule or another repository inside the project
    branch: str
    old: str | None
    new: str | None


class Applied(Warned):
    id: int
    repository: str
    files: list[str]
    moved: list[MovedBranch]
    branch: NotRequired[str]
    commit: NotRequired[str]  # the new branch's tip


class LandParams(StartParams, total=False):
    """Commit a task's work if the check passes on the result. Its options hold for it alone."""

    id: Required[Id]
    message: Annotated[str, Meta(max_length=100_000)]
    onto: Label  # the branch that is checked out, unless given
    push: bool
    pr: bool  # commit on a new branch, push that, and open a pull request for `onto`


class LandingPlanParams(IdParams, total=False):
    client_env: dict[str, str]  # for the git settings


class LandingPlan(TypedDict):
    """What `task.land` would use unless it is told otherwise."""

    message: str
    branch: str | None  # null if no branch is checked out
    branches: list[str]  # the 200 with the newest commits
    remote: str | None  # where `branch` is pushed to
    forge: Literal["github", "gitlab"] | None  # where a pull request would be opened


class UndoParams(PathParams, total=False):
    last: bool  # the task's latest worker alone
    dry_run: bool  # only say what would be done
    keep_both: bool  # on a conflict, move the present file aside instead of refusing
    by: Label


class Undone(Warned):
    id: int
    folder: str
    files: list[FileChange]  # what the undo does to each
    abridged: bool  # there were more than fit in this message
    moved: list[MovedBranch]


class RewindParams(AskParams, total=False):
    """`id` is the worker to go back to."""

    back: bool  # instead, take back the latest rewind of that worker's task
    dry_run: bool  # only say what would be done
    keep_both: bool  # on a conflict in the user's folder, move their file aside


class Rewound(Warned):
    id: int  # the task
    worker: int  # whose files it has now
    changed: list[FileChange]  # what the rewind does to the task's files
    folder: str | None  # the user's; null for a scratch task
    files: list[FileChange]  # what it does there
    abridged: bool  # a list had more than fit in this message
    moved: list[MovedBranch]


class OpenParams(AskParams, total=False):
    """For `agent-box open` of the same version. Without `session` it gets the folder ready."""

    session: int  # the launch that takes the task over, and is about to start
    client_env: dict[str, str]  # for the git settings that the task's copy is made with


class Opening(Warned):
    profile: str
    conversation: dict[str, Any]
    sandbox: dict[str, Any]


class ShellParams(StartParams):
    """For `agent-box shell`. The shell lasts as long as the request does."""

    id: Id
    socket: str  # a Unix socket, to which the supervisor sends the shell's terminal


class PreviewParams(StartParams, total=False):
    """A command on a throwaway copy of a task. It lasts as long as the request does."""

    id: Required[Id]
    argv: list[str]  # the project's `preview` unless given


class SessionEnd(TypedDict):
    exit_code: int | None  # null if it was stopped


class PruneParams(TypedDict):
    """Without `ids`, only says what could go. With them, even none, what no task needs goes too."""

    older_than_ms: Count
    ids: NotRequired[list[int]]  # A task goes whole if any of its workers is named.
    unapplied: NotRequired[bool]  # also remove tasks whose work was never applied


class Prunable(TypedDict):
    """One worker's folder."""

    id: int
    task: int
    path: str
    bytes: int
    unapplied: bool  # it holds work that is nowhere else


KeptFor = Literal["running", "open", "recent", "unapplied", "not_chosen"]


class TaskSpace(TypedDict):
    """The folders of all of one task's workers."""

    id: int
    title: str
    path: str
    bytes: int
    kept: KeptFor | None  # why it stays; null if it goes
    detail: str | None  # what its removal loses; only looked for in a task that is old enough
    detail_message: NotRequired[Coded]


class SharedSpace(TypedDict):
    """What the tasks of a project share. Files that are linked from elsewhere do not count."""

    folder: str  # the user's folder that it serves; empty if there is none or it is unknown
    path: str
    bytes: int  # that stay
    freed: int  # by this request; without `ids`, about as much as would be


class Pruned(TypedDict):
    workers: list[Prunable]
    more: bool
    spared: list[Prunable]  # old enough, but kept for their unapplied work
    tasks: list[TaskSpace]  # the 1,000 largest that go, and then the 1,000 largest that stay
    stores: list[SharedSpace]  # snapshots
    copies: list[SharedSpace]  # warm copies
    pools: list[SharedSpace]  # the git history that tasks borrow
    trash: list[SharedSpace]  # what removals that were cut short left
    freed: int  # in all
    bytes: int  # that stay, in all


class NameParams(TypedDict):
    name: str


class ProfileCreateParams(NameParams, total=False):
    agent_type: Required[str]
    description: str
    env: dict[str, str]
    options: ProfileOptions
    copy_from: str  # a profile, or "host"
    path: str  # the PATH for requests that bring none
    command: str  # for the type acp: the program and its arguments, quoted as for a shell
    state: list[str]  # for the type acp: the agent's folders in home
    endpoint: str  # its model's base URL


class ProfileUpdateParams(NameParams, total=False):
    description: str
    env: dict[str, str | None]  # null removes a variable
    options: ProfileOptions  # replaces them all
    path: str
    command: str
    state: list[str]  # replaces them all
    endpoint: str  # empty: the one that the agent's own settings name
    accept_endpoint: bool  # what the agent's config now names is the user's own choice


class Profiles(TypedDict):
    profiles: list[ProfileInfo]


class Settings(TypedDict, total=False):
    """Some keys of config.toml. To `config.update`, an empty `default_profile` means none."""

    max_running: Positive
    job_max_ms: Positive
    quiet_after_ms: Positive
    max_log_bytes: Positive
    default_profile: str | None


class ProjectParams(TypedDict):
    project: str  # the folder that a task would be started in


class ProjectInfo(TypedDict):
    """`setup` and `check` are those of its `.agent-box.toml`."""

    is_repository: bool
    setup: str | None
    check: str | None
    suggested_check: str | None  # its usual test command, if that file names no check


class HostsParams(TypedDict, total=False):
    """Give one of the two."""

    project: str  # any folder of the project
    id: Id  # any worker of one of its tasks


class HostsUpdateParams(HostsParams, total=False):
    add: list[str]  # as in `allow_hosts`
    remove: list[str]


class ProjectHosts(TypedDict):
    """What a project's workers reach besides the rest, with the network `standard` or `public`."""

    project: str  # its repository's main work tree, or else its folder
    hosts: list[str]


class UpdatedHosts(ProjectHosts, Warned):
    """A warning names each running worker of the project for which the list does not hold."""

    added: list[str]
    removed: list[str]
    workers: list[int]  # the running workers that have taken the list over


class SessionListParams(Page, total=False):
    active: bool


class Sessions(TypedDict):
    sessions: list[Session]
    more: bool


class Cleaned(TypedDict):
    cleaned: int


class SessionExitParams(IdParams):
    exit_code: Annotated[int, Meta(ge=-(2**32), le=2**32)]


class ShutdownParams(TypedDict, total=False):
    if_idle: bool  # refuse, as `busy`, while a worker runs
    by: Label


class EndBatchesParams(TypedDict, total=False):
    by: Label


class Stopped(TypedDict):
    stopped: list[int]


class Changes(TypedDict):
    """Every worker that runs now, and the tasks that changed since the last of these."""

    running: list[Worker]
    tasks: list[Task]
    batch_key: str  # `batch.end` changes it, and so does a new supervisor


METHODS: dict[str, tuple[type, type]] = {
    "hello": (HelloParams, Hello),
    "worker.run": (RunParams, Worker),
    "worker.run_each": (RunEachParams, Started),
    "worker.explain": (RunParams, Explanation),
    "worker.cancel": (AskParams, Cancelled),
    "worker.status": (IdParams, Worker),
    "worker.wait": (WaitParams, Worker),
    "worker.list": (WorkerListParams, Workers),
    "worker.watch": (WatchParams, Worker),
    "worker.files": (ChunkParams, Files),
    "worker.read": (ReadParams, Chunk),
    "worker.prune": (PruneParams, Pruned),
    "task.list": (TaskListParams, Tasks),
    "task.status": (IdParams, Task),
    "task.continue": (ContinueParams, Worker),
    "task.exec": (ExecParams, Worker),
    "task.check": (CheckParams, Worker),
    "task.open": (OpenParams, Opening),
    "task.shell": (ShellParams, SessionEnd),
    "task.preview": (PreviewParams, SessionEnd),
    "task.reopen": (AskParams, Task),
    "task.close": (CloseParams, Task),
    "task.diff": (DiffParams, Patch),
    "task.changes": (DiffParams, ChangedFiles),
    "task.read": (SideParams, Chunk),
    "task.conflicts": (DiffParams, Conflicts),
    "task.apply": (ApplyParams, Applied),
    "task.land": (LandParams, Worker),
    "task.landing_plan": (LandingPlanParams, LandingPlan),
    "task.undo": (UndoParams, Undone),
    "task.rewind": (RewindParams, Rewound),
    "inbox.list": (Page, Workers),
    "profile.list": (Nothing, Profiles),
    "profile.show": (NameParams, ProfileInfo),
    "profile.create": (ProfileCreateParams, ProfileInfo),
    "profile.update": (ProfileUpdateParams, ProfileInfo),
    "profile.delete": (NameParams, Nothing),
    "config.show": (Nothing, Settings),
    "config.update": (Settings, Settings),
    "project.show": (ProjectParams, ProjectInfo),
    "hosts.list": (HostsParams, ProjectHosts),
    "hosts.update": (HostsUpdateParams, UpdatedHosts),
    "usage.list": (UsageListParams, UsageRows),
    "session.list": (SessionListParams, Sessions),
    "session.cleanup": (Nothing, Cleaned),
    "session.exit": (SessionExitParams, Nothing),
    "batch.end": (EndBatchesParams, Nothing),
    "supervisor.watch": (Nothing, Nothing),
    "supervisor.shutdown": (ShutdownParams, Stopped),
}

NOTIFICATIONS: dict[str, type] = {
    "worker.event": Event,
    "supervisor.event": Changes,
    "session.event": SessionEvent,
}
