"""The steps that run a project's own commands: the set-up before the work, the check after it."""

from dataclasses import replace

from agent_box.core.agents.base import Command
from agent_box.text.messages import check, common, running
from agent_box_protocol.objects import Check, EventBody, Stage

from ...events.progress import clip
from ...process.pipes import Pipe
from ...requests import WorkerRequest
from ...requests.sandboxes import PlannedSandbox, plan_sandbox
from ...store import records
from ...store.rows import stored_check
from ..live_worker import LiveWorker, Result
from .agent import AgentStep
from .base import SandboxStep, Step

OUTPUT_BYTES = 8000
SETUP_ERROR_LINES = 15
SETUP_ERROR_CHARS = 2000

RETRY_PROMPT = """\
The project's check failed with exit code {exit_code}. The check is this command:

{command}

The end of its output:

{output}

Find the cause and fix it. The same check runs again when you finish."""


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
        return plan_sandbox(self.request, Command(["/bin/sh", "-c", self.command]), profile=None)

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


class CheckStep(ProjectCommandStep):
    stage_name = running.CHECK_STAGE

    def __init__(self, request: WorkerRequest, command: str, attempt: int, attempts: int) -> None:
        super().__init__(
            request, command, {"name": "check", "attempt": attempt, "attempts": attempts}
        )
        self._attempt, self._attempts = attempt, attempts
        self._verdict = not_run(command)

    def declare(self, worker: LiveWorker) -> None:
        worker.findings.facts["check"] = not_run(self.command)

    async def run(self, worker: LiveWorker) -> None:
        await super().run(worker)
        if self._attempt < self._attempts and not self._verdict["passed"]:
            await worker.write(records.save_facts, worker.id, worker.findings.facts.copy())

    def started(self) -> None:
        super().started()
        self._verdict["attempts"] = self._attempt
        self.worker.findings.facts["check"] = self._verdict

    def judge(self, exit_code: int, *, killed: bool) -> Result:
        """The agent's report and exit code are kept: the check has its own under `check`."""
        result = self.worker.result
        self._verdict["output"] = self.output
        if killed:
            return replace(result, exit_code=exit_code)
        self._verdict["exit_code"], self._verdict["passed"] = exit_code, exit_code == 0
        self._verdict["verdict"] = "failed" if exit_code else "passed"
        text = _verdict_message(exit_code, self._attempt)
        self.reporter.emit({"kind": "notice", "code": "check", "text": text})
        return replace(result, failed=True, error=text) if exit_code else result

    def following(self, worker: LiveWorker, rest: list[Step]) -> list[Step]:
        if self._verdict["passed"] is not False or self._attempt == self._attempts:
            return super().following(worker, rest)
        if worker.resume_state is None:
            worker.warn(check.RETRY_LACKS_CONVERSATION())
            return []
        prompt = RETRY_PROMPT.format_map({**self._verdict, "output": self.output or "(none)"})
        again = AgentStep(self.request, prompt, worker.resume_state)
        again.stage = {"name": "agent", "attempt": self._attempt + 1, "attempts": self._attempts}
        next_check = CheckStep(self.request, self.command, self._attempt + 1, self._attempts)
        return [again, next_check, *rest]


def _verdict_message(exit_code: int, tries: int) -> str:
    if not exit_code:
        return check.CHECK_PASSED_AFTER_TRIES(tries=tries) if tries > 1 else check.CHECK_PASSED()
    if tries > 1:
        return check.CHECK_FAILED_AFTER_TRIES(exit_code=exit_code, tries=tries)
    return check.CHECK_FAILED(exit_code=exit_code)


def not_run(command: str) -> Check:
    return stored_check({"command": command})
