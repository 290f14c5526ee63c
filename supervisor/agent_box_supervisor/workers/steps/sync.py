"""`continue --sync`: the user's newer commits come into the clone before the agent goes on."""

from agent_box.text.messages import common, follow_up
from agent_box_protocol.errors import BoxError

from ...common.threads import in_thread
from ...requests import WorkerRequest
from ...requests.project_file import ProjectFileMonitor
from ...workspace.cloning import ClonedFolder
from ...workspace.reading import as_text
from ..live_worker import LiveWorker
from .agent import AgentStep
from .base import Step

MAX_NAMED = 20


def wants_sync(request: WorkerRequest) -> bool:
    """Blocks. If a stop interrupted an earlier sync, the next follow-up finishes it unasked."""
    clone = request.workspace
    unfinished = isinstance(clone, ClonedFolder) and not request.argv and clone.sync_was_cut_short
    return unfinished or request.sync


class SyncStep(Step):
    def __init__(self, request: WorkerRequest, main_step: Step) -> None:
        super().__init__(request)
        self._main_step = main_step

    def check(self) -> None:
        request = self.request
        if not isinstance(request.workspace, ClonedFolder):
            raise BoxError("invalid", follow_up.SYNC_NEEDS_CLONE(task=request.task))
        if "clone" not in request.settings:
            raise BoxError("invalid", follow_up.SYNC_LACKS_START_COMMIT(task=request.task))

    async def run(self, worker: LiveWorker) -> None:
        clone = self.request.workspace
        assert isinstance(clone, ClonedFolder)
        await worker.take_number()  # so that it can be cancelled
        await worker.enter("aside")
        synced = await clone.sync(worker.scripts)
        # Start anew, because the user's commits may have changed the project file.
        worker.project_file_monitor = await in_thread(lambda: ProjectFileMonitor(clone.clone_top))
        for warning in synced.warnings:
            worker.warn(warning)
        note = f"The project's newer commits were merged in. They change {_listed(synced.paths)}."
        if synced.conflicts:
            conflicts = _listed(synced.conflicts)
            note += f" Resolve the merge conflicts first, and `git add` each file: {conflicts}."
            worker.warn(follow_up.SYNC_MET_CONFLICTS(paths=conflicts))
        # A slash command would take the note for its argument.
        if synced.paths and isinstance(self._main_step, AgentStep) and not self.request.slash:
            self._main_step.prompt += f"\n\n{note}"
        self.finished = True


def _listed(paths: list[str]) -> str:
    """The first paths and a count of the rest, for the agent's prompt and for a warning alike."""
    names = [as_text(path) for path in paths[:MAX_NAMED]]
    if len(paths) > MAX_NAMED:
        return common.SOME_OF(names=names, more=len(paths) - MAX_NAMED)
    return ", ".join(names)
