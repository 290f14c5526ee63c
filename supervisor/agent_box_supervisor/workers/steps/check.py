"""The check: its run in the task's copy, and the second run that tells `passed` from `altered`."""

from dataclasses import replace

from agent_box.text.messages import check, running
from agent_box.text.messages.common import some_of
from agent_box_protocol.objects import Check, Stage, Verdict

from ...requests import WorkerRequest
from ...store import records
from ...store.rows import stored_check
from ...workspace.logged import LoggedWorkspace
from ...workspace.second_run import SecondRun, prepare_check
from ..live_worker import LiveWorker, Result
from .agent import AgentStep
from .base import Step
from .in_throwaway import TrialStep, in_throwaway, set_up_throwaway
from .project_command import OUTPUT_BYTES, ProjectCommandStep

MAX_ALTERED = 100

RETRY_PROMPT = """\
The project's check failed with exit code {exit_code}. The check is this command:

{command}

The end of its output:

{output}

Find the cause and fix it. The same check runs again when you finish."""


class CheckStep(ProjectCommandStep):
    stage_name = running.CHECK_STAGE

    def __init__(
        self,
        request: WorkerRequest,
        command: str,
        attempt: int,
        attempts: int,
        *,
        gives_pass: bool = True,
    ) -> None:
        """Without `gives_pass`, whoever runs it decides between `passed` and `altered`."""
        super().__init__(
            request, command, {"name": "check", "attempt": attempt, "attempts": attempts}
        )
        self._attempt, self._attempts = attempt, attempts
        self._gives_pass = gives_pass
        self._verdict = not_run(command)
        self._second_run: SecondRun | None = None

    def declare(self, worker: LiveWorker) -> None:
        worker.findings.facts["check"] = not_run(self.command)

    async def run(self, worker: LiveWorker) -> None:
        workspace, patterns = self.request.workspace, self.request.settings.get("tests", ())
        if isinstance(workspace, LoggedWorkspace):
            await worker.enter("side_effects", workspace)
            has_servers = workspace.files_of_servers is not None
            self._second_run = await workspace.with_copy(
                worker.scripts,
                lambda copy: prepare_check(
                    copy, self.command, workspace.inside_path, patterns, has_servers=has_servers
                ),
            )
        await super().run(worker)
        if self._attempt < self._attempts and self._verdict["passed"] is False:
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
        self._verdict["exit_code"] = exit_code
        if exit_code:
            return replace(
                result, failed=True, error=give_verdict(self.worker, self._verdict, "failed")
            )
        if self._gives_pass and not self._second_run:
            give_verdict(self.worker, self._verdict, "passed")
        return result

    def following(self, worker: LiveWorker, rest: list[Step]) -> list[Step]:
        if self._second_run and not worker.result.failed:
            assert self.stage
            return [SecondRunStep(self.request, self._verdict, self._second_run, self.stage), *rest]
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


class SecondRunStep(Step):
    """Runs a check that has passed again, on what would be applied and with the tests as they were.

    A failure here can come of honest work, so it is not retried and the worker stays `done`.
    """

    def __init__(self, request: WorkerRequest, run: Check, plan: SecondRun, stage: Stage) -> None:
        super().__init__(request)
        self._run, self._plan, self._stage = run, plan, stage

    async def run(self, worker: LiveWorker) -> None:
        plan, run = self._plan, self._run
        assert worker.reporter
        text = check.CHECK_RUNS_AGAIN(files=some_of(plan.suspects, 3))
        worker.reporter.emit({"kind": "notice", "code": "check", "text": text})
        async with in_throwaway(worker, plan.tree) as request:
            troubles = await set_up_throwaway(worker, request, plan.base, plan.tree)
            trial = TrialStep(request, run["command"], self._stage, running.SECOND_RUN_STAGE)
            await trial.run(worker)
        if trial.exit_code:
            run["altered"] = plan.suspects[:MAX_ALTERED]
            run["original_output"] = troubles[-OUTPUT_BYTES // 2 :] + trial.output
        give_verdict(worker, run, "altered" if trial.exit_code else "passed")
        self.finished = True


def give_verdict(worker: LiveWorker, run: Check, verdict: Verdict) -> str:
    """Make the verdict final, and tell whoever watches. Returns what they are told."""
    run["verdict"], run["passed"] = verdict, verdict == "passed"
    exit_code, tries = run["exit_code"], run["attempts"]
    if verdict == "altered":
        text = check.CHECK_IS_ALTERED(files=some_of(run["altered"], 3))
    elif verdict == "passed":
        text = check.CHECK_PASSED_AFTER_TRIES(tries=tries) if tries > 1 else check.CHECK_PASSED()
    elif tries > 1:
        text = check.CHECK_FAILED_AFTER_TRIES(exit_code=exit_code, tries=tries)
    else:
        text = check.CHECK_FAILED(exit_code=exit_code)
    assert worker.reporter
    worker.reporter.emit({"kind": "notice", "code": "check", "text": text})
    return text


def not_run(command: str) -> Check:
    return stored_check({"command": command})
