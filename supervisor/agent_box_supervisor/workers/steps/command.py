"""The step that runs a plain command."""

from collections.abc import Sequence

import anyio

from agent_box.core.agents.base import Command
from agent_box.text.messages import running

from ...events.reporter import Stream
from ...process.pipes import Pipe
from ...requests import WorkerRequest
from ...requests.sandboxes import PlannedSandbox, plan_sandbox
from ..live_worker import Result
from .base import SandboxStep

GIVE_WAY_SECONDS = 0.01


class CommandStep(SandboxStep):
    stage_name = running.COMMAND_STAGE

    def __init__(self, request: WorkerRequest, argv: Sequence[str]) -> None:
        super().__init__(request)
        self.argv = argv

    def plan(self) -> PlannedSandbox:
        profile = None if self.request.without_login else self.request.profile
        return plan_sandbox(self.request, Command(self.argv), profile)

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
                if self.worker.context.stops_under_way and not self.worker.stopper.reason:
                    await anyio.sleep(GIVE_WAY_SECONDS)
            await reporter.make_room()
