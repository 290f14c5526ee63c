"""One line for each task, under a search and filters."""

from collections.abc import Callable
from datetime import UTC, datetime

from PySide6.QtCore import QItemSelectionModel, QModelIndex, Qt, QTimer
from PySide6.QtWidgets import QTableView, QWidget

from agent_box.text import gui, gui_task, results
from agent_box.text import gui_review as words
from agent_box.text.display.results import age_label, cost_label, lines_changed
from agent_box.text.tasks import STATES

from ..model import formats
from ..model.review import hold_of
from ..model.search import TaskSearch
from ..model.tasks import TaskEntry, TaskModel
from ..widgets import theme
from ..widgets.controls import (
    Button,
    Dropdown,
    EmptyState,
    Panel,
    TextField,
    set_shown,
    set_tooltip,
    shortcut,
)
from ..widgets.layout import column, row
from ..widgets.table import Cell, Table, TableModel

AGE_MS = 10_000


class TaskList(QWidget):
    def __init__(
        self,
        task_model: TaskModel,
        open_task: Callable[[int], object],
        compare: Callable[[list[int]], object],
        show_state: Callable[[str], object],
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
        self._search = TaskSearch(self, task_model)
        self.others = Button("", lambda: show_state(self._other_state), "plain")
        found = ((self._frame, 1000), self.empty, row(None, self.others, None))
        self.setLayout(column(filters, *found, None, gap=theme.APART))
        self.others.hide()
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
        self._search.found.connect(self.refresh)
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

    @property
    def _other_state(self) -> str:
        return "closed" if self.state == "open" else "open"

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
        self._search.set(self.search.text())
        matching = self._matching()
        shown = [it for it in matching if it.current == (self.state == "open")]
        others = len(matching) - len(shown) if self.search.text().strip() else 0
        self.others.set(gui_task.ALSO_MATCH[self._other_state](count=others))
        set_shown(self.others, bool(others), self.search)
        shown.sort(key=lambda entry: entry.sort_key, reverse=True)
        if len(shown) != len(self.rows.items) or any(
            a is not b for a, b in zip(shown, self.rows.items, strict=True)
        ):
            self._replace(shown)
        self._frame.setVisible(bool(shown))
        is_known = self.state in self._task_model.listed_states and self._search.is_complete
        self.empty.setVisible(not shown and is_known)
        said = words.NO_MATCH if tasks or others else gui.NO_TASKS[self.state]
        self.empty.set(*(it() for it in said))

    def _matching(self) -> list[TaskEntry]:
        """What the window knows of a task is matched at once, before the supervisor answers."""
        project, tasks = self.project.value(), self._task_model.tasks
        known = list(tasks.values())
        for term in self.search.text().casefold().split():
            known = [it for it in known if term in it.search_text]
        numbers = {it.task["id"] for it in known} | (self._search.matches & tasks.keys())
        found = [tasks[it] for it in numbers if project in ("", tasks[it].project)]
        return [it for it in found if it.needs_me] if self.needs_me.isChecked() else found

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
    kind, has_changes = entry.verdict, bool(changes and changes["files"])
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
