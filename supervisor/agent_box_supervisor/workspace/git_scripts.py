"""The `.sh` files below this folder, as commands for a `ScriptRunner`."""

import asyncio
import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import wait
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import anyio
from anyio.from_thread import check_cancelled

from agent_box_protocol.errors import BoxError

from ..common.shell import read_script
from ..process.scripts import ScriptResult, ScriptRunner


def git_script(*names: str) -> list[str]:
    """The command that runs these scripts in one shell. Add their arguments after it."""
    return ["/bin/sh", "-ec", read_script(__file__, "prelude.sh", *names), "sh"]


def users_git_script(*names: str) -> list[str]:
    """As `git_script`, for scripts that are run `as_user`."""
    return ["/bin/sh", "-ec", read_script(__file__, "cloning/prelude.sh", *names), "sh"]


def failure(what: str, stderr: bytes) -> BoxError:
    said = " ".join(stderr.decode(errors="replace").split())[:500]
    kind = "storage" if "No space left" in said else "invalid"
    return BoxError(kind, f"{what}: {said or 'git gave no reason'}")


@dataclass
class Workbench:
    """Lets blocking code, on one of AnyIO's threads, run a script on files that it has laid out."""

    scripts: ScriptRunner
    parent: str  # a folder of agent-box's own
    loop: asyncio.AbstractEventLoop = field(default_factory=asyncio.get_running_loop)

    @contextmanager
    def folder(self) -> Iterator[Path]:
        with tempfile.TemporaryDirectory(dir=self.parent, prefix=".bench-") as folder:
            yield Path(folder)

    def run(self, folder: Path, argv: Sequence[str], what_failed: str) -> None:
        if (done := self.call(argv, cwd=str(folder), own_cwd=True)).exit_code:
            raise failure(what_failed, done.stderr)

    def call(self, argv: Sequence[str], **options: Any) -> ScriptResult:
        """As `ScriptRunner.run`. The script is killed if the thread's task is cancelled.

        `anyio.from_thread.run` can wait for ever in a thread that has been abandoned.
        """
        scopes: list[anyio.CancelScope] = []

        async def run() -> ScriptResult:
            with anyio.CancelScope() as scope:
                scopes.append(scope)
                return await self.scripts.run(argv, **options)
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
            raise
        return future.result()
