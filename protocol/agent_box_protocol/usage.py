"""What workers spent. `input_tokens` always includes cached input, and a cost is an estimate."""

from typing import Literal, TypedDict

from .options import Count

UsageBy = Literal["profile", "project", "day", "model"]


class ModelUsage(TypedDict):
    """One model's share of a worker's usage."""

    model: str
    requests: int
    input_tokens: int | None
    cached_tokens: int | None  # the part of the input that was read from the provider's cache
    output_tokens: int | None
    cost_usd: float | None


class Budget(TypedDict):
    """What a worker may spend. `used` is the larger of the two shares: 1 means all of it."""

    max_tokens: int | None
    max_cost: float | None
    used: float


class Meter(TypedDict):
    """Where `progress.usage` comes from, and its parts. An agent's own figure has no parts."""

    source: Literal["gateway", "agent"]
    complete: bool | None  # false: the figures are lower bounds; null: only the agent knows
    requests: int | None
    cached_tokens: int | None
    models: list[ModelUsage]
    budget: Budget | None


class UsageListParams(TypedDict, total=False):
    since_ms: Count  # only workers that started this long ago or later
    by: UsageBy  # profile unless given


class UsageRow(TypedDict):
    """The sums of some agents' workers. `key` is null for no project, or an unknown model."""

    key: str | None
    workers: int
    input_tokens: int | None
    output_tokens: int | None
    cost_usd: float | None
    unknown: int  # workers with no figure at all
    partial: list[str]  # the sums that are lower bounds


class UsageRows(TypedDict):
    rows: list[UsageRow]


def tokens(row: UsageRow) -> int:
    return (row["input_tokens"] or 0) + (row["output_tokens"] or 0)
