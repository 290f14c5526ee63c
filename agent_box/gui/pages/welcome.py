"""The first run, step by step: connect, create a profile, log in or set a key, start a task."""

import os
import sys

from PySide6.QtCore import QSettings, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from agent_box.core.windows import distributions
from agent_box.text import gui as words
from agent_box.text import gui_review
from agent_box_protocol.errors import BoxError
from agent_box_protocol.objects import ProfileInfo

from ..model.background import run_in_background
from ..model.connection import ignore
from ..model.profile_test import ProfileTest
from ..model.profiles import KEY_NAMES, WITHOUT_TERMINAL, ProfileModel, find_agent, log_in
from ..model.tasks import TaskModel
from ..widgets import theme
from ..widgets.controls import (
    Button,
    Dropdown,
    ElidedLabel,
    Label,
    MessageBar,
    Panel,
    TextField,
    captioned,
    divider,
    restyle,
    set_shown,
)
from ..widgets.icons import Icon
from ..widgets.layout import Item, ScrollingPage, as_widget, column, row
from .profile_form import agent_dropdown


class WelcomeStep(QWidget):
    def __init__(self, title: str, *parts: Item) -> None:
        super().__init__()
        self.mark, self.title, self.summary = Icon(side=20), Label(title), ElidedLabel(kind="muted")
        self.message_bar = MessageBar()
        layout = column(*parts, self.message_bar, gap=theme.APART)
        layout.setContentsMargins(32, 0, 0, 4)
        self.body = as_widget(layout)
        head = row(self.mark, self.title, (self.summary, 1), gap=theme.APART)
        self.setLayout(column(head, self.body, margin=(theme.INSET, 16)))

    def set_distance(self, distance: int, *, is_checked: bool = True) -> None:
        """`distance` is 0 for the current step, positive for a later one, and else negative."""
        self.is_ticked = distance < 0 and is_checked
        look = ("check", "good") if self.is_ticked else ("ring", "edge")
        self.mark.set(*(look if distance else ("target", "accent")))
        restyle(self.title, kind="muted" if distance > 0 else "strong")
        set_shown(self.body, distance == 0, self)


