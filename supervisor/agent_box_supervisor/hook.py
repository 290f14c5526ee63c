"""The user's `on_finish` command. It runs apart, so it can neither block nor fail a worker."""

import os
import subprocess

import anyio
import msgspec
from anyio.abc import TaskGroup

from agent_box_protocol.objects import Worker

from .journal import log

HOOK_SECONDS = 60


def run_hook(tasks: TaskGroup, command: str | list[str], worker: Worker) -> None:
    """timeout(1) bounds it, so that it may outlast a supervisor that is shutting down."""
    argv = ["/bin/sh", "-c", command] if isinstance(command, str) else command
    try:
        with open(os.memfd_create("worker"), "wb+") as given:
            given.write(msgspec.json.encode(worker) + b"\n")
            given.seek(0)
            process = subprocess.Popen(
                ["timeout", "--signal=KILL", str(HOOK_SECONDS), *argv],
                stdin=given,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                cwd=os.path.expanduser("~"),  # never the worker's folder, which is untrusted
                start_new_session=True,
            )
    except (OSError, ValueError) as error:
        log.warning("on_finish did not start", worker=worker["id"], reason=str(error))
    else:
        tasks.start_soon(_reap, process, worker["id"])


async def _reap(process: subprocess.Popen[bytes], worker_id: int) -> None:
    with open(os.pidfd_open(process.pid), "rb") as ending:  # noqa: ASYNC230
        await anyio.wait_readable(ending)
    if code := process.wait():
        log.warning("on_finish failed", worker=worker_id, exit_code=code)
