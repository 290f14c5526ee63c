"""A task that works in a new, empty folder."""

import os
from collections.abc import Sequence

from ..process.scripts import ScriptResult, ScriptRunner
from .base import OwnFolder
from .cloning.original import MAX_LISTING_BYTES
from .git_scripts import Workbench
from .snapshots.repository import RepositoryReader
from .snapshots.tracker import Site


class Scratch(OwnFolder):
    async def create(self, task: int, scripts: ScriptRunner) -> list[str]:
        os.mkdir(work := self.home.worker(task, "work"))
        self._made(task, work)
        return []

    def site(self, bench: Workbench) -> Site:
        assert self.task
        folder, rules = self.settings["cwd"], [(b"", os.fsencode(self.users_ignore_rules))]

        def run(script: Sequence[str], arguments: Sequence[str]) -> ScriptResult:
            argv = [*script, folder, *arguments]
            return bench.call(argv, cwd=folder, own_cwd=True, kept_bytes=MAX_LISTING_BYTES)

        git = RepositoryReader([f"{folder}/.git"] * os.path.isdir(f"{folder}/.git"), run)
        most = self.config.snapshot_max_bytes
        return Site(
            self.task, folder, folder, self.home.root, most, git, lambda: rules, lambda: None
        )
