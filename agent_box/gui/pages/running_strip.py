"""The workers that run, each with its Stop, in sight on every page.

A worker keeps its place until it ends, so that no Stop ever moves. A place is then given to the
next worker, and is removed only when no worker runs below it.
"""

from collections.abc import Callable

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QSizePolicy, QWidget

from agent_box.text import gui, hosts
from agent_box.text import gui_review as words
from agent_box.text.display.results import admittable_hosts, running_stage
from agent_box.text.display.spending import budget_label

from ..model import formats
from ..model.tasks import TaskEntry, TaskModel
from ..widgets import theme
from ..widgets.controls import Button, ElidedLabel, Panel, restyle, set_shown
from ..widgets.icons import Icon
from ..widgets.layout import column, row


class RunningLine(Panel):
    def __init__(
        self, task_model: TaskModel, entry: TaskEntry, open_task: Callable[[int], object]
    ) -> None:
        super().__init__("card")
        self.entry, number = entry, entry.task["id"]
        self.mark, self.title, self.doing = Icon(), ElidedLabel(), ElidedLabel(kind="small")
        self.open_button = Button(f"#{number}", lambda: open_task(number), "plain")
        self.stop = Button(words.STOP(), lambda: task_model.stop(number), "danger")
        self.stop.setAccessibleName(f"{words.STOP()} #{number}")
        for button in (self.open_button, self.stop):
            restyle(button, compact="true")
        keeps_room = self.stop.sizePolicy()
        keeps_room.setRetainSizeWhenHidden(True)
        self.stop.setSizePolicy(keeps_room)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        top = row(self.mark, self.open_button, None, self.stop, gap=0)
        self.setLayout(column(top, self.title, self.doing, gap=3, margin=8))
        self.refresh()

    def refresh(self) -> None:
        entry, view = self.entry, self.entry.view()
        worker, step = entry.task["worker"], entry.task["worker"]["progress"]["step"]
        blocked = list(admittable_hosts(entry.task)) if entry.running else []
        self.mark.set(
            *(("alert", "warn") if blocked else ("dot", theme.TONES.get(view.shows, "muted")))
        )
        self.title.set(entry.task["title"])
        figures = (running_stage(worker), gui.STEP(step=step) if step else None)
        spent = (budget_label(worker), *formats.spent(worker["progress"]["usage"]))
        refused = hosts.BLOCKED["host"](host=blocked[0]) if blocked else None
        state = None if view.shows == "running" else view.label
        doing = formats.join_with_dots(refused, state, *figures, *spent) or view.label
        self.doing.set(gui.AWAITING() if entry.is_stopping else entry.stop_error or doing)
        set_shown(self.stop, entry.running, self)


class RunningStrip(QWidget):
    def __init__(self, task_model: TaskModel, open_task: Callable[[int], object]) -> None:
        super().__init__()
        self._task_model, self._open_task = task_model, open_task
        self.lines: dict[int, RunningLine] = {}
        self._list = column(gap=6)
        self.setLayout(self._list)
        task_model.listed.connect(self._arrange)
        task_model.changed.connect(
            lambda task: self.lines[task].refresh() if task in self.lines else None
        )
        clock = QTimer(self)
        clock.timeout.connect(self._refresh_lines)
        clock.start(1000)

    def _arrange(self) -> None:
        running = {worker["task"] or 0 for worker in self._task_model.running()}
        for number in sorted(running - self.lines.keys()):
            place = self._list.count()
            if ended := [it for it in self._in_order() if it not in running]:
                place = self._remove(ended[0])
            entry = self._task_model.tasks[number]
            self.lines[number] = RunningLine(self._task_model, entry, self._open_task)
            self._list.insertWidget(place, self.lines[number])
        while self.lines and (last := self._in_order()[-1]) not in running:
            self._remove(last)
        self._refresh_lines()

    def _in_order(self) -> list[int]:
        return sorted(self.lines, key=lambda number: self._list.indexOf(self.lines[number]))

    def _remove(self, number: int) -> int:
        """Returns the place that the task had."""
        place = self._list.indexOf(line := self.lines.pop(number))
        self._list.removeWidget(line)
        line.hide()
        line.deleteLater()
        return place

    def _refresh_lines(self) -> None:
        for line in self.lines.values():
            line.refresh()
