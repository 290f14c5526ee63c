"""`continue --sync`: the user's newer commits come into the clone before the agent goes on."""

from agent_box_protocol.errors import BoxError

from ...common.threads import in_thread
from ...workspace.cloning import ClonedFolder
from ...workspace.reading import as_text
from .. import project_file
from ..live_worker import LiveWorker
from ..request import WorkerRequest
from .agent import AgentStep
from .base import Step

MAX_NAMED = 20


def wants_sync(request: WorkerRequest) -> bool:
    """Blocks. One that a stop cut short is finished by the agent's next turn."""
    clone = request.workspace
    unfinished = isinstance(clone, ClonedFolder) and not request.argv and clone.sync_was_cut_short
    return unfinished or bool(request.params.get("sync"))


class SyncStep(Step):
    def __init__(self, then: Step) -> None:
        self._then = then

    def check(self, request: WorkerRequest) -> None:
        if not isinstance(request.workspace, ClonedFolder):
            message = f"--sync is for a task with a private clone, and #{request.task} has none."
            raise BoxError("invalid", f"{message} Leave it out.")
        if "clone" not in request.settings:
            raise BoxError(
                "invalid",
                f"An earlier version of agent-box made the clone of task #{request.task}, and did "
                "not record its commit. Leave --sync out, or start a new task.",
            )

    async def run(self, worker: LiveWorker) -> None:
        request, clone = worker.request, worker.request.workspace
        assert isinstance(clone, ClonedFolder)
        await worker.take_number()  # so that it can be cancelled
        await worker.enter("aside")
        synced = await clone.sync(worker.scripts)
        # What the user's commits did to this file is not the worker's doing.
        worker.project_file = await in_thread(lambda: project_file.Watch(clone.clone_top))
        for warning in synced.warnings:
            worker.warn(warning)
        note = f"The project's newer commits were merged in. They change {_some(synced.paths)}."
        if synced.conflicts:
            conflicts = _some(synced.conflicts)
            note += f" Resolve the merge conflicts first, and `git add` each file: {conflicts}."
            worker.warn(f"--sync met conflicts, which the agent was asked to resolve: {conflicts}.")
        # A slash command would take the note for its argument.
        if synced.paths and isinstance(self._then, AgentStep) and not request.params.get("slash"):
            self._then.prompt += f"\n\n{note}"
        self.finished = True


def _some(paths: list[str]) -> str:
    more = f" and {len(paths) - MAX_NAMED} more" if len(paths) > MAX_NAMED else ""
    return ", ".join(map(as_text, paths[:MAX_NAMED])) + more
