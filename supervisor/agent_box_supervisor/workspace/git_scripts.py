"""The `.sh` files below this folder, as commands for a `ScriptRunner`."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import anyio.from_thread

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

    @contextmanager
    def folder(self) -> Iterator[Path]:
        with tempfile.TemporaryDirectory(dir=self.parent, prefix=".bench-") as folder:
            yield Path(folder)

    def run(self, folder: Path, argv: Sequence[str], what_failed: str) -> None:
        if (done := self.call(argv, cwd=str(folder), own_cwd=True)).exit_code:
            raise failure(what_failed, done.stderr)

    def call(self, argv: Sequence[str], **options: Any) -> ScriptResult:
        """As `ScriptRunner.run`."""
        return anyio.from_thread.run(partial(self.scripts.run, argv, **options))
