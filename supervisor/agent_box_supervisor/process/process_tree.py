"""Starting a sandbox so that it cannot leak, and killing it with the kernel's confirmation.

bwrap is two processes: the outer one that we spawn, and the init of the PID namespace. Killing
the outer one proves nothing. Killing init does: it ends only after every process in its
namespace has, and its pidfd says when.

`--die-with-parent` is armed some milliseconds after the spawn, so a supervisor that dies in
between would leave the sandbox behind. Two things close that window:

- The gate. A shell inside reports that it is ready, and runs the command only when told to. If
  the supervisor is gone it reads end-of-file instead, and exits.
- The guard. Before it gets that far, init waits for a word from the outer process, for ever if
  that was killed first. Until then it is in the process group of the guard, a shell that kills
  its group when the supervisor's end of a pipe closes.

The death signal follows the spawning thread, so sandboxes are spawned on the main one only.
"""

import json
import os
import select
import signal
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from typing import Self

import anyio
import anyio.lowlevel

from agent_box.core import linux
from agent_box.core.sandbox import Sandbox, start_failure
from agent_box.text.messages import running
from agent_box_protocol.errors import BoxError

from ..common.shell import read_script
from .pipes import Pipe

GATE = read_script(__file__, "gate.sh")
GUARD = read_script(__file__, "guard.sh")
SETUP_SECONDS = 30
KILLED = 128 + signal.SIGKILL


class ProcessTree:
    """A sandbox, held by descriptors so that a reused pid can never be signalled."""

    def __init__(self, pid: int, pidfd: int) -> None:
        self.pid = pid
        self._outer = pidfd
        self._init: int | None = None

    def find_init(self) -> bool:
        """For a sandbox that we did not start. False if the process has no PID namespace below."""
        if self._init is not None:
            return True
        with suppress(OSError):
            for child in _read_proc(self.pid, f"task/{self.pid}/children").split():
                namespace_pids = _read_proc(int(child), "status").partition("NSpid:")[2]
                if namespace_pids.partition("\n")[0].split()[1:][-1:] == ["1"]:
                    return self.hold_init(int(child))
        return False

    def hold_init(self, pid: int) -> bool:
        with suppress(ProcessLookupError, FileNotFoundError), ExitStack() as undo:
            pidfd = linux.pidfd_open(pid)
            undo.callback(os.close, pidfd)
            if int(_stat(pid)[1]) == self.pid and not self.has_exited():
                undo.pop_all()
                self._init = pidfd
        return self._init is not None

    def has_exited(self) -> bool:
        poll = select.poll()
        poll.register(self._outer, select.POLLIN)
        return bool(poll.poll(0))

    async def exited(self) -> None:
        """The command has ended. What it left in the background may still run."""
        await anyio.wait_readable(self._outer)

    async def kill(self) -> None:
        """SIGKILL the whole tree, and return only when the kernel says that none of it is left."""
        if not self.find_init():
            _sigkill(self._outer)
        if self._init is not None:
            _sigkill(self._init)
            await anyio.wait_readable(self._init)
        if not self.has_exited():
            # The outer process ends by itself, with the command's status, unless it was paused.
            with suppress(ProcessLookupError):
                linux.pidfd_send_signal(self._outer, signal.SIGCONT)
            await self.exited()

    def close(self) -> None:
        os.close(self._outer)
        if self._init is not None:
            os.close(self._init)


