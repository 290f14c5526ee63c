"""Owns the proxy of a `--net allow` worker. Its traffic never passes through the supervisor."""

import json
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import asynccontextmanager, suppress

import anyio
from anyio.abc import Process
from anyio.streams.buffered import BufferedByteReceiveStream

from agent_box.network.process import COMMAND, settings
from agent_box_protocol.errors import BoxError

START_SECONDS = 30
_MAX_LINE_BYTES = 64 * 1024


@asynccontextmanager
async def run_proxy(
    init_pid: int, hosts: Sequence[str], env: Mapping[str, str], notify: Callable[[str], object]
) -> AsyncIterator[None]:
    """The proxy listens in `init_pid`'s network on entry, and is killed and reaped on exit.

    `env` holds the user's own proxy settings. Raises `BoxError` if the proxy cannot start. It
    also ends by itself with the sandbox, and so with the supervisor.
    """
    proxy = await anyio.open_process(COMMAND, stderr=None, start_new_session=True)
    try:
        assert proxy.stdout
        lines = BufferedByteReceiveStream(proxy.stdout)
        await _start(proxy, lines, settings(hosts, env, pid=init_pid))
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
            await proxy.aclose()


async def _start(proxy: Process, lines: BufferedByteReceiveStream, given: bytes) -> None:
    assert proxy.stdin
    try:
        with anyio.fail_after(START_SECONDS):
            await proxy.stdin.send(given)
            await proxy.stdin.aclose()
            error = json.loads(await lines.receive_until(b"\n", _MAX_LINE_BYTES))
    except (OSError, anyio.BrokenResourceError, anyio.IncompleteRead):
        message = "The proxy for --net allow did not start. supervisor.log may say why."
        raise BoxError("sandbox", message) from None
    if error:
        raise BoxError.from_wire(error)


async def _report(
    proxy: Process, lines: BufferedByteReceiveStream, notify: Callable[[str], object]
) -> None:
    with suppress(anyio.IncompleteRead):
        while True:
            notify(json.loads(await lines.receive_until(b"\n", _MAX_LINE_BYTES)))
    if await proxy.wait():
        notify("The network proxy ended unexpectedly, so this worker can reach no host.")
