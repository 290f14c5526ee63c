"""The workers that are alive: the limit on their number, and the one way to stop them."""

import os
from contextlib import suppress

import anyio
import anyio.lowlevel

from agent_box.core.host.paths import within_any
from agent_box_protocol.errors import BoxError
from agent_box_protocol.objects import Worker

from ..store import records
from . import recording
from .context import Context
from .finish_hook import announce
from .life import live
from .live_worker import LiveWorker
from .request import WorkerRequest
from .steps import Step
from .stopping import Stop
from .wsl_keepalive import KeepAlive

CONFIRM_SECONDS = 10
NUMBERING_SECONDS = 2
RECORD_SECONDS = 2
MAX_RETRY_SECONDS = 60


class Pool:
    def __init__(self, context: Context) -> None:
        self.context = context
        self.closed = anyio.Event()
        self._workers: list[LiveWorker] = []  # until the database has all of their ending
        self._closing = False
        self._keep_alive = KeepAlive()

    def find(self, worker_id: int) -> LiveWorker | None:
        return next((worker for worker in self._workers if worker.id == worker_id > 0), None)

    def running(self) -> list[LiveWorker]:
        return [worker for worker in self._holding_slots() if worker.numbered.is_set()]

    def unrecorded(self) -> list[LiveWorker]:
        """The workers that have ended, though the database may still show them as running."""
        return [worker for worker in self._workers if worker.ending and not worker.recorded]

    def running_in(self, task: int) -> LiveWorker | None:
        return next((worker for worker in self.running() if worker.start.task == task), None)

    async def admit(self, request: WorkerRequest, steps: list[Step]) -> LiveWorker:
        """Returns once the worker is started and recorded. Raises `BoxError` if it never was."""
        return (await self.admit_all([(request, steps)]))[0]

    async def admit_all(self, jobs: list[tuple[WorkerRequest, list[Step]]]) -> list[LiveWorker]:
        """As `admit`, but the slots are taken together. If one cannot start, all are stopped."""
        config = jobs[0][0].config
        await self._record_overdue()
        if len(jobs) > config.max_running:
            message = f"That is {len(jobs)} workers, and at most {config.max_running} run at once."
            raise BoxError("invalid", f"{message} None was started. Name fewer profiles.")
        too_few = f"{len(jobs)} workers do not fit beside {{names}}, so none was started."
        await self._await_slot(config.max_running - len(jobs) + 1, too_few if jobs[1:] else None)
        # No await from the count to here, or racing requests would share a slot.
        self.context.config = config
        workers = [self._take_slot(request, steps) for request, steps in jobs]
        for worker in workers:
            await worker.started.wait()
        if refusal := next((worker.refusal for worker in workers if worker.refusal), None):
            for worker in workers:
                if not worker.refusal:
                    why = "A worker that was to start together with it could not."
                    await self.stop(worker, Stop("cancel", "agent-box", why))
            raise refusal
        return workers

    def _take_slot(self, request: WorkerRequest, steps: list[Step]) -> LiveWorker:
        worker = LiveWorker(self.context, request)
        self._warn_of_sharing(worker)
        self._keep_alive.set(True)
        self._workers.append(worker)
        self.context.tasks.start_soon(self._own, worker, steps)
        return worker

    async def stop(self, worker: LiveWorker, stop: Stop) -> bool:
        """Whether `stop` is what ended it. Either way, no process of the worker is left.

        Raises `BoxError` (`sandbox`) if the kernel has not confirmed that in time.
        """
        worker.stopper.request(stop)
        with anyio.move_on_after(CONFIRM_SECONDS):
            await worker.ended.wait()
            return worker.stopped is stop
        raise unconfirmed(worker.id)

    async def close(self, cause: str, *, by: str, if_idle: bool = False) -> list[int]:
        """Stop every worker and refuse new ones. Returns those that this call stopped."""
        if if_idle:
            await self._await_slot(1, "A shutdown would stop {names}.", to_close=True)
        with suppress(OSError):
            os.close(os.open(self.context.home.shutdown_mark, os.O_CREAT | os.O_WRONLY, 0o600))
        error = None if cause == "cancel" else "The supervisor was told to exit, and killed it."
        workers = self.stop_all(stop := Stop(cause, by, error))
        with anyio.move_on_after(CONFIRM_SECONDS * 2):
            for worker in workers:
                await worker.finished.wait()
        await self._record_overdue()
        self.closed.set()
        return [worker.id for worker in workers if worker.stopped is stop and worker.ended.is_set()]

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
        return [worker for worker in self._workers if not worker.ended.is_set()]

    async def _await_slot(
        self, most: int, refusal: str | None = None, *, to_close: bool = False
    ) -> None:
        """Waits only for starting workers to get the numbers that a refusal names."""
        with anyio.move_on_after(NUMBERING_SECONDS):
            while len(workers := self._holding_slots()) >= most:
                if not (unnamed := [worker for worker in workers if not worker.numbered.is_set()]):
                    break
                await unnamed[0].numbered.wait()
        if self._closing and not to_close:
            raise BoxError("conflict", "The supervisor is shutting down. Try again in a moment.")
        if len(self._holding_slots()) >= most:
            raise _busy([worker.view() for worker in self.running()], most, refusal)

    async def _own(self, worker: LiveWorker, steps: list[Step]) -> None:
        await live(worker, steps)
        self._release(worker)
        self._keep_alive.set(bool(self._holding_slots()))
        if not worker.refusal:
            await anyio.lowlevel.cancel_shielded_checkpoint()  # Whoever waits hears first.
            announce(self.context.tasks, worker.request.config, worker.view())
        pause = 1
        while not worker.recorded:
            await recording.write_again(worker)
            self._release(worker)
            await anyio.sleep(0 if worker.recorded else pause)
            pause = min(pause * 2, MAX_RETRY_SECONDS)

    def _release(self, worker: LiveWorker) -> None:
        """From here on the database speaks for a finished worker, if it has all of it."""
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
        if not (folder := new.start.cwd):
            return
        for worker in self._holding_slots():
            theirs = worker.start.cwd
            if theirs and (within_any(folder, [theirs]) or within_any(theirs, [folder])):
                new.neighbours.append(worker)
                worker.neighbours.append(new)
                who = f"Worker #{worker.id}" if worker.id else "Another worker"
                new.warn(
                    f"{who} is also working in {theirs}. They may overwrite each other, and each "
                    "one's list of files will hold the other's. --worktree keeps them apart."
                )


def unconfirmed(worker_id: int) -> BoxError:
    return BoxError(
        "sandbox",
        f"Worker #{worker_id} is being killed, but its end is not confirmed after "
        f"{CONFIRM_SECONDS} s. A process may be stuck on a drive that does not answer. "
        f"`agent-box wait {worker_id}` returns when it has ended.",
    )


def _busy(workers: list[Worker], most: int, refusal: str | None) -> BoxError:
    ids = [worker["id"] for worker in workers]
    names = " and ".join(f"#{w['id']} ({w['agent_type']})" for w in workers) or "a starting worker"
    cause = refusal or f"At the limit of {most} running at once: {{names}}. There is no queue."
    way_out = "Try again in a moment."
    if ids:
        way_out = f"Use `agent-box wait {ids[0]}` or `agent-box cancel {ids[0]}`, then try again."
    return BoxError("busy", f"{cause.format(names=names)} {way_out}", running=ids)
