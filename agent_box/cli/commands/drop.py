"""`agent-box drop`: the same as `done`, but the tasks are closed as dropped."""

from .done import configure, run

__all__ = ["configure", "run"]
