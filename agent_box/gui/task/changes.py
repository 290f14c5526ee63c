"""A task's changes, which follow the work while it goes on, or its conflicts with the user's."""

import time
from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QWidget

from agent_box.text import gui
from agent_box.text import gui_review as words
from agent_box_protocol.errors import BoxError
from agent_box_protocol.messages import warnings_of
from agent_box_protocol.methods import ChangedFiles

from ..model.background import run_in_background
from ..model.comments import comments_of
from ..model.diff_files import DiffSource
from ..model.review import can_apply, has_agent, is_live
from ..model.tasks import TaskEntry, TaskModel
from ..widgets.controls import MessageBar, SegmentedControl, set_shown
from ..widgets.layout import column
from .conflicts import ConflictsView
from .diff.browser import DiffBrowser
from .review_bar import ReviewBar

REFRESH_MS = 1500
# Each look at a running task scans its copy. After a slow one, wait this many times as long.
REST_FACTOR = 5


class ChangesView(QWidget):
    """The owner puts `tools` beside its tabs, so that the patch has all of this view's height."""

    def __init__(self, task_model: TaskModel, task_entry: TaskEntry) -> None:
        super().__init__()
        self._task_model, self._task_entry = task_model, task_entry
        self._client = task_model.connection.client
        task = task_entry.task
        self._version: object = None
        self._listed: ChangedFiles | None = None
        self._listed_last = False  # whether that list is of the latest worker alone
        self._request = 0  # Only the answer to the latest request for the list is shown.
        self._timer = QTimer(self)
        self._timer.setSingleShot(True)
        self._timer.timeout.connect(lambda: self._load() if self.isVisible() else None)
        self._is_loading = False

        self.scope = SegmentedControl({k: it() for k, it in words.SCOPES.items()}, self.refresh)
        comments, draft = comments_of(task_model, task["id"]), task_model.drafts.of(task)
        self.browser = browser = DiffBrowser(comments, draft, self.scope)
        self.files, self.pane, self.tools = browser.files, browser.pane, browser.tools
        self.warning_bar, self.bar = MessageBar(), ReviewBar(task_model, task_entry)
        browser.left.addWidget(self.bar)
        # Messages come and go under the patch, where they move no button.
        browser.right.addWidget(self.warning_bar)
        browser.right.addWidget(self.bar.message_bar)
        self._layout = column(browser)
        self.setLayout(self._layout)
        self.setFocusProxy(self.files)
        browser.file_view.say(gui.LOADING())

        browser.ticks_changed.connect(self.refresh)
        self.bar.written.connect(self.untick_all)
        self.bar.conflicted.connect(lambda params, error: self.conflicts.load(params, error))

    @cached_property
    def conflicts(self) -> ConflictsView:
        """Most tasks have none, and making this view would delay the diff."""
        view = ConflictsView(self._task_model, self._task_entry)
        view.hide()
        self._layout.addWidget(view)
        view.found.connect(self._turn_to_conflicts)
        view.not_found.connect(self._no_conflicts)
        view.decided.connect(self._apply_choices)
        view.left.connect(partial(self._turn, to_conflicts=False))
        return view

    @property
    def _last(self) -> bool:
        return self.scope.value == "last"

    def refresh(self) -> None:
        task = self._task_entry.task
        state = (task["workers"], is_live(task), task["applied"], task["verdict"])
        if (version := (*state, len(task["history"]), self._last)) != self._version:
            self._version = version
            self._load()
        self.pane.take_comments(has_agent(task))
        if not can_apply(task):
            self._turn(to_conflicts=False)
        # Until the list of another scope is here, no button may act on what is not yet shown.
        listed = self._listed if self._listed_last == self._last else None
        ticked = [file for file in self.files.rows.items if file["path"] in self.browser.ticked]
        self.bar.set(listed, ticked, last=self._last)

    def showEvent(self, event: QShowEvent) -> None:
        self.tools.setVisible(not self.browser.isHidden())
        if is_live(self._task_entry.task) and not self._is_loading:
            self._timer.start(0)

    def hideEvent(self, event: QHideEvent) -> None:
        self.tools.hide()

    def untick_all(self) -> None:
        self.browser.untick_all()

    def apply_all(self) -> None:
        if not self._apply_conflicts_in_sight():
            self.scope.choose("all")
            self.untick_all()
            self.bar.apply()

    def show_conflicts(self) -> None:
        if not self._apply_conflicts_in_sight():
            self.scope.choose("all")
            self.conflicts.load({"id": self._task_entry.task["id"], "by": "gui"}, None)

    def _apply_conflicts_in_sight(self) -> bool:
        """The page's main button leads to the conflicts, and applies once all are decided."""
        if self.browser.isHidden():
            self.conflicts.apply.click()
            return True
        return False

    def focus(self) -> None:
        files = self.conflicts.files if self.browser.isHidden() else self.files
        files.setFocus(Qt.FocusReason.ShortcutFocusReason)

    def focus_search(self) -> None:
        self._turn(to_conflicts=False)
        self.browser.focus_search()

    def step_back(self) -> bool:
        """Leave the conflicts, a comment or the search. Returns whether there was any to leave."""
        if not self.browser.isHidden():
            return self.browser.step_back()
        self._turn(to_conflicts=False)
        return True

    def _turn_to_conflicts(self) -> None:
        self.bar.show_message(None)
        self._turn(to_conflicts=True)
        self.focus()

    def _no_conflicts(self, error: BoxError | None) -> None:
        if error:
            self.bar.show_message(error.message)
        else:
            self.bar.show_message(words.NO_CONFLICTS(), "good")

    def _apply_choices(self, params: dict[str, Any]) -> None:
        self._turn(to_conflicts=False)
        self.bar.apply_with(params)

    def _turn(self, *, to_conflicts: bool) -> None:
        if self.browser.isHidden() != to_conflicts:
            new = self.conflicts if to_conflicts else self.browser
            new.show()
            set_shown(self.browser if to_conflicts else self.conflicts, False, new)
            self.tools.setVisible(self.isVisible() and not to_conflicts)

    def _load(self) -> None:
        self._timer.stop()
        self._is_loading = True
        self._request = request = self._request + 1
        task, began = self._task_entry.task, time.monotonic()

        def answered(show: Callable[[], object]) -> None:
            if request == self._request:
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
            self.browser.file_view.say(gui.LOADING() if is_live(task) else gui.NO_FILES())
            return
        if not self._listed:
            self.browser.file_view.say("")
        self.warning_bar.show_message(error.message)

    def _show_list(self, found: ChangedFiles) -> None:
        task = self._task_entry.task
        self._listed, self._listed_last = found, self._last
        empty = words.NO_FILES_YET if is_live(task) else gui.NO_FILES
        source = DiffSource(self._client, task["id"], self._last)
        self.browser.show_files(source, found["files"], empty())
        self.warning_bar.show_messages(warnings_of(found))
        self.refresh()
