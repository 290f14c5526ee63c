"""A task's changes: its files and one file's patch, which follow the work while it goes on."""

import time
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QModelIndex, Qt, QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from agent_box.text import gui, review
from agent_box.text import gui_review as words
from agent_box_protocol.errors import BoxError
from agent_box_protocol.messages import warnings_of
from agent_box_protocol.methods import ChangedFiles
from agent_box_protocol.objects import FileDiff

from ..model.background import run_in_background
from ..model.patch_rows import MAX_ROWS, FilePatch
from ..model.review import is_live
from ..model.tasks import TaskEntry, TaskModel
from ..widgets.controls import Button, MessageBar, SegmentedControl, set_tooltip, shortcut
from ..widgets.keys import KEYS
from ..widgets.layout import column, row
from ..widgets.table import Cell, Table, TableModel
from .patch_pane import PatchPane
from .review_bar import ReviewBar, names_of

LIST_WIDTH = 330
TONES = {"added": "good", "deleted": "bad"}
REFRESH_MS = 1500
# Each look at a running task scans its copy. After a slow one, wait this many times as long.
REST_FACTOR = 5


class ChangesView(QWidget):
    def __init__(self, task_model: TaskModel, task_entry: TaskEntry) -> None:
        super().__init__()
        self._client, self._task_entry = task_model.connection.client, task_entry
        self.ticked: set[str] = set()
        self._version: object = None
        self._listed: ChangedFiles | None = None
        self._open_path: str | None = None
        # Only the answer to the latest request for the list, and for a patch, is shown.
        self._list_request = self._patch_request = 0
        self._after_load: Callable[[], object] | None = None
        self._timer = QTimer(self)
        self._timer.setSingleShot(True)
        self._timer.timeout.connect(lambda: self._load() if self.isVisible() else None)
        self._is_loading = False

        self.scope = SegmentedControl({k: it() for k, it in words.SCOPES.items()}, self.refresh)
        self.look = SegmentedControl({k: it() for k, it in words.LAYOUTS.items()}, self._lay_out)
        self.files = Table(
            gui.TABS["files"](), TableModel(("", "", ""), self._cells), ("i", "", "+0000 -000")
        )
        self.files.horizontalHeader().hide()
        self.files.setFixedWidth(LIST_WIDTH)
        self.files.selectionModel().currentRowChanged.connect(self._open)
        self.files.clicked.connect(lambda index: None if index.column() else self._tick())
        self.pane, self.warning_bar = PatchPane(), MessageBar()
        steps = {
            "previous": Button(words.PREVIOUS(), partial(self._step, -1), "plain"),
            "next": Button(words.NEXT(), partial(self._step, 1), "plain"),
        }
        for name, button in steps.items():
            set_tooltip(button, KEYS[name])
            shortcut(self, KEYS[name], button.click, in_window=True)
        shortcut(self.files, KEYS["tick"], self._tick)
        self.bar = ReviewBar(task_model, task_entry)
        self.bar.written.connect(self.untick_all)
        tools = row(self.scope, None, self.look, *steps.values(), gap=2)
        middle = row(self.files, (self.pane, 1))
        self.setLayout(column(tools, (middle, 1), self.warning_bar, self.bar))
        self.setFocusProxy(self.files)

    @property
    def _last(self) -> bool:
        return self.scope.value == "last"

    def refresh(self) -> None:
        task = self._task_entry.task
        if (version := (task["workers"], is_live(task), self._last)) != self._version:
            self._version = version
            if not self._listed:
                self.pane.set(None, gui.LOADING())
            self._load()
        ticked = [file for file in self.files.rows.items if file["path"] in self.ticked]
        self.bar.set(self._listed, ticked, last=self._last)

    def showEvent(self, event: QShowEvent) -> None:
        if is_live(self._task_entry.task) and not self._is_loading:
            self._timer.start(0)

    def untick_all(self) -> None:
        self.ticked.clear()
        self.files.rows.redraw()
        self.refresh()

    def focus(self) -> None:
        self.files.setFocus(Qt.FocusReason.ShortcutFocusReason)

    def _load(self) -> None:
        self._timer.stop()
        self._is_loading = True
        self._list_request = request = self._list_request + 1
        task, began = self._task_entry.task, time.monotonic()

        def answered(show: Callable[[], object]) -> None:
            if request == self._list_request:
                self._is_loading = False
                if is_live(task):
                    took_ms = int((time.monotonic() - began) * 1000)
                    self._timer.start(max(REFRESH_MS, REST_FACTOR * took_ms))
                show()

        run_in_background(
            self,
            partial(self._client.changes, task["id"], last=self._last),
            lambda found: answered(partial(self._show_list, found)),
            lambda error: answered(partial(self._not_listed, error)),
        )

    def _not_listed(self, error: BoxError) -> None:
        if error.kind == "unreachable":
            self._timer.start(REFRESH_MS)
        task = self._task_entry.task
        if error.data.get("removed") and (is_live(task) or not (task["pruned"] or task["changes"])):
            # The task's copy is still being made, or its worker was stopped before it had one.
            self.pane.set(None, gui.LOADING() if is_live(task) else gui.NO_FILES())
            return
        if not self._listed:
            self.pane.set(None)
        self.warning_bar.show_message(error.message)

    def _show_list(self, found: ChangedFiles) -> None:
        """The open file stays open, and both lists stay where they were scrolled to."""
        self._listed, files = found, found["files"]
        paths = [file["path"] for file in files]
        self.ticked &= set(paths)
        self._show_warnings()
        if files != self.files.rows.items:
            scrolled = self.files.verticalScrollBar().value()
            self.files.rows.replace(files)
            self.files.selectRow(paths.index(self._open_path) if self._open_path in paths else 0)
            self.files.verticalScrollBar().setValue(scrolled)
        else:
            self._open(self.files.currentIndex())  # Its lines can change while their count stays.
        if not files:
            self._open_path = None
            self._patch_request += 1
            empty = words.NO_FILES_YET if is_live(self._task_entry.task) else gui.NO_FILES
            self.pane.set(None, empty())
        self.refresh()

    def _show_warnings(self) -> None:
        is_cut = self.pane.patch and self.pane.patch.is_cut
        cut = [words.TOO_LONG(count=MAX_ROWS)] if is_cut else []
        self.warning_bar.show_messages([*(warnings_of(self._listed) if self._listed else ()), *cut])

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

    def _open(self, index: QModelIndex, _: object = None) -> None:
        if not index.isValid():
            return
        file = self.files.rows.items[index.row()]
        if file["path"] != self._open_path or file["binary"]:
            self.pane.set(None, words.BINARY() if file["binary"] else gui.LOADING())
        self._open_path = file["path"]
        self._patch_request = request = self._patch_request + 1
        diff = partial(self._client.diff, self._task_entry.task["id"], last=self._last)

        def show(patch: FilePatch) -> None:
            if request == self._patch_request:
                self.pane.revise(patch, words.NO_LINES())
                self._show_warnings()
                if after_load := self._after_load:
                    self._after_load = None
                    after_load()

        def failed(error: BoxError) -> None:
            if request == self._patch_request:
                self.warning_bar.show_message(error.message)

        if not file["binary"]:
            run_in_background(
                self, lambda: FilePatch(file["path"], diff(names_of(file))), show, failed
            )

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
