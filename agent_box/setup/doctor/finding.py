from typing import Literal, NamedTuple


class Finding(NamedTuple):
    """The result of one check. Only `fail` stops agent-box; `fail` and `warn` have a `fix`."""

    name: str
    state: Literal["ok", "info", "warn", "fail"]
    detail: str
    fix: str | None = None
