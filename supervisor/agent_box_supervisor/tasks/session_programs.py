"""What a shell or a preview runs in sandboxes: the task's set-up, and then its own command."""

import codecs
from contextlib import AsyncExitStack
from typing import Any

import anyio

from agent_box.core.agents.base import Command
from agent_box.core.windows import guest
from agent_box.text.messages import shell as messages
from agent_box_protocol.messages import message_at
from agent_box_protocol.objects import SessionEvent

from ..common.threads import in_thread
from ..events.progress import clip
from ..process.forwarding import forwarding
from ..process.pipes import Pipe
from ..process.sandboxed import Program, run_sandboxed
from ..process.terminal import ON_TERMINAL, hand_terminal_over
from ..requests import WorkerRequest
from ..requests.sandboxes import PlannedSandbox, plan_sandbox
from ..store.rows import Findings
from ..workers import blocked
from ..workers.network import WorkerNetwork
from ..workers.servers import setup_to_repeat
from .attended import Session


class SessionProgram(Program):
    """Its sandbox is a check's: it has the task's network and variables, and no login."""

    merges_output = True
    exit_code: int | None = None  # if it ended by itself
    planned: PlannedSandbox

    def __init__(self, session: Session, request: WorkerRequest) -> None:
        self.session, self.request = session, request
        self._network = WorkerNetwork(request, Findings())

    async def plan(self, command: Command, *, writes_all: bool = False) -> None:
        self.planned = await in_thread(
            lambda: plan_sandbox(self.request, command, profile=None, writes_all=writes_all)
        )

    async def while_building(self, pid: int) -> None:
        await self.session.note_pid(pid)

    async def at_gate(self, init_pid: int, companions: AsyncExitStack) -> None:
        spec, authority = self.planned.spec, self.planned.authority
        if authority:
            proxy = self._network.for_step(init_pid, spec, authority, self._on_report, None)
            await companions.enter_async_context(proxy)

    async def read_stdout(self, pipe: Pipe) -> None:
        decoder = codecs.getincrementaldecoder("utf-8")("replace")
        while data := await pipe.read():
            self.session.emit({"kind": "output", "text": decoder.decode(data)})

    read_stderr = read_stdout

    def ended(self, exit_code: int, *, killed: bool) -> None:
        self.exit_code = None if killed else exit_code

    def _on_report(self, report: str | dict[str, Any]) -> None:
        if isinstance(report, dict):
            report = message_at(report.get("blocked") or report.get("warning") or {}, "text") or ""
        if item := blocked.from_report(report):
            if text := self._network.note(item):
                self.session.warn(messages.ADMITTED_AT_NEXT_START(blocked=text))
        elif report:
            self.session.warn(report)


async def start_servers(session: Session, request: WorkerRequest) -> None:
    """Run the task's set-up, if it starts servers. A person can go on without them."""
    if not (command := setup_to_repeat(request)):
        return
    session.emit({"kind": "notice", "text": messages.STARTING_SERVERS(command=clip(command))})
    scripts = session.context.scripts(request.client_env)
    await request.workspace.enter("side_effects", session.id, scripts)
    program = SessionProgram(session, request)
    await program.plan(Command(["/bin/sh", "-c", command]), writes_all=True)
    await session.servers.set_up(request, program.planned.sandbox, program)
    if program.exit_code:
        session.warn(messages.SERVERS_DID_NOT_START(exit_code=program.exit_code))


class Publishing(SessionProgram):
    """The session's own command. The ports that open in its sandbox appear on the host."""

    uses_stdin = True  # Some development servers exit when their input ends.

    def __init__(self, session: Session, request: WorkerRequest) -> None:
        super().__init__(session, request)
        self._of_servers: set[int] = set()
        self._held_back: list[SessionEvent] | None = []

    async def run(self, command: Command) -> None:
        await self.plan(command)
        for warning in self.planned.warnings:
            self.session.warn(warning)
        await run_sandboxed(self.session.context.spawner, self.planned.sandbox, self)
        self.session.exit_code = self.exit_code

    async def at_gate(self, init_pid: int, companions: AsyncExitStack) -> None:
        await super().at_gate(init_pid, companions)
        taken = await in_thread(guest.windows_ports)
        await companions.enter_async_context(
            forwarding(self._on_port, source=init_pid, taken=taken)
        )
        await self.session.servers.connect(
            self.request, init_pid, companions, lambda port, _: self._of_servers.add(port)
        )

    async def drive(self, stdin: Pipe) -> None:
        await anyio.sleep_forever()

    def _on_port(self, port: int, host_port: int) -> None:
        """The first port that a client hears of is the command's own, and never a database's."""
        url = f"http://localhost:{host_port}/"
        event: SessionEvent = {"kind": "port", "url": url, "port": port, "host_port": host_port}
        event["of_setup"] = port in self._of_servers
        if self._held_back is not None and event["of_setup"]:
            self._held_back.append(event)
            return
        for each in (event, *(self._held_back or ())):
            self.session.emit(each)
        self._held_back = None


class OnTerminal(Publishing):
    """`socket` is where the client waits for the terminal."""

    script = ON_TERMINAL

    def __init__(self, session: Session, request: WorkerRequest, socket: str) -> None:
        super().__init__(session, request)
        self._socket = socket

    async def at_gate(self, init_pid: int, companions: AsyncExitStack) -> None:
        await super().at_gate(init_pid, companions)
        await hand_terminal_over(init_pid, self._socket, companions)
