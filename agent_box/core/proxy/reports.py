"""What the proxy tells the supervisor. Each report is one line of JSON, an object with one key.

`blocked`, `warning` and `stop` hold a message, as `{"text": …, "message": {"code", "args"}}`.
`tally` holds all that the worker has spent, `incomplete` says that a reply could not be counted,
and `limit` holds the Unix time at which a usage limit ends, or null once it has ended.
"""

from collections.abc import Callable
from typing import Literal

from agent_box_protocol.messages import for_wire

Report = Callable[[dict[str, object]], None]


def text_report(kind: Literal["blocked", "warning", "stop"], message: str) -> dict[str, object]:
    return {kind: for_wire({"text": message})}
