"""The workers that run, each with its Stop, above whatever else the page shows."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QWidget

from agent_box.text import gui
from agent_box.text import gui_review as words
from agent_box.text.display.results import running_stage
from agent_box.text.display.spending import budget_label

from ..model import formats
from ..model.tasks import TaskEntry, TaskModel
from ..widgets import theme
from ..widgets.controls import Button, ElidedLabel, Panel
from ..widgets.icons import Icon
from ..widgets.layout import column, row


class RunningLine(Panel):
    def __init__(
        self, task_model: TaskModel, entry: TaskEntry, open_task: Callable[[int], object]
    ) -> None:
        super().__init__("card")
        self._task_entry, number = entry, entry.task["id"]
        self.mark, self.title, self.doing = (
            Icon(),
            ElidedLabel(kind="strong"),
            ElidedLabel(kind="small"),
        )
        self.open_button = Button(f"#{number}", partial(open_task, number), "plain")
        self.stop = Button(words.STOP(), partial(task_model.stop, number), "danger")
        self.stop.setAccessibleName(f"{words.STOP()} #{number}")
        self.setLayout(
            row(
                self.mark,
                self.open_button,
                (self.title, 3),
                (self.doing, 2),
                self.stop,
                margin=(12, 5),
            )
        )
        self.refresh()

    def refresh(self) -> None:
        entry, view = self._task_entry, self._task_entry.view()
        worker, step = entry.task["worker"], entry.task["worker"]["progress"]["step"]
        self.mark.set("dot", theme.TONES.get(view.shows, "muted"))
        self.title.set(entry.task["title"])
        figures = (
            running_stage(worker),
            gui.STEP(step=step) if step else None,
            budget_label(worker),
        )
        doing = formats.join_with_dots(
            view.label, *figures, *formats.spent(worker["progress"]["usage"])
        )
        self.doing.set(gui.AWAITING() if entry.is_stopping else entry.stop_error or doing)


class RunningStrip(QWidget):
    def __init__(self, task_model: TaskModel, open_task: Callable[[int], object]) -> None:
        super().__init__()
        self._task_model, self._open_task = task_model, open_task
        self.lines: dict[int, RunningLine] = {}
        self.hidden_task: int | None = None  # the task whose own page is shown
        self._list = column(gap=6)
        self.setLayout(self._list)
        task_model.listed.connect(self.refresh)
        task_model.changed.connect(
            lambda task: self.lines[task].refresh() if task in self.lines else None
        )
        self.hide()

    def refresh(self) -> None:
        wanted = {worker["task"] or 0 for worker in self._task_model.running()} - {self.hidden_task}
        for number in self.lines.keys() - wanted:
            (line := self.lines.pop(number)).hide()
            line.deleteLater()
        for number in sorted(wanted - self.lines.keys()):
            self.lines[number] = RunningLine(
                self._task_model, self._task_model.tasks[number], self._open_task
            )
            self._list.addWidget(self.lines[number])
        for line in self.lines.values():
            line.refresh()
        self.setVisible(bool(self.lines))
