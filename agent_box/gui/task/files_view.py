"""The files that a worker with no snapshot left, each as it is now."""

import base64

from PySide6.QtCore import QModelIndex
from PySide6.QtWidgets import QWidget

from agent_box.text import gui as words
from agent_box_protocol.errors import BoxError
from agent_box_protocol.methods import Chunk, Files
from agent_box_protocol.objects import FileChange, Worker

from ..model.connection import Link
from ..widgets.controls import Label, Note
from ..widgets.layout import column
from ..widgets.table import ROW_HEIGHT, Cell, Rows, Table
from ..widgets.text_pane import TextPane

CHANGE_TONES = {"added": "good", "deleted": "bad"}


class FilesView(QWidget):
    """If loading fails for want of a link, it is tried again at the next `refresh`."""

    def __init__(self, link: Link, worker: Worker) -> None:
        super().__init__()
        self._link, self._id = link, worker["id"]
        self._asked = False
        name = words.TABS["files"]()
        widest = max((change() for change in words.CHANGES.values()), key=len)
        self.table = Table(name, Rows(("", ""), _cells), (widest, ""))
        self.table.horizontalHeader().hide()
        self.table.selectionModel().currentRowChanged.connect(self._open)
        self.table.hide()
        self.hint, self.note = Label(words.LOADING(), "small", wrap=True), Note()
        self.pane = TextPane(name, "code")
        self.pane.hide()
        self.setLayout(column(self.table, self.hint, self.note, self.pane))

    def refresh(self) -> None:
        if not self._asked:
            self._asked = True
            self.note.say(None)
            self._load()

    def _load(self) -> None:
        offset = len(self.table.rows.items)
        self._link.call(self, "worker.files", self._add, self._failed, id=self._id, offset=offset)

    def _failed(self, error: BoxError) -> None:
        self._asked = error.kind != "unreachable"
        self.note.say(error.message)

    def _add(self, page: Files) -> None:
        rows = self.table.rows
        rows.insert(len(rows.items), page["files"] or [])
        rows.want_more = self._load if page["more"] else None
        self.table.setFixedHeight(min(len(rows.items), 6) * ROW_HEIGHT)
        self.table.setVisible(bool(rows.items))
        empty = words.FILES_UNKNOWN if page["files"] is None else words.NO_FILES
        self.hint.setText(words.PICK_FILE() if rows.items else empty())

    def _open(self, index: QModelIndex, _: QModelIndex) -> None:
        file: FileChange = self.table.rows.items[place := index.row()]
        self.pane.hide()
        self.note.say(None)

        def show(chunk: Chunk) -> None:
            if self.table.currentIndex().row() == place:
                data = base64.b64decode(chunk["data"])
                text = data.decode("utf-8-sig", "replace").removesuffix("\n")
                self.note.say(words.CUT() if chunk["more"] and b"\0" not in data else None, "warn")
                self.pane.show()
                self.pane.set(words.BINARY(size=chunk["size"]) if b"\0" in data else text)

        if file["change"] != "deleted":
            self._link.call(self, "worker.read", show, self._failed, id=self._id, path=file["path"])


def _cells(file: FileChange) -> tuple[Cell, Cell]:
    change = words.CHANGES.get(file["change"], words.CHANGES["changed"])()
    return (change, CHANGE_TONES.get(file["change"], "muted")), (file["path"], "text")
