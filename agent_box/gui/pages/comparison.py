"""Tasks side by side, with the report of the one that is selected."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtWidgets import QWidget

from agent_box.text import gui
from agent_box.text import gui_review as words
from agent_box.text.display.comparison import comparison_row, spent_cell
from agent_box.text.display.results import cost_label, verdict, verdict_label
from agent_box.text.display.task_view import agent_name, duration, state_label
from agent_box_protocol.messages import message_at
from agent_box_protocol.objects import Worker

from ..model import formats
from ..model.background import run_in_background
from ..model.tasks import TaskModel
from ..widgets import theme
from ..widgets.controls import Button, Label, MessageBar, Panel
from ..widgets.layout import ScrollArea, column, row
from ..widgets.markdown import report_pane
from ..widgets.table import ROW_HEIGHT, Cell, Table, TableModel

Compared = tuple[dict[str, Any], Worker]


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
        self.table.setFixedHeight((min(len(ids), 6) + 1) * ROW_HEIGHT + 8)
        self.table.selectionModel().currentRowChanged.connect(self._show_report)
        self.open = Button(
            words.OPEN_TASK(), lambda: open_task(ids[max(self.table.currentIndex().row(), 0)])
        )
        self.message_bar, self._reports = MessageBar(), column(None)
        self.report: QWidget | None = None
        parts = (self.table, self.message_bar, (ScrollArea(self._reports), 1), row(None, self.open))
        self.setLayout(
            column(
                Label(words.COMPARE(), "heading"), *parts, gap=theme.APART, margin=(theme.INSET, 16)
            )
        )
        task_model.listed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        entries = [self._task_model.tasks.get(number) for number in self._ids]
        version = [it and (it.task["workers"], it.running) for it in entries]
        client, ids = self._task_model.connection.client, self._ids

        def read() -> list[Compared]:
            found = []
            for task in map(client.task, ids):
                workers = {number: client.status(number) for number in task["workers"]}
                facts = comparison_row(task, list(workers.values()))
                found.append((facts, workers[facts["worker"]]))
            return found

        if version != self._version:
            self._version = version
            run_in_background(
                self,
                read,
                partial(self._show, version),
                lambda error: self.message_bar.show_message(error.message),
            )

    def _show(self, version: object, rows: list[Compared]) -> None:
        if version == self._version:
            place = max(self.table.currentIndex().row(), 0)
            self.table.rows.replace(rows)
            self.table.selectRow(place)

    def _show_report(self) -> None:
        if (place := self.table.currentIndex().row()) < 0:
            return
        if self.report:
            self.report.deleteLater()
        worker = self.table.rows.items[place][1]
        self.message_bar.show_message(message_at(worker, "error"))
        self.report = report_pane(gui.REPORT(), worker["report"] or "")
        self._reports.insertWidget(0, self.report)


def _cells(compared: Compared) -> list[Cell]:
    facts, worker = compared
    tokens = [facts["input_tokens"], facts["output_tokens"]]
    total = None if None in tokens else formats.rounded(sum(tokens))
    return [
        (f"#{facts['id']}", "muted"),
        (
            formats.join_with_dots(
                facts["profile"], agent_name(facts["agent_type"]), facts["model"]
            ),
            "text",
        ),
        (state_label(facts["state"]), theme.TONES.get(facts["state"], "muted")),
        (verdict_label(worker) or "", theme.VERDICT_TONES.get(verdict(worker) or "", "muted")),
        ("" if facts["files"] is None else str(facts["files"]), "text"),
        ("" if facts["added"] is None else f"+{facts['added']} -{facts['removed']}", "text"),
        ("" if facts["elapsed_ms"] is None else duration(facts["elapsed_ms"]), "muted"),
        (spent_cell(facts, total) or "", "muted"),
        (spent_cell(facts, cost_label(facts["cost_usd"])) or "", "muted"),
    ]
