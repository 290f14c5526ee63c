"""The window's own settings, the supervisor's, and the list of keys."""

from typing import Any

from PySide6.QtCore import QSettings
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QGridLayout, QLayout, QWidget

from agent_box.core.settings.option_kinds import COUNT, DURATION, SIZE, Kind
from agent_box.text import gui
from agent_box.text import gui_review as words
from agent_box.text.messages import for_window
from agent_box.text.options import WRONG
from agent_box_protocol.errors import BoxError

from ..model.profiles import Roster
from ..widgets import theme
from ..widgets.controls import Button, Choice, Entry, Label, Note, Panel, field
from ..widgets.keys import KEYS
from ..widgets.layout import Item, Page, column, row


class SettingsPage(Page):
    def __init__(self, roster: Roster, settings: QSettings) -> None:
        super().__init__()
        self._roster, self._link, self._settings = roster, roster.link, settings
        self._saved: dict[str, Any] = {}
        self.language = Choice({"": words.SYSTEM(), "en": "English", "zh": "简体中文"})
        self.look = Choice({name: label() for name, label in words.LOOKS.items()})
        self.window_note, self.note = Note(), Note()
        for name, choice in (("language", self.language), ("look", self.look)):
            choice.choose(str(settings.value(name) or ""))
        self.language.activated.connect(self._set_language)
        self.look.activated.connect(self._set_look)

        self.entries = {name: Entry() for name in words.SETTINGS}
        self.default_profile = Choice()
        self.save = Button(gui.SAVE(), self._save)
        fields = [field(words.SETTINGS[name](), entry) for name, entry in self.entries.items()]
        fields.append(field(words.DEFAULT_PROFILE(), self.default_profile))
        keys = [
            part
            for name in KEYS
            for part in (Label(KEYS[name], "mono"), Label(words.SHORTCUTS[name](), "muted"))
        ]
        own = [field(words.LANGUAGE(), self.language), field(words.LOOK(), self.look)]
        self.keys = _section(words.KEYS(), _grid(keys, 4, theme.TIGHT))
        body = column(
            _section(words.WINDOW(), _grid(own, 4), self.window_note),
            _section(words.WORKERS(), _grid(fields, 4), self.note, row(None, self.save)),
            self.keys,
            None,
            gap=theme.APART,
        )
        self.arrange(row(Label(gui.PAGES["settings"](), "title"), None), body)

    def showEvent(self, event: QShowEvent) -> None:
        if not any(entry.isModified() for entry in self.entries.values()):
            self._link.call(self, "config.show", self._fill, self._failed)

    def _set_language(self) -> None:
        self._settings.setValue("language", self.language.value())
        self.window_note.say(words.AT_NEXT_START(), "muted")

    def _set_look(self) -> None:
        self._settings.setValue("look", self.look.value())
        theme.choose(self.look.value())

    def _fill(self, config: dict[str, Any]) -> None:
        self._saved = config
        for name, entry in self.entries.items():
            entry.setText(str(_kind(name).spell(config[name])))
        self.default_profile.offer({"": words.NONE(), **{it: it for it in self._roster.profiles}})
        self.default_profile.choose(config["default_profile"] or "")

    def _failed(self, error: BoxError) -> None:
        self.note.say(error.message)

    def _save(self) -> None:
        wanted: dict[str, Any] = {"default_profile": self.default_profile.value()}
        for name, entry in self.entries.items():
            try:
                wanted[name] = _kind(name).read(entry.text())
            except BoxError as error:
                self.note.say(
                    WRONG(label=words.SETTINGS[name](), problem=for_window(error.message))
                )
                return

        def saved(config: dict[str, Any]) -> None:
            self._fill(config)
            self.note.say(words.SAVED(), "good")

        changed = {name: it for name, it in wanted.items() if it != (self._saved.get(name) or "")}
        self._link.call(self, "config.update", saved, self._failed, **changed)


def _kind(name: str) -> Kind:
    return DURATION if name.endswith("_ms") else SIZE if name.endswith("_bytes") else COUNT


def _grid(parts: list[Any], across: int, down_gap: int = theme.APART) -> QLayout:
    grid = QGridLayout()
    grid.setHorizontalSpacing(theme.APART)
    grid.setVerticalSpacing(down_gap)
    for place, part in enumerate(parts):
        grid.addWidget(part, *divmod(place, across))
    for place in range(across):
        grid.setColumnStretch(place, 1)
    return grid


def _section(title: str, *parts: Item) -> QWidget:
    card = Panel("card")
    card.setLayout(
        column(Label(title, "heading"), *parts, gap=theme.APART, margin=(theme.INSET, 16))
    )
    return card
