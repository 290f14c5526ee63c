"""What a worker would be able to reach, without starting one."""

from agent_box_protocol.objects import Explanation

from ..requests import WorkerRequest
from .steps import main_step


def explain(request: WorkerRequest) -> Explanation:
    """Blocks. A folder that the worker does not have yet is shown with `ID` for its number."""
    with request.workspace.rehearsal() as as_shown:
        planned = main_step(request).plan()
        found = planned.sandbox.explain()
    if planned.spec.gateway:
        found["gateway"] = planned.spec.gateway["routes"][0]["upstream"]
    found["cwd"] = as_shown(found["cwd"])
    found["write"] = list(map(as_shown, found["write"]))
    found["argv"] = list(map(as_shown, found["argv"]))
    request.workspace.explain(found)
    found["timeout_ms"] = request.timeout_ms
    return found
