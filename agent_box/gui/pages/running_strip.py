"""The workers that run, each with its Stop, above whatever else the page shows."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QWidget

from agent_box.text import gui
from agent_box.text import gui_review as words
from agent_box.text.display.results import running_stage
from agent_box.text.display.spending import budget_label

from ..model import formats
from ..model.tasks import Board, Known
from ..widgets import theme
from ..widgets.controls import Button, Line, Panel
from ..widgets.icons import Glyph
from ..widgets.layout import column, row


class RunningLine(Panel):
    def __init__(self, board: Board, known: Known, open_task: Callable[[int], object]) -> None:
        super().__init__("card")
        self._known, number = known, known.task["id"]
        self.mark, self.title, self.doing = Glyph(), Line(kind="strong"), Line(kind="small")
        self.show_it = Button(f"#{number}", partial(open_task, number), "plain")
        self.stop = Button(words.STOP(), partial(board.stop, number), "danger")
        self.stop.setAccessibleName(f"{words.STOP()} #{number}")
        self.setLayout(
            row(
                self.mark, self.show_it, (self.title, 3), (self.doing, 2), self.stop, margin=(12, 5)
            )
        )
        self.refresh()

    def refresh(self) -> None:
        known, view = self._known, self._known.view()
        worker, step = known.task["worker"], known.task["worker"]["progress"]["step"]
        self.mark.set("dot", theme.TONES.get(view.shows, "muted"))
        self.title.set(known.task["title"])
        figures = (
            running_stage(worker),
            gui.STEP(step=step) if step else None,
            budget_label(worker),
        )
        doing = formats.dotted(view.label, *figures, *formats.spent(worker["progress"]["usage"]))
        self.doing.set(gui.AWAITING() if known.is_stopping else known.stop_trouble or doing)


class RunningStrip(QWidget):
    def __init__(self, board: Board, open_task: Callable[[int], object]) -> None:
        super().__init__()
        self._board, self._open_task = board, open_task
        self.lines: dict[int, RunningLine] = {}
        self.but: int | None = None  # the task whose own page is in sight
        self._list = column(gap=6)
        self.setLayout(self._list)
        board.listed.connect(self.refresh)
        board.changed.connect(
            lambda task: self.lines[task].refresh() if task in self.lines else None
        )
        self.hide()

    def refresh(self) -> None:
        wanted = {worker["task"] or 0 for worker in self._board.running()} - {self.but}
        for number in self.lines.keys() - wanted:
            (line := self.lines.pop(number)).hide()
            line.deleteLater()
        for number in sorted(wanted - self.lines.keys()):
            self.lines[number] = RunningLine(
                self._board, self._board.tasks[number], self._open_task
            )
            self._list.addWidget(self.lines[number])
        for line in self.lines.values():
            line.refresh()
        self.setVisible(bool(self.lines))
