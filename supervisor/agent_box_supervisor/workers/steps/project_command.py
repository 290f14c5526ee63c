"""The steps that run a project's own commands: the set-up before the work, the check after it."""

from dataclasses import replace

from agent_box.core.agents.base import Command
from agent_box_protocol.objects import Check, EventBody, Stage

from ...events.progress import clip
from ...process.pipes import Pipe
from ...store import records
from ..live_worker import LiveWorker, Result
from ..request import WorkerRequest
from ..sandboxes import PlannedSandbox, plan_sandbox
from .agent import AgentStep
from .base import SandboxStep, Step

OUTPUT_BYTES = 8000
SETUP_ERROR_LINES = 15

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

    def __init__(self, command: str, stage: Stage) -> None:
        self.command = command
        self.stage = stage
        self._tail = b""
        self._is_cut = False

    def plan(self, request: WorkerRequest) -> PlannedSandbox:
        return plan_sandbox(request, Command(["/bin/sh", "-c", self.command]), profile=None)

    def stage_notice(self, stage: Stage) -> EventBody:
        notice = super().stage_notice(stage)
        notice["text"] += f": {clip(self.command)}"
        return notice

    async def read_stdout(self, pipe: Pipe) -> None:
        reporter = self.reporter
        while data := await pipe.read():
            self._is_cut = self._is_cut or len(self._tail) + len(data) > OUTPUT_BYTES
            self._tail = (self._tail + data)[-OUTPUT_BYTES:]
            # As stderr, so that a plain command's stdout holds nothing but its own.
            reporter.emit_output("stderr", data)
            await reporter.make_room()

    read_stderr = read_stdout

    @property
    def output(self) -> str:
        """The end of what it printed, from the start of a line if there is one."""
        text = self._tail.decode(errors="replace").replace("\0", "\ufffd")
        return (text.partition("\n")[2] or text) if self._is_cut else text


class SetupStep(ProjectCommandStep):
    def __init__(self, command: str) -> None:
        super().__init__(command, {"name": "setup", "attempt": 1, "attempts": 1})

    def judge(self, exit_code: int, *, killed: bool) -> Result:
        if killed or not exit_code:
            return Result(exit_code=exit_code if killed else None)
        said = "\n".join(self.output.splitlines()[-SETUP_ERROR_LINES:])[-2000:]
        error = f"The set-up failed with exit code {exit_code}, so nothing else was started."
        return Result(failed=True, error=f"{error}\n{said}".rstrip())


class CheckStep(ProjectCommandStep):
    def __init__(self, command: str, attempt: int, attempts: int) -> None:
        super().__init__(command, {"name": "check", "attempt": attempt, "attempts": attempts})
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
        text = f"The check failed with exit code {exit_code}" if exit_code else "The check passed"
        text += f" after {self._attempt} tries." if self._attempt > 1 else "."
        self.reporter.emit({"kind": "notice", "code": "check", "text": text})
        return replace(result, failed=True, error=text) if exit_code else result

    def following(self, worker: LiveWorker, rest: list[Step]) -> list[Step]:
        if self._verdict["passed"] is not False or self._attempt == self._attempts:
            return super().following(worker, rest)
        if worker.memo is None:
            worker.warn("The agent named no conversation, so the failed check could not go back.")
            return []
        prompt = RETRY_PROMPT.format_map({**self._verdict, "output": self.output or "(none)"})
        again = AgentStep(prompt, worker.memo)
        again.stage = {"name": "agent", "attempt": self._attempt + 1, "attempts": self._attempts}
        return [again, CheckStep(self.command, self._attempt + 1, self._attempts), *rest]


def not_run(command: str) -> Check:
    return {"command": command, "exit_code": None, "passed": None, "output": None, "attempts": 0}
