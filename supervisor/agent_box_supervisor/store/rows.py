"""What is stored of a worker and of a task, and the one conversion from that to the wire.

A worker is recorded in three parts, each as soon as it is known: its `Start`, its `Ending`, and
the `Findings` about what it left.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NotRequired, TypedDict

from agent_box_protocol.messages import message_at
from agent_box_protocol.objects import (
    Blocked,
    ChangeTotals,
    Check,
    FileChange,
    FileDiff,
    Landed,
    Landing,
    Limits,
    Options,
    Progress,
    Verdict,
    Worker,
    WorkerState,
    WorkspaceKind,
)
from agent_box_protocol.usage import Meter

from ..events.progress import no_progress


class TaskSettings(TypedDict):
    """What a follow-up inherits, kept as JSON. Of the variables, only names are kept."""

    profile: str | None
    cwd: str  # on the host
    options: Options
    env_names: list[str]
    workspace: WorkspaceKind
    own_cwd: NotRequired[bool]  # `cwd` is a folder that agent-box made
    repository: NotRequired[str]  # what `cwd` is a clone of
    uncommitted: NotRequired[bool]  # the clone starts from the user's working tree
    shown_at: NotRequired[str]  # where a sandbox shows the clone, if not at `repository`
    copied_top: NotRequired[str]  # the top of the repository that a copy of a subfolder lies in
    logs_scratch: NotRequired[bool]  # the changes in a scratch folder are recorded in a log
    suggested_check: NotRequired[str]  # the project's usual test command, which is never run
    server_data: NotRequired[list[str]]  # there if `setup` starts servers: the paths made for them
    unconverted: NotRequired[str]  # why a task of an older stored format is not converted yet
    project: NotRequired[str]  # the top of the user's repository, or else their folder
    setup: NotRequired[str]  # what the first worker ran, and a throwaway copy needs again
    tests: NotRequired[list[str]]  # the project's patterns for further files of its check


class Facts(TypedDict, total=False):
    """The keys of a worker that have no column of their own. Only those that apply are stored."""

    meter: Meter | None
    limit_resets_at: str | None
    check: Check | None
    changes: ChangeTotals | None
    diffstat: list[FileDiff] | None
    blocked: list[Blocked]
    landing: Landing
    held: str | None


# The user's folder, some of the applied files in it, and a digest of their stamps.
Watched = tuple[str, list[str], str]


class Summary(TypedDict, total=False):
    """What lists show of a task's changes, so that they need not open its log."""

    changes: ChangeTotals | None
    applied: Literal["all", "some", "none"] | None
    watched: Watched | None  # as they were when `applied` was last known to hold
    unapplied: bool
    verdict: Verdict | None
    check: Check | None  # Read it with `stored_check`, because a null is not kept.
    stamps: str | None  # a digest of the task's own folder when its verdict was last known to hold
    held: str | None
    landed: Landed | None
    rewound_to: int | None
    rewinding: bool | None  # A rewind is under way, so after a crash the rest may be out of date.
    pruned: bool
    opened: tuple[int, str] | None  # the session that has taken it over, and that process


def stored_check(stored: Mapping[str, Any]) -> Check:
    """A check with every key. Formats 1 and 2 say only whether it passed."""
    passed = stored.get("passed")
    return {
        "command": stored["command"],
        "exit_code": stored.get("exit_code"),
        "verdict": stored.get("verdict", {True: "passed", False: "failed", None: None}[passed]),
        "passed": passed,
        "output": stored.get("output"),
        "attempts": stored.get("attempts", 0),
        "altered": stored.get("altered", []),
        "original_output": stored.get("original_output"),
    }


def project_of(settings: TaskSettings) -> str | None:
    """None for a scratch task. Format 1 does not say which repository a subfolder was in."""
    if settings["workspace"] == "scratch":
        return None
    return settings.get("project") or settings.get("repository") or settings["cwd"]


@dataclass(frozen=True)
class Start:
    id: int  # 0 until it is numbered
    task: int | None  # None for an interactive launch, and for a first worker with no number yet
    profile: str
    agent_type: str
    title: str | None
    cwd: str | None
    pid: int | None
    launched_at: str
    timeout_ms: int | None


@dataclass(frozen=True)
class Ending:
    state: WorkerState
    exited_at: str | None
    exit_code: int | None = None
    elapsed_ms: int | None = None
    report: str | None = None
    error: str | None = None
    limits: Limits | None = None
    progress: Progress = field(default_factory=no_progress)


@dataclass
class Findings:
    files: list[FileChange] | None = None
    warnings: list[str] = field(default_factory=list)
    facts: Facts = field(default_factory=Facts)  # further keys of the worker's JSON
    summary: Summary | None = None  # of its whole task
    verdict: Verdict | None = None  # of its whole task, as it is now


def to_wire(start: Start, ending: Ending | None, findings: Findings) -> Worker:
    """With no `ending` the worker is running."""
    ending = ending or Ending("running", None)
    check, diffstat = findings.facts.get("check"), findings.facts.get("diffstat")
    worker: Worker = {
        "id": start.id,
        "task": start.task,
        "state": ending.state,
        "exit_code": ending.exit_code,
        "profile": start.profile,
        "agent_type": start.agent_type,
        "title": start.title,
        "cwd": start.cwd,
        "pid": start.pid,
        "launched_at": start.launched_at,
        "exited_at": ending.exited_at,
        "elapsed_ms": ending.elapsed_ms,
        "timeout_ms": start.timeout_ms,
        "silent_ms": None,
        "quiet": False,
        "follow_up": None,
        "report": ending.report,
        "error": ending.error,
        "warnings": findings.warnings.copy(),
        "files": findings.files,
        "abridged": False,
        "limits": ending.limits,
        "progress": ending.progress,
        "meter": findings.facts.get("meter"),
        "limit_resets_at": findings.facts.get("limit_resets_at"),
        "check": check and stored_check(check),
        "verdict": findings.verdict,
        "changes": findings.facts.get("changes"),
        "diffstat": diffstat and [{**it, "altered": it.get("altered", False)} for it in diffstat],
        "blocked": findings.facts.get("blocked"),
        "landing": findings.facts.get("landing"),
        "held": message_at(findings.facts, "held") or None,
    }
    return worker
