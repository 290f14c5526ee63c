"""The default for an agent: a private copy of the user's folder, which is applied at the end."""

import os
import stat
from dataclasses import dataclass, replace
from functools import partial
from pathlib import PurePosixPath

import anyio

from agent_box.core.host.paths import within
from agent_box.core.sandbox import PrivateCopy, Spec
from agent_box.text.messages import holds
from agent_box.text.messages import reading as messages
from agent_box.text.messages.check import TOP_IS_NOT_COPIED
from agent_box_protocol.errors import BoxError
from agent_box_protocol.methods import Chunk
from agent_box_protocol.objects import CopyExplanation, Explanation

from ..changes.apply import apply_pending
from ..changes.commits import has_waiting
from ..changes.entries import folders_above
from ..changes.holds import reason_to_hold
from ..changes.log import Log
from ..changes.review import has_pending
from ..changes.task import TaskChanges
from ..changes.verdicts import hold_for_verdict, is_hold_for_verdict, note_applied
from ..common.threads import in_thread
from ..process.scripts import ScriptRunner
from ..store.rows import Findings
from .base import Outcome
from .copying import checkpoints, kept
from .copying.making import Prepared, make_default, refresh_default
from .copying.recording import record
from .copying.task_copy import TaskCopy
from .logged import LoggedWorkspace
from .mounting import with_copy_mounted
from .reading import read_chunk, stored_chunk
from .way_to_top import way_to_top


@dataclass
class AppliedCopy(LoggedWorkspace):
    _is_prepared: bool = False

    @property
    def folder(self) -> str:
        return self.settings["cwd"]

    @property
    def needs_preparing(self) -> bool:
        return True

    @property
    def destination(self) -> str:
        return self.folder

    @property
    def _top(self) -> str:
        return self.settings.get("copied_top", self.folder)

    async def prepare(
        self, task: int, scripts: ScriptRunner, *, for_agent: bool, sync: bool = False
    ) -> Prepared:
        own_folder = anyio.Path(self.home.worker(task))
        is_first, self.task = self.task is None or not await own_folder.exists(), task
        options = self.settings["options"]
        secrets = options.get("secrets", False)

        def run(copy: TaskCopy) -> Prepared:
            if not copy.task.log.operations:
                with_repository = options.get("repo", True)
                return make_default(copy, with_repository=with_repository, with_secrets=secrets)
            if copy.folders.has_copy:
                record(copy)
            checkpoints.save(copy)
            return refresh_default(
                copy, with_secrets=secrets, with_markers=for_agent, to_judge=self.is_only_judged
            )

        # A task that was pruned, or stopped before it had a copy, begins anew.
        new_log = Log(self.folder, self._top, applies_at_end=True)
        await own_folder.mkdir(0o700, parents=True, exist_ok=True)
        prepared = await self.with_copy(scripts, run, new_log, replaces=is_first)
        await in_thread(self._refuse_commands_for_missing_top)
        self._is_prepared = True
        return prepared

    def _refuse_commands_for_missing_top(self) -> None:
        """Only git can tell that the folder is ignored, and so is copied with nothing around it."""
        way = way_to_top(self.home, self.settings, self.task)
        commands = self.settings["options"].get("check", "") + self.settings.get("setup", "")
        if way and way in commands and self.folders.load_layout().inside != self._top:
            raise BoxError("invalid", TOP_IS_NOT_COPIED(top=self._top, folder=self.folder))

    def shape(self, spec: Spec) -> Spec:
        if self._is_prepared:
            return with_copy_mounted(spec, self.folders, self.folder)
        # Nothing runs in this sandbox, so the user's folder can stand for its copy.
        cwd, top = self.folder, self._top
        if self.settings["options"].get("repo", True) or top == cwd:
            return replace(spec, copy=PrivateCopy(top, top, cwd))
        return replace(spec, copy=PrivateCopy(cwd, cwd, cwd, subfolder_of=top))

    def explain(self, explanation: Explanation) -> None:
        cwd, secrets = self.folder, self.settings["options"].get("secrets", False)
        on_host = os.path.join(self.home.workers, "ID", "work") + cwd.removeprefix(self._top)
        named = self.settings["options"].get("rw", ())  # These are the user's own all the same.
        explanation["write"] = [
            on_host + it[len(cwd) :] if within(it, cwd) and it not in named else it
            for it in explanation["write"]
        ]
        explanation["private_copy"] = CopyExplanation(folder=cwd, on_host=on_host, secrets=secrets)

    async def stamps(self, *, for_list: bool = False) -> None:
        """Between its workers the task has no folder that anyone could edit."""

    async def read(self, scripts: ScriptRunner, cwd: str, path: str, offset: int) -> Chunk:
        """What is not applied comes from the task, and the rest from the user's folder."""
        whole = PurePosixPath(cwd, path)
        in_folder = partial(super().read, scripts, cwd, path, offset)
        if "\0" in path or ".." in path.split("/") or not whole.is_relative_to(cwd):
            return await in_folder()
        try:
            name = os.fsencode(whole.relative_to(cwd))
            chunk = await self.with_copy(scripts, lambda copy: _read(copy, name, offset))
        except BoxError as error:
            if not error.data.get("removed"):
                raise
            chunk = None
        return chunk or await in_folder()

    def _conclude(self, copy: TaskCopy, findings: Findings, outcome: Outcome) -> list[str]:
        task, held, warnings = copy.task, None, []
        if not task.log.unreadable:
            kept.put_away(copy)
        hold = _hold_after(task, outcome)
        if has_pending(task) or task.log.unreadable:
            # The verdict is shown anyway, so another reason tells the user more.
            is_own_reason = hold and not is_hold_for_verdict(hold)
            held = hold if is_own_reason else reason_to_hold(task) or hold
        is_due = not (held or hold) and (task.pending() or has_waiting(task.log))
        if is_due and not (held := outcome.before_applying()):
            try:
                warnings = apply_pending(task, outcome.umask).warnings + note_applied(task)
            except BoxError as error:
                task.log = task.store.log(task.id) or task.log
                if files := error.data.get("files"):
                    held = holds.CONFLICTS(task=task.id, files=files)
                else:
                    held = holds.COULD_NOT_BE_APPLIED(task=task.id, reason=error.message)
        findings.summary = {"held": held}
        if not outcome.is_visit or findings.files:
            findings.facts["held"] = held
        return warnings


