"""The steps of a worker's life, and the list of them that a request calls for."""

from ...requests import WorkerRequest
from ..servers import setup_to_repeat
from .agent import AgentStep
from .base import Step
from .check import CheckStep
from .command import CommandStep
from .landing import LandingStep
from .project_command import SetupStep
from .repeated_setup import RepeatedSetupStep

__all__ = ["AgentStep", "Step", "checked_steps", "main_step"]


def checked_steps(request: WorkerRequest) -> list[Step]:
    """Blocks. Raises `BoxError` if a step could not run, so that no slot is spent on it.

    A task whose folder is still to be made has its steps checked later, as each one starts.
    """
    steps = plan_steps(request)
    if request.workspace.folder:
        for step in steps:
            step.check()
    return steps


def plan_steps(request: WorkerRequest) -> list[Step]:
    """The initial steps. A failed check may add more: see `CheckStep.following`."""
    if request.landing:
        return [LandingStep(request, request.landing)]
    again = setup_to_repeat(request)
    if request.only_checks and request.check:
        check = CheckStep(request, request.check, 1, 1)
        return [SetupStep(request, again), check] if again else [check]
    main = main_step(request)
    steps: list[Step] = [main]
    attempts = 1 + request.retries if request.check else 1
    if request.setup:
        steps.insert(0, SetupStep(request, request.setup))
    elif again:
        steps.insert(0, RepeatedSetupStep(request, again))
    if request.check:
        steps.append(CheckStep(request, request.check, 1, attempts))
    if len(steps) > 1:
        main.stage = {"name": "agent", "attempt": 1, "attempts": attempts}
    return steps


def main_step(request: WorkerRequest) -> AgentStep | CommandStep:
    if request.argv:
        return CommandStep(request, request.argv)
    step = AgentStep(request, request.prompt or "", request.resume)
    step.tell(*request.notes)
    return step
