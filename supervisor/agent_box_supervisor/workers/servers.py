"""The servers that a set-up leaves running, such as a database. They live until `stop`.

They stay in the set-up's sandbox, which has neither the agent's login nor its model. Each later
sandbox shares only the task's files with them, and gets their TCP ports forwarded into its own
network. Nothing leads the other way, so a check cannot reach an agent through a server.
"""

import shlex
import time
from collections.abc import Callable
from contextlib import AsyncExitStack, suppress

import anyio
import anyio.to_thread

from agent_box.core import linux
from agent_box.core.sandbox import Sandbox
from agent_box.text.messages import common
from agent_box.text.messages import servers as messages

from ..common.threads import in_thread
from ..process import server_files
from ..process.forwarding import forwarding
from ..process.lasting import Lasting
from ..process.sandboxed import Program, run_sandboxed
from ..requests import WorkerRequest
from .context import Context

MAX_DATA_PATHS = 100
MAX_NAMED = 5


def setup_to_repeat(request: WorkerRequest) -> str | None:
    """A task's set-up runs again in each later worker if it starts servers, and otherwise once."""
    return request.settings.get("setup") if "server_data" in request.settings else None


class Servers:
    def __init__(self, context: Context, warn: Callable[[str], None]) -> None:
        self._context, self._warn = context, warn
        self._setup: _Setup | None = None

    async def set_up(self, request: WorkerRequest, sandbox: Sandbox, program: Program) -> list[str]:
        """As `run_sandboxed`, but what the program leaves running lives on. Returns their names.

        Call `stop` before the sandbox is planned, and at the end however this returns.
        """
        assert not self._setup, "the servers of an earlier set-up are stopped first"
        self._setup = setup = _Setup(request, sandbox, program, self._warn)
        self._context.tasks.start_soon(setup.run, self._context)
        await setup.settled.wait()
        if setup.failure:
            raise setup.failure
        if not setup.lasting.is_kept:
            await self.stop()
            return []
        return await in_thread(setup.take_stock)

    async def connect(
        self,
        request: WorkerRequest,
        init_pid: int,
        companions: AsyncExitStack,
        on_port: Callable[[int, int], object] = lambda *_: None,
    ) -> None:
        """Bring the servers' ports into the sandbox of `init_pid`, which waits at its gate."""
        setup = self._setup
        if not (setup and setup.is_serving and setup.request.workspace is request.workspace):
            return
        companions.callback(setup.note_written)
        if request.options.get("net") != "host":
            source = setup.lasting.init_pid
            await companions.enter_async_context(
                forwarding(on_port, source=source, target=init_pid)
            )

    async def stop(self, *, has_failed: bool = False) -> None:
        """Returns once the kernel has confirmed that none is left. It cannot be cancelled."""
        if not (setup := self._setup):
            return
        self._setup, lasting = None, setup.lasting
        if has_failed and lasting.is_kept and not (setup.is_serving and lasting.processes()):
            output = lasting.later_output.decode(errors="replace").replace("\0", "\ufffd").strip()
            ended = messages.SERVERS_ENDED_EARLY()
            self._warn(common.WITH_OUTPUT(message=ended, output=output) if output else ended)
        setup.scope.cancel()
        with anyio.CancelScope(shield=True):
            await setup.gone.wait()


class _Setup:
    """One run of a set-up, in a task of its own, because it may outlast its step."""

    def __init__(
        self,
        request: WorkerRequest,
        sandbox: Sandbox,
        program: Program,
        warn: Callable[[str], None],
    ) -> None:
        self.request = request
        self.settled = anyio.Event()  # The command has ended, or could not start.
        self.gone = anyio.Event()
        self.lasting = Lasting(program, self._keeps, self.settled)
        self.scope = anyio.CancelScope(shield=True)
        self.failure: Exception | None = None
        self._sandbox, self._warn = sandbox, warn
        self._refusal: OSError | None = None
        self._began_ns = 0

    @property
    def is_serving(self) -> bool:
        return self.lasting.is_kept and not self.gone.is_set()

    async def run(self, context: Context) -> None:
        workspace = self.request.workspace
        try:
            with self.scope:
                await anyio.to_thread.run_sync(self._prepare)
                self._began_ns = time.clock_gettime_ns(linux.CLOCK_OF_FILES)
                await run_sandboxed(context.spawner, self._sandbox, self.lasting)
        except Exception as error:
            self.failure = error
        finally:
            if shared := workspace.shared_mounts:
                workspace.shared_mounts = None
                with anyio.CancelScope(shield=True):
                    await in_thread(shared.close)  # Unmounting an overlay waits for its drive.
            self.settled.set()
            self.gone.set()

    def take_stock(self) -> list[str]:
        """Note which files are the servers', and return the names of their programs. It blocks."""
        lasting, settings = self.lasting, self.request.settings
        processes = lasting.processes()
        data = server_files.data(lasting.init_pid, processes, self._began_ns, self._sandbox.is_own)
        settings.setdefault("server_data", [it for it in data if it.isprintable()][:MAX_DATA_PATHS])
        self.request.workspace.files_of_servers = set(data)
        self.note_written()
        names = []
        for process in processes:
            with suppress(OSError), open(f"{process}/comm", errors="replace") as name:
                names.append(name.read().strip())
        return list(dict.fromkeys(names))[:MAX_NAMED]

    def note_written(self) -> None:
        if self.is_serving and (files := self.request.workspace.files_of_servers) is not None:
            files.update(server_files.written(self.lasting.processes()))

    def _prepare(self) -> None:
        request = self.request
        self.lasting.script = self._removal() + self.lasting.script
        # An agent's conversations lie in its profile.
        writable = [request.profile.directory] if request.profile else []
        try:
            request.workspace.shared_mounts = self._sandbox.share(writable)
        except OSError as error:
            self._refusal = error

    def _removal(self) -> str:
        """Commands that remove what earlier servers left, or `initdb` would refuse its folder."""
        if (earlier := self.request.settings.get("server_data")) is None:
            return ""
        paths = shlex.join(filter(self._sandbox.is_own, earlier))
        sockets = "/usr/bin/find /tmp/ -maxdepth 1 -type s -delete"
        return f"{{ /bin/rm -rf -- {paths}; {sockets}; }} 2>/dev/null\n"

    def _keeps(self) -> bool:
        if self._refusal:
            self._warn(messages.SERVERS_CANNOT_STAY(reason=self._refusal))
        return not self._refusal