class WelcomePage(ScrollingPage):
    finished = Signal(str)  # the profile to start a task with, if any

    def __init__(
        self, task_model: TaskModel, profile_model: ProfileModel, settings: QSettings
    ) -> None:
        super().__init__()
        self._profile_model, self._connection, self._settings = (
            profile_model,
            profile_model.connection,
            settings,
        )
        self.profile: ProfileInfo | None = None
        self._authorised = self._waiting = self._works = False
        self._test = ProfileTest(self, task_model, self._tested)
        self.not_installed = MessageBar()
        self.steps = [
            self._build_connect_step(),
            self._build_profile_step(),
            self._build_login_step(),
            self._build_task_step(),
        ]
        panel = Panel("card")
        panel.setLayout(column(*[p for step in self.steps for p in (divider(), step)][1:], gap=0))
        self.skip = Button(words.SKIP_SETUP(), lambda: self.finished.emit(""), "plain")
        heading = column(
            Label(words.WELCOME(), "title"), Label(words.TAGLINE(), "muted", wrap=True), gap=4
        )
        self.arrange(
            column(row(Icon("logo", side=48), (heading, 1), gap=16, margin=(0, 20))),
            column(panel, self.not_installed, row(None, self.skip), None),
        )
        self._connection.changed.connect(self._refresh)
        self._refresh()

    def _build_connect_step(self) -> WelcomeStep:
        self.distro = Dropdown()
        self._distro_field = captioned(words.DISTRIBUTION(), self.distro)
        self.retry = Button(words.TRY_AGAIN(), self._reconnect)
        self._status = Label(words.CONNECTION_STATES["connecting"](), "muted")
        step = WelcomeStep(
            words.STEPS[0](), self._status, self._distro_field, row(self.retry, None)
        )
        self._distro_field.hide()
        self.distro.activated.connect(self._reconnect)
        if sys.platform == "win32" and not self._connection.via:
            # If WSL does not work, the connection fails too, and its error is shown.
            run_in_background(self, distributions, self._offer_distros, ignore)
        return step

    def _offer_distros(self, names: list[str]) -> None:
        self.distro.set_options({name: name for name in names})
        self.distro.choose(os.environ.get("AGENT_BOX_DISTRO", ""))
        self._distro_field.setVisible(bool(names))
        self._refresh()

    def _reconnect(self) -> None:
        if name := self.distro.value():
            os.environ["AGENT_BOX_DISTRO"] = name
            self._settings.setValue("distro", name)
        self._connection.start()

    def _build_profile_step(self) -> WelcomeStep:
        self.name, self.agent = TextField(words.NAME_HINT()), agent_dropdown(but="acp")
        self.name.setText("work")
        self.name.returnPressed.connect(self._create)
        self.create_button = Button(words.CREATE(), self._create, "primary")
        fields = (captioned(words.NAME(), self.name), 1), (captioned(words.AGENT(), self.agent), 1)
        about = Label(words.NO_PROFILES[1](), "muted", wrap=True)
        return WelcomeStep(
            words.STEPS[1](), about, row(*fields, gap=theme.APART), row(self.create_button, None)
        )

    def _build_login_step(self) -> WelcomeStep:
        self.login = Button(words.LOG_IN_TERMINAL(), self._log_in)
        self.key_name, self.key = TextField(), TextField(words.KEY_HINT(), secret=True)
        self.key.returnPressed.connect(self._save_key)
        self.proceed = Button(words.NEXT(), self._save_key, "primary")
        fields = (
            (captioned(words.VARIABLE_NAME(), self.key_name), 2),
            (captioned(words.KEY(), self.key), 3),
        )
        about = Label(words.AUTHORISE_HINT(), "muted", wrap=True)
        buttons = row(self.proceed, self.login, None)
        return WelcomeStep(words.STEPS[2](), about, row(*fields, gap=theme.APART), buttons)

    def _build_task_step(self) -> WelcomeStep:
        def finish() -> None:
            self.finished.emit(self.profile["name"] if self.profile else "")

        self.first_task = Button(words.NEW_TASK(), finish, "primary")
        about = Label(words.FIRST_TASK_HINT(), "muted", wrap=True)
        self.test = Button(gui_review.TEST(), lambda: self._test.start(self.name.text().strip()))
        return WelcomeStep(words.STEPS[3](), about, row(self.first_task, self.test, None))

    def _tested(self, message: str, tone: str) -> None:
        self._works = tone == "good"
        if self._works:
            self._looked_for_agent(None)
        self._authorised = tone != "bad"
        self.steps[2].message_bar.show_message(message if tone == "bad" else None)
        self.steps[3].message_bar.show_message(None if tone == "bad" else message, tone)
        self._refresh()

    def _refresh(self) -> None:
        connection = self._connection
        current = [connection.state == "up", self.profile, self._authorised, False]
        at = next(place for place, done in enumerate(current) if not done)
        for place, step in enumerate(self.steps):
            step.set_distance(place - at, is_checked=place != 2 or self._works)
        self.steps[2].summary.set(gui_review.NOT_TESTED() if at > 2 and not self._works else "")
        self.steps[0].message_bar.show_message(connection.problem)
        self.steps[0].summary.set(self.distro.value() if at else "")
        self._status.setVisible(connection.state == "connecting")
        self.retry.setVisible(connection.state != "connecting")
        self.skip.setVisible(at > 0)
        if at and self.isVisible():
            (self.name, self.key, self.first_task)[at - 1].setFocus()

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def _save_profile(self, step: WelcomeStep, method: str, **params: object) -> None:
        def done(profile: ProfileInfo) -> None:
            self._waiting, self._authorised = False, self.profile is not None
            self.profile = profile
            self.key.clear()
            self.key_name.setText(KEY_NAMES[self.agent.value()])
            self.login.setVisible(profile["agent_type"] not in WITHOUT_TERMINAL)
            self.steps[1].summary.set(f"{profile['name']} · {self.agent.currentText()}")
            self._profile_model.put(profile)
            find_agent(self, self._connection, profile["name"], self._looked_for_agent)
            self._refresh()

        def failed(error: BoxError) -> None:
            self._waiting = False
            step.message_bar.show_message(error.message)

        if not self._waiting:
            self._waiting = True
            self._connection.call(self, method, done, failed, **params)

    def _looked_for_agent(self, problem: str | None) -> None:
        agent = self.agent.currentText()
        self.not_installed.show_messages(
            [words.NOT_INSTALLED(agent=agent), problem] if problem else []
        )

    def _create(self) -> None:
        name = self.name.text().strip()
        self._save_profile(
            self.steps[1], "profile.create", name=name, agent_type=self.agent.value()
        )

    def _log_in(self) -> None:
        log_in(self, self.name.text().strip(), self.steps[2].message_bar.show_message)

    def _save_key(self) -> None:
        key = self.key.text().strip()
        env = {self.key_name.text().strip(): key} if key else {}
        self._save_profile(self.steps[2], "profile.update", name=self.name.text().strip(), env=env)
