"""What happens to a task when the terminal that had taken it over is left."""

from collections.abc import Mapping
from contextlib import suppress

import anyio
from anyio.abc import TaskStatus

from agent_box.core.launch.compose import client_umask
from agent_box.core.launch.task_home import AGENT_FOLDER
from agent_box.core.profiles.login_watch import watching
from agent_box.text.messages import holds
from agent_box_protocol.errors import BoxError
from agent_box_protocol.messages import message_at

from ..common.errors import as_box_error
from ..common.logging import log
from ..common.threads import in_thread
from ..store import queries, records
from ..store.rows import Summary
from ..workers.pool import Pool
from ..workspace import Outcome, task_home
from . import launches, views
from .concluding import conclude


async def await_leaving(
    pool: Pool,
    number: int,
    session: int,
    client_env: Mapping[str, str] | None = None,
    *,
    any_exit_is_good: bool = False,
    task_status: TaskStatus[None] = anyio.TASK_STATUS_IGNORED,
) -> None:
    """The session's changes are then applied or held, as a follow-up's are.

    Requests for the task are refused while the terminal lives, and then wait for this. A shell's
    exit code is only that of the last thing typed, so for a shell `any_exit_is_good`.
    """
    context = pool.context
    with context.in_terminal.during(number):
        task_status.started()
        left: Summary = {"opened": None}
        try:
            with watching(context.home.worker(number, AGENT_FOLDER)):
                await launches.wait(context, session)
            with suppress(BoxError):  # The task's next step does it then.
                await in_thread(lambda: task_home.leave(context.home, number))
            good = ("done", "failed") if any_exit_is_good else ("done",)
            is_good = (await views.worker(pool, session))["state"] in good
            await _take_changes(pool, number, session, client_env or {}, is_good)
        except Exception as error:
            reason = as_box_error(error, context.home).message
            log.warning("terminal's changes not recorded", task=number, reason=reason)
            left = await _as_held(pool, number, reason)
        with suppress(BoxError):  # The next supervisor then looks at the task again.
            await context.store.write_soon(records.summarise, number, left)
    context.feed.task_changed(number)


async def _take_changes(
    pool: Pool, number: int, session: int, env: Mapping[str, str], is_good: bool
) -> None:
    found = await pool.context.store.read(queries.task_of, number)
    assert found, "no task is ever deleted once it has run"
    task, settings = found
    hold = message_at(task, "held") or None
    if not (hold or is_good):
        hold = holds.DID_NOT_END_WELL(task=number, id=session)
    outcome = Outcome(hold, is_visit=True, umask=client_umask(env) or 0)
    await conclude(pool.context, task, settings, outcome, env)


async def _as_held(pool: Pool, number: int, reason: str) -> Summary:
    """With no hold, the next command in a default task would apply what the terminal left."""
    with suppress(BoxError):
        found = await pool.context.store.read(queries.task_of, number)
        if found and found[1]["workspace"] == "copy":
            return {"held": holds.COULD_NOT_BE_APPLIED(task=number, reason=reason)}
    return {}
