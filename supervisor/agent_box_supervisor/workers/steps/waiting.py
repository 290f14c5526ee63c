"""`--wait-for-limit`: the worker keeps its slot, with no process, until a usage limit is lifted."""

import time

import anyio

from agent_box.text.messages import quota
from agent_box_protocol.objects import Stage

from ...requests import WorkerRequest
from ..live_worker import LiveWorker, Result
from .base import Step

# Wait a little longer, because the provider's clock may be behind ours.
MARGIN_SECONDS = 2
CLOCK_CHECK_SECONDS = 30


class WaitingStep(Step):
    def __init__(self, request: WorkerRequest, until: float) -> None:
        super().__init__(request)
        self._until = until

    async def run(self, worker: LiveWorker) -> None:
        assert worker.reporter
        worker.result = Result(report=worker.result.report)
        await worker.enter("side_effects", self.request.workspace)
        stage: Stage = {"name": "waiting", "attempt": 1, "attempts": 1}
        text = quota.WAITING_FOR_LIMIT_RESET(time=worker.clock_time(self._until))
        worker.reporter.emit({"kind": "notice", "code": "stage", "text": text, "stage": stage})
        # The monotonic clock stands still while a laptop sleeps, and the provider's does not.
        while (left := self._until + MARGIN_SECONDS - time.time()) > 0:  # noqa: ASYNC110
            await anyio.sleep(min(left, CLOCK_CHECK_SECONDS))
        worker.note_limit(None)
        self.finished = True
