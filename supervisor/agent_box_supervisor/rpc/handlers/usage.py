"""What agents' workers have spent."""

from agent_box_protocol.usage import UsageListParams, UsageRows

from ...store.usage import list_usage
from ..server import Call


async def listing(call: Call, params: UsageListParams) -> UsageRows:
    by, since_ms = params.get("by", "profile"), params.get("since_ms")
    return {"rows": await call.context.store.read(list_usage, by, since_ms)}
