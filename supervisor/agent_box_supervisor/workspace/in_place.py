"""A task that works in the user's own folder."""

from collections.abc import Sequence
from functools import partial

from agent_box.core.host.disk import Disk
from agent_box.core.host.paths import prefix_in, within
from agent_box.core.host.repository import find_repository

from ..process.scripts import ScriptResult
from .base import Workspace, identity_of
from .cloning.original import MAX_LISTING_BYTES, Project
from .git_scripts import Workbench
from .snapshots.ignoring import outer_rules
from .snapshots.repository import RepositoryReader
from .snapshots.tracker import Site


class InPlace(Workspace):
    @property
    def folder(self) -> str:
        return self.settings["cwd"]

    @property
    def destination(self) -> str:
        return self.folder

    def site(self, bench: Workbench) -> Site:
        assert self.task
        folder, top = self.folder, self.settings.get("project", self.folder)
        git = users_repository(bench, top, folder)
        shared = git.git_dirs[-1] if git.git_dirs else None
        rules = partial(outer_rules, folder, top, shared, self.users_ignore_rules)
        most, identity = self.config.snapshot_max_bytes, partial(identity_of, folder)
        site = Site(self.task, folder, folder, self.home.root, most, git, rules, identity)
        site.patch_prefix = prefix_in(top, folder)
        writable = self.settings["options"].get("rw", [])
        site.writes_outside = any(not within(path, folder) for path in writable)
        return site


def users_repository(bench: Workbench, top: str, folder: str) -> RepositoryReader:
    """For `folder`, in the repository at `top` if there is one. It blocks."""
    found = find_repository(Disk(), top)
    shown = Project(top, found.common_dir).readable if found else [folder]

    def run(script: Sequence[str], arguments: Sequence[str]) -> ScriptResult:
        argv = [*script, folder, *arguments]
        return bench.call(argv, cwd=shown[0], ro=shown, kept_bytes=MAX_LISTING_BYTES)

    git_dirs = list(dict.fromkeys((found.git_dir, found.common_dir))) if found else []
    return RepositoryReader(git_dirs, run)
