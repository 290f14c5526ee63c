"""One task's copy, opened with its layout. The modules beside this one each do one thing to it."""

import os
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from functools import cached_property

from agent_box.core.sandbox import can_overlay
from agent_box.text.messages import copies as messages
from agent_box_protocol.errors import BoxError

from ...changes.log import Tree
from ...changes.task import TaskChanges
from .git.description import Description, Purpose, UnreadableRepository, describe
from .git.private import PrivateGit
from .layout import CopyFolders, Layout
from .manifest import Manifest
from .scan import Scan, Visibility
from .source import Source


@dataclass
class TaskCopy:
    task: TaskChanges
    keep_going: Callable[[], None]  # raises to give up
    folders: CopyFolders = field(init=False)

    def __post_init__(self) -> None:
        self.folders = CopyFolders(self.task.git.task_folder)

    @cached_property
    def layout(self) -> Layout:
        has_one = os.path.exists(self.folders.layout)
        return self.folders.load_layout() if has_one else Layout(self.task.log.top)

    @cached_property
    def git(self) -> PrivateGit:
        return PrivateGit(self.task, self.folders, self.layout, self.keep_going)

    @cached_property
    def can_overlay(self) -> bool:
        return can_overlay(self.task.log.top, self.task.git.task_folder)

    def describe_top(self) -> tuple[Description, list[str]]:
        """A repository that git cannot read is copied as a plain folder, with a warning."""
        git, top, warnings = self.task.git, self.task.log.top, []
        if os.path.lexists(f"{top}/.git"):
            try:
                return describe(git, top, b"", "as_it_is"), []
            except UnreadableRepository as error:
                warnings = [messages.COPIED_WITHOUT_GIT(reason=error.message)]
        return describe(git, top, b"", "plain"), list(warnings)

    def snapshot(
        self,
        outermost: Description,
        *,
        with_secrets: bool = False,
        also_read: Collection[bytes] = (),
        purpose: Purpose = "as_it_is",
    ) -> tuple[Source, Tree]:
        """The user's folder as it is now, and the tree of the task's part of it."""
        task = self.task

        def describe_inner(path: bytes) -> Description | None:
            try:
                return describe(task.git, task.log.top, path, purpose)
            except UnreadableRepository:
                return None

        own = {path: task.trees.get(task.view.applied, path) for path in also_read}
        source = Source(
            task.log.top,
            task.store,
            task.home.root,
            describe_inner,
            lambda: self.can_overlay,
            self.keep_going,
            with_secrets=with_secrets,
            only=self.layout.shown if task.log.applies_at_end else b"",
            also_read={task.prefix + path for path in also_read},
            tasks_own={task.prefix + path: it.blob for path, it in own.items() if it},
        )
        try:
            source.take(outermost)
        except OSError as error:
            message = messages.FOLDER_UNREADABLE(folder=task.log.top, reason=error.strerror)
            raise BoxError("not_found", message) from None
        tree = self.tree_of(source.manifest)
        source.remember()
        return source, tree

    def users_files(self) -> Tree:
        return self.snapshot(self.describe_top()[0])[1]

    def users_top(self) -> Tree:
        return self.snapshot(self.describe_top()[0])[0].manifest.tree(self.task.trees)

    def tree_of(self, manifest: Manifest) -> Tree:
        return self.task.trees.below(manifest.tree(self.task.trees), self.task.prefix)

    def scan(
        self,
        previous: Manifest,
        visibility: Visibility,
        *,
        doubted: Collection[bytes] = (),
        is_live: bool = False,
    ) -> Scan:
        task = self.task
        scan = Scan(
            self.folders.work,
            task.log.top,
            task.store,
            self.layout,
            previous,
            visibility,
            self.keep_going,
            is_live=is_live,
            doubted=doubted,
            secrets=task.log.secrets,
        )
        try:
            scan.run()
        except OSError as error:
            message = messages.FOLDER_UNREADABLE(folder=self.folders.work, reason=error.strerror)
            raise BoxError("not_found", message) from None
        return scan

    def save(self, manifest: Manifest) -> None:
        """The log goes first. A manifest that is behind it only costs reading some files again."""
        self.task.save()
        self.folders.save_layout(self.layout)
        self.folders.save_manifest(manifest)
