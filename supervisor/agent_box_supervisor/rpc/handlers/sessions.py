"""The sessions, for clients that cannot open the database themselves."""

from agent_box.core.database import endings, rows
from agent_box_protocol.methods import (
    Cleaned,
    Nothing,
    SessionExitParams,
    SessionListParams,
    Sessions,
)

from ...common.size_limits import page, page_size
from ...tasks import views
from ..server import Call


async def listing(call: Call, params: SessionListParams) -> Sessions:
    limit = page_size(params)
    found = await call.context.store.read(
        rows.list_sessions,
        call.context.home,
        active=params.get("active", False),
        limit=limit + 1,
        before=params.get("before"),
    )
    sessions, more = page(found, limit)
    return {"sessions": sessions, "more": more}


async def cleanup(call: Call, _: Nothing) -> Cleaned:
    return {"cleaned": await call.context.store.write_stepwise(endings.cleanup, call.context.home)}


async def record_exit(call: Call, params: SessionExitParams) -> Nothing:
    await views.worker(call.pool, params["id"])
    context = call.context
    await context.store.write_stepwise(
        endings.record_exit, context.home, params["id"], params["exit_code"]
    )
    return {}