class Child(ProcessTree):
    """A sandbox that this supervisor started. Its command waits at the gate."""

    def __init__(self, process: subprocess.Popen[bytes], status: int, pipes: list[Pipe]) -> None:
        super().__init__(process.pid, linux.pidfd_open(process.pid))
        self._process = process
        self._status = status
        self._killed = False
        self.was_running = False  # whether the command had not yet ended when it was killed
        self.stdin, self.stdout, self.stderr = pipes

    async def at_gate(self) -> int:
        """Wait until the sandbox is built and will die with us. Returns its init's pid."""
        with anyio.move_on_after(SETUP_SECONDS, shield=True):
            if await self.stdout.read(1):
                status = os.pread(self._status, 4096, 0).partition(b"\n")[0]
                init: int = json.loads(status)["child-pid"]
                if self.hold_init(init):
                    # init forks the gate before it arms its own death signal, then only sleeps.
                    with suppress(OSError):
                        while _stat(init)[0] in "RD":
                            await anyio.lowlevel.checkpoint()
                    return init
            raise start_failure((await self.stderr.read_tail(4096)).decode(errors="replace"))
        raise BoxError("sandbox", running.SANDBOX_NOT_READY(seconds=SETUP_SECONDS))

    async def open_gate(self) -> None:
        await self.stdin.write(b"\n")

    async def kill(self) -> None:
        """As for any tree, but it cannot be cancelled, and a second call does nothing."""
        if self._killed:
            return
        self._killed, self.was_running = True, not self.has_exited()
        with anyio.CancelScope(shield=True):
            await super().kill()
        # Do not wait for the end of the pipes. The command may have passed them to a process
        # outside the sandbox, as ssh does with a shared connection.
        self.stdout.end_here()
        self.stderr.end_here()

    def reap(self) -> int:
        """The command's exit status, as a shell would give it. Call after `kill`."""
        code = self._process.wait()
        return code if code >= 0 else 128 - code


class Spawner:
    """Starts sandboxes, and keeps the guard."""

    def __enter__(self) -> Self:
        self._guard = _start_guard()
        return self

    def __exit__(self, *_: object) -> None:
        self._guard.communicate()

    @contextmanager
    def spawn(self, sandbox: Sandbox, script: str) -> Iterator[Child]:
        """For `run_sandboxed` alone, which kills and reaps the child before the block ends."""
        if self._guard.poll() is not None:
            self._guard.communicate()
            self._guard = _start_guard()
        with ExitStack() as held:
            # A file, not a pipe: bwrap must not die of SIGPIPE while its init still waits for it.
            status = linux.memfd_create("status")
            held.callback(os.close, status)
            argv, inherited = sandbox.command(f"{GATE}\n{script}", status)
            with ExitStack() as lent:
                pipes, theirs = [], []
                for index in range(3):
                    read, write = os.pipe()
                    near, far = (read, write) if index else (write, read)
                    pipes.append(held.enter_context(closing(Pipe(near))))
                    theirs.append(far)
                    lent.callback(os.close, far)
                process = self._popen(argv, theirs, {status, *inherited}, sandbox.home)
            yield held.enter_context(closing(Child(process, status, pipes)))

    def _popen(
        self, argv: list[str], streams: list[int], inherited: set[int], home: str
    ) -> subprocess.Popen[bytes]:
        try:
            return subprocess.Popen(
                argv,
                stdin=streams[0],
                stdout=streams[1],
                stderr=streams[2],
                pass_fds=inherited,
                env={"HOME": home},
                process_group=self._guard.pid,
            )
        except OSError as error:
            message = running.SANDBOX_PROGRAM_NOT_STARTED(program=argv[0], reason=error.strerror)
            raise BoxError("sandbox", message) from None


def _start_guard() -> subprocess.Popen[bytes]:
    command = ["/bin/sh", "-c", GUARD, "agent-box-guard"]
    return subprocess.Popen(command, stdin=subprocess.PIPE, env={}, process_group=0)


def _sigkill(pidfd: int) -> None:
    with suppress(ProcessLookupError):
        linux.pidfd_send_signal(pidfd, signal.SIGKILL)


def _read_proc(pid: int, name: str) -> str:
    with open(f"/proc/{pid}/{name}", "rb", buffering=0) as file:
        return file.read().decode(errors="replace")


def _stat(pid: int) -> list[str]:
    """The fields after the program's name: state, parent, and so on."""
    return _read_proc(pid, "stat").rpartition(")")[2].split()
