"""Owns a worker's proxy, for `--net allow` or the gateway. No traffic passes the supervisor."""

import json
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from typing import Any

import anyio
from anyio.abc import Process
from anyio.streams.buffered import BufferedByteReceiveStream

from agent_box.core.proxy.process import COMMAND, Needs, settings
from agent_box.text.messages.serving import PROXY_PROCESS_ENDED, PROXY_PROCESS_NOT_STARTED
from agent_box_protocol.errors import BoxError

from . import proxy_code

START_SECONDS = 30
_MAX_LINE_BYTES = 64 * 1024


@asynccontextmanager
async def run_proxy(
    init_pid: int, spec: Needs, notify: Callable[[Any], object]
) -> AsyncIterator[None]:
    """The proxy listens in `init_pid`'s network on entry, and is killed and reaped on exit.

    `notify` gets every line that the proxy prints. Raises `BoxError` if the proxy cannot start.
    The proxy also exits by itself when the sandbox ends, so it cannot outlive the supervisor.
    """
    proxy = await anyio.open_process(
        COMMAND,
        stderr=None,
        start_new_session=True,
        env=proxy_code.environment(),
        pass_fds=[proxy_code.archive()],
    )
    assert proxy.stdout
    lines = BufferedByteReceiveStream(proxy.stdout)
    try:
        await _start(proxy, lines, settings(spec, pid=init_pid))
        failure = None
        async with anyio.create_task_group() as group:
            group.start_soon(_report, proxy, lines, notify)
            try:
                yield
            except Exception as error:
                # Raised outside the group, the caller's own error is not wrapped in another.
                failure = error
            group.cancel_scope.cancel()
        if failure:
            raise failure
    finally:
        with anyio.CancelScope(shield=True):
            with suppress(ProcessLookupError):
                proxy.kill()
            await _pass_on(lines, notify)
            await proxy.aclose()


async def _start(proxy: Process, lines: BufferedByteReceiveStream, given: bytes) -> None:
    assert proxy.stdin
    try:
        with anyio.fail_after(START_SECONDS):
            await proxy.stdin.send(given)
            await proxy.stdin.aclose()
            error = json.loads(await lines.receive_until(b"\n", _MAX_LINE_BYTES))
    except (OSError, anyio.BrokenResourceError, anyio.IncompleteRead):
        raise BoxError("sandbox", PROXY_PROCESS_NOT_STARTED()) from None
    if error:
        raise BoxError.from_wire(error)


async def _pass_on(lines: BufferedByteReceiveStream, notify: Callable[[Any], object]) -> None:
    with suppress(anyio.IncompleteRead):
        while True:
            if news := json.loads(await lines.receive_until(b"\n", _MAX_LINE_BYTES)):
                notify(news)


async def _report(
    proxy: Process, lines: BufferedByteReceiveStream, notify: Callable[[Any], object]
) -> None:
    await _pass_on(lines, notify)
    if await proxy.wait():
        notify(PROXY_PROCESS_ENDED())
