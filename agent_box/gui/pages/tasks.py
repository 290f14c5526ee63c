"""The list of tasks, or in its place one task, a comparison or the form for a new one."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QWidget

from agent_box.text import gui as words
from agent_box.text import gui_review

from ..model.profiles import ProfileModel
from ..model.tasks import TaskModel
from ..task.page import TaskPage
from ..widgets import theme
from ..widgets.controls import Button, Label, SegmentedControl, restyle, set_tooltip, shortcut
from ..widgets.keys import KEYS
from ..widgets.layout import ScrollArea, as_widget, column, row
from .batch_bar import BatchBar
from .comparison import ComparisonView
from .new_task import NewTaskForm
from .slots import SlotUsage
from .task_list import TaskList


class TasksPage(QWidget):
    def __init__(self, task_model: TaskModel, profile_model: ProfileModel) -> None:
        super().__init__()
        self._task_model, self._profile_model = task_model, profile_model
        self.task_page: TaskPage | None = None
        self.comparison: ComparisonView | None = None
        # Pages that were left while a follow-up was on its way. Its answer clears their drafts.
        self._left: dict[int, TaskPage] = {}
        self._awaited: int | None = None  # a task to open as soon as the supervisor reports it

        self._title = Label(words.PAGES["tasks"](), "title")
        self.back = Button(gui_review.BACK(), self.show_list, "plain")
        self.filter = SegmentedControl(
            {k: label() for k, label in words.FILTERS.items()}, self._filtered
        )
        self.slots = SlotUsage(task_model)
        self.new = Button(words.NEW_TASK(), self.show_new_task_form, "primary")
        set_tooltip(self.new, KEYS["new"])
        set_tooltip(self.back, KEYS["back"])
        self.new_task_form = NewTaskForm(task_model, profile_model)
        self._form = ScrollArea(column(self.new_task_form, None))
        self.list = TaskList(task_model, self.open_task, self.compare, self.filter.choose)
        self.batch_bar = BatchBar(self.new_task_form.batch, self._edit_jobs, self.compare)
        self._listing = as_widget(column(self.batch_bar, (self.list, 1), gap=theme.APART))
        self.batch_bar.refresh()
        header = row(
            self._title, self.back, self.filter, None, self.slots, self.new, gap=theme.INSET
        )
        parts = (header, (self._form, 1), (self._listing, 1))
        self._layout = column(*parts, gap=theme.APART, margin=(theme.MARGIN, 16))
        self.setLayout(self._layout)
        self._show(self.list)

        clock = QTimer(self)
        clock.timeout.connect(self._tick)
        clock.start(1000)
        shortcut(self, KEYS["back"], self._go_back, in_window=True)
        self.new_task_form.closed.connect(self.show_list)
        self.new_task_form.started.connect(self._started)
        task_model.changed.connect(self._changed)
        task_model.listed.connect(self._leave_if_gone)
        task_model.closed.connect(lambda task: self.show_list() if self._is_open(task) else None)

    def show_new_task_form(self, profile: str = "") -> None:
        self._profile_model.reload()
        if profile:
            self.new_task_form.settings.profile.choose(profile)
        self._show(self._form)
        self.new_task_form.prompt.setFocus()

    def _edit_jobs(self, prompts: list[str]) -> None:
        self.new_task_form.add_jobs(prompts)
        self.show_new_task_form()

    def search(self) -> None:
        if self.task_page and (changes := self.task_page.changes_in_sight):
            changes.focus_search()
            return
        self.show_list()
        self.list.search.setFocus()
        self.list.search.selectAll()

    def show_list(self) -> None:
        self._show(self.list)
        self.new_task_form.message_bar.show_message(None)
        self.list.refresh()
        self.list.table.setFocus()

    def open_task(self, task_id: int) -> None:
        if task_id not in self._task_model.tasks:
            self._awaited = task_id
        elif not self._is_open(task_id):
            entry = self._task_model.tasks[task_id]
            self._show(
                task_page := self._left.pop(task_id, None) or TaskPage(self._task_model, entry)
            )
            task_page.setFocus()
            task_page.refresh()
            self.catch_up()

    def catch_up(self) -> None:
        """The user may have changed their folder in another program, and no event tells of that."""
        if self.task_page:
            self._task_model.fetch(self.task_page.task_entry.task["id"])
        elif "open" in self._task_model.listed_states:
            self._task_model.load("open", only_newest=True)

    def compare(self, ids: list[int]) -> None:
        self._show(view := ComparisonView(self._task_model, ids, self.open_task))
        view.table.setFocus()

    def _show(self, view: QWidget) -> None:
        if self.task_page:
            self.task_page.hide()
            self._left[self.task_page.task_entry.task["id"]] = self.task_page
        for number in [it for it, page in self._left.items() if not page.follow_up.starter.busy]:
            self._left.pop(number).deleteLater()
        if self.comparison:
            self.comparison.hide()
            self.comparison.deleteLater()
        self.task_page = view if isinstance(view, TaskPage) else None
        self.comparison = view if isinstance(view, ComparisonView) else None
        self._awaited = None
        # The list goes before the new view comes. Squeezed beside it, the list would scroll.
        self._form.setVisible(view is self._form)
        for part in (self._listing, self._title, self.filter):
            part.setVisible(view is self.list)
        if self.task_page or self.comparison:
            self._layout.addWidget(view, 1)
            view.show()
        self.back.setVisible(view is not self.list)
        self.new.setEnabled(view is not self._form)
        restyle(self.new, kind="primary" if view is self.list else "")

    def _is_open(self, task_id: int) -> bool:
        return self.task_page is not None and self.task_page.task_entry.task["id"] == task_id

    def _leave_if_gone(self) -> None:
        if self.task_page and self.task_page.task_entry.task["id"] not in self._task_model.tasks:
            self.show_list()

    def _go_back(self) -> None:
        if not (self.task_page and self.task_page.step_back()):
            self.show_list()

    def _started(self, ids: list[int]) -> None:
        self.filter.choose("open")
        if len(ids) > 1:
            self.compare(ids)
        elif not self._is_open(ids[0]):  # The user may have opened the task already.
            self.show_list()
            self.open_task(ids[0])

    def _filtered(self) -> None:
        self.list.state = self.filter.value
        if self.filter.value not in self._task_model.listed_states:
            self._task_model.load(self.filter.value)
        self.list.refresh()

    def _changed(self, task_id: int) -> None:
        if task_id == self._awaited:
            self.open_task(task_id)
        elif self.task_page and self._is_open(task_id):
            self.task_page.refresh()

    def _tick(self) -> None:
        if self.task_page and self.task_page.task_entry.running:
            self.task_page.refresh()
