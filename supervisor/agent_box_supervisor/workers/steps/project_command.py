"""The steps that run a project's own commands, and the set-up, which is the first of them."""

from agent_box.core.agents.base import Command
from agent_box.text.messages import check, common, running
from agent_box_protocol.objects import EventBody, Stage

from ...events.progress import clip
from ...process.pipes import Pipe
from ...requests import WorkerRequest
from ...requests.sandboxes import PlannedSandbox, plan_sandbox
from ..live_worker import Result
from .base import SandboxStep

OUTPUT_BYTES = 8000
SETUP_ERROR_LINES = 15
SETUP_ERROR_CHARS = 2000


class ProjectCommandStep(SandboxStep):
    """`sh -c COMMAND` in the task's sandbox, with `--env` but with nothing of the profile's."""

    is_work = False
    merges_output = True

    def __init__(self, request: WorkerRequest, command: str, stage: Stage) -> None:
        super().__init__(request)
        self.command = command
        self.stage = stage
        self._tail = b""
        self._is_cut = False

    def plan(self) -> PlannedSandbox:
        command = Command(["/bin/sh", "-c", self.command])
        return plan_sandbox(self.request, command, profile=None, writes_all=True)

    def stage_notice(self, stage: Stage) -> EventBody:
        notice = super().stage_notice(stage)
        notice["text"] = running.STAGE_WITH_COMMAND(
            stage=notice["text"], command=clip(self.command)
        )
        return notice

    async def read_stdout(self, pipe: Pipe) -> None:
        reporter = self.reporter
        while data := await pipe.read():
            self._is_cut = self._is_cut or len(self._tail) + len(data) > OUTPUT_BYTES
            self._tail = (self._tail + data)[-OUTPUT_BYTES:]
            # It is logged as stderr, so that a plain command's stdout holds only its own output.
            reporter.emit_output("stderr", data)
            await reporter.make_room()

    read_stderr = read_stdout

    @property
    def output(self) -> str:
        """The end of what it printed, from the start of a line if there is one."""
        text = self._tail.decode(errors="replace").replace("\0", "\ufffd")
        return (text.partition("\n")[2] or text) if self._is_cut else text


class SetupStep(ProjectCommandStep):
    stage_name = running.SETUP_STAGE
    starts_servers = True

    def __init__(self, request: WorkerRequest, command: str) -> None:
        super().__init__(request, command, {"name": "setup", "attempt": 1, "attempts": 1})

    def judge(self, exit_code: int, *, killed: bool) -> Result:
        if killed or not exit_code:
            return Result(exit_code=exit_code if killed else None)
        output = "\n".join(self.output.splitlines()[-SETUP_ERROR_LINES:])[-SETUP_ERROR_CHARS:]
        failure = check.SETUP_COMMAND_FAILED(exit_code=exit_code)
        return Result(failed=True, error=common.WITH_OUTPUT(message=failure, output=output))
