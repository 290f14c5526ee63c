"""The main window: the sidebar, a banner while disconnected, and one page."""

import gc
import sys
from functools import partial

from PySide6.QtCore import QByteArray, QEvent, QSettings
from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import QWidget

from agent_box.text import gui as words

from .model.connection import Connection
from .model.profiles import ProfileModel
from .model.tasks import TaskModel
from .notify import DesktopNotifier
from .pages.disk import DiskPage
from .pages.profiles import ProfilesPage
from .pages.sessions import SessionsPage
from .pages.settings import SettingsPage
from .pages.tasks import TasksPage
from .pages.usage import UsagePage
from .pages.welcome import WelcomePage
from .sidebar import Sidebar
from .widgets import icons, theme
from .widgets.controls import Button, MessageBar, set_shown, shortcut
from .widgets.keys import KEYS
from .widgets.layout import as_widget, column, row


class Window(QWidget):
    """Closing the window ends its relay. The supervisor and its workers keep running."""

    def __init__(self, settings: QSettings, via: str | None = None) -> None:
        super().__init__()
        self.setWindowTitle("agent-box")
        self.setWindowIcon(icons.app_icon())
        self._settings = settings
        self.connection = Connection(self, via)
        self.task_model, self.profile_model = (
            TaskModel(self.connection),
            ProfileModel(self.connection),
        )
        self.sidebar = Sidebar(self.task_model, self.go, self.open_task)
        self.reconnect = Button("", self._reconnect)
        self.banner = MessageBar(self.reconnect)
        self.drafts_bar = MessageBar()
        edge = column(self.banner, self.drafts_bar)
        edge.setContentsMargins(theme.MARGIN, theme.INSET, theme.MARGIN, 0)
        self._banner_area = as_widget(edge)
        self.welcome = WelcomePage(self.task_model, self.profile_model, settings)
        self.tasks = TasksPage(self.task_model, self.profile_model)
        self.sessions = SessionsPage(self.task_model)
        self.profiles = ProfilesPage(self.task_model, self.profile_model)
        self.usage = UsagePage(self.connection)
        self.disk = DiskPage(self.connection, self.open_task)
        self.settings = SettingsPage(self.profile_model, settings)
        self._pages: dict[str, QWidget] = {name: getattr(self, name) for name in words.PAGES}
        self._page = "tasks"
        self._needs_welcome: bool | None = (
            None  # None until it is known whether this is a first run
        )
        pages = [(page, 1) for page in (self.welcome, *self._pages.values())]
        self.setLayout(row(self.sidebar, (column(self._banner_area, *pages, gap=0), 1), gap=0))
        self.welcome.hide()
        DesktopNotifier(self, self.task_model)

        for number, page in enumerate(self._pages, 1):
            shortcut(self, f"Ctrl+{number}", partial(self.go, page))
        actions = {"new": self.show_new_task_form, "search": self._search, "help": self._list_keys}
        for name, action in {**actions, "quit": self.close}.items():
            shortcut(self, KEYS[name], action)
        # Switch threads often, so that parsing a long answer does not stall the window.
        sys.setswitchinterval(0.0005)
        gc.freeze()  # A full collection would otherwise stall it too, to look at all loaded code.
        self.task_model.drafts.failed.connect(self._drafts_failed)
        self.welcome.finished.connect(self._set_up)
        self.sessions.counted.connect(self.sidebar.buttons["sessions"].set_count)
        self.task_model.listed.connect(self._count_tasks)
        for signal in (self.connection.changed, self.task_model.listed, self.profile_model.changed):
            signal.connect(self._refresh)
        self.setMinimumSize(860, 520)
        self.resize(1200, 700)
        if isinstance(geometry := settings.value("geometry"), QByteArray):
            self.restoreGeometry(geometry)
        self.setFocus()
        self.connection.start()

    def go(self, page: str) -> None:
        self._page = page
        self._refresh()

    def show_new_task_form(self, profile: str = "") -> None:
        if self._needs_welcome is not None:
            self._needs_welcome = False
        self.go("tasks")
        self.tasks.show_new_task_form(profile)

    def open_task(self, task_id: int) -> None:
        self.go("tasks")
        self.tasks.open_task(task_id)

    def _search(self) -> None:
        self.go("tasks")
        self.tasks.search()

    def _list_keys(self) -> None:
        self.go("settings")
        self.settings.scroll_area.ensureWidgetVisible(self.settings.keys)

    def focusNextPrevChild(self, forward: bool) -> bool:
        """Qt also calls this when the focused control is hidden or disabled.

        The focus must not pass to the next button then, because a held key might start a run.
        """
        if (held := self.focusWidget()) and not (held.isVisible() and held.isEnabled()):
            task_page = self.tasks.task_page
            (task_page if task_page and task_page.isVisible() else self).setFocus()
            return True
        return super().focusNextPrevChild(forward)

    def closeEvent(self, event: QCloseEvent) -> None:
        self._settings.setValue("geometry", self.saveGeometry())
        self._settings.sync()
        self.tasks.new_task_form.batch.leave()
        self.task_model.drafts.save()
        for connection in self.findChildren(Connection):  # Each preview has its own.
            connection.close()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.ActivationChange and self.isActiveWindow():
            self.tasks.catch_up()

    def _drafts_failed(self, problem: str | None) -> None:
        if problem or not self.drafts_bar.isHidden():
            self.drafts_bar.show_message(problem, "warn")
            self._refresh()

    def _set_up(self, profile: str) -> None:
        self._needs_welcome = False
        self._refresh()
        if profile:
            self.show_new_task_form(profile)

    def _count_tasks(self) -> None:
        self.sidebar.buttons["tasks"].set_count(
            sum(k.current for k in self.task_model.tasks.values())
        )

    def _reconnect(self) -> None:
        if self.connection.state == "off":
            self.connection.start()
        else:
            self.connection.retry()

    def _refresh(self) -> None:
        connection = self.connection
        if (
            self._needs_welcome is None
            and self.profile_model.listed
            and "open" in self.task_model.listed_states
        ):
            self._needs_welcome = not self.profile_model.profiles
        if (self.task_model.tasks or self.profile_model.profiles) and not self.welcome.profile:
            self._needs_welcome = False  # The user has set things up from the command line.
        never_reached = connection.hello is None and (
            bool(connection.problem) or not self.welcome.isHidden()
        )
        shows_welcome = self._page == "tasks" and (bool(self._needs_welcome) or never_reached)
        set_shown(self.welcome, shows_welcome, self)
        for name, page in self._pages.items():
            set_shown(page, name == self._page and not shows_welcome, self)
            self.sidebar.buttons[name].setChecked(name == self._page)

        if connection.state == "off":
            self.banner.show_message(words.SHUT_DOWN(), "muted")
            self.reconnect.set(words.START_SUPERVISOR())
        else:
            self.banner.show_messages([words.CONNECTION_LOST(), connection.problem])
            self.reconnect.set(words.TRY_AGAIN())
        is_down = connection.state in ("lost", "off") and not shows_welcome
        set_shown(self.banner, is_down, self)
        set_shown(self._banner_area, is_down or not self.drafts_bar.isHidden(), self)
