"""The workers that are alive: the limit on their number, and the one way to stop them."""

import os
from contextlib import suppress

import anyio
import anyio.lowlevel

from agent_box.sandbox.paths import within_any
from agent_box_protocol.errors import BoxError
from agent_box_protocol.objects import Worker

from ..store import records
from .context import Context
from .finish_hook import announce
from .life import Run
from .request import Order
from .sandboxes import Box
from .stopping import Stop
from .wsl_keepalive import KeepAlive

CONFIRM_SECONDS = 10
NUMBERING_SECONDS = 2


class Pool:
    def __init__(self, context: Context) -> None:
        self.context = context
        self.closed = anyio.Event()
        self._runs: list[Run] = []  # until the database has all of their ending
        self._closing = False
        self._keep_alive = KeepAlive()

    def find(self, worker_id: int) -> Run | None:
        return next((run for run in self._runs if run.id == worker_id > 0), None)

    def running(self) -> list[Run]:
        return [run for run in self._holding_slots() if run.numbered.is_set()]

    def running_in(self, task: int) -> Run | None:
        return next((run for run in self.running() if run.worker["task"] == task), None)

    async def start(self, order: Order, box: Box | None) -> Run:
        """Returns once the worker is started and recorded. Raises `BoxError` if it never was."""
        await self._record_overdue()
        await self._await_slot(order.config.max_running)
        # No await from the count to here, or racing requests would share a slot.
        self.context.config = order.config
        run = Run(self.context, order, box)
        self._warn_of_sharing(run)
        self._keep_alive.set(True)
        self._runs.append(run)
        self.context.tasks.start_soon(self._own, run)
        await run.started.wait()
        if run.refusal:
            raise run.refusal
        return run

    async def stop(self, run: Run, stop: Stop) -> bool:
        """Whether `stop` is what ended it. Either way, no process of the worker is left.

        Raises `BoxError` (`sandbox`) if the kernel has not confirmed that in time.
        """
        run.brake.pull(stop)
        with anyio.move_on_after(CONFIRM_SECONDS):
            await run.ended.wait()
            return run.stopped is stop
        raise unconfirmed(run.id)

    async def close(self, cause: str, *, by: str, if_idle: bool = False) -> list[int]:
        """Stop every worker and refuse new ones. Returns those that this call stopped."""
        if if_idle:
            await self._await_slot(1, "A shutdown would stop {names}.")
        with suppress(OSError):
            os.close(os.open(self.context.home.shutdown_mark, os.O_CREAT | os.O_WRONLY, 0o600))
        error = None if cause == "cancel" else "The supervisor was told to exit, and killed it."
        runs = self.stop_all(stop := Stop(cause, by, error))
        with anyio.move_on_after(CONFIRM_SECONDS * 2):
            for run in runs:
                await run.finished.wait()
        await self._record_overdue()
        self.closed.set()
        return [run.id for run in runs if run.stopped is stop and run.ended.is_set()]

    def stop_all(self, stop: Stop) -> list[Run]:
        """Refuse new workers, and pull every brake without waiting."""
        self._closing = True
        for run in self._runs:
            run.brake.pull(stop)
        return self._runs.copy()

    async def note_failed_stop(self, worker: Worker, by: str, why: str) -> None:
        with suppress(BoxError):  # A full disk must not keep the answer from the client.
            write = self.context.store.write
            await write(records.note, worker["task"], "stop_failed", worker["id"], by, why)
        self.context.feed.task_changed(worker["task"])

    def _holding_slots(self) -> list[Run]:
        return [run for run in self._runs if not run.ended.is_set()]

    async def _await_slot(self, most: int, refusal: str | None = None) -> None:
        """Waits only for starting workers to get the numbers that a refusal names."""
        with anyio.move_on_after(NUMBERING_SECONDS):
            while len(runs := self._holding_slots()) >= most:
                if not (unnamed := [run for run in runs if not run.numbered.is_set()]):
                    break
                await unnamed[0].numbered.wait()
        if self._closing and not refusal:
            raise BoxError("conflict", "The supervisor is shutting down. Try again in a moment.")
        if len(self._holding_slots()) >= most:
            raise _busy([run.worker for run in self.running()], most, refusal)

    async def _own(self, run: Run) -> None:
        await run.live()
        if run.recorded:
            self._runs.remove(run)
        self._keep_alive.set(bool(self._holding_slots()))
        self.context.feed.task_changed(run.worker["task"])
        if not run.refusal:
            await anyio.lowlevel.cancel_shielded_checkpoint()  # Whoever waits hears first.
            announce(self.context.tasks, run.order.config, run.worker)

    async def _record_overdue(self) -> None:
        for run in [run for run in self._runs if run.finished.is_set() and not run.recorded]:
            with suppress(BoxError, ValueError):
                await run.record()
                self._runs.remove(run)

    def _warn_of_sharing(self, new: Run) -> None:
        if not (folder := new.worker["cwd"]):
            return
        for run in self._holding_slots():
            theirs = run.worker["cwd"]
            if theirs and (within_any(folder, [theirs]) or within_any(theirs, [folder])):
                who = f"Worker #{run.id}" if run.id else "Another worker"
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
