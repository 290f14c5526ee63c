"""Owns the process that forwards a sandbox's ports. No traffic passes the supervisor."""

import json
import os
import signal
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress

import anyio
from anyio.streams.buffered import BufferedByteReceiveStream

from agent_box.core.proxy.process import COMMAND
from agent_box.text.messages.servers import PORTS_NOT_FORWARDED
from agent_box_protocol.errors import BoxError

from ..common.scopes import alongside
from . import proxy_code

START_SECONDS = 30
_MAX_LINE_BYTES = 100


@asynccontextmanager
async def forwarding(
    on_port: Callable[[int, int], object], **settings: object
) -> AsyncIterator[None]:
    """The ports that are open are forwarded on entry. Raises `BoxError`.

    `settings` are those of `agent_box.core.proxy.forwarding`. `on_port` is called with each
    port's number, and the number under which it appears.
    """
    with anyio.CancelScope(shield=True):
        process = await anyio.open_process(
            [*COMMAND[:-1], f"{COMMAND[-1]}.forwarding", json.dumps(settings)],
            stderr=None,
            start_new_session=True,
            env=proxy_code.environment(),
            pass_fds=[proxy_code.archive()],
        )
    assert process.stdout
    lines = BufferedByteReceiveStream(process.stdout)

    async def pass_on() -> bool:
        """Whether it stopped at the line that says "ready", and not at the end."""
        with suppress(anyio.IncompleteRead):
            while ports := json.loads(await lines.receive_until(b"\n", _MAX_LINE_BYTES)):
                on_port(*ports)
            return True
        return False

    try:
        with anyio.move_on_after(START_SECONDS) as deadline:
            is_ready = await pass_on()
        if deadline.cancelled_caught or not is_ready:
            raise BoxError("sandbox", PORTS_NOT_FORWARDED())
        async with alongside(pass_on):
            yield
    finally:
        with anyio.CancelScope(shield=True):
            if process.returncode is None:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
            async for _ in process.stdout:  # Its children have this pipe too, until they are gone.
                pass
            await process.aclose()
