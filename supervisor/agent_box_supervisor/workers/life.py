"""One worker's life, from its number to its answered wait. One task owns all of it.

    numbered   its row is committed, so nothing can run unrecorded
    started    its sandbox stands, its pid is committed, and the gate is open
    ended      the kernel says that no process is left, and the ending is committed
    finished   what it left is known, its wait is answered, and its log is closed

Each of these events is set in the end, whatever goes wrong.
"""

import os
from collections.abc import Callable
from contextlib import AsyncExitStack, ExitStack, closing
from dataclasses import replace
from functools import partial
from typing import Any

import anyio

from agent_box.agents import agent_for
from agent_box.agents.base import Outcome
from agent_box.history import database
from agent_box.profiles.files import remove_tree
from agent_box_protocol.errors import BoxError
from agent_box_protocol.objects import FileChange, Worker
from agent_box_protocol.states import advance

from ..common.errors import as_box_error
from ..common.logging import log
from ..common.size_limits import fit_text
from ..events.event_log import EventLog, ended_event
from ..events.progress import clip
from ..events.reporter import Reporter
from ..process.scripts import Errands
from ..store import records
from ..workspace import changes, worktree
from .context import Context, in_thread
from .request import Order
from .sandboxes import Box, build_box
from .steps import execute
from .stopping import Brake, Stop

ERROR_CHARS = 4000
MAX_WARNINGS = 50
START_ALONE_SECONDS = 30

Left = tuple[list[FileChange] | None, list[str]]  # changed files, and warnings about git metadata


