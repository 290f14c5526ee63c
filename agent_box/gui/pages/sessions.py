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
from ..model.tasks import TaskModel
from ..widgets import theme
from ..widgets.controls import EmptyState, Label, MessageBar, Panel, SegmentedControl
from ..widgets.layout import column, row
from ..widgets.table import Cell, Table, TableModel

PAGE_SIZE = 200
# The page polls, because a launch runs without the supervisor, which therefore cannot announce it.
REFRESH_MS = 5000


class SessionsPage(QWidget):
    counted = Signal(int)

    def __init__(self, task_model: TaskModel) -> None:
        super().__init__()
        self._connection = connection = task_model.connection
        self._active: list[Session] = []
        options = {name: label() for name, label in words.SESSION_FILTERS.items()}
        self.filter = SegmentedControl(options, self._filtered)
        self.count = Label(kind="muted")
        self.rows = TableModel([heading() for heading in words.SESSION_COLUMNS], _cells)
        mode, outcome = task_words.MODES["继续上次"](), words.EXIT_CODE(code=137)
        samples = ("#00000", "m" * 6, "Claude Code", "", mode, "0000-00-00 00:00", outcome)
        self.table = Table(words.PAGES["sessions"](), self.rows, samples, spare=(4, 2))
        self._frame = Panel("card")
        self._frame.setLayout(column(self.table, margin=6))
        self.message_bar, self.empty = MessageBar(), EmptyState("sessions")
        title = Label(words.PAGES["sessions"](), "title")
        header = row(title, self.filter, None, self.count, gap=theme.INSET)
        layout = column(
            header, self.message_bar, (self._frame, 1000), self.empty, None,
            gap=theme.APART, margin=(theme.MARGIN, theme.INSET),
        )  # fmt: skip
        self.setLayout(layout)
        self.empty.hide()

        self._refresh_timer = QTimer(self)
        self._refresh_timer.setSingleShot(True)
        self._refresh_timer.timeout.connect(self.refresh)
        task_model.listed.connect(lambda: self._refresh_timer.start(200))
        connection.opened.connect(self._opened)

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()

    def _opened(self) -> None:
        self._connection.call(self, "session.cleanup", lambda _: self.refresh(), self._failed)

    def refresh(self) -> None:
        self._refresh_timer.start(REFRESH_MS)
        self._connection.call(self, "session.list", self._counted, ignore, active=True, limit=1000)

    def _counted(self, page: Sessions) -> None:
        self._active = page["sessions"]
        self.count.setText(words.ACTIVE_COUNT(count=len(self._active)))
        self.counted.emit(len(self._active))
        if not self.isVisible():
            return
        if self.filter.value == "all":
            self._connection.call(self, "session.list", self._newest, self._failed, limit=PAGE_SIZE)
        else:
            if self.rows.items != self._active:
                self.rows.replace(list(self._active))
            self._shown()

    def _filtered(self) -> None:
        self.rows.replace([])
        self.refresh()

    def _newest(self, page: Sessions) -> None:
        """Merge the first page in, so that the selection and the scroll position are kept."""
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
                self._connection.call(
                    self, "session.list", self._revise, ignore, before=before, limit=1
                )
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
            self.rows.fetch_more = self._ask_older if page["more"] else None
            self._shown()

    def _ask_older(self) -> None:
        def failed(error: BoxError) -> None:
            self.rows.fetch_more = self._ask_older if self.rows.items else None
            self._failed(error)

        last = self.rows.items[-1]["id"]
        self._connection.call(
            self, "session.list", lambda page: self._older(page, last), failed,
            before=last, limit=PAGE_SIZE,
        )  # fmt: skip

    def _shown(self) -> None:
        self.message_bar.show_message(None)
        self._frame.setVisible(bool(self.rows.items))
        self.empty.setVisible(not self.rows.items)
        self.empty.set(*(phrase() for phrase in words.NO_SESSIONS[self.filter.value]))

    def _failed(self, error: BoxError) -> None:
        if error.kind != "unreachable":  # The window's banner already reports a lost connection.
            self.message_bar.show_message(error.message)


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
        (formats.local_time(session["launched_at"]), "muted"),
        outcome,
    ]
