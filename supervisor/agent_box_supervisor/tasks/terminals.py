"""What happens to a task when the terminal that had taken it over is left."""

from agent_box.text.messages import holds
from agent_box_protocol.messages import message_at

from ..common.errors import as_box_error
from ..store import records
from ..store.rows import Findings
from ..workers.pool import Pool
from ..workspace import Outcome, open_workspace
from . import launches, views


async def await_leaving(pool: Pool, number: int, session: int) -> None:
    """The session's changes are then applied or held, as a follow-up's are."""
    context = pool.context
    try:
        await launches.wait(context, session)
        async with context.locks.hold("task", number):
            task, settings = await views.task(pool, number)
            if task["wait"] == "open" or task["opened"]:
                return  # A later worker or terminal was quicker, and has taken the changes on.
            hold = message_at(task, "held") or None
            if not hold and (await views.worker(pool, session))["state"] != "done":
                hold = holds.DID_NOT_END_WELL(task=number, id=session)
            elif not hold and settings["options"].get("check"):
                hold = holds.NOT_CHECKED(task=number)
            workspace = open_workspace(context.home, context.config, settings, number)
            findings = Findings()
            await workspace.leave(context.scripts(), findings, Outcome(hold, is_visit=True))
            summary = (findings.summary or {}) | {"opened": None}
            await context.store.write_soon(records.summarise, number, summary)
    except Exception as error:
        as_box_error(error, context.home)  # The next look at the task finds the changes.
    context.feed.task_changed(number)
