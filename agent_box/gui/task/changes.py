"""A task's changes: its files, one file's patch, and the buttons that keep or take them back."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtCore import QModelIndex, Qt
from PySide6.QtWidgets import QWidget

from agent_box.text import gui, results, review
from agent_box.text import gui_review as words
from agent_box.text.display.results import changes_label
from agent_box.text.display.task_view import review_offers
from agent_box_protocol.errors import BoxError
from agent_box_protocol.messages import warnings_of
from agent_box_protocol.methods import Applied, ChangedFiles, Undone
from agent_box_protocol.objects import FileDiff

from ..model import formats
from ..model.background import run_in_background
from ..model.patch_rows import MAX_ROWS, FilePatch
from ..model.starting import window_env
from ..model.tasks import TaskEntry, TaskModel
from ..widgets.controls import (
    Button,
    ElidedLabel,
    MessageBar,
    SegmentedControl,
    set_tooltip,
    shortcut,
)
from ..widgets.keys import KEYS
from ..widgets.layout import column, row
from ..widgets.table import Cell, Table, TableModel
from .dialogs import BranchForm, UndoForm
from .patch_pane import PatchPane

LIST_WIDTH = 330
TONES = {"added": "good", "deleted": "bad"}


class ChangesView(QWidget):
    def __init__(self, task_model: TaskModel, task_entry: TaskEntry) -> None:
        super().__init__()
        self._task_model, self._connection, self._task_entry = (
            task_model,
            task_model.connection,
            task_entry,
        )
        self.ticked: set[str] = set()
        self._loaded: object = None
        self._wanted: object = None
        self._after_load: Callable[[], object] | None = None
        self._is_busy = False

        self.scope = SegmentedControl({k: it() for k, it in words.SCOPES.items()}, self.refresh)
        self.look = SegmentedControl({k: it() for k, it in words.LAYOUTS.items()}, self._lay_out)
        self.files = Table(
            gui.TABS["files"](), TableModel(("", "", ""), self._cells), ("i", "", "+0000 -000")
        )
        self.files.horizontalHeader().hide()
        self.files.setFixedWidth(LIST_WIDTH)
        self.files.selectionModel().currentRowChanged.connect(self._open)
        self.files.clicked.connect(lambda index: None if index.column() else self._tick())
        self.pane, self.summary = PatchPane(), ElidedLabel(kind="small")
        self.keep_both = Button(words.KEEP_BOTH(), partial(self._undo, keep_both=True))
        self.message_bar = MessageBar(self.keep_both)
        self.buttons = {
            "previous": Button(words.PREVIOUS(), partial(self._step, -1), "plain"),
            "next": Button(words.NEXT(), partial(self._step, 1), "plain"),
            "undo": Button("", self._undo),
            "branch": Button(words.TO_BRANCH(), self._ask_branch),
            "apply": Button("", self._apply, "primary"),
        }
        for name, button in self.buttons.items():
            set_tooltip(button, KEYS[name])
            shortcut(self, KEYS[name], button.click, in_window=True)
        shortcut(self.files, KEYS["tick"], self._tick)
        previous, following, *actions = self.buttons.values()
        tools = row(self.scope, None, self.look, previous, following, gap=2)
        self.setLayout(
            column(
                tools,
                (row(self.files, (self.pane, 1)), 1),
                self.message_bar,
                row((self.summary, 1), *actions),
            )
        )
        self.keep_both.hide()
        self.setFocusProxy(self.files)

    def refresh(self) -> None:
        task = self._task_entry.task
        offers, count = review_offers(task), len(self.ticked)
        for name, all_, some in (
            ("apply", words.APPLY, words.APPLY_SOME),
            ("undo", words.UNDO, words.UNDO_SOME),
        ):
            self.buttons[name].set(some(count=count) if count else all_())
            self.buttons[name].setEnabled(name in offers)
        self.buttons["branch"].setEnabled("diff" in offers and task["workspace"] != "scratch")
        where = results.WHERE.get(task["applied"] or "") if task["workspace"] != "scratch" else None
        self.summary.set(
            formats.join_with_dots(changes_label(task["changes"]), where() if where else None)
        )
        version = (task["workers"], task["wait"] == "open", task["opened"], self.scope.value)
        if version != self._loaded:
            self._loaded = version
            self.pane.set(None, gui.LOADING())
            client, last = self._connection.client, self.scope.value == "last"
            work = partial(client.changes, task["id"], last=last)
            run_in_background(self, work, partial(self._listed, version), self._not_listed)

    def _not_listed(self, error: BoxError) -> None:
        if error.kind == "unreachable":
            self._loaded = None
        self.pane.set(None)
        self._show_message(error.message)

    def _listed(self, version: object, found: ChangedFiles) -> None:
        if version == self._loaded:
            self.files.rows.replace(found["files"])
            self.ticked &= {file["path"] for file in found["files"]}
            self.message_bar.show_messages(warnings_of(found))
            self.pane.set(None, gui.NO_FILES())
            self.files.selectRow(0)
            self.refresh()

    def _cells(self, file: FileDiff) -> list[Cell]:
        lines = review.BINARY() if file["binary"] else f"+{file['added']} -{file['removed']}"
        tick = "☑" if file["path"] in self.ticked else "☐"
        return [
            (tick, "accent"),
            (file["path"], TONES.get(file["change"], "text")),
            (lines, "muted"),
        ]

    def _tick(self) -> None:
        if (place := self.files.currentIndex().row()) >= 0:
            self.ticked ^= {self.files.rows.items[place]["path"]}
            self.files.rows.redraw()
            self.refresh()

    def _open(self, index: QModelIndex, _: QModelIndex) -> None:
        if not index.isValid():
            return
        self._wanted = file = self.files.rows.items[index.row()]
        self.pane.set(None, words.BINARY() if file["binary"] else gui.LOADING())
        client, task, last = (
            self._connection.client,
            self._task_entry.task["id"],
            self.scope.value == "last",
        )

        def show(patch: FilePatch) -> None:
            if self._wanted is file:
                self.pane.set(patch, words.NO_LINES())
                if patch.is_cut:
                    self._show_message(words.TOO_LONG(count=MAX_ROWS), "warn")
                if after_load := self._after_load:
                    self._after_load = None
                    after_load()

        def read() -> FilePatch:
            return FilePatch(file["path"], client.diff(task, _names(file), last=last))

        if not file["binary"]:
            run_in_background(self, read, show, lambda error: self._show_message(error.message))

    def _lay_out(self) -> None:
        self.pane.split(self.look.value == "split")

    def _step(self, direction: int) -> None:
        """Go to the next change (1) or the previous one (-1), in another file if need be."""
        place = self.files.currentIndex().row() + direction
        if not self.pane.step(direction) and 0 <= place < len(self.files.rows.items):
            self._after_load = (
                partial(self.pane.step, 1) if direction > 0 else self.pane.step_from_the_end
            )
            self.files.selectRow(place)

    def _chosen(self) -> dict[str, Any]:
        files = (file for file in self.files.rows.items if file["path"] in self.ticked)
        paths = [name for file in files for name in _names(file)]
        return {
            "id": self._task_entry.task["id"],
            "by": "gui",
            **({"paths": paths} if paths else {}),
        }

    def _show_message(self, text: str | None, tone: str = "bad") -> None:
        self.keep_both.hide()
        self.message_bar.show_message(text, tone)

    def _request(self, method: str, done: Callable[[Any], object], **params: Any) -> None:
        def answered(result: Any) -> None:
            self._is_busy = False
            done(result)

        def refused(error: BoxError) -> None:
            self._is_busy = False
            self._show_message(error.message)
            self.keep_both.setVisible(method == "task.undo" and error.kind == "conflict")

        if not self._is_busy:
            self._is_busy = True
            self._show_message(gui.AWAITING(), "muted")
            self._connection.call(self, method, answered, refused, **self._chosen(), **params)

    def _changed(self, text: str, warnings: list[str]) -> None:
        self.keep_both.hide()
        self.message_bar.show_messages([text, *warnings], "warn" if warnings else "good")
        self.ticked.clear()
        self.files.rows.redraw()
        self._task_model.fetch(self._task_entry.task["id"])
        self.refresh()

    def _apply(self) -> None:
        def applied(result: Applied) -> None:
            self._changed(gui.APPLIED(count=len(result["files"])), warnings_of(result))

        self._request("task.apply", applied, client_env=window_env(self._connection))

    def _ask_branch(self) -> None:
        def made(result: Applied) -> None:
            said = gui.NO_FILES()
            if "commit" in result:
                said = review.BRANCHED(branch=result["branch"], commit=result["commit"][:12])
            self._changed(said, warnings_of(result))

        params = self._chosen() | {"client_env": window_env(self._connection)}
        BranchForm(self, self._connection, params, made).open()

    def _undo(self, *, keep_both: bool = False) -> None:
        params = self._chosen() | {"keep_both": keep_both}

        def planned(plan: Undone) -> None:
            self._show_message(None)
            UndoForm(self, self._connection, params, plan, undone).open()

        def undone(result: Undone) -> None:
            self._changed(words.UNDONE(), warnings_of(result))

        self._request("task.undo", planned, dry_run=True, keep_both=keep_both)

    def focus(self) -> None:
        self.files.setFocus(Qt.FocusReason.ShortcutFocusReason)


def _names(file: FileDiff) -> list[str]:
    return [path for path in (file["old_path"], file["path"]) if path]
