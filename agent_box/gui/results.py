"""What a worker left behind. Each view asks for its contents when it is first shown."""

import base64
from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QModelIndex
from PySide6.QtWidgets import QWidget

from agent_box.wording import gui as words
from agent_box_protocol.errors import BoxError
from agent_box_protocol.methods import Applied, Chunk, Files
from agent_box_protocol.objects import FileChange, Task

from . import formats, theme
from .layout import column, row
from .link import Link
from .table import ROW_HEIGHT, Cell, Rows, Table
from .text_pane import DiffColours, TextPane
from .widgets import Button, Label, Line, Note

SHOWN_BYTES = 1 << 20
CHANGE_TONES = {"added": "good", "deleted": "bad"}


class Result(QWidget):
    """The view of one ended worker. If loading fails, it is tried again at the next `refresh`."""

    def __init__(self, link: Link, task: Task) -> None:
        super().__init__()
        self.link, self.task, self.worker = link, task, task["worker"]
        self.note = Note()
        self._asked = False

    def refresh(self) -> None:
        if not self._asked:
            self._asked = True
            self.note.say(None)
            self.load()

    def load(self) -> None:
        raise NotImplementedError

    def failed(self, error: BoxError) -> None:
        self._asked = error.kind != "unreachable"
        self.note.say(error.message)

    def read(self, method: str, done: Callable[[str], object], rest: str, **params: Any) -> None:
        """Fetch the start of a file or diff. `rest` is the command that prints all of it."""
        data = bytearray()

        def arrived(chunk: Chunk) -> None:
            data.extend(base64.b64decode(chunk["data"]))
            if chunk["more"] and len(data) < SHOWN_BYTES:
                self.link.call(self, method, arrived, self.failed, offset=len(data), **params)
            elif b"\0" in data:
                done(words.BINARY(size=chunk["size"]))
            else:
                cut = chunk["more"] or len(data) > SHOWN_BYTES
                self.note.say(words.CUT(command=rest) if cut else None, "warn")
                done(data[:SHOWN_BYTES].decode("utf-8-sig", "replace").removesuffix("\n"))

        self.link.call(self, method, arrived, self.failed, **params)


class ReportView(Result):
    def __init__(self, link: Link, task: Task) -> None:
        super().__init__(link, task)
        worker = self.worker
        self.error, warnings = Note(), Note()
        self.error.say(worker["error"], "muted" if worker["state"] == "cancelled" else "bad")
        warnings.say("\n".join(worker["warnings"]), "warn")
        layout = column(self.error, warnings, self.note)
        self.setLayout(layout)
        if worker["report"]:
            self.pane = TextPane(words.TABS["report"](), "prose")
            layout.addWidget(self.pane)
            self.pane.set(worker["report"])
            return
        command = worker["agent_type"] == "command"
        if last := worker["progress"]["text"]:
            layout.addWidget(Label(formats.one_line(last), "mono" if command else "", wrap=True))
        absent = words.OUTPUT_IN_LOGS if command else words.NO_REPORT
        layout.addWidget(Label(absent(id=worker["id"]), "muted", wrap=True))

    def load(self) -> None:
        if self.worker["abridged"] and self.worker["report"]:
            self.link.call(
                self,
                "worker.status",
                lambda whole: self.pane.set(whole["report"]),
                self.failed,
                id=self.worker["id"],
            )


class FilesView(Result):
    def __init__(self, link: Link, task: Task) -> None:
        super().__init__(link, task)
        name = words.TABS["files"]()
        widest = max((change() for change in words.CHANGES.values()), key=len)
        self.table = Table(name, Rows(("", ""), _file_cells), (widest, ""))
        self.table.horizontalHeader().hide()
        self.table.selectionModel().currentRowChanged.connect(self._open)
        self.table.hide()
        self.hint = Label(words.LOADING(), "small", wrap=True)
        self.pane = TextPane(name, "code")
        self.pane.hide()
        self.setLayout(column(self.table, self.hint, self.note, self.pane))

    def load(self) -> None:
        offset = len(self.table.rows.items)
        self.link.call(
            self, "worker.files", self._add, self.failed, id=self.worker["id"], offset=offset
        )

    def _add(self, page: Files) -> None:
        rows = self.table.rows
        rows.insert(len(rows.items), page["files"] or [])
        rows.want_more = self.load if page["more"] else None
        self.table.setFixedHeight(min(len(rows.items), 6) * ROW_HEIGHT)
        self.table.setVisible(bool(rows.items))
        empty = words.FILES_UNKNOWN if page["files"] is None else words.NO_FILES
        self.hint.setText(words.PICK_FILE() if rows.items else empty())

    def _open(self, index: QModelIndex, _: QModelIndex) -> None:
        file: FileChange = self.table.rows.items[index.row()]
        self.pane.hide()
        self.note.say(None)

        def show(text: str) -> None:
            if self.table.currentIndex().row() == place:
                self.pane.show()
                self.pane.set(text)

        place, worker_id = index.row(), self.worker["id"]
        if file["change"] != "deleted":
            rest = f"agent-box files {worker_id} PATH"
            self.read("worker.read", show, rest, id=worker_id, path=file["path"])


class DiffView(Result):
    def __init__(self, link: Link, task: Task) -> None:
        super().__init__(link, task)
        self.pane = TextPane(words.TABS["diff"](), "code")
        self.pane.set(words.LOADING())
        self._colours = DiffColours(self.pane.document())
        self.apply = Button(words.APPLY(), self._apply)
        self.apply.setEnabled(False)
        self._applying = False
        where = Line(words.APPLY_TO(folder=formats.folder(task["repository"])), "small")
        action = row(self.apply, (where, 1), gap=theme.APART)
        self.setLayout(column(self.pane, self.note, action))

    def load(self) -> None:
        def show(text: str) -> None:
            self.pane.set(text or words.NO_FILES())
            self.apply.setEnabled(bool(text))

        self.read("task.diff", show, f"agent-box diff {self.task['id']}", id=self.task["id"])

    def _apply(self) -> None:
        def applied(result: Applied) -> None:
            self._applying = False
            self.note.say(words.APPLIED(count=len(result["files"])), "good")

        def refused(error: BoxError) -> None:
            self._applying = False
            self.note.say(error.message)

        if not self._applying:
            self._applying = True
            self.link.call(self, "task.apply", applied, refused, id=self.task["id"], by="gui")


def _file_cells(file: FileChange) -> tuple[Cell, Cell]:
    change = words.CHANGES.get(file["change"], words.CHANGES["changed"])()
    return (change, CHANGE_TONES.get(file["change"], "muted")), (file["path"], "text")
