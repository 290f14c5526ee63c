"""The workspace of a task that has a private clone.

workers/ID/work     the files, which a sandbox shows at the project's own path
workers/ID/git      the clone's `.git` (see `metadata`)
workers/ID/views    what workers changed in the dependency folders that are overlays
workers/ID/origin   our record of where it came from (see `record`)
clones/HASH         the history, which it shares with the project's other clones (see `pool`)

A task begun by an earlier release has only `work`, a whole repository that is shown at that path.
"""

import os
from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

import anyio
from anyio.to_thread import run_sync

from agent_box.core.profiles.files import remove_tree
from agent_box.core.sandbox import Spec, StandIn, View, find_bwrap, overlay_works
from agent_box.core.settings.home import storage_error
from agent_box_protocol.errors import BoxError
from agent_box_protocol.objects import CloneExplanation, Explanation

from ...common.threads import in_thread
from ...process.scripts import ScriptRunner
from ...store.rows import Findings, Summary
from ..base import OwnFolder
from ..reading import as_text
from . import extras, metadata, pool
from .making import Maker
from .original import Original, Project, find_project, inspect
from .record import Record
from .syncing import Synced, Syncer


class ClonedFolder(OwnFolder):
    _project: Project
    _original: Original

    @property
    def clone_top(self) -> str:
        return self.home.worker(self.task or 0, "work")

    @property
    def git_dir(self) -> str:
        """The clone's `.git` on the host. A worker may have written anything there."""
        return self._own("git") if "clone" in self.settings else f"{self.clone_top}/.git"

    @property
    def inside_path(self) -> str:
        cwd = self.settings["cwd"]
        return self._inside_top + cwd.removeprefix(self.clone_top) if self.folder else cwd

    async def check(self, scripts: ScriptRunner) -> None:
        cwd, uncommitted = self.settings["cwd"], self.settings.get("uncommitted", False)
        self._project = await in_thread(lambda: find_project(cwd, self.home.root))
        subfolder = "" if uncommitted else self._subfolder
        self._original = await inspect(
            scripts, self._project, subfolder=subfolder, every_file=uncommitted
        )

    async def create(self, task: int, scripts: ScriptRunner) -> list[str]:
        self.task = task
        try:
            maker = await self._make(task, scripts)
        except OSError as error:
            raise storage_error(self._own(), error) from None
        cwd = f"{self.clone_top}/{self._subfolder}".rstrip("/")
        if not await run_sync(_is_real_folder, cwd):
            message = f"{self._subfolder} has no file that comes into the clone."
            raise BoxError("invalid", f"{message} Start from {self._project.top}.")
        self._made(task, cwd)
        self.settings["repository"] = self._project.top
        self.settings["clone"] = {"pool": maker.pool, "views": maker.views}
        return maker.warnings

    async def _make(self, task: int, scripts: ScriptRunner) -> Maker:
        project, original, record = self._project, self._original, self._record
        history = pool.pool_of(self.home, project, original.head)

        def prepare() -> bool:
            for folder in (self.clone_top, record.folder):
                os.makedirs(folder)
            pool.join(self.home, history, task)
            return overlay_works(find_bwrap(), self.home.workers)

        can_overlay = await run_sync(prepare)
        uncommitted = self.settings.get("uncommitted", False)
        maker = Maker(scripts, project, self.clone_top, history, record, uncommitted, can_overlay)
        try:
            await maker.make(original)
        except BoxError:
            await run_sync(pool.leave, self.home, history, task)
            raise

        def finish() -> None:
            metadata.move_out(self.clone_top, self._own("git"), original.head)
            for number, path in enumerate(maker.views):
                for layer in self._layers(number):
                    os.makedirs(layer)
                # An overlay's top folder has the permissions of its upper layer.
                os.chmod(self._layers(number)[0], os.stat(f"{project.top}/{path}").st_mode | 0o700)
            record.save(maker.parts)

        await run_sync(finish)
        return maker

    def shape(self, spec: Spec) -> Spec:
        if not self.folder:
            # Nothing runs in a rehearsal, so the project itself can stand for its clone.
            top = self._project.top
            return replace(spec, stand_in=StandIn(top, top))
        spec = replace(spec, cwd=self.inside_path, own_cwd=True, own_git=True)
        if not (clone := self.settings.get("clone")):
            return spec
        top = self._inside_top
        views = [View(f"{top}/.git", self.git_dir)]
        for number, path in enumerate(clone["views"]):
            # The user may have removed the folder since, or the worker may have moved its parent.
            if _is_real_folder(f"{top}/{path}") and _is_real_folder(f"{self.clone_top}/{path}"):
                views.append(View(f"{top}/{path}", f"{top}/{path}", *self._layers(number)))
        own_ro = [*spec.own_ro, clone["pool"]]
        return replace(spec, stand_in=StandIn(top, self.clone_top), views=views, own_ro=own_ro)

    @contextmanager
    def rehearsal(self) -> Iterator[Callable[[str], str]]:
        yield lambda text: text

    def explain(self, explanation: Explanation) -> None:
        """Put the clone into the explanation of a rehearsal. Blocks."""
        top, folder = self._project.top, os.path.join(self.home.workers, "ID", "work")
        found = extras.ignored_extras(self._original)
        history = pool.pool_of(self.home, self._project, self._original.head)
        dependencies = [as_text(f"{top}/{path}") for path in found.dependencies]
        explanation["write"] = [folder if path == top else path for path in explanation["write"]]
        explanation["read"] = sorted([*explanation["read"], history])
        explanation["views"] = sorted([*explanation.get("views", []), *dependencies])
        explanation["clone"] = CloneExplanation(
            repository=top,
            folder=folder,
            commit=self._original.head,
            uncommitted=self.settings.get("uncommitted", False),
            dependencies=list(map(as_text, found.dependencies)),
            included=list(map(as_text, found.included)),
        )

    async def leave(
        self, scripts: ScriptRunner, findings: Findings, notes: Sequence[str] = ()
    ) -> tuple[Summary | None, list[str]]:
        if "clone" in self.settings:
            await in_thread(partial(metadata.show_head, self.clone_top, self.git_dir))
        return await super().leave(scripts, findings, notes)

    @abstractmethod
    async def move_base(
        self, scripts: ScriptRunner, head: str, paths: list[str], folder: str
    ) -> None:
        """The user's commit `head` was merged in. Its versions of `paths` are in `folder`."""

    def remove(self) -> None:
        super().remove()
        pool.drop_unused(self.home)

    @property
    def sync_was_cut_short(self) -> bool:
        """Blocks."""
        return "clone" in self.settings and os.path.exists(self._record.sync_mark)

    async def sync(self, scripts: ScriptRunner) -> Synced:
        """Merge the user's newer commits. If it is cancelled, call it again before other work."""
        top, record = self.settings["repository"], self._record
        if not await in_thread(lambda: _is_real_folder(top) and os.path.lexists(f"{top}/.git")):
            await anyio.Path(record.sync_mark).unlink(missing_ok=True)
            raise BoxError("not_found", f"The repository {top} is gone. Leave --sync out.")
        project = await in_thread(lambda: find_project(top, self.home.root))
        history = self.settings["clone"]["pool"]
        try:
            parts = await run_sync(record.load)
            await run_sync(remove_tree, record.moved)
            await anyio.Path(record.sync_mark).touch()
            syncer = Syncer(scripts, project, self._inside_top, self.shape, history, record, parts)
            await syncer.sync()
            with anyio.CancelScope(shield=True):
                await self.move_base(scripts, parts[0].head, syncer.result.paths, record.moved)
                await run_sync(record.save, parts)
                await anyio.Path(record.sync_mark).unlink()
                await run_sync(remove_tree, record.moved)
        except BoxError:
            # Trying again at every follow-up would leave the task with no way on.
            await anyio.Path(record.sync_mark).unlink(missing_ok=True)
            raise
        except OSError as error:
            raise storage_error(record.folder, error) from None
        return syncer.result

    @property
    def _inside_top(self) -> str:
        return self.settings["repository"] if "clone" in self.settings else self.clone_top

    @property
    def _subfolder(self) -> str:
        """Until the clone is made."""
        return self.settings["cwd"].removeprefix(self._project.top).lstrip("/")

    @property
    def _record(self) -> Record:
        return Record(self._own("origin"))

    def _layers(self, view: int) -> tuple[str, str]:
        return self._own("views", str(view), "upper"), self._own("views", str(view), "work")

    def _own(self, *names: str) -> str:
        return self.home.worker(self.task or 0, *names)


def _is_real_folder(path: str) -> bool:
    return os.path.realpath(path) == path and os.path.isdir(path)
