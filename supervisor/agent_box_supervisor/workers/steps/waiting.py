"""`--wait-for-limit`: the worker keeps its slot, with no process, until a usage limit is lifted."""

import time

import anyio

from agent_box_protocol.objects import Stage

from ..live_worker import LiveWorker, Result
from .base import Step

# The provider's clock is not ours.
MARGIN_SECONDS = 2
LOOK_SECONDS = 30


class WaitingStep(Step):
    def __init__(self, until: float) -> None:
        self._until = until

    async def run(self, worker: LiveWorker) -> None:
        assert worker.reporter
        worker.result = Result(report=worker.result.report)
        await worker.enter("aside")
        stage: Stage = {"name": "waiting", "attempt": 1, "attempts": 1}
        text = f"Waiting for the usage limit to reset, at {worker.clock_time(self._until)}."
        worker.reporter.emit({"kind": "notice", "code": "stage", "text": text, "stage": stage})
        # The monotonic clock stands still while a laptop sleeps, and the provider's does not.
        while (left := self._until + MARGIN_SECONDS - time.time()) > 0:  # noqa: ASYNC110
            await anyio.sleep(min(left, LOOK_SECONDS))
        worker.note_limit(None)
        self.finished = True
