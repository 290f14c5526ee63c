"""`--worktree`: a private copy that starts from a commit, and whose changes wait for `apply`."""

import os
from dataclasses import dataclass, replace

from agent_box.core.host.disk import Disk
from agent_box.core.host.paths import prefix_in, within
from agent_box.core.host.repository import find_repository
from agent_box.core.sandbox import PrivateCopy, Spec
from agent_box.text.messages import copies as messages
from agent_box_protocol.errors import BoxError
from agent_box_protocol.objects import CloneExplanation, Explanation

from ..changes.git.scripts import Git
from ..changes.log import Log
from ..common.paths import as_text
from ..common.threads import in_own_thread
from ..process.scripts import ScriptRunner
from .copying import checkpoints
from .copying.covering import keep_secrets_out
from .copying.dependencies import is_rebuilt
from .copying.git.description import Description, Purpose, describe
from .copying.making import Prepared, make_clone
from .copying.recording import record
from .copying.syncing import sync as sync_copy
from .copying.task_copy import TaskCopy
from .logged import LoggedWorkspace
from .mounting import with_copy_mounted


@dataclass
class Clone(LoggedWorkspace):
    _users: Description | None = None  # from `check`, until the clone is made

    @property
    def folder(self) -> str | None:
        return self.settings["cwd"] if self.settings.get("own_cwd") else None

    @property
    def needs_preparing(self) -> bool:
        return True

    @property
    def inside_path(self) -> str:
        cwd = self.settings["cwd"]
        if not self.folder:
            return cwd
        top = self.settings.get("shown_at", self.settings["repository"])
        return top + cwd.removeprefix(self.folders.work)

    @property
    def destination(self) -> str | None:
        return self.settings.get("repository")

    async def check(self, scripts: ScriptRunner) -> None:
        if self.folder:
            return
        top, git = self.settings["project"], Git(scripts, self.home.root)
        purpose: Purpose = "as_it_is" if self.settings.get("uncommitted") else "at_head"

        def run() -> Description:
            if not os.path.lexists(f"{top}/.git"):
                raise BoxError("invalid", messages.CLONE_NEEDS_REPOSITORY(folder=top))
            found = find_repository(Disk(), top)
            if within(found.common_dir if found else top, self.home.root):
                raise BoxError("invalid", messages.REPOSITORY_IS_OUR_STATE(folder=top))
            return describe(git, top, b"", purpose)

        self._users = users = await in_own_thread(run)
        if not users.head:
            raise BoxError("invalid", messages.CLONE_NEEDS_COMMIT(folder=top))
        if users.is_unlocked and not self.settings["options"].get("secrets"):
            raise BoxError("invalid", messages.GIT_CRYPT_IS_UNLOCKED(folder=top))

    async def prepare(
        self, task: int, scripts: ScriptRunner, *, for_agent: bool, sync: bool = False
    ) -> Prepared:
        if self.folder:
            return await self.with_copy(scripts, lambda copy: self._catch_up(copy, sync=sync))
        self.task, users, settings = task, self._users, self.settings
        assert users, "a clone is checked before it is made"
        top, options = settings["project"], settings["options"]
        subfolder = prefix_in(top, settings["cwd"])

        def run(copy: TaskCopy) -> Prepared:
            copy.layout.shown = b"" if options.get("repo", True) else subfolder
            return make_clone(
                copy,
                users,
                os.fsdecode(subfolder[:-1]),
                uncommitted=settings.get("uncommitted", False),
                with_secrets=options.get("secrets", False),
            )

        prepared = await self.with_copy(scripts, run, Log(top, top), replaces=True)
        settings["cwd"] = self.folders.work + settings["cwd"].removeprefix(top)
        settings["own_cwd"], settings["repository"] = True, top
        return prepared

    def shape(self, spec: Spec) -> Spec:
        if not self.folder:
            # Nothing runs in a rehearsal, so the project itself can stand for its clone.
            top = self.settings["project"]
            return replace(spec, copy=PrivateCopy(top, top, self.settings["cwd"]))
        if not self.folders.has_copy:
            raise BoxError("not_found", messages.CLONE_WAS_REMOVED(task=self.task))
        return replace(with_copy_mounted(spec, self.folders, self.inside_path), watch_copy=True)

    def explain(self, explanation: Explanation) -> None:
        users, top = self._users, self.settings["project"]
        assert users, "a clone is checked before it is explained"
        folder = os.path.join(self.home.workers, "ID", "work")
        written = explanation["write"]
        explanation["write"] = [
            folder + it[len(top) :] if within(it, top) else it for it in written
        ]
        ignored = sorted(filter(users.is_ignored, users.status))
        explanation["clone"] = CloneExplanation(
            repository=top,
            folder=folder,
            commit=users.head,
            uncommitted=self.settings.get("uncommitted", False),
            dependencies=[as_text(path) for path in ignored if is_rebuilt(path)],
            included=[as_text(path) for path in ignored if not is_rebuilt(path)],
        )

    def _catch_up(self, copy: TaskCopy, *, sync: bool) -> Prepared:
        record(copy)  # A person may have edited the clone on the host.
        checkpoints.save(copy)
        prepared = sync_copy(copy) if sync else Prepared()
        if copy.layout.shared:
            with_secrets = self.settings["options"].get("secrets", False)
            others = copy.task.log.secrets - copy.layout.covered.keys()
            prepared.warnings += keep_secrets_out(copy, others, with_secrets=with_secrets)
            copy.task.save()
            copy.folders.save_layout(copy.layout)
        return prepared
