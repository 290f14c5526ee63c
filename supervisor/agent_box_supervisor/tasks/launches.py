"""Interactive launches. The supervisor does not start them, but it shows and stops them.

A shell or a preview is recorded as a launch too: see `attended`.
"""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing

import anyio

from agent_box.core.database import endings
from agent_box.core.database.blocking import first_row
from agent_box.core.database.status_files import VANISHED
from agent_box.core.settings.home import Home
from agent_box.text.messages.task_state import LAUNCH_HAS_NO_SANDBOX, LAUNCH_VANISHED
from agent_box_protocol.errors import BoxError
from agent_box_protocol.objects import Worker
from agent_box_protocol.states import advance

from ..process.process_tree import ProcessTree
from ..store.records import Db
from ..store.rows import Ending, Findings, Start, to_wire
from ..workers.context import Context
from ..workers.pool import CONFIRM_SECONDS, unconfirmed


async def as_worker(db: Db, home: Home, session_id: int) -> Worker | None:
    """A query for the store: a launch in the shape of a worker, or None for an unknown id."""
    if (session := await endings.close_if_ended(db, home, session_id)) is None:
        return None
    known = {name: value for name, value in session.items() if name in Start.__annotations__}
    start = Start(**known, task=None, title=None, timeout_ms=None)  # type: ignore[arg-type]
    code, error = session["exit_code"], None
    if not session["exited_at"]:
        if session_id in await endings.running_sessions(db, home, session["profile"]):
            return to_wire(start, None, Findings())
        code = VANISHED
    stop = await first_row(db, "SELECT stopped_by FROM launches WHERE id = ?", (session_id,))
    if stop and stop[0]:
        cause, code = "cancel", session["exit_code"]
    elif code in (VANISHED, None):
        cause, code, error = "supervisor_gone", None, LAUNCH_VANISHED()
    else:
        cause = "failed" if code else "succeeded"
    ending = Ending(advance("running", cause), session["exited_at"], code, error=error)
    return to_wire(start, ending, Findings())


async def wait(context: Context, session_id: int) -> None:
    if attended := context.attended.get(session_id):
        await attended.ended.wait()
        return
    async with _process_tree(context, session_id) as tree:
        if tree:
            await tree.exited()
    async with context.locks.hold("launch", session_id):
        pass  # If a stop ended the launch, that stop holds this lock until it is recorded.


async def stop(context: Context, session_id: int, by: str) -> bool:
    """Whether this call ended the launch. Raises `BoxError` if it runs and cannot be stopped."""
    if attended := context.attended.get(session_id):
        is_first = attended.stop(by)
        with anyio.move_on_after(CONFIRM_SECONDS):
            await attended.ended.wait()
            return is_first
        raise unconfirmed(session_id)
    async with context.locks.hold("launch", session_id), _process_tree(context, session_id) as tree:
        if tree is None:
            return False
        with anyio.move_on_after(1):  # Its row is written a moment before its sandbox stands.
            while not (tree.find_init() or tree.has_exited()):  # noqa: ASYNC110
                await anyio.sleep(0.01)
        if tree.has_exited():
            return False
        if not tree.find_init():
            raise _no_sandbox(session_id)
        with anyio.move_on_after(CONFIRM_SECONDS) as deadline:
            await tree.kill()
        if deadline.cancelled_caught:
            raise unconfirmed(session_id)
        await context.store.write_soon(_note_stop, session_id, by)
        await context.store.read(endings.close_if_ended, context.home, session_id)
        return True


@asynccontextmanager
async def _process_tree(context: Context, session_id: int) -> AsyncIterator[ProcessTree | None]:
    """None if the launch has ended since the caller looked."""
    with anyio.CancelScope(shield=True):
        found = await context.store.read(endings.open_launch, session_id)
    if found:
        with closing(ProcessTree(*found)) as tree:
            yield tree
        return
    worker = await context.store.read(as_worker, context.home, session_id)
    if worker and worker["state"] == "running":
        raise _no_sandbox(session_id)
    yield None


async def _note_stop(db: Db, session_id: int, by: str) -> None:
    await db.execute("UPDATE launches SET stopped_by = ? WHERE id = ?", (by, session_id))


def _no_sandbox(session_id: int) -> BoxError:
    return BoxError("conflict", LAUNCH_HAS_NO_SANDBOX(id=session_id))
