"""What every step has, and what every step that runs a program does around it."""

from abc import ABC, abstractmethod
from contextlib import AsyncExitStack, closing, nullcontext
from dataclasses import replace
from functools import partial

from agent_box.core.launch.task_home import OWN_FOLDER
from agent_box.core.profiles.login_watch import watching
from agent_box.core.proxy.gateway import nothing_spent
from agent_box.core.proxy.namespace import NetworkJoiner
from agent_box.text.messages import Wording, running, servers
from agent_box_protocol.objects import EventBody, Stage

from ...common.logging import log
from ...common.threads import in_thread
from ...events.reporter import Reporter
from ...process.sandboxed import Program, run_sandboxed
from ...requests import WorkerRequest
from ...requests.sandboxes import PlannedSandbox
from ...store import records
from ..live_worker import LiveWorker, Result
from ..outside import name_what_is_outside
from ..proxy_reports import handle_proxy_report, report_spending


class Step(ABC):
    """A step reads what to do from its `request`, and adds what happened to the live worker."""

    finished = False  # It came to its own end, well or badly, and no stop cut it short.

    def __init__(self, request: WorkerRequest) -> None:
        self.request = request

    def check(self) -> None:  # noqa: B027
        """Raises `BoxError` if the step could not run, before a slot is taken. It may block."""

    def declare(self, worker: LiveWorker) -> None:  # noqa: B027
        """Add the facts that a worker with this step has from its start, even if it never runs."""

    @abstractmethod
    async def run(self, worker: LiveWorker) -> None:
        """Do the step, add to `worker.result`, and set `finished`. A stop cancels this."""

    def following(self, worker: LiveWorker, rest: list["Step"]) -> list["Step"]:
        """The steps that are left once this one has finished."""
        return [] if worker.result.failed else rest


class SandboxStep(Step, Program):
    """A step that runs one program in a sandbox of its own."""

    is_work = True  # What it writes counts among the task's changes.
    starts_servers = False  # What it leaves running lives on: see `Servers`.
    stage: Stage | None = None  # It is announced if the worker has more than one step.
    stage_name: Wording
    worker: LiveWorker
    planned: PlannedSandbox
    _joiner: NetworkJoiner | None = None

    @abstractmethod
    def plan(self) -> PlannedSandbox:
        """Blocks. Raises `BoxError` if there can be no such sandbox."""

    @abstractmethod
    def judge(self, exit_code: int, *, killed: bool) -> Result:
        """The worker's result, now that the program has ended."""

    @property
    def reporter(self) -> Reporter:
        assert self.worker.reporter, "a worker is numbered before its sandbox stands"
        return self.worker.reporter

    def check(self) -> None:
        self.planned = self.plan()

    async def run(self, worker: LiveWorker) -> None:
        self.worker = worker
        if self.starts_servers:
            await worker.servers.stop()
        needs_folder = self.starts_servers or (self.request.profile and not self.request.task)
        if needs_folder and not worker.numbered.is_set():
            await worker.take_number()  # The home and the agent's folders are made in its task's.
        if worker.numbered.is_set():
            # A folder has been made or a step has run since the check, so its plan is out of date.
            self.request.workspace.task = worker.start.task
            await in_thread(self.check)
        worker.first_sandbox = worker.first_sandbox or self.planned.sandbox
        for warning in self.planned.warnings:
            worker.warn(warning)
        if state := self.planned.state:
            await in_thread(state.make)
        with watching(state.folder) if state else nullcontext():
            if not self.starts_servers:
                await run_sandboxed(worker.context.spawner, self.planned.sandbox, self)
            elif names := await worker.servers.set_up(self.request, self.planned.sandbox, self):
                text = servers.SERVERS_STAY(names=names)
                self.reporter.emit({"kind": "notice", "code": "servers", "text": text})
        await name_what_is_outside(worker, self.planned)

    async def while_building(self, pid: int) -> None:
        worker, request = self.worker, self.request
        worker.start = replace(worker.start, pid=pid)
        if worker.numbered.is_set():
            store = worker.context.store
            await store.write_or_withdraw(records.started, worker.start, request.settings)
        else:
            await worker.take_number()
        log.info("starting", worker=worker.id, pid=pid, agent=worker.start.agent_type)
        await worker.enter("work" if self.is_work else "side_effects", request.workspace)
        if self.planned.authority and self.planned.spec.net != "host":
            self._joiner = worker.resources.enter_context(closing(NetworkJoiner()))

    async def at_gate(self, init_pid: int, companions: AsyncExitStack) -> None:
        worker, spec = self.worker, self.planned.spec
        assert worker.start.task
        if spec.own_folder_is_new:
            own_folder = self.request.home.worker(worker.start.task, OWN_FOLDER)
            self.planned.sandbox.move_own_folder(own_folder)
        if spec.gateway and spec.gateway["meters"]:
            worker.tally = worker.tally or nothing_spent()
            spec = replace(spec, gateway=spec.gateway | {"spent": worker.tally})
        if authority := self.planned.authority:
            on_report = partial(handle_proxy_report, worker)
            proxy = worker.network.for_step(init_pid, spec, authority, on_report, self._joiner)
            await companions.enter_async_context(proxy)
        await worker.servers.connect(self.request, init_pid, companions)
        if self.request.task and self.request.prompt and not worker.started.is_set():
            store, settings = worker.context.store, self.request.settings
            await store.write_or_withdraw(records.take_over, worker.start, settings)

    def started(self) -> None:
        self.worker.announce_start()
        self.reporter.begin_program()
        if self.planned.spec.gateway and self.worker.tally:
            report_spending(self.worker, self.worker.tally)
        if self.stage:
            self.reporter.emit(self.stage_notice(self.stage))

    def stage_notice(self, stage: Stage) -> EventBody:
        text = self.stage_name()
        if (attempts := stage["attempts"]) > 1:
            text = running.STAGE_WITH_ATTEMPT(
                stage=text, attempt=stage["attempt"], attempts=attempts
            )
        return {"kind": "notice", "code": "stage", "text": text, "stage": stage}

    def tree_gone(self) -> None:
        self.reporter.log.stop_waiting()

    def ended(self, exit_code: int, *, killed: bool) -> None:
        worker = self.worker
        if not worker.reporter:
            return
        worker.result = result = self.judge(exit_code, killed=killed)
        self.finished = self.finished or not killed
        if error := self.reporter.disk_error:
            result.failed, result.error = True, error
        elif not killed and (
            limit := self.planned.sandbox.limit_hit(exit_code, self.reporter.stderr_tail)
        ):
            if result.failed:
                result.error = limit
            else:
                worker.warn(limit)
