"""A worker's life: it runs, then ends exactly once."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .objects import WorkerState

TRANSITIONS: dict[tuple[WorkerState, str], WorkerState] = {
    ("running", "succeeded"): "done",
    ("running", "failed"): "failed",
    ("running", "cancel"): "cancelled",
    ("running", "time_limit"): "timed_out",
    ("running", "supervisor_gone"): "interrupted",
}

WORKER_STATES: tuple[WorkerState, ...] = ("running", *TRANSITIONS.values())


def advance(state: WorkerState, cause: str) -> WorkerState:
    """The state after `cause`. Whatever reaches a worker that has ended changes nothing."""
    return TRANSITIONS[state, cause] if state == "running" else state
