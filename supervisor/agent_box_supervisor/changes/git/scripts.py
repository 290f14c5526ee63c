"""Runs this folder's `.sh` files, and others like them, from blocking code."""

import asyncio
import os
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import wait
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import anyio
from anyio.from_thread import check_cancelled

from agent_box.core.host.disk import Disk
from agent_box.core.host.paths import within
from agent_box.core.host.repository import find_repository
from agent_box.text.messages import review as messages
from agent_box_protocol.errors import BoxError

from ...common.shell import read_script
from ...process.scripts import ScriptResult, ScriptRunner

MAX_OUTPUT_BYTES = 256 * 1024 * 1024

_PLAIN, _AS_USER = (read_script(__file__, name) for name in ("plain.sh", "as_user.sh"))
_FUNCTIONS = read_script(__file__, "functions.sh")


def plain_script(name: str, beside: str = __file__) -> list[str]:
    """The command for a script that runs without the user's settings. Add its arguments."""
    return ["/bin/sh", "-ec", f"{_PLAIN}\n{read_script(beside, name)}", "sh"]


def users_script(name: str, beside: str = __file__) -> list[str]:
    """The command for a script that runs `as_user`, and may call those in `functions.sh`."""
    return ["/bin/sh", "-ec", f"{_AS_USER}\n{_FUNCTIONS}\n{read_script(beside, name)}", "sh"]


def failure(folder: str, stderr: bytes) -> BoxError:
    said = " ".join(stderr.decode(errors="replace").split())[-500:]
    kind = "storage" if "No space left" in said else "invalid"
    return BoxError(kind, messages.GIT_FAILED(folder=folder, said=said or "-"))


def sections(output: bytes) -> dict[str, list[bytes]]:
    """A script's output, in which `section NAME` is followed by records that each end in a NUL."""
    found: dict[str, list[bytes]] = defaultdict(list)
    for section in output.strip(b"\0").split(b"\0\0"):
        name, *records = section.split(b"\0")
        found[os.fsdecode(name)] += records
    return found


def write_list(file: Path, records: Iterable[bytes], end: bytes = b"\0") -> None:
    file.write_bytes(b"".join(record + end for record in records))


@dataclass
class Git:
    """Lets a thread run a script in a sandbox, which only the event loop can start."""

    runner: ScriptRunner
    task_folder: str  # the task's folder in agent-box's home
    loop: asyncio.AbstractEventLoop = field(default_factory=asyncio.get_running_loop)

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """An empty folder for the files that a script reads or writes."""
        with tempfile.TemporaryDirectory(dir=self.task_folder, prefix=".scratch-") as folder:
            yield Path(folder)

    def in_scratch(self, folder: Path, argv: Sequence[str]) -> None:
        """Run a plain script that sees nothing but `folder`. Raises `BoxError` if it fails."""
        if (done := self.call(argv, cwd=str(folder), own_cwd=True)).exit_code:
            raise failure(str(folder), done.stderr)

    def in_project(
        self,
        top: str,
        argv: Sequence[str],
        *scratch: str | Path,
        writable: bool = False,
        also_read: Sequence[str] = (),
    ) -> ScriptResult:
        """Run a user's script at the top of their project. It may write to `scratch`."""
        found = find_repository(Disk(), top)
        elsewhere = [found.common_dir] if found and not within(found.common_dir, top) else []
        is_own = within(top, self.runner.home.root)  # as a scratch task's folder is
        shown = [] if writable or is_own else list(dict.fromkeys([top, *elsewhere, *also_read]))
        paths = list(map(str, scratch))
        return self.call(argv, cwd=top, ro=shown, rw=paths, own_cwd=is_own, as_user=True)

    def call(self, argv: Sequence[str], **options: Any) -> ScriptResult:
        """As `ScriptRunner.run`. The script is killed if the thread's task is cancelled.

        `anyio.from_thread.run` is not used, because it can wait for ever in an abandoned thread.
        """
        scopes: list[anyio.CancelScope] = []

        async def run() -> ScriptResult:
            with anyio.CancelScope() as scope:
                scopes.append(scope)
                return await self.runner.run(argv, kept_bytes=MAX_OUTPUT_BYTES, **options)
            return ScriptResult()

        def cancel() -> None:
            for scope in scopes:
                scope.cancel()

        future = asyncio.run_coroutine_threadsafe(run(), self.loop)
        try:
            while not wait([future], timeout=0.02).done:
                check_cancelled()
        except asyncio.CancelledError:
            self.loop.call_soon_threadsafe(cancel)
            wait([future])  # Whoever has the store next must not meet a git that still writes.
            raise
        return future.result()
