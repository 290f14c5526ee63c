"""The steps of a worker's life, and the list of them that a request calls for."""

from ..request import WorkerRequest
from .agent import AgentStep
from .base import Step
from .command import CommandStep

__all__ = ["Step", "main_step", "plan_steps"]


def plan_steps(request: WorkerRequest) -> list[Step]:
    return [main_step(request)]


def main_step(request: WorkerRequest) -> AgentStep | CommandStep:
    if request.argv:
        return CommandStep(request.argv)
    return AgentStep(request.prompt or "", request.resume)