class Run:
    def __init__(self, context: Context, order: Order, box: Box | None) -> None:
        """`box` is None if the worker's folder has yet to be made."""
        self._context = context
        self._box = box
        self.order = order
        self.worker = order.new_worker()
        self.brake = Brake()
        self.reporter: Reporter | None = None
        self.refusal: BoxError | None = None  # why it never started
        self.stopped: Stop | None = None  # the stop that ended it, if one did
        self.recorded = True
        self.closes_task = True  # if it is a command, and is cancelled
        self.takers = 0  # clients that are waiting to take the result
        self.taken = False
        self.numbered, self.started = anyio.Event(), anyio.Event()
        self.ended, self.finished = anyio.Event(), anyio.Event()
        self._under_way = anyio.Event()  # its agent has named its conversation, or never will
        self._began = anyio.current_time()
        self._before: changes.Snapshot | None = None

    @property
    def id(self) -> int:
        return self.worker["id"]

    def view(self) -> Worker:
        worker = self.worker.copy()
        if worker["state"] == "running":
            silent = _ms_since(self.reporter.heard_at if self.reporter else self._began)
            worker["elapsed_ms"] = _ms_since(self._began)
            worker["silent_ms"] = silent
            worker["quiet"] = silent >= self.order.config.quiet_after_ms
            if self.reporter:
                worker["progress"] = self.reporter.live_progress()
        return worker

    def warn(self, text: str) -> None:
        text = clip(fit_text(text), ERROR_CHARS)
        self.worker["warnings"] = [*self.worker["warnings"], text][:MAX_WARNINGS]
        if self.started.is_set() and self.reporter:
            self.reporter.emit({"kind": "notice", "code": "warning", "text": text})

    async def live(self) -> None:
        """Never raises, and is never cancelled: pull its brake."""
        with anyio.CancelScope(shield=True), ExitStack() as held:
            try:
                exit_code, outcome = await self._work(held)
            except Exception as error:
                failure = as_box_error(error, self.order.home)
                if self.started.is_set():
                    await self._finish(None, Outcome(None, failure.message))
                else:
                    await self._refuse(failure)
            else:
                await self._finish(exit_code, outcome)
        for event in (self.numbered, self.started, self._under_way, self.ended, self.finished):
            event.set()

    async def record(self) -> None:
        """Write the ending again, after the disk refused it. Raises `BoxError`."""
        write = self._context.store.write
        if self.refusal:
            await write(records.forget, self.worker)
        else:
            by = self.stopped.by if self.stopped else None
            await write(records.end, self.worker, by, self.closes_task)
            await write(records.answer, self.worker, self.taken)
        self.recorded = True

    async def _work(self, held: ExitStack) -> tuple[int | None, Outcome]:
        if not self._box:
            with self.brake.until_pulled():
                self._box = await self._make_folder(held)
        if self._box:
            return await self._supervise(self._box, held)
        if not self.reporter:
            raise BoxError("conflict", "The worker was stopped before it could start.")
        self.stopped = self.brake.stop
        return None, Outcome(None)

    async def _make_folder(self, held: ExitStack) -> Box:
        order, setup = self.order, self.order.setup
        errands = Errands(self._context, order.params.get("client_env", {}))
        source = await worktree.inspect(setup["cwd"], errands) if order.worktree else None
        await self._number(held)
        work = order.home.worker(self.id, "work")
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
        return await in_thread(partial(build_box, order))

    async def _number(self, held: ExitStack) -> Reporter:
        order, worker, context = self.order, self.worker, self._context
        context.store.hold_reserve()
        worker["id"] = await context.store.write(
            records.begin,
            order.home,
            worker,
            mode=database.CONTINUED if order.task else database.NEW_CONVERSATION,
            setup=order.setup,
            key=order.params.get("key"),
            by=order.params.get("by"),
        )
        worker["task"] = order.task or self.id
        self.numbered.set()
        events = EventLog(order.home, self.id, order.config.max_log_bytes)
        held.enter_context(closing(events))
        self.reporter = Reporter(events, context.feed, self.brake, is_agent=order.argv is None)
        context.feed.task_changed(worker["task"])
        return self.reporter

    async def _supervise(self, box: Box, held: ExitStack) -> tuple[int, Outcome]:
        context, worker = self._context, self.worker
        held.enter_context(closing(box.sandbox))
        worker["limits"] = box.sandbox.limits
        for warning in box.warnings:
            self.warn(warning)
        async with AsyncExitStack() as stack:
            home, talks = box.spec.env["HOME"], bool(box.conversation)
            spawning = context.spawner.spawn(box.sandbox, home, stdin=talks)
            child = await stack.enter_async_context(spawning)
            # bwrap takes some milliseconds to build the sandbox, so the record and scan are free.
            worker["pid"] = child.pid
            if reporter := self.reporter:
                await context.store.write(records.started, worker, self.order.setup)
            else:
                reporter = await self._number(held)
            log.info("starting", worker=self.id, pid=child.pid, agent=worker["agent_type"])
            with self.brake.until_pulled():
                self._before = await in_thread(self._scan)
            init = await child.at_gate()
            box.sandbox.admit(init)
            if box.spec.net == "allow":
                from ..process.proxy import gateway

                proxy = gateway(init, box.spec.allow_hosts, box.spec.env, reporter.blocked)
                await stack.enter_async_context(proxy)
            await self._await_turn()
            if self.order.task:
                await context.store.write(records.take_over, worker, self.order.setup)
            if not self.brake.stop:
                await child.open_gate()
            self._announce_start(child.pid, reporter)
            exit_code, self.stopped = await execute(
                child, box.conversation, reporter, self.brake, self.order.timeout_ms, self._remember
            )
        return exit_code, self._outcome(box, exit_code, reporter)

    async def _await_turn(self) -> None:
        context, profile = self._context, self.order.profile
        if profile and self.order.prompt and agent_for(profile.agent_type).starts_alone:
            name, turn = ("starting", profile.name), anyio.Event()
            hold = context.locks.hold_until
            context.tasks.start_soon(hold, name, turn, self._under_way, START_ALONE_SECONDS)
            with self.brake.until_pulled():
                await turn.wait()

    async def _remember(self, memo: dict[str, Any]) -> None:
        self._under_way.set()
        await self._write(records.remember, self.id, memo)

    def _announce_start(self, pid: int, reporter: Reporter) -> None:
        self._began = anyio.current_time()
        reporter.emit({"kind": "started", "pid": pid})
        for text in self.worker["warnings"]:
            reporter.emit({"kind": "notice", "code": "warning", "text": text})
        self.started.set()
        self._context.feed.task_changed(self.worker["task"])

    def _outcome(self, box: Box, exit_code: int, reporter: Reporter) -> Outcome:
        outcome, stderr = Outcome(None), reporter.stderr_tail
        if box.conversation:
            outcome = box.conversation.outcome(None if self.stopped else exit_code, stderr)
        if reporter.disk_error:
            return replace(outcome, error=reporter.disk_error)
        if not self.stopped and (limit := box.sandbox.limit_hit(exit_code, stderr)):
            if self._failed(exit_code, outcome):
                return replace(outcome, error=limit)
            self.warn(limit)
        return outcome

    def _failed(self, exit_code: int | None, outcome: Outcome) -> bool:
        """An agent's exit code may mislead. A command's is all there is to go by."""
        return bool(outcome.error or (self.order.argv and exit_code))

    async def _end(self, exit_code: int | None, outcome: Outcome) -> None:
        worker, stop = self.worker, self.stopped
        cause = "failed" if self._failed(exit_code, outcome) else "succeeded"
        error = outcome.error
        if stop and stop.cause:
            cause, error = stop.cause, stop.error
        ending = worker.copy()
        ending["state"] = advance(worker["state"], cause)
        ending["exit_code"] = exit_code
        ending["error"] = error and clip(fit_text(error), ERROR_CHARS)
        ending["report"] = outcome.report and fit_text(outcome.report)
        ending["elapsed_ms"] = _ms_since(self._began)
        ending["exited_at"] = max(database.timestamp(), worker["launched_at"])
        if self.reporter:
            ending["progress"] = self.reporter.tracker.progress.copy()
        await self._write(records.end, ending, stop and stop.by, self.closes_task)
        self.worker = ending
        self.started.set()
        self.ended.set()
        self._context.feed.task_changed(worker["task"])

    async def _finish(self, exit_code: int | None, outcome: Outcome) -> None:
        await self._end(exit_code, outcome)
        self.worker["files"], planted = await self._look()
        for warning in planted:
            self.warn(warning)
        self.taken = self.takers > 0
        await self._write(records.answer, self.worker, self.taken)
        if self.reporter:
            self.reporter.log.append(ended_event(self.worker))

    async def _look(self) -> Left:
        before, self._before = self._before, None

        def look() -> Left:
            after = None if before is None else self._scan()
            files = None if before is None or after is None else changes.compare(before, after)
            return files, self._box.sandbox.planted() if self._box else []

        try:
            with anyio.move_on_after(self.order.config.scan_max_ms / 1000 * 3):
                return await in_thread(look)
        except Exception:
            log.exception("could not see what was left", worker=self.id)
        return None, []

    async def _refuse(self, error: BoxError) -> None:
        self.refusal = error
        if self.numbered.is_set():
            log.info("not started", worker=self.id, kind=error.kind)
            try:
                await in_thread(partial(remove_tree, self.order.home.worker(self.id)))
            except Exception as failure:  # What refused the start may refuse a thread or `rm` too.
                log.warning("folder left", worker=self.id, reason=str(failure))
            await self._write(records.forget, self.worker)

    async def _write(self, query: Callable[..., None], *args: object) -> None:
        try:
            await self._context.store.write(query, *args)
        except Exception as error:
            self.recorded = False
            reason = as_box_error(error, self.order.home).message
            log.error("not recorded", worker=self.id, reason=reason)

    def _scan(self) -> changes.Snapshot | None:
        folder, max_ms = self.order.setup["cwd"], self.order.config.scan_max_ms
        return changes.snapshot(folder, skip=self.order.home.root, max_ms=max_ms)


def _ms_since(moment: float) -> int:
    return round((anyio.current_time() - moment) * 1000)
