"""The workers that are alive: the limit on their number, and the one way to stop them."""

import asyncio
import os
from collections.abc import Callable
from contextlib import suppress
from functools import partial

import anyio
import anyio.lowlevel

from agent_box.core.host.paths import within_any
from agent_box.core.linux import release_free_memory
from agent_box.text.messages import pool as messages
from agent_box.text.messages.batches import ENDED_FROM_OUTSIDE
from agent_box_protocol.errors import BoxError
from agent_box_protocol.objects import Worker

from ..common.threads import in_thread
from ..requests import WorkerRequest
from ..store import records
from . import recording
from .context import Context
from .finish_hook import announce
from .life import live
from .live_worker import LiveWorker
from .steps import Step, checked_steps
from .stopping import Stop
from .wsl_keepalive import KeepAlive

CONFIRM_SECONDS = 10
# These stop a supervisor only to replace it. The user asked for no shutdown, so they leave no mark
# of one, and a client that loses its link meanwhile goes on to the next supervisor.
REPLACERS = ("service", "upgrade")
NUMBERING_SECONDS = 2
RECORD_SECONDS = 2
MAX_RETRY_SECONDS = 60
REST_SECONDS = 0.3  # This long after the last worker's end, the memory that it freed is given back.


class Pool:
    def __init__(self, context: Context) -> None:
        self.context = context
        self.closed = anyio.Event()
        self._workers: list[LiveWorker] = []  # until the database has all of their ending
        self.batch_key = os.urandom(8).hex()
        self._closing = False
        self._keep_alive = KeepAlive()
        self._resting: asyncio.TimerHandle | None = None

    def find(self, worker_id: int) -> LiveWorker | None:
        return next((worker for worker in self._workers if worker.id == worker_id > 0), None)

    def running(self) -> list[LiveWorker]:
        return [worker for worker in self._holding_slots() if worker.numbered.is_set()]

    def stored_otherwise(self) -> list[LiveWorker]:
        """The workers whose state in the database may not be the one that clients are to see."""
        return [it for it in self._workers if it.is_delivering or (it.ending and not it.recorded)]

    def running_in(self, task: int) -> LiveWorker | None:
        return next((worker for worker in self.running() if worker.start.task == task), None)

    async def admit(self, request: WorkerRequest) -> LiveWorker:
        """Returns once the worker is started and recorded. Raises `BoxError` if it never was."""
        return (await self.admit_all([request]))[0]

    async def admit_all(self, requests: list[WorkerRequest]) -> list[LiveWorker]:
        """As `admit`, but the slots are taken together. If one cannot start, all are stopped."""
        config, count = requests[0].config, len(requests)
        jobs = await in_thread(lambda: [(request, checked_steps(request)) for request in requests])
        await self._record_overdue()
        if count > config.max_running:
            message = messages.MORE_WORKERS_THAN_SLOTS(count=count, most=config.max_running)
            raise BoxError("invalid", message)
        if count > 1:
            cause = partial(messages.TOO_FEW_FREE_SLOTS, count=count)
        else:
            cause = partial(messages.AT_THE_WORKER_LIMIT, most=config.max_running)
        await self._require_fewer_than(config.max_running - count + 1, cause)
        if requests[0].batch_key not in (None, self.batch_key):
            raise BoxError("conflict", ENDED_FROM_OUTSIDE(), ends_batch=True)
        # No await from the count to here, or racing requests would share a slot.
        self.context.config = config
        workers = [self._take_slot(request, steps) for request, steps in jobs]
        for worker in workers:
            await worker.started.wait()
        if refusal := next((worker.refusal for worker in workers if worker.refusal), None):
            for worker in workers:
                if not worker.refusal:
                    stop = Stop("cancel", "agent-box", messages.OTHER_START_FAILED())
                    await self.stop(worker, stop)
            raise refusal
        return workers

    def _take_slot(self, request: WorkerRequest, steps: list[Step]) -> LiveWorker:
        worker = LiveWorker(self.context, request)
        self.context.readied.pop(request.task or 0, None)
        self._warn_of_sharing(worker)
        self._keep_alive.set(True)
        self._workers.append(worker)
        self.context.tasks.start_soon(self._run_and_record, worker, steps)
        return worker

    async def stop(self, worker: LiveWorker, stop: Stop) -> bool:
        """Whether `stop` is what ended it. Either way, no process of the worker is left.

        No apply begins after this. One that has begun cannot be stopped, so this waits for it.

        Raises `BoxError` (`sandbox`) if the kernel has not confirmed that in time.
        """
        worker.stopper.request(stop)
        with anyio.move_on_after(CONFIRM_SECONDS):
            self.context.stops_under_way += 1
            try:
                await worker.ended.wait()
            finally:
                self.context.stops_under_way -= 1
            if worker.is_delivering:
                await worker.finished.wait()
            return worker.stopped is stop
        if worker.ended.is_set():
            raise BoxError("conflict", messages.APPLY_CANNOT_BE_STOPPED(id=worker.id))
        raise unconfirmed(worker.id)

    async def close(self, cause: str, *, by: str, if_idle: bool = False) -> list[int]:
        """Stop every worker and refuse new ones. Returns those that this call stopped."""
        if if_idle:
            await self._require_fewer_than(1, messages.SHUTDOWN_WOULD_STOP_WORKERS, to_close=True)
        if by not in REPLACERS:
            with suppress(OSError):
                os.close(os.open(self.context.home.shutdown_mark, os.O_CREAT | os.O_WRONLY, 0o600))
        error = None if cause == "cancel" else messages.KILLED_AT_SUPERVISOR_EXIT()
        workers = self.stop_all(stop := Stop(cause, by, error))
        with anyio.move_on_after(CONFIRM_SECONDS * 2):
            for worker in workers:
                await worker.finished.wait()
        await self._record_overdue()
        self.closed.set()
        return [worker.id for worker in workers if worker.stopped is stop and worker.ended.is_set()]

    def end_batches(self, by: str) -> None:
        """No batch's job starts after this. One with no number yet is in no list to cancel."""
        self.batch_key = os.urandom(8).hex()
        for worker in self._holding_slots():
            if worker.request.batch_key and not worker.numbered.is_set():
                worker.stopper.request(Stop("cancel", by))
        self.context.feed.progressed()

    def stop_all(self, stop: Stop) -> list[LiveWorker]:
        """Refuse new workers, and ask each one to stop, without waiting."""
        self._closing = True
        for worker in self._workers:
            worker.stopper.request(stop)
        return self._workers.copy()

    async def note_failed_stop(self, stored: Worker, by: str, why: str) -> None:
        with suppress(BoxError):  # A full disk must not keep the answer from the client.
            write = self.context.store.write_soon
            await write(records.note, stored["task"], "stop_failed", stored["id"], by, why)
        self.context.feed.task_changed(stored["task"])

    def _holding_slots(self) -> list[LiveWorker]:
        return [worker for worker in self._workers if worker.is_running]

    async def _require_fewer_than(
        self, most: int, cause: Callable[..., str], *, to_close: bool = False
    ) -> None:
        """Raises `BoxError` if `most` workers hold slots. `cause` words that, given their `names`.

        This never waits for a slot. It only gives starting workers a moment to get their numbers,
        so that the refusal can name them.
        """
        with anyio.move_on_after(NUMBERING_SECONDS):
            while len(workers := self._holding_slots()) >= most:
                if not (unnamed := [worker for worker in workers if not worker.numbered.is_set()]):
                    break
                await unnamed[0].numbered.wait()
        if self._closing and not to_close:
            raise BoxError("conflict", messages.NO_START_DURING_SHUTDOWN(), ends_batch=True)
        if len(self._holding_slots()) >= most:
            raise _busy([worker.view() for worker in self.running()], cause)

    async def _run_and_record(self, worker: LiveWorker, steps: list[Step]) -> None:
        await live(worker, steps)
        self._release(worker)
        self._keep_alive.set(bool(self._holding_slots()))
        if not worker.refusal:
            # Let waiting clients get their answer before the hook is started.
            await anyio.lowlevel.cancel_shielded_checkpoint()
            announce(self.context.tasks, worker.request.config, worker.view())
        pause = 1
        while not worker.recorded:
            await recording.write_again(worker)
            self._release(worker)
            await anyio.sleep(0 if worker.recorded else pause)
            pause = min(pause * 2, MAX_RETRY_SECONDS)
        if self._resting:
            self._resting.cancel()
        self._resting = asyncio.get_running_loop().call_later(REST_SECONDS, release_free_memory)

    def _release(self, worker: LiveWorker) -> None:
        """Drop a finished worker from memory, once the database holds its whole record."""
        if worker.recorded and worker in self._workers:
            self._workers.remove(worker)
        self.context.feed.task_changed(worker.start.task)

    async def _record_overdue(self) -> None:
        for worker in [
            worker for worker in self._workers if worker.finished.is_set() and not worker.recorded
        ]:
            with anyio.move_on_after(RECORD_SECONDS):
                await recording.write_again(worker)
            self._release(worker)

    def _warn_of_sharing(self, new: LiveWorker) -> None:
        """Only workers in the user's own folder can get in each other's way."""
        if not (folder := new.start.cwd) or new.request.settings["workspace"] != "in_place":
            return
        for worker in self._holding_slots():
            theirs = worker.request.settings["workspace"] == "in_place" and worker.start.cwd
            if theirs and (within_any(folder, [theirs]) or within_any(theirs, [folder])):
                who = messages.ANOTHER_WORKER()
                if worker.id:
                    who = messages.NUMBERED_WORKER(id=worker.id)
                new.warn(messages.FOLDER_IS_SHARED(who=who, folder=theirs))


def unconfirmed(worker_id: int) -> BoxError:
    return BoxError("sandbox", messages.KILL_NOT_CONFIRMED(id=worker_id, seconds=CONFIRM_SECONDS))


def _busy(workers: list[Worker], cause: Callable[..., str]) -> BoxError:
    if not workers:
        message = messages.BUSY_FOR_A_MOMENT(cause=cause(names=messages.A_STARTING_WORKER()))
        return BoxError("busy", message, running=[])
    *others, last = (f"#{worker['id']} ({worker['agent_type']})" for worker in workers)
    names = messages.SEVERAL_WORKERS(others=others, last=last) if others else last
    message = messages.BUSY_UNTIL_WORKER_ENDS(cause=cause(names=names), id=workers[0]["id"])
    return BoxError("busy", message, running=[worker["id"] for worker in workers])
