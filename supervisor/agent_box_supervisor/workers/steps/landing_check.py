"""The check of a landing, which runs on the very tree that is to be committed."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace

from agent_box.text.messages import check as messages
from agent_box.text.messages import running
from agent_box.text.messages.common import WITH_OUTPUT, some_of
from agent_box_protocol.objects import Check, Stage

from ...changes.check_files.originals import Originals
from ...changes.entries import file_of
from ...changes.landing.drafts import Draft
from ...changes.landing.git_trees import differences, top_repository, tree_with
from ...changes.log import Tree
from ...changes.verdicts import record_verdict
from ...common.paths import as_text
from ...requests import WorkerRequest
from ...workspace.copying.task_copy import TaskCopy
from ...workspace.logged import LoggedWorkspace
from ...workspace.second_run import cwd_in
from ..landing.copies import copy_with
from ..live_worker import LiveWorker
from .check import MAX_ALTERED, CheckStep, give_verdict
from .in_throwaway import TrialStep, set_up_throwaway
from .project_command import SETUP_ERROR_CHARS, SETUP_ERROR_LINES


class LandingCheck:
    def __init__(self, worker: LiveWorker, workspace: LoggedWorkspace, command: str) -> None:
        self._worker, self._workspace, self._command = worker, workspace, command

    async def run(self, draft: Draft) -> Check:
        """The result becomes the task's verdict."""
        worker = self._worker
        async with self._ready_copy(draft) as request:
            await CheckStep(request, self._command, 1, 1, gives_pass=False).run(worker)
        check = worker.findings.facts["check"]
        assert check, "the step has put it there"
        if check["exit_code"] == 0:
            await self._run_with_original_tests(draft, check)

        def record(copy: TaskCopy) -> None:
            record_verdict(copy.task, check)
            copy.task.save()

        await self._workspace.with_copy(worker.scripts, record)
        return check

    async def _run_with_original_tests(self, draft: Draft, check: Check) -> None:
        """Altered work may land, but landing must not turn its verdict into `passed`."""
        worker, workspace = self._worker, self._workspace

        def originals(copy: TaskCopy) -> tuple[str, list[str]]:
            task, view = copy.task, copy.task.view
            known = task.log.judgements.get(view.work)
            passed = known.check if known and known.check["passed"] and not known.left_out else {}
            if passed.get("command") == self._command:
                return "", []
            cwd, patterns = cwd_in(copy, workspace.inside_path), workspace.settings.get("tests", ())
            tree, paths = Originals(
                task, view.base, view.work, self._command, cwd, patterns
            ).restore()
            changes = task.trees.compare(view.work, tree)
            files = {path: file_of(it.new) for path, it in changes.items() if it.is_shown}
            return tree_with(task, draft.tree, files) if files else "", list(map(as_text, paths))

        tree, paths = await workspace.with_copy(worker.scripts, originals)
        if tree:
            assert worker.reporter
            text = messages.CHECK_RUNS_AGAIN(files=some_of(paths, 3))
            worker.reporter.emit({"kind": "notice", "code": "check", "text": text})
            async with self._ready_copy(replace(draft, tree=tree)) as request:
                stage: Stage = {"name": "check", "attempt": 1, "attempts": 1}
                trial = TrialStep(request, self._command, stage, running.SECOND_RUN_STAGE)
                await trial.run(worker)
            if trial.exit_code:
                check["altered"], check["original_output"] = paths[:MAX_ALTERED], trial.output
        give_verdict(worker, check, "altered" if check["altered"] else "passed")

    @asynccontextmanager
    async def _ready_copy(self, draft: Draft) -> AsyncIterator[WorkerRequest]:
        """It has had the task's set-up, and what the task or the branch has added to a manifest."""
        worker, workspace = self._worker, self._workspace

        def ends(copy: TaskCopy) -> tuple[Tree, Tree]:
            task, began = copy.task, top_repository(copy.task).head
            newer = {path: it.new for path, it in differences(task, began, draft.tree).items()}
            after = task.trees.update(task.view.base, newer)
            task.store.commit()
            return task.view.base, after

        before, after = await workspace.with_copy(worker.scripts, ends)
        async with copy_with(workspace, worker.scripts, draft) as copy:
            try:
                request = replace(worker.request, workspace=copy)
                if troubles := await set_up_throwaway(worker, request, before, after):
                    output = "\n".join(troubles.splitlines()[-SETUP_ERROR_LINES:])
                    failure = messages.SETUP_FAILS_ON_COMMIT()
                    worker.warn(WITH_OUTPUT(message=failure, output=output[-SETUP_ERROR_CHARS:]))
                yield request
            finally:
                await worker.servers.stop()
