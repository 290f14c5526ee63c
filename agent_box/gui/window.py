"""The main window: the sidebar, a banner while the link is down, and one page."""

from functools import partial

from PySide6.QtCore import QByteArray, QSettings
from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import QWidget

from agent_box.wording import gui as words

from . import glyphs, theme
from .board import Board
from .layout import column, holder, row
from .link import Link
from .notify import Notifier
from .profiles_page import ProfilesPage
from .roster import Roster
from .sessions_page import SessionsPage
from .sidebar import Sidebar
from .tasks_page import TasksPage
from .welcome import Welcome
from .widgets import Button, Note, set_shown, shortcut


class Window(QWidget):
    """Closing it ends its relay and nothing else."""

    def __init__(self, settings: QSettings, via: str | None = None) -> None:
        super().__init__()
        self.setWindowTitle("agent-box")
        self.setWindowIcon(glyphs.app_icon())
        self._settings = settings
        self.link = Link(self, via)
        self.board, self.roster = Board(self.link), Roster(self.link)
        self.sidebar = Sidebar(self.link, self.go)
        self.reconnect = Button("", self._reconnect)
        self.banner = Note(self.reconnect)
        edge = column(self.banner)
        edge.setContentsMargins(theme.MARGIN, theme.INSET, theme.MARGIN, 0)
        self._banner_room = holder(edge)
        self.welcome = Welcome(self.roster, settings)
        self.tasks = TasksPage(self.board, self.roster)
        self.sessions = SessionsPage(self.board)
        self.profiles = ProfilesPage(self.roster)
        self._pages = {"tasks": self.tasks, "sessions": self.sessions, "profiles": self.profiles}
        self._page = "tasks"
        self._guiding: bool | None = None  # None until it is known whether this is a first run
        pages = [(page, 1) for page in (self.welcome, *self._pages.values())]
        self.setLayout(row(self.sidebar, (column(self._banner_room, *pages, gap=0), 1), gap=0))
        self.welcome.hide()
        Notifier(self, self.board)

        for number, page in enumerate(self._pages, 1):
            shortcut(self, f"Ctrl+{number}", partial(self.go, page))
        shortcut(self, "Ctrl+N", self.compose)
        shortcut(self, "Ctrl+Q", self.close)
        self.welcome.finished.connect(self._set_up)
        self.sessions.counted.connect(self.sidebar.buttons["sessions"].set_count)
        self.board.listed.connect(self._count_tasks)
        for signal in (self.link.changed, self.board.listed, self.roster.changed):
            signal.connect(self._refresh)
        self.setMinimumSize(860, 520)
        self.resize(1040, 760)
        if isinstance(geometry := settings.value("geometry"), QByteArray):
            self.restoreGeometry(geometry)
        self.setFocus()
        self.link.start()

    def go(self, page: str) -> None:
        self._page = page
        self._refresh()

    def compose(self, profile: str = "") -> None:
        if self._guiding is not None:
            self._guiding = False
        self.go("tasks")
        self.tasks.compose(profile)

    def closeEvent(self, event: QCloseEvent) -> None:
        self._settings.setValue("geometry", self.saveGeometry())
        self.link.close()

    def _set_up(self, profile: str) -> None:
        self._guiding = False
        self._refresh()
        if profile:
            self.compose(profile)

    def _count_tasks(self) -> None:
        self.sidebar.buttons["tasks"].set_count(sum(k.current for k in self.board.tasks.values()))

    def _reconnect(self) -> None:
        if self.link.state == "off":
            self.link.start()
        else:
            self.link.retry()

    def _refresh(self) -> None:
        link = self.link
        if self._guiding is None and self.roster.listed and "open" in self.board.cursors:
            self._guiding = not self.roster.profiles
        if self.board.tasks or (self.roster.profiles and not self.welcome.profile):
            self._guiding = False  # the command line got there first
        never_reached = link.hello is None and (bool(link.problem) or not self.welcome.isHidden())
        guiding = self._page == "tasks" and (bool(self._guiding) or never_reached)
        set_shown(self.welcome, guiding, self)
        for name, page in self._pages.items():
            set_shown(page, name == self._page and not guiding, self)
            self.sidebar.buttons[name].setChecked(name == self._page)

        set_shown(self._banner_room, link.state in ("lost", "off") and not guiding, self)
        if link.state == "off":
            self.banner.say(words.SHUT_DOWN(), "muted")
            self.reconnect.set(words.START_SUPERVISOR())
        else:
            self.banner.say(f"{words.LINK_LOST()}\n{link.problem}", "warn")
            self.reconnect.set(words.TRY_AGAIN())
