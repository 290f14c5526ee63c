"""Runs a program whose sandbox stays alive afterwards, if the program left processes running."""

from collections.abc import Callable
from contextlib import AsyncExitStack

import anyio

from agent_box.core.proxy.listening import processes_inside

from ..common.shell import read_script
from .pipes import Pipe
from .sandboxed import Program

LASTING = read_script(__file__, "lasting.sh")
TAIL_BYTES = 2000


class Lasting(Program):
    """To `program`, the run has ended when its command has, whatever that left behind.

    `keeps` is asked then, if processes are left. If it says no, they are killed as usual.
    Otherwise `kept` is set, once the program has had all of its output.
    """

    script = LASTING
    uses_stdin = True
    init_pid: int

    def __init__(self, program: Program, keeps: Callable[[], bool], kept: anyio.Event) -> None:
        self.is_kept = False
        self.later_output = b""  # the end of what the processes that were left have printed
        self._program, self._keeps, self._kept = program, keeps, kept
        self._succeeded = anyio.Event()

    def processes(self) -> list[str]:
        """The folders in /proc of what the command has left. The oldest of all is our shell."""
        return processes_inside(self.init_pid)[1:]

    async def while_building(self, pid: int) -> None:
        await self._program.while_building(pid)

    async def at_gate(self, init_pid: int, companions: AsyncExitStack) -> None:
        self.init_pid = init_pid
        await self._program.at_gate(init_pid, companions)

    def started(self) -> None:
        self._program.started()

    async def read_stdout(self, pipe: Pipe) -> None:
        self._stdout = pipe
        await self._program.read_stdout(pipe)
        if self.is_kept:
            self._program.ended(0, killed=False)
            self._kept.set()
            pipe.go_on()
            while data := await pipe.read():  # A server must never block on its output.
                self.later_output = (self.later_output + data)[-TAIL_BYTES:]

    async def read_stderr(self, pipe: Pipe) -> None:
        while data := await pipe.read():
            if b"\0" in data:
                self._succeeded.set()

    async def drive(self, stdin: Pipe) -> None:
        await self._succeeded.wait()
        if self.processes() and self._keeps():
            self.is_kept = True
            self._program.tree_gone()
            self._stdout.end_here()
        else:
            stdin.close()
        await anyio.sleep_forever()

    def tree_gone(self) -> None:
        if not self.is_kept:
            self._program.tree_gone()

    def ended(self, exit_code: int, *, killed: bool) -> None:
        if not self.is_kept:
            self._program.ended(exit_code, killed=killed)
