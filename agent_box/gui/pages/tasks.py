"""The list of tasks, or in its place one task, a comparison or the form for a new one."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QWidget

from agent_box.text import gui as words
from agent_box.text import gui_review

from ..model.profiles import Roster
from ..model.tasks import Board
from ..task.page import Card
from ..widgets import theme
from ..widgets.controls import Button, Label, Switch, shortcut, tip
from ..widgets.keys import KEYS
from ..widgets.layout import Scroller, column, row
from .comparison import Comparison
from .new_task import Composer
from .running_strip import RunningStrip
from .slots import Slots
from .task_list import TaskList


class TasksPage(QWidget):
    def __init__(self, board: Board, roster: Roster) -> None:
        super().__init__()
        self._board, self._roster = board, roster
        self.card: Card | None = None
        self.comparison: Comparison | None = None
        self._awaited: int | None = None  # a task to open as soon as it is heard of

        self._title = Label(words.PAGES["tasks"](), "title")
        self.back = Button(gui_review.BACK(), self.show_list, "plain")
        self.filter = Switch({k: label() for k, label in words.FILTERS.items()}, self._filtered)
        self.slots = Slots(board)
        self.new = Button(words.NEW_TASK(), self.compose, "primary")
        tip(self.new, KEYS["new"])
        tip(self.back, KEYS["back"])
        self.running = RunningStrip(board, self.open_task)
        self.composer = Composer(board, roster)
        self._form = Scroller(column(self.composer, None))
        self.list = TaskList(board, self.open_task, self.compare)
        header = row(
            self._title, self.back, self.filter, None, self.slots, self.new, gap=theme.INSET
        )
        parts = (header, self.running, (self._form, 1), (self.list, 1))
        self._layout = column(*parts, gap=theme.APART, margin=(theme.MARGIN, 16))
        self.setLayout(self._layout)
        self._show(self.list)

        clock = QTimer(self)
        clock.timeout.connect(self._tick)
        clock.start(1000)
        shortcut(self, KEYS["back"], self._go_back, in_window=True)
        self.composer.closed.connect(self.show_list)
        self.composer.started.connect(self._started)
        board.changed.connect(self._changed)
        board.listed.connect(self._leave_if_gone)
        board.closed.connect(lambda task: self.show_list() if self._is_open(task) else None)

    def compose(self, profile: str = "") -> None:
        self._roster.reload()
        if profile:
            self.composer.profile.choose(profile)
        self._show(self._form)
        self.composer.prompt.setFocus()

    def search(self) -> None:
        self.show_list()
        self.list.search.setFocus()
        self.list.search.selectAll()

    def show_list(self) -> None:
        self._show(self.list)
        self.composer.note.say(None)
        self.list.refresh()
        self.list.table.setFocus()

    def open_task(self, task_id: int) -> None:
        if task_id not in self._board.tasks:
            self._awaited = task_id
        elif not self._is_open(task_id):
            self._show(card := Card(self._board, self._board.tasks[task_id]))
            card.refresh()
            card.setFocus()

    def compare(self, ids: list[int]) -> None:
        self._show(view := Comparison(self._board, ids, self.open_task))
        view.table.setFocus()

    def _show(self, view: QWidget) -> None:
        for old in filter(None, (self.card, self.comparison)):
            old.hide()
            old.deleteLater()
        self.card = view if isinstance(view, Card) else None
        self.comparison = view if isinstance(view, Comparison) else None
        self._awaited = None
        if self.card or self.comparison:
            self._layout.addWidget(view, 1)
            view.show()
        self._form.setVisible(view is self._form)
        for part in (self.list, self._title, self.filter):
            part.setVisible(view is self.list)
        self.back.setVisible(view is not self.list)
        self.new.setEnabled(view is not self._form)
        self.running.but = self.card.known.task["id"] if self.card else None
        self.running.refresh()

    def _is_open(self, task_id: int) -> bool:
        return self.card is not None and self.card.known.task["id"] == task_id

    def _leave_if_gone(self) -> None:
        if self.card and self.card.known.task["id"] not in self._board.tasks:
            self.show_list()

    def _go_back(self) -> None:
        if not (self.card and self.card.step_back()):
            self.show_list()

    def _started(self, ids: list[int]) -> None:
        self.filter.choose("open")
        if len(ids) > 1:
            self.compare(ids)
        elif not self._is_open(ids[0]):  # It may have been opened before this answer came.
            self.show_list()
            self.open_task(ids[0])

    def _filtered(self) -> None:
        self.list.state = self.filter.value
        if self.filter.value not in self._board.listed_states:
            self._board.load(self.filter.value)
        self.list.refresh()

    def _changed(self, task_id: int) -> None:
        if task_id == self._awaited:
            self.open_task(task_id)
        elif self.card and self._is_open(task_id):
            self.card.refresh()

    def _tick(self) -> None:
        for line in self.running.lines.values():
            line.refresh()
        if self.card and self.card.known.running:
            self.card.refresh()
