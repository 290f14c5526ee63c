"""What tasks hold on the disk, and freeing it. The supervisor decides what is spared."""

from collections.abc import Callable
from dataclasses import dataclass

from PySide6.QtCore import QModelIndex
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from agent_box.text import gui, gui_review, prune
from agent_box.text import gui_disk as words
from agent_box.text.display.space import shared_spaces, size
from agent_box.text.messages import for_window
from agent_box_protocol.errors import BoxError
from agent_box_protocol.messages import message_at
from agent_box_protocol.methods import Pruned, TaskSpace

from ..model import formats
from ..model.connection import Connection
from ..widgets import theme
from ..widgets.controls import Button, Label, MessageBar, Panel, SegmentedControl
from ..widgets.form import WIDTH, FormDialog
from ..widgets.layout import column, row
from ..widgets.table import Cell, Table, TableModel

DAY_MS = 86_400_000


@dataclass(frozen=True)
class Holder:
    """One row: a task, or something that tasks share."""

    bytes: int
    name: str
    fate: Cell
    task: TaskSpace | None = None


class DiskPage(QWidget):
    def __init__(self, connection: Connection, open_task: Callable[[int], object]) -> None:
        super().__init__()
        self._connection, self._open_task = connection, open_task
        self._found: Pruned | None = None
        self._request = 0  # Only the answer to the latest one is shown.
        self.age = SegmentedControl({k: it() for k, it in words.AGES.items()}, self.refresh)
        self.total, self.message_bar = Label(kind="muted"), MessageBar()
        self.free = Button("", self._ask, "primary")
        self.open_button = Button(gui_review.OPEN_TASK(), self._open_selected)
        self.detail = MessageBar(self.open_button)
        self.rows = TableModel([heading() for heading in words.COLUMNS], _cells)
        samples = ("0000.0 MiB", "", words.GOES_WITH_WORK())
        self.table = Table(gui.PAGES["disk"](), self.rows, samples, elide_right=True)
        self.table.selectionModel().currentRowChanged.connect(self._explain)
        card = Panel("card")
        card.setLayout(column(self.table, margin=6))
        title = Label(gui.PAGES["disk"](), "title")
        header = row(title, self.age, None, self.free, gap=theme.INSET)
        about = Label(words.ABOUT(), "small", wrap=True)
        parts = (header, self.total, (card, 1), self.detail, self.message_bar, about)
        self.setLayout(column(*parts, gap=theme.APART, margin=(theme.MARGIN, 16)))
        connection.opened.connect(lambda: self.refresh() if self.isVisible() else None)

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()

    @property
    def _age_ms(self) -> int:
        return int(self.age.value) * DAY_MS

    def refresh(self) -> None:
        self._request = request = self._request + 1
        self._found = None
        self.total.setText(words.MEASURING())
        self.free.set(words.FREE(size=size(0)))
        self.free.setEnabled(False)
        self.message_bar.show_message(None)

        def measured(found: Pruned) -> None:
            if request == self._request:
                self._show(found)

        def failed(error: BoxError) -> None:
            if request == self._request:
                self.total.setText("")
                self.message_bar.show_message(error.message)

        self._connection.call(self, "worker.prune", measured, failed, older_than_ms=self._age_ms)

    def _show(self, found: Pruned) -> None:
        self._found, freed = found, size(found["freed"])
        holders = [self._holder(task) for task in found["tasks"]]
        for name, space in shared_spaces(found):
            if space["freed"]:
                holders.append(Holder(space["freed"], name, (words.GOES(), "accent")))
            if space["bytes"]:
                stays = words.STAYS(why=prune.NEEDED())
                holders.append(Holder(space["bytes"], name, (stays, "muted")))
        self.rows.replace(sorted(holders, key=lambda it: -it.bytes))
        self.detail.show_message(None)
        self.total.setText(words.TOTAL(size=size(found["bytes"] + found["freed"]), freed=freed))
        self.free.set(words.FREE(size=freed))
        self.free.setEnabled(bool(found["workers"] or found["freed"]))

    def _holder(self, task: TaskSpace) -> Holder:
        if kept := task["kept"]:
            why = prune.KEPT_FOR[kept](age=words.DAYS(count=self.age.value))
            fate = words.STAYS(why=why), "muted"
        else:
            fate = (words.GOES_WITH_WORK(), "warn") if task["detail"] else (words.GOES(), "accent")
        return Holder(task["bytes"], f"#{task['id']} {task['title']}", fate, task)

    def _explain(self, index: QModelIndex, _: QModelIndex) -> None:
        holder = self.rows.items[index.row()] if index.isValid() else None
        if holder and holder.task:
            said = formats.one_line(holder.name, 120), message_at(holder.task, "detail")
            self.detail.show_messages(said, "muted")
        else:
            self.detail.show_message(None)

    def _open_selected(self) -> None:
        self._open_task(self.rows.items[self.table.currentIndex().row()].task["id"])

    def _ask(self) -> None:
        def freed(done: Pruned) -> None:
            self.refresh()
            self.message_bar.show_message(prune.FREED(size=size(done["freed"])), "good")

        if self._found:
            FreeForm(self, self._connection, self._found, self._age_ms, freed).open()


class FreeForm(FormDialog):
    """Removes the tasks that were shown, and none that has become old enough since."""

    def __init__(
        self,
        parent: QWidget,
        connection: Connection,
        found: Pruned,
        age_ms: int,
        freed: Callable[[Pruned], object],
    ) -> None:
        super().__init__(parent)
        count = len({it["task"] for it in found["workers"]})
        about, self.losses = Label(words.FREE_WARNING(count=count), wrap=True), MessageBar()
        about.setFixedWidth(WIDTH)

        def done(result: Pruned) -> None:
            freed(result)
            self.accept()

        def send() -> None:
            ids = [it["id"] for it in found["workers"]]
            connection.call(self, "worker.prune", done, self.failed, older_than_ms=age_ms, ids=ids)

        title = words.FREE_TITLE(size=size(found["freed"]))
        self.arrange(title, gui.REMOVE(), send, about, self.losses)
        about.setVisible(bool(count))
        self.losses.show_messages(
            [
                words.LOSES(id=task["id"], reason=for_window(message_at(task, "detail")))
                for task in found["tasks"]
                if task["detail"] and not task["kept"]
            ]
        )
        self.default_to_cancel()


def _cells(holder: Holder) -> list[Cell]:
    return [(size(holder.bytes), "text"), (holder.name, "text"), holder.fate]
