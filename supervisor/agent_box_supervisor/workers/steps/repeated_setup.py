"""The set-up that a task's later worker runs first, to have the set-up's servers again."""

from agent_box.text.messages import servers

from ..live_worker import LiveWorker, Result
from .base import Step
from .check import CheckStep
from .project_command import SetupStep


class RepeatedSetupStep(SetupStep):
    """The work may have broken the set-up, and must then still be able to mend it.

    So a failure is only a warning here. The set-up is tried once more before the check.
    """

    _has_failed = False

    def judge(self, exit_code: int, *, killed: bool) -> Result:
        result = super().judge(exit_code, killed=killed)
        if not result.failed:
            return result
        self._has_failed = True
        self.worker.warn(servers.SERVERS_NOT_RESTARTED(error=result.error))
        return Result()

    def following(self, worker: LiveWorker, rest: list[Step]) -> list[Step]:
        if self._has_failed and rest and isinstance(rest[-1], CheckStep):
            rest = [*rest[:-1], SetupStep(self.request, self.command), rest[-1]]
        return super().following(worker, rest)
