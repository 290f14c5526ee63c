"""One worker's life, from its number to its answered wait. One task owns all of it.

    numbered   its row is committed, so nothing can run unrecorded
    started    its sandbox stands, its pid is committed, and the gate is open
    ended      the kernel says that no process is left, and the ending is committed
    finished   what it left is known, its wait is answered, and its log is closed

Each of these events is set in the end, whatever goes wrong.
"""

import os
import shutil
from collections.abc import Callable
from contextlib import AsyncExitStack, ExitStack, closing, suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import anyio

from agent_box import database
from agent_box.agents.base import Conversation, Outcome
from agent_box.home import storage_error
from agent_box.task_view import duration
from agent_box_protocol.errors import BoxError
from agent_box_protocol.objects import Worker
from agent_box_protocol.states import advance

from . import changes, records, worktree
from .boxes import Box, build_box
from .context import Context, in_thread
from .errand import Errands
from .event_log import EventLog, ended_event
from .failures import as_box_error
from .fit import fit_text
from .journal import log
from .orders import Order
from .process_tree import KILLED, Child
from .progress import clip
from .reporter import Reporter
from .talk import Talk, copy_output

ERROR_CHARS = 4000


@dataclass(frozen=True)
class Stop:
    """Why a worker is being killed. With no `cause`, the agent's own result decides its state."""

    cause: str | None
    by: str | None = None
    error: str | None = None


