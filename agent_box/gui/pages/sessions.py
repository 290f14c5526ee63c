"""The history of workers and launches, fetched a page at a time as it is scrolled."""

from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from agent_box.text import gui as words
from agent_box.text import tasks as task_words
from agent_box.text.display.task_view import agent_name
from agent_box_protocol.errors import BoxError
from agent_box_protocol.methods import Sessions
from agent_box_protocol.objects import Session

from ..model import formats
from ..model.connection import ignore
from ..model.tasks import Board
from ..widgets import theme
from ..widgets.controls import Empty, Label, Note, Panel, Switch
from ..widgets.layout import column, row
from ..widgets.table import Cell, Rows, Table

PAGE = 200
REFRESH_MS = 5000  # a launch starts and ends without the supervisor, which so cannot announce it


class SessionsPage(QWidget):
    counted = Signal(int)

    def __init__(self, board: Board) -> None:
        super().__init__()
        self._link = link = board.link
        self._active: list[Session] = []
        options = {name: label() for name, label in words.SESSION_FILTERS.items()}
        self.filter = Switch(options, self._filtered)
        self.count = Label(kind="muted")
        self.rows = Rows([heading() for heading in words.SESSION_COLUMNS], _cells)
        mode, outcome = task_words.MODES["继续上次"](), words.EXIT_CODE(code=137)
        samples = ("#00000", "m" * 6, "Claude Code", "", mode, "0000-00-00 00:00", outcome)
        self.table = Table(words.PAGES["sessions"](), self.rows, samples, spare=(4, 2))
        self._frame = Panel("card")
        self._frame.setLayout(column(self.table, margin=6))
        self.note, self.empty = Note(), Empty("sessions")
        title = Label(words.PAGES["sessions"](), "title")
        header = row(title, self.filter, None, self.count, gap=theme.INSET)
        layout = column(
            header, self.note, (self._frame, 1000), self.empty, None,
            gap=theme.APART, margin=(theme.MARGIN, theme.INSET),
        )  # fmt: skip
        self.setLayout(layout)
        self.empty.hide()

        self._soon = QTimer(self)
        self._soon.setSingleShot(True)
        self._soon.timeout.connect(self.refresh)
        board.listed.connect(lambda: self._soon.start(200))
        link.opened.connect(self._opened)

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()

    def _opened(self) -> None:
        self._link.call(self, "session.cleanup", lambda _: self.refresh(), self._failed)

    def refresh(self) -> None:
        self._soon.start(REFRESH_MS)
        self._link.call(self, "session.list", self._counted, ignore, active=True, limit=1000)

    def _counted(self, page: Sessions) -> None:
        self._active = page["sessions"]
        self.count.setText(words.ACTIVE_COUNT(count=len(self._active)))
        self.counted.emit(len(self._active))
        if not self.isVisible():
            return
        if self.filter.value == "all":
            self._link.call(self, "session.list", self._newest, self._failed, limit=PAGE)
        else:
            if self.rows.items != self._active:
                self.rows.replace(list(self._active))
            self._shown()

    def _filtered(self) -> None:
        self.rows.replace([])
        self.refresh()

    def _newest(self, page: Sessions) -> None:
        """Merge the first page in, so that the selection and the scroll position hold."""
        if self.filter.value != "all":
            return
        newest, held = page["sessions"], self.rows.items
        if not held or not newest or newest[-1]["id"] > held[0]["id"]:
            self.rows.replace([])
            self._older(page, None)
            return
        self.rows.insert(0, [session for session in newest if session["id"] > held[0]["id"]])
        self._revise(page)
        running = {session["id"] for session in self._active}
        for session in held[len(newest) :]:
            if session["exited_at"] is None and session["id"] not in running:
                before = session["id"] + 1
                self._link.call(self, "session.list", self._revise, ignore, before=before, limit=1)
        self._shown()

    def _revise(self, page: Sessions) -> None:
        latest = {session["id"]: session for session in page["sessions"]}
        for place, session in enumerate(self.rows.items):
            if session["id"] in latest:
                self.rows.revise(place, latest[session["id"]])

    def _older(self, page: Sessions, before: int | None) -> None:
        held = self.rows.items
        if self.filter.value == "all" and before == (held[-1]["id"] if held else None):
            self.rows.insert(len(held), page["sessions"])
            self.rows.want_more = self._ask_older if page["more"] else None
            self._shown()

    def _ask_older(self) -> None:
        def failed(error: BoxError) -> None:
            self.rows.want_more = self._ask_older if self.rows.items else None
            self._failed(error)

        last = self.rows.items[-1]["id"]
        self._link.call(
            self, "session.list", lambda page: self._older(page, last), failed,
            before=last, limit=PAGE,
        )  # fmt: skip

    def _shown(self) -> None:
        self.note.say(None)
        self._frame.setVisible(bool(self.rows.items))
        self.empty.setVisible(not self.rows.items)
        self.empty.say(*(phrase() for phrase in words.NO_SESSIONS[self.filter.value]))

    def _failed(self, error: BoxError) -> None:
        if error.kind != "unreachable":  # the window's banner says that
            self.note.say(error.message)


def _cells(session: Session) -> list[Cell]:
    code, mode = session["exit_code"], session["mode"] or ""
    if session["exited_at"] is None:
        outcome = words.ACTIVE(), "accent"
    elif code in (None, -1):
        outcome = words.ENDED(), "muted"
    else:
        outcome = words.EXIT_CODE(code=code), "bad" if code else "muted"
    return [
        (f"#{session['id']}", "muted"),
        (session["profile"], "text"),
        (agent_name(session["agent_type"]), "text"),
        (formats.folder(session["cwd"]), "text"),
        (task_words.MODES[mode]() if mode in task_words.MODES else mode, "muted"),
        (formats.moment(session["launched_at"]), "muted"),
        outcome,
    ]
