"""A card for each profile: launch, resume, log in, test, edit, delete."""

from PySide6.QtCore import QTimer
from PySide6.QtGui import QShowEvent

from agent_box.text import gui as words
from agent_box.text.display.task_view import agent_name
from agent_box_protocol.messages import message_at, warnings_of
from agent_box_protocol.objects import ProfileInfo

from ..model import formats
from ..model.profile_test import ProfileTest
from ..model.profiles import WITHOUT_TERMINAL, Roster, log_in
from ..model.tasks import Board
from ..widgets import theme
from ..widgets.controls import Button, Empty, Label, Line, Note, Panel
from ..widgets.layout import Page, column, row
from .profile_dialogs import DeleteForm, LaunchForm
from .profile_form import ProfileForm


class ProfileCard(Panel):
    def __init__(self, page: "ProfilesPage", roster: Roster, profile: ProfileInfo) -> None:
        super().__init__("card")
        self.profile = profile
        name, agent_type = profile["name"], profile["agent_type"]
        self.note = Note()
        actions = {
            "launch": lambda: LaunchForm(page, roster, profile, False).open(),
            "resume": lambda: LaunchForm(page, roster, profile, True).open(),
            "login": lambda: log_in(page, name, page.note.say),
            "test": lambda: page.test.start(name),
            "edit": lambda: ProfileForm(page, roster, profile).open(),
            "delete": lambda: DeleteForm(page, roster, name).open(),
        }
        self.buttons = {
            key: Button(words.PROFILE_ACTIONS[key](), act, "plain" if place > 3 else "")
            for place, (key, act) in enumerate(actions.items())
        }
        for button in self.buttons.values():
            button.setAccessibleName(f"{button.text()} {name}")
        spent = formats.dotted(*formats.spent(profile["usage"]))
        if spent and profile["usage_partial"]:
            spent = words.AT_LEAST(spent=spent)
        about = formats.dotted(
            profile["description"],
            profile["options"].get("model"),
            formats.folder(profile["latest_cwd"]) or words.NEVER_USED(),
            spent,
        )
        pill = Label(agent_name(agent_type) if agent_type else words.BROKEN(), "pill")
        header = row(
            (column(Line(name, "heading"), Line(about, "small"), gap=3), 1), column(pill, None)
        )
        *uses, edit, delete = self.buttons.values()
        buttons = row(*uses, None, edit, delete)
        self.setLayout(
            column(header, self.note, buttons, gap=theme.APART, margin=(theme.INSET, 16))
        )
        for button in uses[:3]:
            button.setVisible(agent_type not in WITHOUT_TERMINAL)
        for button in (edit, self.buttons["test"]):
            button.setVisible(agent_type is not None)
        if profile["error"]:
            self.note.say(message_at(profile, "error"))
        else:
            self.note.say_each(warnings_of(profile))
        self.setAccessibleName(name)


class ProfilesPage(Page):
    def __init__(self, board: Board, roster: Roster) -> None:
        super().__init__()
        self._roster = roster
        self.cards: dict[str, ProfileCard] = {}
        self.new = Button(words.NEW_PROFILE(), lambda: ProfileForm(self, roster).open(), "primary")
        self.note, self.empty = Note(), Empty("profiles")
        self.test = ProfileTest(self, board, self.note.say)
        roster.warned.connect(self.note.say_each)
        self.empty.say(*(phrase() for phrase in words.NO_PROFILES))
        self._list = column(gap=theme.APART)
        self.arrange(
            row(Label(words.PAGES["profiles"](), "title"), None, self.new),
            column(self.note, self._list, self.empty, None, gap=theme.APART),
        )
        self._arranger = QTimer(self)
        self._arranger.setSingleShot(True)
        self._arranger.timeout.connect(self._arrange_cards)
        roster.changed.connect(self._arrange_cards)

    def showEvent(self, event: QShowEvent) -> None:
        self._roster.reload()
        self._arrange_cards()

    def _arrange_cards(self) -> None:
        """Builds one card a turn of the event loop, and none while the page is out of sight."""
        if not self.isVisible():
            return
        profiles = self._roster.profiles
        self.empty.setVisible(self._roster.listed and not profiles)
        for name, card in list(self.cards.items()):
            if profiles.get(name) != card.profile:
                self._list.removeWidget(self.cards.pop(name))
                card.hide()
                card.deleteLater()
        for place, (name, profile) in enumerate(profiles.items()):
            if name not in self.cards:
                self.cards[name] = ProfileCard(self, self._roster, profile)
                self._list.insertWidget(place, self.cards[name])
                self._arranger.start(5)
                return
