"""A worker's private clone, and what changed in it.

Git runs only in sandboxes, and once the worker has started its `.git` is never used as a
repository. Beside the clone, out of the worker's sight, is the *store*: a bare repository of ours
that holds the files as they were checked out. Every comparison is with that, byte for byte, so no
history, setting, attribute or hook of the worker's has a say.
"""

import os
from pathlib import Path

from agent_box_protocol.errors import BoxError

from ..process.scripts import ScriptRunner
from . import apply
from .cloning import ClonedFolder
from .git_scripts import failure, git_script

_RECORD = git_script("record.sh")
_DIFF = git_script("present.sh", "diff.sh")


class Clone(ClonedFolder):
    async def create(self, task: int, scripts: ScriptRunner) -> list[str]:
        warnings = await super().create(task, scripts)
        await self.record_base(scripts)
        return warnings

    async def record_base(self, scripts: ScriptRunner) -> None:
        top = self._existing_top()
        done = await scripts.run([*_RECORD, top], cwd=os.path.dirname(top), own_cwd=True)
        if done.exit_code:
            raise failure(f"Could not clone {self.settings['repository']}", done.stderr)

    async def write_diff(self, out_path: str, scripts: ScriptRunner) -> None:
        top = self._existing_top()
        done = await scripts.run([*_DIFF, top, out_path], cwd=os.path.dirname(top), own_cwd=True)
        if done.exit_code:
            raise failure(f"Could not read the changes in {top}", done.stderr)

    async def apply(self, scripts: ScriptRunner) -> list[str]:
        return await apply.apply(self._existing_top(), self.settings["repository"], scripts)

    def has_unapplied_work(self) -> bool:
        store = Path(self.home.worker(self.task or 0, "store"))
        try:
            return (store / "base").read_bytes() == (store / "applied").read_bytes()
        except OSError:
            return False

    def _existing_top(self) -> str:
        top = self.home.worker(self.task or 0, "work")
        if not (self.folder and os.path.isdir(top)):
            raise BoxError("not_found", f"The clone of task #{self.task} was removed: {top}.")
        return top
