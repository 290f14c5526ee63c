"""The step that runs a plain command."""

from collections.abc import Sequence

from agent_box.core.agents.base import Command

from ...events.reporter import Stream
from ...process.pipes import Pipe
from ..live_worker import Result
from ..request import WorkerRequest
from ..sandboxes import PlannedSandbox, plan_sandbox
from .base import SandboxStep


class CommandStep(SandboxStep):
    def __init__(self, argv: Sequence[str]) -> None:
        self.argv = argv

    def plan(self, request: WorkerRequest) -> PlannedSandbox:
        return plan_sandbox(
            request, Command(self.argv), None if request.without_login else request.profile
        )

    async def read_stdout(self, pipe: Pipe) -> None:
        await self._copy(pipe, "stdout")

    async def read_stderr(self, pipe: Pipe) -> None:
        await self._copy(pipe, "stderr")

    def judge(self, exit_code: int, *, killed: bool) -> Result:
        return Result(failed=exit_code != 0, exit_code=exit_code)

    async def _copy(self, pipe: Pipe, stream: Stream) -> None:
        reporter = self.reporter
        while data := await pipe.read():
            reporter.emit_output(stream, data)
            if reporter.log.is_long:
                pipe.widen()
            await reporter.make_room()
