"""Requests about the supervisor as a whole."""

import os
from contextlib import suppress
from math import inf

import anyio

from agent_box import __version__
from agent_box.core.profiles.default import default_name
from agent_box.core.settings.config import load_config
from agent_box.text.messages.serving import CLIENT_PROTOCOL_NEWER
from agent_box.text.messages.shell import SHUTDOWN_WOULD_END_SESSIONS
from agent_box_protocol import PROTOCOL_VERSION
from agent_box_protocol.errors import BoxError
from agent_box_protocol.framing import MAX_LINE_BYTES
from agent_box_protocol.messages import for_wire
from agent_box_protocol.methods import (
    Changes,
    EndBatchesParams,
    Hello,
    HelloParams,
    Nothing,
    ShutdownParams,
    Stopped,
)
from agent_box_protocol.objects import Worker

from ...common import own_build
from ...common.encoding import to_json
from ...common.size_limits import shorten_list
from ...common.threads import in_thread
from ...events.feed import PendingChanges
from ...store import queries
from ...tasks import views
from .. import systemd
from ..messages import notification_lines
from ..server import Call
from .workers import UNNAMED

NEWS_EVERY_SECONDS = 0.1
TASKS_AT_ONCE = 200


async def hello(call: Call, params: HelloParams) -> Hello:
    if params.get("protocol", PROTOCOL_VERSION) > PROTOCOL_VERSION:
        message = CLIENT_PROTOCOL_NEWER(
            client=params.get("version", "?"),
            client_protocol=params["protocol"],
            version=__version__,
            protocol=PROTOCOL_VERSION,
        )
        raise BoxError("invalid", message)
    config = call.context.config
    profile = config.default_profile
    with suppress(BoxError):  # The next start reports a mistake in the file.
        config = load_config(call.context.home)
        profile = default_name(call.context.home, config)
    answer: Hello = {
        "version": __version__,
        "build": own_build.BUILD,
        "protocol": PROTOCOL_VERSION,
        "pid": os.getpid(),
        "service": systemd.under_systemd(),
        "max_running": config.max_running,
        "job_max_ms": config.job_max_ms,
        "quiet_after_ms": config.quiet_after_ms,
        "max_log_bytes": config.max_log_bytes,
        "max_line_bytes": MAX_LINE_BYTES,
        "default_profile": profile,
    }
    if params.get("check_files"):
        answer["files_replaced"] = await in_thread(own_build.files_replaced)
    return answer


async def shutdown(call: Call, params: ShutdownParams) -> Stopped:
    by, if_idle = params.get("by", UNNAMED), params.get("if_idle", False)
    if if_idle and (sessions := list(call.context.attended)):
        raise BoxError("busy", SHUTDOWN_WOULD_END_SESSIONS(id=sessions[0]), running=sessions)
    return {"stopped": await call.pool.close("cancel", by=by, if_idle=if_idle)}


async def end_batches(call: Call, params: EndBatchesParams) -> Nothing:
    call.pool.end_batches(params.get("by", UNNAMED))
    return {}


async def watch(call: Call, _: Nothing) -> Nothing:
    """Send each change as a notification. The answer comes when the supervisor shuts down."""
    feed = call.context.feed
    with feed.subscribe() as unsent:
        while True:
            last = call.pool.closed.is_set()
            changes = await _collect(call, unsent)
            line = to_json(for_wire(changes))
            await call.connection.send(notification_lines(b"supervisor.event", [line]))
            if last:
                return {}
            with anyio.move_on_after(NEWS_EVERY_SECONDS):
                await call.pool.closed.wait()
            with anyio.move_on_after(_until_quiet(call, changes["running"])):
                while not (unsent.pending or unsent.tasks or call.pool.closed.is_set()):
                    await feed.updated.wait()


async def _collect(call: Call, unsent: PendingChanges) -> Changes:
    unsent.pending = False
    ids = sorted(unsent.tasks)[:TASKS_AT_ONCE]
    unsent.tasks.difference_update(ids)
    stored = await call.context.store.read(queries.tasks_by_id, ids) if ids else []
    tasks = shorten_list(views.fresh_task(call.pool, task) for task in stored)
    unsent.tasks.update(task["id"] for task in stored[len(tasks) :])
    running = [live.view() for live in call.pool.running()]
    return {"running": running, "tasks": tasks, "batch_key": call.pool.batch_key}


def _until_quiet(call: Call, running: list[Worker]) -> float:
    """Seconds until one of these turns quiet, which no event would announce."""
    left = [
        live.request.config.quiet_after_ms - (worker["silent_ms"] or 0)
        for worker in running
        if not worker["quiet"] and (live := call.pool.find(worker["id"]))
    ]
    return min(left, default=inf) / 1000 - NEWS_EVERY_SECONDS + 0.002
