"""The steps of a worker's life, and the list of them that a request calls for."""

from ..request import WorkerRequest
from .agent import AgentStep
from .base import Step
from .command import CommandStep
from .project_command import CheckStep, SetupStep
from .sync import SyncStep, wants_sync

__all__ = ["Step", "main_step", "plan_steps"]


def plan_steps(request: WorkerRequest) -> list[Step]:
    """A failed check may add more: see `CheckStep.following`."""
    main = main_step(request)
    steps: list[Step] = [main]
    attempts = 1 + request.retries if request.check else 1
    if request.setup:
        steps.insert(0, SetupStep(request.setup))
    if request.check:
        steps.append(CheckStep(request.check, 1, attempts))
    if len(steps) > 1:
        main.stage = {"name": "agent", "attempt": 1, "attempts": attempts}
    return [SyncStep(main), *steps] if wants_sync(request) else steps


def main_step(request: WorkerRequest) -> AgentStep | CommandStep:
    if request.argv:
        return CommandStep(request.argv)
    return AgentStep(request.prompt or "", request.resume)
