"""A task that works in a private clone.

Its changes are the difference between two snapshots of the files, so no history, setting, attribute
or hook of the worker's has a say in them.
"""

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from agent_box.core.host.paths import prefix_in
from agent_box.core.sandbox import Spec
from agent_box_protocol.errors import BoxError

from ..process.scripts import ScriptResult, ScriptRunner
from .base import identity_of
from .cloning import ClonedFolder
from .cloning.original import MAX_LISTING_BYTES
from .git_scripts import Workbench
from .listing import Listings
from .snapshots.clone import CloneTracker
from .snapshots.ignoring import outer_rules
from .snapshots.ledger import Phase
from .snapshots.repository import RepositoryReader
from .snapshots.tracker import Site, Tracker


class Clone(ClonedFolder):
    tracker_type = CloneTracker
    takes_snapshots = True

    @property
    def destination(self) -> str | None:
        return self.settings.get("repository")

    def site(self, bench: Workbench) -> Site:
        assert self.task
        top, project = self.clone_top, self.settings["repository"]

        def run(script: Sequence[str], arguments: Sequence[str]) -> ScriptResult:
            return self.run_inside(bench, [*script, self._inside_top, *arguments])

        git = RepositoryReader([self.git_dir], run)
        rules = partial(outer_rules, top, top, self.git_dir, self.users_ignore_rules)
        below = prefix_in(top, self.settings["cwd"])
        identity = partial(identity_of, project)
        return Site(self.task, top, project, self.home.root, None, git, rules, identity, below)

    def run_inside(self, bench: Workbench, argv: Sequence[str], *writable: str) -> ScriptResult:
        """Run a script at the top of the clone, as its worker sees it. It blocks."""

        def shape(given: Spec) -> Spec:
            spec = self.shape(given)
            # A worker may have these overlays mounted, and two must never share their layers.
            views = [view for view in spec.views if not view.upper] + list(given.views)
            return replace(spec, cwd=self._inside_top, views=list(dict.fromkeys(views)))

        top = self.clone_top
        return bench.call(argv, cwd=top, rw=writable, shape=shape, kept_bytes=MAX_LISTING_BYTES)

    async def move_base(
        self, scripts: ScriptRunner, head: str, paths: list[str], folder: str
    ) -> None:
        def move(tracker: Tracker) -> None:
            assert isinstance(tracker, CloneTracker)
            tracker.move_base(head, map(os.fsencode, paths), folder)
            tracker.save()

        await self.with_tracker(scripts, move)

    async def has_unapplied_work(self, scripts: ScriptRunner) -> bool:
        def ask(tracker: Tracker) -> bool:
            assert isinstance(tracker, CloneTracker)
            return tracker.holds_unapplied_work(tracker.changes())

        try:
            return await self.review(scripts, ask, running=False)
        except BoxError as error:
            return "removed" not in error.data  # What cannot be looked at may hold some.

    def _check_reviewable(self) -> None:
        if not (self.folder and os.path.isdir(self.clone_top)):
            message = f"The clone of task #{self.task} was removed: {self.clone_top}."
            raise BoxError("not_found", message, removed=True)

    def _patience(self, times: int = 1) -> None:
        """A clone is of no use without its snapshots."""

    async def _snapshot(self, phase: Phase, scripts: ScriptRunner, shared: Listings) -> None:
        if (reason := await super()._snapshot(phase, scripts, shared)) and not self._has_snapshot:
            raise BoxError("storage", reason)
