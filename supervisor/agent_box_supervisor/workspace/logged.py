"""A workspace whose changes are recorded in a log, so that they can be compared and applied."""

import math
import os
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

import anyio
import anyio.to_thread
from anyio.from_thread import check_cancelled

from agent_box.core.host.paths import prefix_in
from agent_box.core.linux import CLOCK_OF_FILES
from agent_box.core.settings.home import storage_error
from agent_box.text.messages import copies as messages
from agent_box.text.messages import review as review_messages
from agent_box_protocol.errors import BoxError
from agent_box_protocol.objects import FileChange

from ..changes import review
from ..changes.commits import move_refs
from ..changes.entries import some
from ..changes.git.scripts import Git
from ..changes.log import Log
from ..changes.store import open_store, store_path
from ..changes.task import TaskChanges
from ..changes.upstream import leave_out_upstream
from ..changes.verdicts import record_verdict
from ..changes.writing.commit import settle_leftovers
from ..common.locks import Locks
from ..common.paths import as_text
from ..common.threads import in_own_thread
from ..process.scripts import ScriptRunner
from ..store.rows import Findings, Summary, project_of
from . import scan
from .base import Outcome, Phase, Workspace
from .copying.git import pool
from .copying.layout import CopyFolders
from .copying.manifest import Kind
from .copying.recording import Recorded, record
from .copying.rewinding import finish_rewind
from .copying.syncing import finish_sync
from .copying.task_copy import TaskCopy

T = TypeVar("T")

# Requests wait for a store here, and not on a thread each.
_stores = Locks()


