"""One line for each task, under a search and filters."""

from collections.abc import Callable
from datetime import UTC, datetime

from PySide6.QtCore import QItemSelectionModel, QModelIndex, Qt, QTimer
from PySide6.QtWidgets import QTableView, QWidget

from agent_box.text import gui, results
from agent_box.text import gui_review as words
from agent_box.text.display.results import age_label, cost_label, lines_changed, verdict
from agent_box.text.tasks import STATES

from ..model import formats
from ..model.review import hold_of
from ..model.tasks import TaskEntry, TaskModel
from ..widgets import theme
from ..widgets.controls import Button, Dropdown, EmptyState, Panel, TextField, set_tooltip, shortcut
from ..widgets.layout import column, row
from ..widgets.table import Cell, Table, TableModel

AGE_MS = 10_000


class TaskList(QWidget):
    def __init__(
        self,
        task_model: TaskModel,
        open_task: Callable[[int], object],
        compare: Callable[[list[int]], object],
    ) -> None:
        super().__init__()
        self._task_model, self._open_task = task_model, open_task
        self.state = "open"
        self.search, self.project = TextField(words.SEARCH()), Dropdown({"": words.ALL_PROJECTS()})
        self.search.setAccessibleName(words.SEARCH())
        self.project.setAccessibleName(words.PROJECT())
        self.project.setMinimumWidth(190)
        self.needs_me = Button(words.NEEDS_ME(), self.refresh, "plain")
        self.needs_me.setCheckable(True)
        self.compare = Button(words.COMPARE(), lambda: compare(self.selected()))
        self.compare.setEnabled(False)
        set_tooltip(self.compare, words.COMPARE_HINT())

        headings = [heading() for heading in words.COLUMNS]
        state = max((label() for label in STATES.values()), key=len)
        samples = (
            "#0000",
            "",
            "m" * 7,
            state,
            "unfinished",
            "+0000 -000",
            max(headings[6], results.HELD(), key=len),
            "$0.0000",
            "00m",
        )
        self.rows = TableModel(headings, _cells)
        self.table = Table(
            gui.PAGES["tasks"](), self.rows, samples, spare=(7, 8, 2, 5), elide_right=True
        )
        self.table.setSelectionMode(QTableView.SelectionMode.ExtendedSelection)
        self._frame, self.empty = Panel("card"), EmptyState("tasks")
        self._frame.setLayout(column(self.table, margin=6))
        filters = row((self.search, 1), self.project, self.needs_me, self.compare)
        self.setLayout(column(filters, (self._frame, 1000), self.empty, None, gap=theme.APART))
        self.empty.hide()

        self._refresh_timer = QTimer(self)
        self._refresh_timer.setSingleShot(True)
        self._refresh_timer.timeout.connect(self.refresh)
        clock = QTimer(self)
        clock.timeout.connect(self.rows.redraw)
        clock.start(AGE_MS)
        task_model.listed.connect(
            lambda: self._refresh_timer.isActive() or self._refresh_timer.start(50)
        )
        task_model.changed.connect(self.rows.redraw)
        self.search.textChanged.connect(self.refresh)
        self.search.returnPressed.connect(self._open_current)
        self.project.currentIndexChanged.connect(self.refresh)
        self.table.clicked.connect(self._clicked)
        self.table.selectionModel().selectionChanged.connect(
            lambda: self.compare.setEnabled(
                len(self.table.selectionModel().selection().indexes()) > len(headings)
            )
        )
        for keys in ("Return", "Enter"):
            shortcut(self.table, keys, self._open_current)
        shortcut(self.search, "Down", self.table.setFocus)

    def selected(self) -> list[int]:
        rows = self.table.selectionModel().selectedRows()
        return sorted(self.rows.items[index.row()].task["id"] for index in rows)

    def refresh(self) -> None:
        tasks = [
            it for it in self._task_model.tasks.values() if it.current == (self.state == "open")
        ]
        projects = sorted({it.project for it in tasks} - {""} | {self.project.value()} - {""})
        if (
            len(projects) != self.project.count() - 1
            or self.project.findData(projects[-1] if projects else "") < 0
        ):
            self.project.set_options(
                {"": words.ALL_PROJECTS(), **{it: formats.folder(it) for it in projects}}
            )
        terms, project = self.search.text().casefold().split(), self.project.value()
        shown = [it for it in tasks if project in ("", it.project)]
        for term in terms:
            shown = [it for it in shown if term in it.search_text]
        if self.needs_me.isChecked():
            shown = [it for it in shown if it.needs_me]
        shown.sort(key=lambda entry: entry.sort_key, reverse=True)
        if len(shown) != len(self.rows.items) or any(
            a is not b for a, b in zip(shown, self.rows.items, strict=True)
        ):
            self._replace(shown)
        self._frame.setVisible(bool(shown))
        self.empty.setVisible(not shown and self.state in self._task_model.listed_states)
        self.empty.set(*(it() for it in (words.NO_MATCH if tasks else gui.NO_TASKS[self.state])))

    def _replace(self, shown: list[TaskEntry]) -> None:
        """Replace the rows, and keep the selection and the scroll position."""
        chosen, scrolled = set(self.selected()), self.table.verticalScrollBar().value()
        self.rows.replace(shown)
        flags = QItemSelectionModel.SelectionFlag.Select | QItemSelectionModel.SelectionFlag.Rows
        for place in (at for at, it in enumerate(shown) if chosen and it.task["id"] in chosen):
            self.table.selectionModel().setCurrentIndex(self.rows.index(place, 0), flags)
        self.table.verticalScrollBar().setValue(scrolled)

    def _clicked(self, index: QModelIndex) -> None:
        """With Ctrl or Shift, a click only selects."""
        if self.table.modifiers == Qt.KeyboardModifier.NoModifier:
            self._open_task(self.rows.items[index.row()].task["id"])

    def _open_current(self) -> None:
        if self.rows.items:
            self._open_task(self.rows.items[max(self.table.currentIndex().row(), 0)].task["id"])


def _cells(entry: TaskEntry) -> list[Cell]:
    task, view = entry.task, entry.view()
    worker, changes = task["worker"], task["changes"]
    kind, has_changes = verdict(worker), bool(changes and changes["files"])
    applied = results.APPLIED.get(task["applied"] or "") if has_changes else None
    is_held = bool(hold_of(task))
    applied = results.HELD if is_held else applied
    moment = datetime.fromisoformat(worker["exited_at"] or worker["launched_at"]).replace(
        tzinfo=UTC
    )
    return [
        (f"#{task['id']}", "accent" if task["wait"] == "unseen" else "muted"),
        (task["title"], "text"),
        (entry.project.rpartition("/")[2], "muted"),
        (
            STATES["quiet"]() if view.shows == "quiet" else view.label,
            theme.TONES.get(view.shows, "muted"),
        ),
        (
            results.SHORT_VERDICTS[kind]() if kind else "",
            theme.VERDICT_TONES.get(kind or "", "muted"),
        ),
        (lines_changed(changes) or "" if has_changes else "", "text"),
        (applied() if applied else "", "warn" if is_held or task["applied"] != "all" else "muted"),
        (cost_label(task["usage"]["cost_usd"]) or "", "muted"),
        (age_label((datetime.now(UTC) - moment).total_seconds()), "muted"),
    ]
