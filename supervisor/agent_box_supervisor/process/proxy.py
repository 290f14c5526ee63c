"""Owns a sandbox's proxy. No traffic passes the supervisor.

Most plain commands use no network. So the supervisor only makes the listeners, and starts the proxy
once something waits at one of them.
"""

import json
import socket
from collections.abc import AsyncIterator, Callable
from contextlib import ExitStack, asynccontextmanager, suppress
from typing import Any

import anyio
from anyio.abc import Process, TaskStatus
from anyio.streams.buffered import BufferedByteReceiveStream

from agent_box.core.proxy.authority import Authority
from agent_box.core.proxy.namespace import NetworkJoiner, open_network
from agent_box.core.proxy.policy import Policy
from agent_box.core.proxy.process import COMMAND, settings
from agent_box.core.sandbox import Spec
from agent_box.text.messages.proxy import PROXY_CANNOT_LISTEN
from agent_box.text.messages.serving import PROXY_PROCESS_ENDED, PROXY_PROCESS_NOT_STARTED
from agent_box_protocol.errors import BoxError

from . import proxy_code

START_SECONDS = 30
_MAX_LINE_BYTES = 64 * 1024


class RunningProxy:
    def __init__(
        self, init_pid: int, spec: Spec, authority: Authority, notify: Callable[[Any], object]
    ) -> None:
        self._init_pid = init_pid
        self._spec = spec
        self._authority = authority
        self._notify = notify
        self._is_wanted, self._has_started = anyio.Event(), anyio.Event()
        self._process: Process | None = None
        self._unconfirmed: list[anyio.Event] = []

    async def admit(self, hosts: list[str]) -> None:
        """Replace the hosts that are admitted by name. They are in effect when this returns."""
        self._is_wanted.set()
        await self._has_started.wait()
        with suppress(OSError, anyio.BrokenResourceError, anyio.ClosedResourceError):
            if self._process and self._process.stdin and self._process.returncode is None:
                self._unconfirmed.append(confirmed := anyio.Event())
                await self._process.stdin.send(json.dumps(hosts).encode() + b"\n")
                with anyio.move_on_after(START_SECONDS):
                    await confirmed.wait()

    async def run(
        self, joiner: NetworkJoiner | None, *, task_status: TaskStatus[BoxError | None]
    ) -> None:
        """Says that it has started, or why it could not, once the sandbox's command may run."""
        try:
            with ExitStack() as listening:
                listeners = [listening.enter_context(it) for it in self._open_network(joiner)]
                # The gateway may refuse its settings, and that must come before the agent starts.
                if not self._spec.gateway:
                    task_status.started(None)
                    task_status = anyio.TASK_STATUS_IGNORED
                    await self._until_wanted(listeners)
                await self._serve(listeners, task_status)
        except BoxError as error:
            if task_status is anyio.TASK_STATUS_IGNORED:
                self._notify(error.message)
            task_status.started(error)
        finally:
            self._has_started.set()
            for confirmed in self._unconfirmed:
                confirmed.set()

    def _open_network(self, joiner: NetworkJoiner | None) -> list[socket.socket]:
        spec = self._spec
        if spec.net == "host":
            return []
        try:
            policy = Policy(spec.net, spec.allow_hosts, spec.registries)
            return open_network(self._init_pid, policy.listed, joiner)
        except OSError as error:
            raise BoxError("sandbox", PROXY_CANNOT_LISTEN(reason=error.strerror)) from None

    async def _until_wanted(self, listeners: list[socket.socket]) -> None:
        async def watch(listener: socket.socket) -> None:
            await anyio.wait_readable(listener)
            self._is_wanted.set()

        async with anyio.create_task_group() as group:
            for listener in listeners:
                group.start_soon(watch, listener)
            await self._is_wanted.wait()
            group.cancel_scope.cancel()

    async def _serve(
        self, listeners: list[socket.socket], task_status: TaskStatus[BoxError | None]
    ) -> None:
        descriptors = [it.fileno() for it in listeners]
        given = settings(self._spec, self._authority, pid=self._init_pid, listeners=descriptors)
        with anyio.CancelScope(shield=True):
            self._process = proxy = await anyio.open_process(
                COMMAND,
                stderr=None,
                start_new_session=True,
                env=proxy_code.environment(),
                pass_fds=[proxy_code.archive(), *descriptors],
            )
        for listener in listeners:
            listener.close()
        assert proxy.stdout
        lines = BufferedByteReceiveStream(proxy.stdout)
        try:
            await _start(proxy, lines, given)
            self._has_started.set()
            task_status.started(None)
            await self._pass_on(lines)
            if await proxy.wait():
                self._notify(PROXY_PROCESS_ENDED())
        finally:
            with anyio.CancelScope(shield=True):
                with suppress(ProcessLookupError):
                    proxy.kill()
                await self._pass_on(lines)
                await proxy.aclose()

    async def _pass_on(self, lines: BufferedByteReceiveStream) -> None:
        with suppress(anyio.IncompleteRead):
            while True:
                if news := json.loads(await lines.receive_until(b"\n", _MAX_LINE_BYTES)):
                    self._notify(news)
                elif self._unconfirmed:
                    self._unconfirmed.pop(0).set()


@asynccontextmanager
async def run_proxy(
    init_pid: int,
    spec: Spec,
    authority: Authority,
    notify: Callable[[Any], object],
    joiner: NetworkJoiner | None = None,
) -> AsyncIterator[RunningProxy]:
    """The network of `init_pid` is ready on entry, and its proxy is killed and reaped on exit.

    `notify` gets every line that the proxy prints. Raises `BoxError` if the proxy cannot start.
    The proxy also exits by itself when the sandbox ends, so it cannot outlive the supervisor.
    """
    proxy = RunningProxy(init_pid, spec, authority, notify)
    async with anyio.create_task_group() as group:
        # An error is raised outside the group, so that it is not wrapped in another.
        failure: Exception | None = await group.start(proxy.run, joiner)
        try:
            if not failure:
                yield proxy
        except Exception as error:
            failure = error
        group.cancel_scope.cancel()
    if failure:
        raise failure


async def _start(proxy: Process, lines: BufferedByteReceiveStream, given: bytes) -> None:
    assert proxy.stdin
    try:
        with anyio.fail_after(START_SECONDS):
            await proxy.stdin.send(given)
            error = json.loads(await lines.receive_until(b"\n", _MAX_LINE_BYTES))
    except (OSError, anyio.BrokenResourceError, anyio.IncompleteRead):
        raise BoxError("sandbox", PROXY_PROCESS_NOT_STARTED()) from None
    if error:
        raise BoxError.from_wire(error)
