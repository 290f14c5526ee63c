"""The buttons that keep a task's changes or take them back, and what came of pressing them."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QSizePolicy, QWidget

from agent_box.text import gui, results, review
from agent_box.text import gui_review as words
from agent_box.text.display.results import changes_label
from agent_box.text.display.task_view import review_offers
from agent_box_protocol.errors import BoxError
from agent_box_protocol.messages import warnings_of
from agent_box_protocol.methods import Applied, ChangedFiles, Undone
from agent_box_protocol.objects import FileDiff, Task

from ..model import formats
from ..model.diff_files import names_of
from ..model.review import COMMIT_CHARS, branch_lines, can_apply, can_write, is_live
from ..model.starting import window_env
from ..model.tasks import TaskEntry, TaskModel
from ..widgets.controls import Button, ElidedLabel, MessageBar, set_tooltip, shortcut
from ..widgets.keys import KEYS
from ..widgets.layout import column, row
from .dialogs import BranchForm, UndoForm


class ReviewBar(QWidget):
    """Each button acts on the files that are shown. The owner places `message_bar`."""

    written = Signal()  # the user's folder or repository has been changed
    conflicted = Signal(object, object)  # the parameters of an apply, and its refusal

    def __init__(self, task_model: TaskModel, task_entry: TaskEntry) -> None:
        super().__init__()
        self._task_model, self._task_entry = task_model, task_entry
        self._connection = task_model.connection
        self._ticked: list[FileDiff] = []
        self._last = self._is_busy = False
        self._tried: object = None  # the state of the task in which undo was last tried out
        self._has_plan = False

        self.summary = ElidedLabel(kind="small")
        self.keep_both = Button(words.KEEP_BOTH(), partial(self._undo, keep_both=True))
        self.anyway = Button(words.APPLY_ANYWAY(), lambda: self._forced(), "danger")
        self._forced: Callable[[], object] = self.apply  # the refused request, with `force`
        self.message_bar = MessageBar(self.keep_both, self.anyway)
        self.buttons = {
            "undo": Button("", self._undo),
            "branch": Button(words.TO_BRANCH(), self._ask_branch),
            "apply": Button("", self.apply),
        }
        for name, button in self.buttons.items():
            set_tooltip(button, KEYS[name])
            shortcut(self, KEYS[name], button.click, in_window=True)
        undo, branch, apply = self.buttons.values()
        for button in (undo, apply):  # Their labels change, and they must not move when they do.
            button.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.setLayout(column(self.summary, row((undo, 1), (apply, 1), gap=6), branch, gap=6))
        self.show_message(None)

    def set(self, listed: ChangedFiles | None, ticked: list[FileDiff], *, last: bool) -> None:
        """With `last`, the files in sight are those of the task's latest worker."""
        task, count = self._task_entry.task, len(ticked)
        if (ticked, last) != (self._ticked, self._last):  # These offers were about other files.
            self.keep_both.hide()
            self.anyway.hide()
        self._ticked, self._last = ticked, last
        undo_all, apply_all = (
            (words.UNDO_LAST, words.APPLY_LAST) if last else (words.UNDO, words.APPLY)
        )
        self.buttons["apply"].set(words.APPLY_SOME(count=count) if count else apply_all())
        self.buttons["undo"].set(words.UNDO_SOME(count=count) if count else undo_all())
        can_undo = self._can_undo(task)
        has_work = can_undo or can_apply(task) or "diff" in review_offers(task)
        # A branch cannot hold one run without those before it.
        can_branch = listed is not None and listed.get("can_branch", True) and not last
        waits = not last or (
            listed is not None and not all(it["applied"] for it in listed["files"])
        )
        self.buttons["apply"].setEnabled(can_apply(task) and waits)
        self.buttons["undo"].setEnabled(can_undo)
        self.buttons["branch"].setEnabled(can_write(task) and has_work and can_branch)

        if is_live(task) or last:
            totals = listed["totals"] if listed else None
            where = words.SO_FAR() if is_live(task) else words.IN_THE_LAST_RUN()
        else:
            phrase = results.WHERE.get(task["applied"] or "")
            totals = task["changes"]
            where = phrase() if phrase and task["workspace"] != "scratch" else ""
        self.summary.set(formats.join_with_dots(changes_label(totals), where))

    def _can_undo(self, task: Task) -> bool:
        if not can_write(task):
            return False
        if task["applied"] and not self._last:
            return "undo" in review_offers(task)
        # Only a dry run tells whether one worker's changes, or commits alone, are in the folder.
        state = (task["workers"], task["applied"], len(task["history"]), self._last)

        def answered(has_plan: bool) -> None:
            if state == self._tried:
                self._has_plan = has_plan
                self._task_model.changed.emit(task["id"])

        if state != self._tried:
            self._tried, self._has_plan = state, False
            self._connection.call(
                self,
                "task.undo",
                lambda plan: answered(bool(plan["files"] or branch_lines(plan))),
                # Pressing Undo shows the reason, and after a conflict it offers Keep both.
                lambda error: answered(error.kind in ("conflict", "unreachable")),
                id=task["id"],
                **self._scope(),
                dry_run=True,
            )
        return self._has_plan

    def _scope(self) -> dict[str, bool]:
        return {"last": True} if self._last else {}

    def _chosen(self) -> dict[str, Any]:
        paths = [name for file in self._ticked for name in names_of(file)]
        params = {"id": self._task_entry.task["id"], "by": "gui", **self._scope()}
        return {**params, "paths": paths} if paths else params

    def show_message(self, text: str | None, tone: str = "bad") -> None:
        self.keep_both.hide()
        self.anyway.hide()
        self.message_bar.show_message(text, tone)

    def _request(self, method: str, done: Callable[[Any], object], **params: Any) -> None:
        def answered(result: Any) -> None:
            self._is_busy = False
            done(result)

        def refused(error: BoxError) -> None:
            self._is_busy = False
            is_conflict = error.kind == "conflict"
            if method == "task.apply" and is_conflict and error.data.get("files"):
                self.conflicted.emit(params, error)
                return
            self.show_message(error.message)
            self.keep_both.setVisible(method == "task.undo" and is_conflict)
            self.anyway.setVisible(bool(error.data.get("needs_force")))
            self._forced = partial(self._request, method, done, **params | {"force": True})

        if not self._is_busy:
            self._is_busy = True
            self.show_message(gui.AWAITING(), "muted")
            self._connection.call(self, method, answered, refused, **params)

    def _report(self, text: str, result: Applied | Undone) -> None:
        warnings = warnings_of(result)
        self.show_message(None)
        self.message_bar.show_messages(
            [text, *branch_lines(result), *warnings], "warn" if warnings else "good"
        )
        self._task_model.fetch(self._task_entry.task["id"])
        self.written.emit()

    def apply(self) -> None:
        self.apply_with(self._chosen())

    def apply_with(self, params: dict[str, Any]) -> None:
        def applied(result: Applied) -> None:
            self._report(gui.APPLIED(count=len(result["files"])), result)

        self._request(
            "task.apply", applied, **params | {"client_env": window_env(self._connection)}
        )

    def _ask_branch(self) -> None:
        def made(result: Applied) -> None:
            said = gui.NO_FILES()
            if "commit" in result:
                said = review.BRANCHED(
                    branch=result["branch"], commit=result["commit"][:COMMIT_CHARS]
                )
            self._report(said, result)

        params = self._chosen() | {"client_env": window_env(self._connection, commits=True)}
        BranchForm(self, self._connection, params, made).open()

    def _undo(self, *, keep_both: bool = False) -> None:
        params = self._chosen() | {"keep_both": keep_both}

        def planned(plan: Undone) -> None:
            if plan["files"] or branch_lines(plan):
                self.show_message(None)
                UndoForm(self, self._connection, params, plan, undone).open()
            else:
                folder = formats.folder(plan["folder"])
                self.show_message(words.NOTHING_TO_UNDO(folder=folder), "warn")

        def undone(result: Undone) -> None:
            self._report(words.UNDONE(), result)

        self._request("task.undo", planned, **params, dry_run=True)