class Run:
    def __init__(self, context: Context, order: Order) -> None:
        self._context = context
        self.order = order
        self.worker = _new_worker(order)
        self.reporter: Reporter | None = None
        self.refusal: BoxError | None = None  # why it never started
        self.stopped: Stop | None = None  # the stop that ended it, if one did
        self.recorded = True
        self.closes_task = True  # if it is a command, and is cancelled
        self.numbered, self.started = anyio.Event(), anyio.Event()
        self.ended, self.finished = anyio.Event(), anyio.Event()
        self._stop: Stop | None = None
        self._preparing, self._running = anyio.CancelScope(), anyio.CancelScope()
        self._began = anyio.current_time()
        self._before: changes.Snapshot | None = None

    @property
    def id(self) -> int:
        return self.worker["id"]

    def stop(self, stop: Stop) -> None:
        """Have the tree killed. Every stop comes through here, and the first one counts."""
        self._stop = self._stop or stop
        self._preparing.cancel()
        self._running.cancel()

    def view(self) -> Worker:
        worker = self.worker.copy()
        if worker["state"] == "running":
            now = anyio.current_time()
            silent = round(
                (now - (self.reporter.heard_at if self.reporter else self._began)) * 1000
            )
            worker["elapsed_ms"] = round((now - self._began) * 1000)
            worker["silent_ms"] = silent
            worker["quiet"] = silent >= self.order.config.quiet_after_ms
            if self.reporter:
                worker["progress"] = self.reporter.live_progress()
        return worker

    def warn(self, text: str) -> None:
        self.worker["warnings"] = [*self.worker["warnings"], clip(text, ERROR_CHARS)][:50]
        if self.started.is_set() and self.reporter:
            self.reporter.emit({"kind": "notice", "code": "warning", "text": text})

    async def live(self) -> None:
        """Never raises, and is never cancelled: ask it to `stop`."""
        with anyio.CancelScope(shield=True), ExitStack() as held:
            box = None
            try:
                with self._preparing:
                    box = await self._prepare(held)
                if box:
                    await self._supervise(box)
                elif self.reporter:
                    self.stopped = self._stop
                    await self._end(None, Outcome(None))
                else:
                    raise BoxError("conflict", "The worker was stopped before it could start.")
            except Exception as error:
                await self._fail(error)
            if not self.refusal:
                await self._finish(box)
        for event in (self.numbered, self.started, self.ended, self.finished):
            event.set()

    async def record(self) -> None:
        """Write the ending again, after the disk refused it."""
        await self._context.store.write(records.end, self.worker, self.stopped and self.stopped.by)
        await self._context.store.write(records.answer, self.worker)
        self.recorded = True

    async def _prepare(self, held: ExitStack) -> Box:
        order, setup = self.order, self.order.setup
        if not (order.scratch or order.worktree):
            box = await self._build(held)  # first, so that a refused request uses no number
            await self._number(held)
            return box
        errands = Errands(self._context, order.params.get("client_env", {}))
        source = await worktree.inspect(setup["cwd"], errands) if order.worktree else None
        await self._number(held)
        work = self._context.home.worker(self.id, "work")
        if source:
            setup["cwd"] = await worktree.clone(source, work, errands)
            setup["repository"] = source.top
            for warning in source.warnings:
                self.warn(warning)
        else:
            os.mkdir(work)
            setup["cwd"] = work
        setup["own_cwd"] = True
        self.worker["cwd"] = setup["cwd"]
        return await self._build(held)

    async def _build(self, held: ExitStack) -> Box:
        box = await in_thread(partial(build_box, self.order))
        held.enter_context(closing(box.sandbox))
        for warning in box.warnings:
            self.warn(warning)
        self._context.store.hold_reserve()
        self.worker["limits"] = box.sandbox.limits
        return box

    async def _number(self, held: ExitStack) -> None:
        order, worker = self.order, self.worker
        worker["id"] = await self._context.store.write(
            records.begin,
            worker,
            mode=database.CONTINUED if order.task else database.NEW_CONVERSATION,
            setup=order.setup,
            key=order.params.get("key"),
            by=order.params.get("by"),
        )
        worker["task"] = order.task or self.id
        self.numbered.set()
        events = held.enter_context(
            closing(EventLog(order.home, self.id, order.config.max_log_bytes))
        )
        self.reporter = Reporter(events, self._on_event, is_agent=order.argv is None)
        self._context.feed.task_changed(worker["task"])

    async def _supervise(self, box: Box) -> None:
        reporter, context = self.reporter, self._context
        assert reporter
        async with AsyncExitStack() as stack:
            child = await stack.enter_async_context(
                context.spawner.spawn(
                    box.sandbox, box.spec.env["HOME"], stdin=bool(box.conversation)
                )
            )
            # bwrap takes some milliseconds to build the sandbox, so these two cost nothing.
            self.worker["pid"] = child.pid
            await context.store.write(records.started, self.worker, self.order.setup)
            with anyio.CancelScope() as self._preparing:
                if not self._stop:
                    self._before = await in_thread(self._scan)
            init = await child.at_gate()
            box.sandbox.admit(init)
            self.worker["limits"] = box.sandbox.limits
            if box.spec.net == "allow":
                from .gateway import gateway

                def blocked(text: str) -> None:
                    reporter.emit({"kind": "notice", "code": "blocked_host", "text": text})

                await stack.enter_async_context(
                    gateway(init, box.spec.allow_hosts, box.spec.env, blocked)
                )
            exit_code = await self._run(child, box.conversation, reporter)
        await self._end(exit_code, self._outcome(box, exit_code, reporter.stderr_tail))

    async def _run(
        self, child: Child, conversation: Conversation | None, reporter: Reporter
    ) -> int:
        """Open the gate, and return the exit status once the tree is gone and its pipes are read."""
        if not self._stop:
            await child.open_gate()
        self._began = anyio.current_time()
        reporter.emit({"kind": "started", "pid": child.pid})
        for text in self.worker["warnings"]:
            reporter.emit({"kind": "notice", "code": "warning", "text": text})
        self.started.set()
        self._context.feed.task_changed(self.worker["task"])
        log.info("started", worker=self.id, pid=child.pid, agent=self.worker["agent_type"])

        talk = conversation and Talk(conversation, reporter)
        async with anyio.create_task_group() as readers:
            if talk:
                readers.start_soon(talk.listen, child.stdout, self._remember)
                readers.start_soon(talk.overhear, child.stderr)
            else:
                readers.start_soon(copy_output, child.stderr, "stderr", reporter)
                readers.start_soon(copy_output, child.stdout, "stdout", reporter)
            with self._running, anyio.move_on_after(self.order.timeout_ms / 1000) as limit:
                await (self._converse(child, talk) if talk else child.exited())
            if limit.cancelled_caught:
                error = f"It reached its time limit of {duration(self.order.timeout_ms)}."
                self.stop(Stop("time_limit", "time limit", error))
            stop = None if child.has_exited() else self._stop
            await child.kill()
            reporter.log.stop_waiting()
        exit_code = child.reap()
        self.stopped = stop if exit_code == KILLED else None  # else it ended by itself first
        return exit_code

    async def _converse(self, child: Child, talk: Talk) -> None:
        async def dismiss() -> None:
            await talk.lingers()
            self.stop(Stop(None))

        async with anyio.create_task_group() as helpers:
            helpers.start_soon(talk.speak, child.stdin)
            helpers.start_soon(dismiss)
            await child.exited()
            helpers.cancel_scope.cancel()

    def _outcome(self, box: Box, exit_code: int, stderr: str) -> Outcome:
        assert self.reporter
        if box.conversation:
            outcome = box.conversation.outcome(None if self.stopped else exit_code, stderr)
        else:
            outcome = Outcome(None, f"The command exited with {exit_code}." if exit_code else None)
        if self.reporter.log.failure:
            return replace(outcome, error=self._disk_error())
        if not self.stopped and (limit := box.sandbox.limit_hit(exit_code, stderr)):
            if outcome.error:
                return replace(outcome, error=limit)
            self.warn(limit)
        return outcome

    async def _end(self, exit_code: int | None, outcome: Outcome) -> None:
        worker, stop = self.worker, self.stopped
        if stop and stop.cause:
            cause, error = stop.cause, stop.error
        else:
            cause, error = "failed" if outcome.error else "succeeded", outcome.error
        ending = worker.copy()
        ending["state"] = advance(worker["state"], cause)
        ending["exit_code"] = exit_code
        ending["error"] = error and clip(fit_text(error), ERROR_CHARS)
        ending["report"] = outcome.report and fit_text(outcome.report)
        ending["elapsed_ms"] = round((anyio.current_time() - self._began) * 1000)
        ending["exited_at"] = max(database.timestamp(), worker["launched_at"])
        if self.reporter:
            ending["progress"] = self.reporter.tracker.progress.copy()
        await self._write(records.end, ending, stop and stop.by, self.closes_task)
        self.worker = ending
        self.started.set()
        self.ended.set()
        self._context.feed.task_changed(worker["task"])

    async def _finish(self, box: Box | None) -> None:
        before, self._before = self._before, None

        def look() -> tuple[Any, list[str]]:
            after = None if before is None else self._scan()
            files = None if before is None or after is None else changes.compare(before, after)
            return files, box.sandbox.planted() if box else []

        try:
            with anyio.move_on_after(self.order.config.scan_max_ms / 1000 * 3):
                self.worker["files"], planted = await in_thread(look)
                for warning in planted:
                    self.warn(warning)
        except Exception:
            log.exception("could not see what was left", worker=self.id)
        await self._write(records.answer, self.worker)
        if self.reporter:
            self.reporter.log.append(ended_event(self.worker))

    async def _fail(self, error: BaseException) -> None:
        error = as_box_error(error, self.order.home)
        if self.started.is_set():
            return await self._end(None, Outcome(None, error.message))
        self.refusal = error
        if self.numbered.is_set():
            with suppress(BoxError):
                await self._context.store.write(records.forget, self.worker)
            folder = self._context.home.worker(self.id)
            await in_thread(partial(shutil.rmtree, folder, ignore_errors=True))
        return None

    async def _write(self, query: Callable[..., None], *args: object) -> None:
        try:
            await self._context.store.write(query, *args)
        except BoxError as error:
            self.recorded = False
            log.error("not recorded", worker=self.id, reason=error.message)

    async def _remember(self, memo: dict[str, Any]) -> None:
        await self._write(records.remember, self.id, memo)

    def _scan(self) -> changes.Snapshot | None:
        order = self.order
        return changes.snapshot(
            order.setup["cwd"], skip=order.home.root, max_ms=order.config.scan_max_ms
        )

    def _on_event(self) -> None:
        assert self.reporter
        if self.reporter.log.failure and not self._stop:
            self.stop(Stop("failed", error=self._disk_error()))
        self._context.feed.progressed()

    def _disk_error(self) -> str:
        assert self.reporter
        assert self.reporter.log.failure
        return storage_error(self.reporter.log.path, self.reporter.log.failure).message


def _new_worker(order: Order) -> Worker:
    worker = records.blank_worker(
        {
            "id": 0,
            "profile": order.setup["profile"] or "default",
            "agent_type": order.agent_type,
            "cwd": None if order.scratch or order.worktree else order.setup["cwd"],
            "mode": None,
            "pid": None,
            "launched_at": database.timestamp(),
            "exited_at": None,
            "exit_code": None,
        }
    )
    return {**worker, "task": order.task, "title": order.title, "timeout_ms": order.timeout_ms}
