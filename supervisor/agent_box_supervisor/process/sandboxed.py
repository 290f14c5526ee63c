"""The one function that runs a program in a sandbox, for workers and for our own git alike."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack, closing

import anyio
import anyio.lowlevel

from agent_box.core.sandbox import Sandbox

from .pipes import Pipe
from .process_tree import KILLED, Child, Spawner


class Program(ABC):
    """What a caller does at each stage of its program's run. The methods are in that order."""

    uses_stdin = False  # If not, the program reads /dev/null.
    merges_output = False  # Its stderr goes to its stdout, which keeps the two in order.
    script = ""  # If it is not simply to become the command, what the shell at the gate does.

    async def while_building(self, pid: int) -> None:  # noqa: B027
        """bwrap takes some milliseconds to build the sandbox, so work done here costs no time."""

    async def at_gate(self, init_pid: int, companions: AsyncExitStack) -> None:  # noqa: B027
        """The sandbox is built, and runs nothing yet. `companions` is closed when the run ends."""

    def started(self) -> None:  # noqa: B027
        """The gate is open."""

    @abstractmethod
    async def read_stdout(self, pipe: Pipe) -> None:
        """Read to the end. This is never cancelled: the pipe ends when the tree is gone."""

    @abstractmethod
    async def read_stderr(self, pipe: Pipe) -> None:
        """Read to the end. This is never cancelled: the pipe ends when the tree is gone."""

    async def drive(self, stdin: Pipe) -> None:
        """Runs for as long as a program that `uses_stdin` does. Returning kills the program."""
        raise NotImplementedError

    def tree_gone(self) -> None:  # noqa: B027
        """No process is left, and at most a pipeful of output is still to be read."""

    @abstractmethod
    def ended(self, exit_code: int, *, killed: bool) -> None:
        """Called however the run ends. `killed` is false if the program ended by itself first."""


async def run_sandboxed(spawner: Spawner, sandbox: Sandbox, program: Program) -> None:
    """Run the sandbox's command to its end. Raises `BoxError` if it could not start.

    Cancelling kills the whole tree. However this returns, the kernel has confirmed that no process
    is left, and the output is read.
    """
    script = program.script or 'exec "$@"' + _redirections(program)
    with closing(sandbox), spawner.spawn(sandbox, script) as child:
        try:
            async with AsyncExitStack() as companions:
                try:
                    await program.while_building(child.pid)
                finally:
                    # A half-built sandbox has no init yet, so its kill could not be confirmed.
                    init_pid = await child.at_gate()
                sandbox.verify_mounts(init_pid)
                await program.at_gate(init_pid, companions)
                await anyio.lowlevel.checkpoint_if_cancelled()
                await child.open_gate()
                program.started()
                await _read_until_exit(child, program)
        finally:
            await child.kill()
            exit_code = child.reap()
            program.ended(exit_code, killed=child.was_running and exit_code == KILLED)


def _redirections(program: Program) -> str:
    return ("" if program.uses_stdin else " </dev/null") + (
        " 2>&1" if program.merges_output else ""
    )


async def _read_until_exit(child: Child, program: Program) -> None:
    async with anyio.create_task_group() as readers:
        readers.start_soon(_uncancelled, program.read_stdout, child.stdout)
        readers.start_soon(_uncancelled, program.read_stderr, child.stderr)
        try:
            await (_drive(child, program) if program.uses_stdin else child.exited())
        finally:
            await child.kill()
            program.tree_gone()


async def _uncancelled(read: Callable[[Pipe], Awaitable[None]], pipe: Pipe) -> None:
    with anyio.CancelScope(shield=True):
        await read(pipe)


async def _drive(child: Child, program: Program) -> None:
    async def until_exit() -> None:
        await child.exited()
        group.cancel_scope.cancel()

    async with anyio.create_task_group() as group:
        group.start_soon(until_exit)
        await program.drive(child.stdin)
        group.cancel_scope.cancel()
