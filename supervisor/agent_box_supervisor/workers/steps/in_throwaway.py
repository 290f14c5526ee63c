"""Getting a throwaway copy ready for a check, and running commands there that judge no worker."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace

from agent_box.text.messages import Wording, running
from agent_box_protocol.objects import EventBody, Stage

from ...changes.check_files.installs import install_script
from ...changes.log import Tree
from ...common.paths import as_text
from ...events.progress import clip
from ...requests import WorkerRequest
from ...workspace.logged import LoggedWorkspace
from ...workspace.second_run import cwd_in
from ...workspace.throwaway import throwaway_copy
from ..live_worker import LiveWorker, Result
from .project_command import ProjectCommandStep, SetupStep


class TrialStep(ProjectCommandStep):
    """Whoever runs it reads `exit_code` and `output`. The worker's result stays as it is."""

    exit_code = 0

    def __init__(self, request: WorkerRequest, command: str, stage: Stage, name: Wording) -> None:
        super().__init__(request, command, stage)
        self.stage_name = name

    def judge(self, exit_code: int, *, killed: bool) -> Result:
        self.exit_code = exit_code
        return self.worker.result


class _InstallStep(TrialStep):
    def __init__(self, request: WorkerRequest, script: str, files: list[bytes]) -> None:
        stage: Stage = {"name": "setup", "attempt": 1, "attempts": 1}
        super().__init__(request, script, stage, running.SETUP_STAGE)
        self._in_short = clip(" ".join(["install", *map(as_text, files)]))

    def stage_notice(self, stage: Stage) -> EventBody:
        text = running.STAGE_WITH_COMMAND(stage=self.stage_name(), command=self._in_short)
        return super().stage_notice(stage) | {"text": text}


@asynccontextmanager
async def in_throwaway(
    worker: LiveWorker, tree: Tree, *, with_commits: bool = True
) -> AsyncIterator[WorkerRequest]:
    """The request for steps that are to run on `tree`, with nothing that would stay in the task."""
    workspace = worker.request.workspace
    assert isinstance(workspace, LoggedWorkspace)
    await worker.servers.stop()
    async with throwaway_copy(
        workspace, worker.scripts, tree, with_leftovers=False, with_commits=with_commits
    ) as copy:
        try:
            yield replace(worker.request, workspace=copy)
        finally:
            await worker.servers.stop()


async def set_up_throwaway(
    worker: LiveWorker, request: WorkerRequest, before: Tree, after: Tree
) -> str:
    """Repeat the task's set-up, and install what the manifests gained from `before` to `after`.

    `request` comes from `in_throwaway`. Neither step can fail the worker, because the
    check may well pass without them. Returns the output of those that failed.
    """
    workspace, result, troubles = worker.request.workspace, worker.result, ""
    assert isinstance(workspace, LoggedWorkspace)
    script, files = await workspace.with_copy(
        worker.scripts,
        lambda copy: install_script(copy.task, before, after, cwd_in(copy, workspace.inside_path)),
    )
    if command := request.settings.get("setup"):
        try:
            await (setup := SetupStep(request, command)).run(worker)
            troubles += setup.output if worker.result.failed else ""
        finally:
            worker.result = result
    if script:
        await (install := _InstallStep(request, script, files)).run(worker)
        troubles += install.output if install.exit_code else ""
    return troubles