@dataclass
class LoggedWorkspace(Workspace):
    @property
    def folders(self) -> CopyFolders:
        return CopyFolders(self.home.worker(self.task or 0))

    async def enter(self, phase: Phase, worker: int, scripts: ScriptRunner) -> list[str]:
        def change_hands(copy: TaskCopy) -> list[str]:
            warnings = self._record(copy) if copy.task.log.running else []
            copy.task.log.running = (worker, phase)
            copy.task.log.running_since_ns = time.clock_gettime_ns(CLOCK_OF_FILES)
            self._note_servers(copy)
            copy.task.save()
            return warnings

        if phase == self._phase:
            return []
        warnings = await self.with_copy(scripts, change_hands)
        self._phase = phase
        return warnings

    async def leave(self, scripts: ScriptRunner, findings: Findings, outcome: Outcome) -> list[str]:
        def finish(copy: TaskCopy) -> list[str]:
            has_run = self._phase is not None or copy.task.log.running is not None
            has_run = has_run and not outcome.only_checks
            if (ended := outcome.cut_short) and copy.task.log.running == (
                ended["id"],
                "side_effects",
            ):
                self._judged = check if (check := ended["check"]) and check["verdict"] else None
            warnings = self._record(copy) if copy.folders.has_copy else []
            leave_out_upstream(copy.task)
            copy.task.save()
            findings.files = scan.combine(self._stretches)
            warnings += review.doubts(copy.task) + self._conclude(copy, findings, outcome)
            summary, facts = review.summarise(copy.task)
            # A verdict from before the task had this log is only in its row.
            if outcome.verdict and "verdict" not in summary and findings.files:
                summary["verdict"] = "stale"
            findings.summary = (findings.summary or {}) | summary | {"stamps": stamps}
            findings.facts.update(facts if has_run else {})
            if outcome.check_failed and (secrets := copy.task.log.secrets):
                warnings.append(messages.CHECK_RAN_WITHOUT_SECRETS(files=some(secrets)))
            return warnings

        if not (self.task and await anyio.Path(self.folders.layout).exists()):
            return []
        # They are read first, so that an edit which comes too late for the log changes them.
        stamps = await self.stamps() if self._judged or outcome.verdict else None
        return await self.with_copy(scripts, finish)

    async def after_edits(self, scripts: ScriptRunner) -> Summary:
        summary = await self.review(scripts, lambda copy: review.summarise(copy.task)[0])
        return await super().after_edits(scripts) | summary

    @property
    def _stamps_max_ms(self) -> float:
        """No size may hide an edit, and the folder lies on the home's own disk."""
        return math.inf

    @property
    def _scanned_folder(self) -> str:
        return self.folders.work

    async def review(
        self, scripts: ScriptRunner, work: Callable[[TaskCopy], T], *, running: bool = False
    ) -> T:
        def run(copy: TaskCopy) -> T:
            if copy.folders.has_copy:
                record(copy, is_live=running)
            if not running:
                leave_out_upstream(copy.task)
                copy.task.save()
            return work(copy)

        return await self.with_copy(scripts, run)

    async def why_unapplied(self, scripts: ScriptRunner) -> str | None:
        if not self.destination:
            return None

        def why(copy: TaskCopy) -> str | None:
            # A worker may have moved a file in from a writable path. `undo` does not move it back.
            may_be_only_copy = self.settings["options"].get("rw") and copy.task.view.undone
            undone = review_messages.HOLDS_UNDONE_FILES() if may_be_only_copy else None
            return review.why_unapplied(copy.task) or undone

        try:
            return await self.review(scripts, why)
        except BoxError as error:
            # What cannot be looked at may hold some work.
            return None if error.data.get("removed") else error.message

    def remove(self) -> None:
        super().remove()
        pool.drop_unused(self.home)

    async def with_copy(
        self,
        scripts: ScriptRunner,
        work: Callable[[TaskCopy], T],
        new_log: Log | None = None,
        *,
        replaces: bool = False,
    ) -> T:
        """Run `work` on a thread, with the project's store to itself. Raises `BoxError`.

        A task with no log gets `new_log`. So does one that `replaces` whatever has its number.
        """
        number = self.task
        assert number
        git = Git(scripts, self.home.worker(number))
        path = store_path(self.home, project_of(self.settings) or f"scratch {number}")

        def run() -> T:
            if not os.path.isdir(git.task_folder):
                message = review_messages.TASK_WAS_PRUNED(task=number)
                raise BoxError("not_found", message, removed=True)
            try:
                with open_store(path, check_cancelled) as store:
                    settle_leftovers(self.home, store)
                    if not (log := new_log if replaces else store.log(number) or new_log):
                        message = review_messages.NOTHING_TO_COMPARE(task=number)
                        raise BoxError("invalid", message, removed=not self.folders.has_copy)
                    copy = TaskCopy(
                        TaskChanges(self.home, number, store, git, log), check_cancelled
                    )
                    copy.task.users_files = copy.users_files
                    copy.task.users_top = copy.users_top
                    _finish_what_was_cut_short(copy)
                    return work(copy)
            except OSError as error:
                raise storage_error(os.fsdecode(error.filename or git.task_folder), error) from None

        async with _stores.hold(path):
            return await in_own_thread(run)

    def _conclude(self, copy: TaskCopy, findings: Findings, outcome: Outcome) -> list[str]:
        """Do with the work what this kind of workspace does at a worker's end. Returns warnings."""
        return []

    def _record(self, copy: TaskCopy) -> list[str]:
        running = copy.task.log.running
        self._note_servers(copy)
        recorded = record(copy)
        if self._judged:
            record_verdict(copy.task, self._judged, copy.task.left_out_of_copy())
            self._judged = None
        if running and running[1] == "work":
            self._stretches.append(self._as_files(copy, recorded))
        return recorded.warnings

    def _note_servers(self, copy: TaskCopy) -> None:
        """They are kept in the log, so that the next supervisor knows them after a crash."""
        if self.files_of_servers is not None:
            top, paths = f"{copy.layout.inside}/", self.files_of_servers.copy()
            inside = (it.removeprefix(top) for it in paths if it.startswith(top))
            copy.task.log.of_servers = set(map(os.fsencode, inside))

    def _as_files(self, copy: TaskCopy, recorded: Recorded) -> list[FileChange]:
        below = prefix_in(copy.layout.inside, self.inside_path)
        return [
            FileChange(path=as_text(path.removeprefix(below)), change=touched.how)
            for path, touched in sorted(recorded.touched.items())
            if touched.kind != Kind.GIT and path.startswith(below)
        ]


def _finish_what_was_cut_short(copy: TaskCopy) -> None:
    if copy.task.log.unfinished == "move_refs":
        move_refs(copy.task)
    elif copy.task.log.unfinished == "check_out":
        finish_sync(copy, {})
    if copy.task.log.rewinding is not None:
        finish_rewind(copy)
