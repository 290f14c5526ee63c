"""A panel for each profile: launch, resume, log in, test, edit, delete."""

from PySide6.QtCore import QTimer
from PySide6.QtGui import QShowEvent

from agent_box.text import gui as words
from agent_box.text.display.task_view import agent_name
from agent_box_protocol.messages import message_at, warnings_of
from agent_box_protocol.objects import ProfileInfo

from ..model import formats
from ..model.profile_test import ProfileTest
from ..model.profiles import WITHOUT_TERMINAL, ProfileModel, log_in
from ..model.tasks import TaskModel
from ..widgets import theme
from ..widgets.controls import Button, ElidedLabel, EmptyState, Label, MessageBar, Panel
from ..widgets.layout import ScrollingPage, column, row
from .profile_dialogs import DeleteForm, LaunchForm
from .profile_form import ProfileForm


class ProfilePanel(Panel):
    def __init__(
        self, page: "ProfilesPage", profile_model: ProfileModel, profile: ProfileInfo
    ) -> None:
        super().__init__("card")
        self.profile = profile
        name, agent_type = profile["name"], profile["agent_type"]
        self.message_bar = MessageBar()
        actions = {
            "launch": lambda: LaunchForm(page, profile_model, profile, False).open(),
            "resume": lambda: LaunchForm(page, profile_model, profile, True).open(),
            "login": lambda: log_in(page, name, page.message_bar.show_message),
            "test": lambda: page.test.start(name),
            "edit": lambda: ProfileForm(page, profile_model, profile).open(),
            "delete": lambda: DeleteForm(page, profile_model, name).open(),
        }
        self.buttons = {
            key: Button(words.PROFILE_ACTIONS[key](), act, "plain" if place > 3 else "")
            for place, (key, act) in enumerate(actions.items())
        }
        for button in self.buttons.values():
            button.setAccessibleName(f"{button.text()} {name}")
        spent = formats.join_with_dots(*formats.spent(profile["usage"]))
        if spent and profile["usage_partial"]:
            spent = words.AT_LEAST(spent=spent)
        about = formats.join_with_dots(
            profile["description"],
            profile["options"].get("model"),
            formats.folder(profile["latest_cwd"]) or words.NEVER_USED(),
            spent,
        )
        pill = Label(agent_name(agent_type) if agent_type else words.BROKEN(), "pill")
        header = row(
            (column(ElidedLabel(name, "heading"), ElidedLabel(about, "small"), gap=3), 1),
            column(pill, None),
        )
        *uses, edit, delete = self.buttons.values()
        buttons = row(*uses, None, edit, delete)
        self.setLayout(
            column(header, self.message_bar, buttons, gap=theme.APART, margin=(theme.INSET, 16))
        )
        for button in uses[:3]:
            button.setVisible(agent_type not in WITHOUT_TERMINAL)
        for button in (edit, self.buttons["test"]):
            button.setVisible(agent_type is not None)
        if profile["error"]:
            self.message_bar.show_message(message_at(profile, "error"))
        else:
            self.message_bar.show_messages(warnings_of(profile))
        self.setAccessibleName(name)


class ProfilesPage(ScrollingPage):
    def __init__(self, task_model: TaskModel, profile_model: ProfileModel) -> None:
        super().__init__()
        self._profile_model = profile_model
        self.panels: dict[str, ProfilePanel] = {}
        self.new = Button(
            words.NEW_PROFILE(), lambda: ProfileForm(self, profile_model).open(), "primary"
        )
        self.message_bar, self.empty = MessageBar(), EmptyState("profiles")
        self.test = ProfileTest(self, task_model, self.message_bar.show_message)
        profile_model.warned.connect(self.message_bar.show_messages)
        self.empty.set(*(phrase() for phrase in words.NO_PROFILES))
        self._list = column(gap=theme.APART)
        self.arrange(
            row(Label(words.PAGES["profiles"](), "title"), None, self.new),
            column(self.message_bar, self._list, self.empty, None, gap=theme.APART),
        )
        self._update_timer = QTimer(self)
        self._update_timer.setSingleShot(True)
        self._update_timer.timeout.connect(self._update_panels)
        profile_model.changed.connect(self._update_panels)

    def showEvent(self, event: QShowEvent) -> None:
        self._profile_model.reload()
        self._update_panels()

    def _update_panels(self) -> None:
        """Builds one panel in each turn of the event loop, so that many profiles cause no stall."""
        if not self.isVisible():
            return
        profiles = self._profile_model.profiles
        self.empty.setVisible(self._profile_model.listed and not profiles)
        for name, panel in list(self.panels.items()):
            if profiles.get(name) != panel.profile:
                self._list.removeWidget(self.panels.pop(name))
                panel.hide()
                panel.deleteLater()
        for place, (name, profile) in enumerate(profiles.items()):
            if name not in self.panels:
                self.panels[name] = ProfilePanel(self, self._profile_model, profile)
                self._list.insertWidget(place, self.panels[name])
                self._update_timer.start(5)
                return
