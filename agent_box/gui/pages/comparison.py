"""Tasks side by side: their figures, and under each agent's name its diff or its report."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from agent_box.text import gui
from agent_box.text import gui_review as words
from agent_box.text.display.comparison import comparison_row, spent_cell
from agent_box.text.display.results import cost_label, verdict, verdict_label
from agent_box.text.display.task_view import agent_name, duration, state_label
from agent_box.text.messages import for_window
from agent_box_protocol.errors import BoxError
from agent_box_protocol.messages import message_at
from agent_box_protocol.objects import FileDiff, Worker

from ..model import formats
from ..model.background import run_in_background
from ..model.diff_files import DiffSource
from ..model.tasks import TaskModel
from ..task.diff.browser import lines_of
from ..task.diff.file_view import FileView
from ..task.diff.patch_pane import PatchPane
from ..task.diff.tools import DiffTools
from ..widgets import theme
from ..widgets.controls import Button, Dropdown, ElidedLabel, MessageBar, Panel, SegmentedControl
from ..widgets.layout import ScrollArea, column, row
from ..widgets.markdown import report_pane
from ..widgets.table import ROW_HEIGHT, Cell, Table, TableModel

VISIBLE_TASKS = 4


class Compared(NamedTuple):
    facts: dict[str, Any]
    worker: Worker
    source: DiffSource
    files: dict[str, FileDiff]
    no_diff: str  # why its changes could not be listed

    @property
    def name(self) -> str:
        return f"#{self.facts['id']} {_agent(self.facts)}"


class ComparedColumn(QWidget):
    """One task's side. Where more than two are compared, its heading chooses among them."""

    chosen = Signal()

    def __init__(self, ids: list[int], place: int, open_task: Callable[[int], object]) -> None:
        super().__init__()
        self.heading, self.lines = ElidedLabel(kind="strong"), ElidedLabel(kind="small")
        self.task = Dropdown({str(number): f"#{number}" for number in ids})
        self.task.setAccessibleName(words.TASK())
        self.task.setCurrentIndex(min(place, len(ids) - 1))
        self.task.currentIndexChanged.connect(lambda: self.chosen.emit())
        self.open = Button(words.OPEN_TASK(), lambda: open_task(int(self.task.value())))
        self.diff, self.message_bar = FileView(PatchPane()), MessageBar()
        self.diff.say(gui.LOADING())
        self.report: QWidget | None = None
        self._reported: object = None
        self._reports = column(self.message_bar, None)
        self._report_area = ScrollArea(self._reports)
        self._report_area.hide()
        above = row((self.task if len(ids) > 2 else self.heading, 3), (self.lines, 1), self.open)
        self.setLayout(column(above, (self.diff, 1), (self._report_area, 1)))

    def set(self, compared: Compared, path: str, *, shows_report: bool) -> None:
        file, worker = compared.files.get(path), compared.worker
        self.heading.set(compared.name)
        self.lines.set(lines_of(file) if file and not shows_report else "")
        self.diff.setVisible(not shows_report)
        self._report_area.setVisible(shows_report)
        if file:
            self.diff.open(compared.source, file)
        else:
            self.diff.say(
                compared.no_diff or (words.NOT_IN_THIS_TASK() if path else gui.NO_FILES())
            )
        self.message_bar.show_message(message_at(worker, "error"))
        if self._reported != (reported := (worker["id"], worker["report"])):
            self._reported = reported
            if self.report:
                self.report.deleteLater()
            self.report = report_pane(gui.REPORT(), worker["report"] or "")
            self._reports.insertWidget(1, self.report)


