"""From the raw parameters of a request to a checked `WorkerRequest`, and from that to a sandbox.

This is the only folder that reads the parameters which start a worker. The pool and the steps get
the checked request, and read its typed fields.
"""

from .checking import (
    check_request,
    exec_request,
    first_request,
    follow_up_request,
    refuse_without_conversation,
)
from .request import WorkerRequest

__all__ = [
    "WorkerRequest",
    "check_request",
    "exec_request",
    "first_request",
    "follow_up_request",
    "refuse_without_conversation",
]
