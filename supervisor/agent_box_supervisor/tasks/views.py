"""Workers and tasks as they are now: the stored row, overlaid with what is still in memory."""

from agent_box.text.messages.task_state import LAUNCH_IS_NO_TASK, NO_SUCH_WORKER, NO_WORKER_YET
from agent_box_protocol.errors import BoxError
from agent_box_protocol.objects import Task, Worker

from ..common.size_limits import shorten_worker
from ..store import queries
from ..store.rows import TaskSettings
from ..workers.context import Context
from ..workers.live_worker import LiveWorker
from ..workers.pool import Pool
from . import launches


async def locate(pool: Pool, worker_id: int) -> LiveWorker | Worker:
    """The worker in memory if it is there, else its record. Raises `BoxError` for an unknown id."""
    if live := pool.find(worker_id):
        return live
    store, home = pool.context.store, pool.context.home
    found = await store.read(queries.worker, worker_id)
    if found and await pool.context.catching_up.wait(found["task"]):
        found = await store.read(queries.worker, worker_id)
    found = found or await store.read(launches.as_worker, home, worker_id)
    if found is None:
        raise BoxError("not_found", NO_SUCH_WORKER(id=worker_id))
    return pool.find(worker_id) or found  # A starting worker may have got its number meanwhile.


async def newest_worker(context: Context) -> int:
    """What the id `last` stands for. Raises `BoxError` if nothing has run yet."""
    if found := await context.store.read(queries.newest_worker):
        return found
    raise BoxError("not_found", NO_WORKER_YET())


async def worker(pool: Pool, worker_id: int) -> Worker:
    """The worker, unabridged. If it has ended, this waits until its changed files are known."""
    return await settled(pool, await locate(pool, worker_id))


async def settled(pool: Pool, found: LiveWorker | Worker) -> Worker:
    if isinstance(found, LiveWorker):
        if not (found.is_running or found.finished.is_set()):
            await found.finished.wait()
        if found.refusal:
            raise found.refusal
        found = found.view()
    return _with_follow_up(pool, found)


async def task(pool: Pool, worker_id: int) -> tuple[Task, TaskSettings]:
    """The task of any of its workers. Raises `BoxError` if there is none.

    If nothing runs in it, this waits until the changes of what ran last are known.
    """
    found = await pool.context.store.read(queries.task_of, worker_id)
    if found is None:
        await worker(pool, worker_id)
        raise BoxError("invalid", LAUNCH_IS_NO_TASK(id=worker_id))
    if await _await_changes(pool, found[0]):
        found = await pool.context.store.read(queries.task_of, worker_id) or found
    return fresh_task(pool, found[0], listed=False), found[1]


async def _await_changes(pool: Pool, stored: Task) -> bool:
    """Whether the stored task may be out of date now."""
    context, number = pool.context, stored["id"]
    waited = not stored["opened"] and await context.in_terminal.wait(number)
    waited = await context.catching_up.wait(number) or waited
    if (live := pool.find(stored["worker"]["id"])) and not live.is_running:
        await live.finished.wait()
        return True
    return waited


def fresh_worker(pool: Pool, stored: Worker, *, listed: bool = True) -> Worker:
    live = pool.find(stored["id"])
    return _with_follow_up(pool, shorten_worker(live.view(), listed=listed) if live else stored)


def fresh_task(pool: Pool, stored: Task, *, listed: bool = True) -> Task:
    latest, wait = fresh_worker(pool, stored["worker"], listed=listed), stored["wait"]
    if latest["state"] == "running":
        wait = "open"
    elif wait == "open":  # The worker has ended, but its changed files are still being listed.
        wait = "unseen" if stored["state"] == "open" else "seen"
    verdict = stored["verdict"]
    # Its files may be changing just now, or may have changed in ways that are not yet recorded.
    if verdict and ("open" in (wait, stored["wait"]) or stored["opened"]):
        verdict = latest["verdict"] = "stale"
    return {**stored, "worker": latest, "wait": wait, "verdict": verdict}


def _with_follow_up(pool: Pool, found: Worker) -> Worker:
    later = pool.running_in(found["task"]) if found["task"] else None
    found["follow_up"] = later.id if later and later.id > found["id"] else None
    if later and found["verdict"]:
        found["verdict"] = "stale"
    return found
