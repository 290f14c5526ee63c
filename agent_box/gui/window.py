"""The main window: the sidebar, a banner while the link is down, and one page."""

import sys
from functools import partial

from PySide6.QtCore import QByteArray, QSettings
from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import QWidget

from agent_box.text import gui as words

from .model.connection import Link
from .model.profiles import Roster
from .model.tasks import Board
from .notify import Notifier
from .pages.profiles import ProfilesPage
from .pages.sessions import SessionsPage
from .pages.settings import SettingsPage
from .pages.tasks import TasksPage
from .pages.usage import UsagePage
from .pages.welcome import Welcome
from .sidebar import Sidebar
from .widgets import icons, theme
from .widgets.controls import Button, Note, set_shown, shortcut
from .widgets.keys import KEYS
from .widgets.layout import column, holder, row


class Window(QWidget):
    """Closing it ends its relay and nothing else."""

    def __init__(self, settings: QSettings, via: str | None = None) -> None:
        super().__init__()
        self.setWindowTitle("agent-box")
        self.setWindowIcon(icons.app_icon())
        self._settings = settings
        self.link = Link(self, via)
        self.board, self.roster = Board(self.link), Roster(self.link)
        self.sidebar = Sidebar(self.link, self.go)
        self.reconnect = Button("", self._reconnect)
        self.banner = Note(self.reconnect)
        edge = column(self.banner)
        edge.setContentsMargins(theme.MARGIN, theme.INSET, theme.MARGIN, 0)
        self._banner_room = holder(edge)
        self.welcome = Welcome(self.board, self.roster, settings)
        self.tasks = TasksPage(self.board, self.roster)
        self.sessions = SessionsPage(self.board)
        self.profiles = ProfilesPage(self.board, self.roster)
        self.usage = UsagePage(self.link)
        self.settings = SettingsPage(self.roster, settings)
        self._pages: dict[str, QWidget] = {name: getattr(self, name) for name in words.PAGES}
        self._page = "tasks"
        self._guiding: bool | None = None  # None until it is known whether this is a first run
        pages = [(page, 1) for page in (self.welcome, *self._pages.values())]
        self.setLayout(row(self.sidebar, (column(self._banner_room, *pages, gap=0), 1), gap=0))
        self.welcome.hide()
        Notifier(self, self.board)

        for number, page in enumerate(self._pages, 1):
            shortcut(self, f"Ctrl+{number}", partial(self.go, page))
        actions = {"new": self.compose, "search": self._search, "help": self._list_keys}
        for name, action in {**actions, "quit": self.close}.items():
            shortcut(self, KEYS[name], action)
        # A thread that reads a long answer must hand the interpreter back at once.
        sys.setswitchinterval(0.0005)
        self.welcome.finished.connect(self._set_up)
        self.sessions.counted.connect(self.sidebar.buttons["sessions"].set_count)
        self.board.listed.connect(self._count_tasks)
        for signal in (self.link.changed, self.board.listed, self.roster.changed):
            signal.connect(self._refresh)
        self.setMinimumSize(860, 520)
        self.resize(1200, 700)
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

    def _search(self) -> None:
        self.go("tasks")
        self.tasks.search()

    def _list_keys(self) -> None:
        self.go("settings")
        self.settings.scroller.ensureWidgetVisible(self.settings.keys)

    def focusNextPrevChild(self, forward: bool) -> bool:
        """Qt also calls this when the control with the focus goes. The next might start a run."""
        if (held := self.focusWidget()) and not (held.isVisible() and held.isEnabled()):
            card = self.tasks.card
            (card if card and card.isVisible() else self).setFocus()
            return True
        return super().focusNextPrevChild(forward)

    def closeEvent(self, event: QCloseEvent) -> None:
        self._settings.setValue("geometry", self.saveGeometry())
        self._settings.sync()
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
        if self._guiding is None and self.roster.listed and "open" in self.board.listed_states:
            self._guiding = not self.roster.profiles
        if (self.board.tasks or self.roster.profiles) and not self.welcome.profile:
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
            self.banner.say_each([words.LINK_LOST(), link.problem])
            self.reconnect.set(words.TRY_AGAIN())
