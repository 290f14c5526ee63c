"""The files that a worker left where no changes are recorded, each as it is now."""

import base64

from PySide6.QtCore import QModelIndex
from PySide6.QtWidgets import QWidget

from agent_box.text import gui as words
from agent_box_protocol.errors import BoxError
from agent_box_protocol.methods import Chunk, Files
from agent_box_protocol.objects import FileChange, Worker

from ..model.connection import Connection
from ..widgets.controls import Label, MessageBar
from ..widgets.layout import column
from ..widgets.table import ROW_HEIGHT, Cell, Table, TableModel
from ..widgets.text_pane import TextPane

CHANGE_TONES = {"added": "good", "deleted": "bad"}


class FilesView(QWidget):
    """If loading fails because the connection is down, the next `refresh` tries again."""

    def __init__(self, connection: Connection, worker: Worker) -> None:
        super().__init__()
        self._connection, self._id = connection, worker["id"]
        self._asked = False
        name = words.TABS["files"]()
        widest = max((change() for change in words.CHANGES.values()), key=len)
        self.table = Table(name, TableModel(("", ""), _cells), (widest, ""))
        self.table.horizontalHeader().hide()
        self.table.selectionModel().currentRowChanged.connect(self._open)
        self.table.hide()
        self.hint, self.message_bar = Label(words.LOADING(), "small", wrap=True), MessageBar()
        self.pane = TextPane(name, "code")
        self.pane.hide()
        self.setLayout(column(self.table, self.hint, self.message_bar, self.pane))

    def refresh(self) -> None:
        if not self._asked:
            self._asked = True
            self.message_bar.show_message(None)
            self._load()

    def _load(self) -> None:
        offset = len(self.table.rows.items)
        self._connection.call(
            self, "worker.files", self._add, self._failed, id=self._id, offset=offset
        )

    def _failed(self, error: BoxError) -> None:
        self._asked = error.kind != "unreachable"
        self.message_bar.show_message(error.message)

    def _add(self, page: Files) -> None:
        rows = self.table.rows
        rows.insert(len(rows.items), page["files"] or [])
        rows.fetch_more = self._load if page["more"] else None
        self.table.setFixedHeight(min(len(rows.items), 6) * ROW_HEIGHT)
        self.table.setVisible(bool(rows.items))
        empty = words.FILES_UNKNOWN if page["files"] is None else words.NO_FILES
        self.hint.setText(words.PICK_FILE() if rows.items else empty())

    def _open(self, index: QModelIndex, _: QModelIndex) -> None:
        file: FileChange = self.table.rows.items[place := index.row()]
        self.pane.hide()
        self.message_bar.show_message(None)

        def show(chunk: Chunk) -> None:
            if self.table.currentIndex().row() == place:
                data = base64.b64decode(chunk["data"])
                text = data.decode("utf-8-sig", "replace").removesuffix("\n")
                self.message_bar.show_message(
                    words.CUT() if chunk["more"] and b"\0" not in data else None, "warn"
                )
                self.pane.show()
                self.pane.set(words.BINARY(size=chunk["size"]) if b"\0" in data else text)

        if file["change"] != "deleted":
            self._connection.call(
                self, "worker.read", show, self._failed, id=self._id, path=file["path"]
            )


def _cells(file: FileChange) -> tuple[Cell, Cell]:
    change = words.CHANGES.get(file["change"], words.CHANGES["changed"])()
    return (change, CHANGE_TONES.get(file["change"], "muted")), (file["path"], "text")