def _hold_after(task: TaskChanges, outcome: Outcome) -> str | None:
    """A command or a check never releases a held task, but the reason follows the verdict."""
    if outcome.hold and not is_hold_for_verdict(outcome.hold):
        return outcome.hold
    stays_held = outcome.hold or outcome.only_checks
    later = holds.CHECKED_LATER(task=task.id) if stays_held else None
    return hold_for_verdict(task, has_check=outcome.has_check) or later


def _read(copy: TaskCopy, path: bytes, offset: int) -> Chunk | None:
    """None if the task's version of the file is the user's."""
    chunk = _read_own(copy, path, offset)
    # The user's drive may ignore letter case.
    secrets = {os.fsdecode(it).casefold() for it in copy.task.log.secrets}
    if not chunk and os.fsdecode(copy.task.prefix + path).casefold() in secrets:
        raise BoxError("invalid", messages.FILE_HOLDS_SECRETS(path=os.fsdecode(path)))
    return chunk


def _read_own(copy: TaskCopy, path: bytes, offset: int) -> Chunk | None:
    task, whole = copy.task, copy.task.prefix + path
    is_kept = not copy.layout.kept.keys().isdisjoint((whole, *folders_above(whole)))
    if is_kept or copy.folders.has_copy:
        folder, inside = kept.locate(copy.folders, copy.layout, whole)
        is_shared = not copy.layout.shared.keys().isdisjoint((whole, *folders_above(whole)))
        is_users = is_shared or not (copy.folders.has_copy or kept.is_removed(copy.layout, whole))
        if is_users and not os.path.lexists(os.path.join(folder, os.fsdecode(inside))):
            return None
        return read_chunk(folder, os.fsdecode(inside), offset, skip=task.home.root)
    entry = task.trees.get(task.view.files, path)
    if entry == task.trees.get(task.view.applied, path):
        return None
    if entry is None:
        raise BoxError(
            "not_found", messages.NO_SUCH_FILE(path=os.fsdecode(path), folder=task.log.folder)
        )
    if entry.is_unread or not stat.S_ISREG(entry.mode):
        raise BoxError("invalid", messages.NOT_A_REGULAR_FILE(path=os.fsdecode(path)))
    return stored_chunk(task.store, entry, offset)
