"""The run options as types. scripts/schema writes this file from the table in `run_options`."""

from typing import Annotated, Literal, TypedDict

from msgspec import Meta

Positive = Annotated[int, Meta(ge=1, le=2**53)]
Count = Annotated[int, Meta(ge=0, le=2**53)]
Dollars = Annotated[float, Meta(gt=0, le=10**9)]
Net = Literal["none", "allow", "standard", "public", "host"]


class Options(TypedDict, total=False):
    """How a worker runs. A profile holds defaults for these, and a follow-up inherits them."""

    timeout_ms: Positive
    model: str
    agent_args: list[str]
    snapshot: bool
    secrets: bool
    check: str
    retry: Count
    ro: list[str]
    rw: list[str]
    repo: bool
    net: Net
    allow_hosts: list[str]
    memory_bytes: Positive
    gateway: bool
    max_tokens: Positive
    max_cost: Dollars
    wait_for_limit: bool


class WorkerOptions(TypedDict, total=False):
    """For one worker, which may be a task's first or a follow-up."""

    slash: bool
    attach: list[str]


class FirstOptions(TypedDict, total=False):
    """For a task's first worker."""

    scratch: bool
    worktree: bool
    uncommitted: bool
    setup: str


class FollowUpOptions(TypedDict, total=False):
    """For one follow-up."""

    sync: bool


class ProfileOptions(Options, total=False):
    """A profile's defaults. Those added here hold for an agent's first worker."""

    worktree: bool