class ComparisonView(Panel):
    def __init__(
        self, task_model: TaskModel, ids: list[int], open_task: Callable[[int], object]
    ) -> None:
        super().__init__("card")
        self._task_model, self._ids = task_model, ids
        self._version: object = None
        headings = [heading() for heading in words.COMPARISON_COLUMNS]
        samples = (
            "#0000",
            "",
            "interrupted",
            "check failed after 0",
            "Files",
            "+0000 -000",
            "00m 00s",
            "≥000.0k",
            "≥$0.0000",
        )
        self.table = Table(
            words.COMPARE(),
            TableModel(headings, _cells),
            samples,
            spare=(7, 4, 6),
            elide_right=True,
        )
        self.table.setFixedHeight((min(len(ids), VISIBLE_TASKS) + 1) * ROW_HEIGHT + 8)
        self.table.activated.connect(lambda index: open_task(ids[index.row()]))
        shown = {"changes": gui.TABS["changes"](), "reports": words.REPORTS()}
        self.shown, self.file = SegmentedControl(shown, self._show_columns), Dropdown()
        self.file.setAccessibleName(gui.TABS["files"]())
        self.file.currentIndexChanged.connect(self._show_columns)
        self.columns = [ComparedColumn(ids, place, open_task) for place in range(2)]
        for side in self.columns:
            side.chosen.connect(self._list_files)
        self.tools = DiffTools([side.diff.pane for side in self.columns], self._step)
        self.tools.look.hide()  # Four columns would be too narrow to read.
        self.message_bar = MessageBar()
        parts = (
            self.table,
            self.message_bar,
            row(self.shown, (self.file, 3), None, self.tools),
            (row(*((side, 1) for side in self.columns), gap=theme.APART), 1),
        )
        self.setLayout(column(*parts, margin=(theme.INSET, theme.APART)))
        task_model.listed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        entries = [self._task_model.tasks.get(number) for number in self._ids]
        version = [it and (it.task["workers"], it.running, it.task["changes"]) for it in entries]
        client, ids = self._task_model.connection.client, self._ids

        def read(number: int) -> Compared:
            task, files, no_diff = client.task(number), [], ""
            workers = {it: client.status(it) for it in task["workers"]}
            facts = comparison_row(task, list(workers.values()))
            try:
                files = client.changes(number)["files"]
            except BoxError as error:
                no_diff = gui.LOADING() if task["wait"] == "open" else for_window(error.message)
            by_path = {file["path"]: file for file in files}
            source = DiffSource(client, number)
            return Compared(facts, workers[facts["worker"]], source, by_path, no_diff)

        if version != self._version:
            self._version = version
            run_in_background(
                self,
                lambda: [read(number) for number in ids],
                partial(self._show, version),
                lambda error: self.message_bar.show_message(error.message),
            )

    def _show(self, version: object, rows: list[Compared]) -> None:
        if version == self._version:
            place = max(self.table.currentIndex().row(), 0)
            self.table.rows.replace(rows)
            self.table.selectRow(place)
            for side in self.columns:
                side.task.set_options(
                    {str(it.facts["id"]): formats.one_line(it.name) for it in rows}
                )
            self._list_files()

    def _pair(self) -> list[Compared]:
        rows = self.table.rows.items
        return [rows[side.task.currentIndex()] for side in self.columns] if rows else []

    def _list_files(self) -> None:
        """The files that both tasks changed come first."""
        pair, labels = self._pair(), {}
        owners = {
            path: [it for it in pair if path in it.files] for one in pair for path in one.files
        }
        for path in sorted(owners, key=lambda it: (-len(owners[it]), it)):
            first, *others = owners[path]
            only = None if others else words.ONLY_IN(id=first.facts["id"])
            is_same = others and first.files[path]["version"] == others[0].files[path]["version"]
            labels[path] = formats.join_with_dots(
                formats.one_line(path), only, words.THE_SAME() if is_same else None
            )
        self.file.set_options(labels)
        self._show_columns()

    def _show_columns(self) -> None:
        shows_report = self.shown.value == "reports"
        self.file.setVisible(not shows_report and self.file.count() > 0)
        self.tools.setVisible(not shows_report)
        for side, compared in zip(self.columns, self._pair(), strict=False):
            side.set(compared, self.file.value(), shows_report=shows_report)

    def _step(self, direction: int) -> None:
        """Both sides go to their next change. When neither has one, the next file opens."""
        panes = [side.diff.pane for side in self.columns]
        moved = [pane.step(pane.begins_a_change, direction) for pane in panes]
        if (
            not any(moved)
            and 0 <= (place := self.file.currentIndex() + direction) < self.file.count()
        ):
            self.file.setCurrentIndex(place)


def _agent(facts: dict[str, Any]) -> str:
    return formats.join_with_dots(agent_name(facts["agent_type"]), facts["profile"], facts["model"])


def _cells(compared: Compared) -> list[Cell]:
    facts, worker = compared.facts, compared.worker
    tokens = [facts["input_tokens"], facts["output_tokens"]]
    total = None if None in tokens else formats.rounded(sum(tokens))
    return [
        (f"#{facts['id']}", "muted"),
        (_agent(facts), "text"),
        (state_label(facts["state"]), theme.TONES.get(facts["state"], "muted")),
        (verdict_label(worker) or "", theme.VERDICT_TONES.get(verdict(worker) or "", "muted")),
        ("" if facts["files"] is None else str(facts["files"]), "text"),
        ("" if facts["added"] is None else f"+{facts['added']} -{facts['removed']}", "text"),
        ("" if facts["elapsed_ms"] is None else duration(facts["elapsed_ms"]), "muted"),
        (spent_cell(facts, total) or "", "muted"),
        (spent_cell(facts, cost_label(facts["cost_usd"])) or "", "muted"),
    ]
