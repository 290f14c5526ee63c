"""The middle of a task's page: a strip of tabs over one view, which is built when it is chosen."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from agent_box.text import gui as words

from ..model import formats
from ..model.review import has_diff, is_live
from ..model.tasks import TaskEntry, TaskModel
from ..widgets import theme
from ..widgets.controls import Button, divider
from ..widgets.layout import column, row
from ..widgets.text_pane import TextPane
from .changes import ChangesView
from .conversation import ConversationView
from .files_view import FilesView
from .progress import ProgressView


class TaskTabs(QWidget):
    turned = Signal()  # another tab has been chosen
    rewind_asked = Signal(object)  # the parameters of `task.rewind`

    def __init__(self, task_model: TaskModel, entry: TaskEntry) -> None:
        super().__init__()
        self._task_model, self._task_entry = task_model, entry
        self.tabs = {
            name: Button(label(), partial(self.choose, name), "tab")
            for name, label in words.TABS.items()
        }
        for tab in self.tabs.values():
            tab.setCheckable(True)
        self.chosen = "progress"
        self.views: dict[str, QWidget] = {}
        self._phase: tuple[int, bool] | None = None
        self._tab_row = row(*self.tabs.values(), None, gap=18)
        strip = column(self._tab_row, divider(), gap=0)
        self._layout = column(strip, None, gap=theme.APART)
        self._layout.setStretch(1, 0)
        self.setLayout(self._layout)

    def choose(self, name: str) -> None:
        if not self.tabs[name].isHidden():
            self.chosen = name
            self.refresh()
            if isinstance(view := self.views[name], ChangesView):
                view.focus()
            self.turned.emit()

    def apply_all(self) -> None:
        """Apply the whole task. The answer appears among its changes, so this turns to them."""
        self.choose("changes")
        if isinstance(view := self.views.get("changes"), ChangesView):
            view.apply_all()

    def refresh(self) -> None:
        entry, task = self._task_entry, self._task_entry.task
        worker = task["worker"]
        if self._phase != (phase := (worker["id"], entry.running)):
            self._start_over(is_new_worker=self._phase is None or entry.running)
            self._phase = phase
        changes = None if is_live(task) else task["changes"]  # The count is made at the end.
        self.tabs["progress"].setVisible(entry.running)
        # A worker's end is reported a moment before its changes, and the tab must not go meanwhile.
        shows_diff = has_diff(task) or "changes" in self.views
        self.tabs["changes"].setVisible(shows_diff)
        self.tabs["files"].setVisible(not entry.running and not shows_diff)
        self.tabs["changes"].set(
            f"{words.TABS['changes']()} {changes['files'] if changes else ''}".strip()
        )
        if self.tabs[self.chosen].isHidden():
            self.chosen = "conversation"

        if self.chosen not in self.views:
            self.views[self.chosen] = view = self._build()
            self._layout.insertWidget(1, view, not isinstance(view, TextPane | FilesView))
            self._order_tabs(view)
            if isinstance(view, ChangesView):
                self._tab_row.addWidget(view.tools)
        for name, tab in self.tabs.items():
            tab.setChecked(name == self.chosen)
        for name, view in self.views.items():
            view.setVisible(name == self.chosen)

        view = self.views[self.chosen]
        self._layout.setStretch(self._layout.count() - 1, isinstance(view, TextPane | FilesView))
        if isinstance(view, ProgressView):
            view.set(worker, live=entry.view().shows == "running")
        elif isinstance(view, ConversationView):
            view.set(task)
        elif isinstance(view, ChangesView | FilesView):
            view.refresh()
        elif isinstance(view, TextPane):
            view.set(
                "\n".join(f"{formats.local_time(at)}  {line}" for at, line in entry.history_lines())
            )

    def _start_over(self, *, is_new_worker: bool) -> None:
        if files := self.views.pop("files", None):
            files.hide()
            files.deleteLater()
        if is_new_worker and self._task_entry.running and self.chosen != "history":
            self.chosen = "progress"

    def _order_tabs(self, view: QWidget) -> None:
        """Qt's tab order is that of creation, which puts a view after the buttons below it."""
        last: QWidget = self.tabs["history"]
        for part in (view, *view.findChildren(QWidget)):
            if part.focusPolicy().value & 1 and not part.focusProxy():
                QWidget.setTabOrder(last, part)
                last = part

    def _build(self) -> QWidget:
        match self.chosen:
            case "progress":
                return ProgressView()
            case "conversation":
                return ConversationView(self._task_model.connection, self.rewind_asked.emit)
            case "changes":
                return ChangesView(self._task_model, self._task_entry)
            case "files":
                return FilesView(self._task_model.connection, self._task_entry.task["worker"])
        return TextPane(words.TABS["history"](), "code")
