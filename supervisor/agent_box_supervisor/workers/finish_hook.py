"""The user's `on_finish` command. It runs detached, so it cannot block or fail a worker."""

import os
import subprocess

import anyio
from anyio.abc import TaskGroup

from agent_box.core import linux
from agent_box.core.settings.config import Config
from agent_box_protocol.messages import for_wire
from agent_box_protocol.objects import Worker

from ..common.encoding import to_json
from ..common.logging import log

HOOK_SECONDS = 60
TIMEOUT = "/usr/bin/timeout"  # PATH may lead into a project, where a worker can write


def announce(tasks: TaskGroup, config: Config, worker: Worker) -> None:
    """Log that a worker has finished, and run the user's hook if there is one."""
    log.info("ended", worker=worker["id"], state=worker["state"], code=worker["exit_code"])
    if config.on_finish:
        _run_hook(tasks, config.on_finish, worker)


def _run_hook(tasks: TaskGroup, command: str | list[str], worker: Worker) -> None:
    """timeout(1) enforces the hook's time limit, because the supervisor may exit first."""
    argv = ["/bin/sh", "-c", command] if isinstance(command, str) else command
    try:
        with open(linux.memfd_create("worker"), "wb+") as given:
            given.write(to_json(for_wire(worker)) + b"\n")
            given.seek(0)
            process = subprocess.Popen(
                [TIMEOUT, "--signal=KILL", str(HOOK_SECONDS), *argv],
                stdin=given,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                cwd=os.path.expanduser("~"),  # never the worker's folder, which is untrusted
                start_new_session=True,
            )
        pidfd = linux.pidfd_open(process.pid)
    except (OSError, ValueError) as error:
        log.warning("on_finish did not start", worker=worker["id"], reason=str(error))
    else:
        tasks.start_soon(_reap, process, pidfd, worker["id"])


async def _reap(process: subprocess.Popen[bytes], pidfd: int, worker_id: int) -> None:
    with open(pidfd, "rb") as ending:  # noqa: ASYNC230
        await anyio.wait_readable(ending)
    if code := process.wait():
        log.warning("on_finish failed", worker=worker_id, exit_code=code)
