"""The window's own settings, the supervisor's, and the list of keys."""

from typing import Any

from PySide6.QtCore import QSettings
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QGridLayout, QLayout, QWidget

from agent_box.core.settings.option_kinds import COUNT, DURATION, SIZE, Kind
from agent_box.text import gui, gui_task
from agent_box.text import gui_review as words
from agent_box.text.messages import for_window
from agent_box.text.options import WRONG
from agent_box_protocol.errors import BoxError

from ..model.profiles import ProfileModel
from ..widgets import theme
from ..widgets.controls import Button, Dropdown, Label, MessageBar, Panel, TextField, captioned
from ..widgets.keys import KEYS
from ..widgets.layout import Item, ScrollingPage, column, row


class SettingsPage(ScrollingPage):
    def __init__(self, profile_model: ProfileModel, settings: QSettings) -> None:
        super().__init__()
        self._profile_model, self._connection, self._settings = (
            profile_model,
            profile_model.connection,
            settings,
        )
        self._saved: dict[str, Any] = {}
        self.language = Dropdown({"": words.SYSTEM(), "en": "English", "zh": "简体中文"})
        self.look = Dropdown({name: label() for name, label in words.LOOKS.items()})
        self.window_message_bar, self.message_bar = MessageBar(), MessageBar()
        for name, choice in (("language", self.language), ("look", self.look)):
            choice.choose(str(settings.value(name) or ""))
        self.language.activated.connect(self._set_language)
        self.look.activated.connect(self._set_look)

        self.entries = {name: TextField() for name in words.SETTINGS}
        self.default_profile = Dropdown()
        self.save = Button(gui.SAVE(), self._save)
        fields = [captioned(words.SETTINGS[name](), entry) for name, entry in self.entries.items()]
        fields.append(captioned(words.DEFAULT_PROFILE(), self.default_profile))
        labels = words.SHORTCUTS | gui_task.SHORTCUTS
        keys = [
            part
            for name in KEYS
            for part in (Label(KEYS[name], "mono"), Label(labels[name](), "muted"))
        ]
        own = [captioned(words.LANGUAGE(), self.language), captioned(words.LOOK(), self.look)]
        self.keys = _section(words.KEYS(), _grid(keys, 4, theme.TIGHT))
        body = column(
            _section(words.WINDOW(), _grid(own, 4), self.window_message_bar),
            _section(words.WORKERS(), _grid(fields, 4), self.message_bar, row(None, self.save)),
            self.keys,
            None,
            gap=theme.APART,
        )
        self.arrange(row(Label(gui.PAGES["settings"](), "title"), None), body)

    def showEvent(self, event: QShowEvent) -> None:
        if not any(entry.isModified() for entry in self.entries.values()):
            self._connection.call(self, "config.show", self._fill, self._failed)

    def _set_language(self) -> None:
        self._settings.setValue("language", self.language.value())
        self.window_message_bar.show_message(words.AT_NEXT_START(), "muted")

    def _set_look(self) -> None:
        self._settings.setValue("look", self.look.value())
        theme.choose(self.look.value())

    def _fill(self, config: dict[str, Any]) -> None:
        self._saved = config
        for name, entry in self.entries.items():
            entry.setText(str(_kind(name).spell(config[name])))
        self.default_profile.set_options(
            {"": words.NONE(), **{it: it for it in self._profile_model.profiles}}
        )
        self.default_profile.choose(config["default_profile"] or "")

    def _failed(self, error: BoxError) -> None:
        self.message_bar.show_message(error.message)

    def _save(self) -> None:
        wanted: dict[str, Any] = {"default_profile": self.default_profile.value()}
        for name, entry in self.entries.items():
            try:
                wanted[name] = _kind(name).read(entry.text())
            except BoxError as error:
                self.message_bar.show_message(
                    WRONG(label=words.SETTINGS[name](), problem=for_window(error.message))
                )
                return

        def saved(config: dict[str, Any]) -> None:
            self._fill(config)
            self.message_bar.show_message(words.SAVED(), "good")

        changed = {name: it for name, it in wanted.items() if it != (self._saved.get(name) or "")}
        self._connection.call(self, "config.update", saved, self._failed, **changed)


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
    panel = Panel("card")
    panel.setLayout(
        column(Label(title, "heading"), *parts, gap=theme.APART, margin=(theme.INSET, 16))
    )
    return panel
