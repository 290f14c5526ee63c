"""A worker's process, from its open gate to the kernel's word that nothing of it is left."""

from collections.abc import Awaitable, Callable
from typing import Any

import anyio
import anyio.lowlevel

from agent_box.agents.base import Conversation
from agent_box.display.task_view import duration

from ..events.reporter import Reporter
from ..process.process_tree import KILLED, Child
from .agent_io import Talk, copy_output
from .stopping import Brake, Stop


async def execute(
    child: Child,
    conversation: Conversation | None,
    reporter: Reporter,
    brake: Brake,
    timeout_ms: int,
    remember: Callable[[dict[str, Any]], Awaitable[None]],
) -> tuple[int, Stop | None]:
    """The exit status, and the stop that caused it, once the tree is gone and its pipes read."""
    talk = conversation and Talk(conversation, reporter)
    async with anyio.create_task_group() as readers:
        if talk:
            readers.start_soon(talk.listen, child.stdout, remember)
            readers.start_soon(talk.overhear, child.stderr)
        else:
            readers.start_soon(copy_output, child.stdout, "stdout", reporter)
            readers.start_soon(copy_output, child.stderr, "stderr", reporter)
        with brake.until_pulled(), anyio.move_on_after(timeout_ms / 1000) as limit:
            await (_converse(child, talk, brake) if talk else child.exited())
        if limit.cancelled_caught:
            error = f"It reached its time limit of {duration(timeout_ms)}."
            brake.pull(Stop("time_limit", "time limit", error))
        stop = None if child.has_exited() else brake.stop
        await child.kill()
        reporter.log.stop_waiting()
    exit_code = child.reap()
    return exit_code, stop if exit_code == KILLED else None  # else it ended by itself first


async def _converse(child: Child, talk: Talk, brake: Brake) -> None:
    async def dismiss() -> None:
        await talk.lingers()
        brake.pull(Stop(None))

    # If it was stopped at its gate, the prompt's first line would open that.
    await anyio.lowlevel.checkpoint_if_cancelled()
    async with anyio.create_task_group() as helpers:
        helpers.start_soon(talk.speak, child.stdin)
        helpers.start_soon(dismiss)
        await child.exited()
        helpers.cancel_scope.cancel()
