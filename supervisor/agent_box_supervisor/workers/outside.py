"""Tells the user how to admit what a step failed on, if that exists only outside the sandbox."""

import shlex
from itertools import islice

import anyio

from agent_box.core.host.outside import missed_paths, missed_ports
from agent_box.core.sandbox import PrivateCopy
from agent_box.text.messages import outside as messages

from ..common.threads import in_thread
from ..requests.sandboxes import PlannedSandbox
from .live_worker import LiveWorker
from .network import WorkerNetwork

MAX_NAMED = 3
SEARCH_SECONDS = 3
_WORDINGS = {
    "path": messages.PATH_IS_OUTSIDE,
    "link": messages.LINK_LEADS_OUTSIDE,
    "socket": messages.SOCKET_IS_OUTSIDE,
}


async def name_what_is_outside(worker: LiveWorker, planned: PlannedSandbox) -> None:
    """Call when a step's program has ended. Only the result gets the advice, never the worker."""
    assert worker.reporter
    if output := worker.reporter.failures.text(has_failed=worker.result.failed):
        with anyio.move_on_after(SEARCH_SECONDS):  # The output may name a drive that hangs.
            for warning in await in_thread(lambda: _advice(output, planned, worker.network)):
                worker.warn(warning)


def _advice(output: str, planned: PlannedSandbox, network: WorkerNetwork) -> list[str]:
    spec, sandbox = planned.spec, planned.sandbox
    cwd = sandbox.explain()["cwd"]
    missed = missed_paths(output, cwd, sandbox.home, spec.state_root, sandbox.shows)
    advice: list[str] = [
        _WORDINGS[it.kind](named=it.named, path=it.path, quoted=shlex.quote(it.path))
        for it in islice({it.path: it for it in missed}.values(), MAX_NAMED)
    ]
    if (copy := spec.copy) and _has_written_around(output, copy):
        advice.append(messages.REST_IS_READ_ONLY(folder=copy.writable, top=copy.path))
    for host, port in islice(missed_ports(output), 0 if spec.net == "host" else MAX_NAMED):
        if (address := f"{host}:{port}") not in network.hosts:
            how = network.how_to_admit(address)
            advice.append(messages.PORT_IS_OUTSIDE(port=port, how=how))
    return advice


def _has_written_around(output: str, copy: PrivateCopy) -> bool:
    """Some tools give the path and the cause on different lines."""
    if copy.writable_top == copy.path or "read-only file system" not in output.lower():
        return False
    return "../" in output or f"{copy.path}/" in output.replace(copy.writable, "")
