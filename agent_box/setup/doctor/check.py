from typing import Literal, NamedTuple


class Check(NamedTuple):
    """One finding. Only `fail` stops agent-box from working; it and `warn` name a way out."""

    name: str
    state: Literal["ok", "info", "warn", "fail"]
    detail: str
    fix: str | None = None
