"""A control for each of some run options, made from their table."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QGridLayout, QWidget

from agent_box.core.settings.option_kinds import HOSTS, PATHS, SWITCH, TEXTS
from agent_box.core.settings.run_options import BY_NAME, Option
from agent_box.text import gui
from agent_box.text import options as words
from agent_box.text.messages import for_window
from agent_box_protocol.errors import BoxError

from ..model.usual_options import Usual, usual_options
from . import theme
from .controls import Dropdown, ElidedLabel, TextField, captioned, set_tooltip


def offered(options: Sequence[Option], *, but: Sequence[str] = ()) -> list[str]:
    """Paths and raw arguments are left to the command line and `profile.toml`."""
    return [it.name for it in options if it.kind not in (PATHS, TEXTS) and it.name not in but]


class OptionFields(QWidget):
    """An option whose control is left alone is not sent. It shows the value that then applies."""

    changed = Signal()

    def __init__(self, names: Sequence[str], across: int) -> None:
        super().__init__()
        self.controls = {name: _control(BY_NAME[name]) for name in names}
        self.sources = {name: ElidedLabel(kind="small") for name in names}
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setSpacing(theme.APART)
        for place, (name, control) in enumerate(self.controls.items()):
            field = captioned(words.LABELS[name](), control, note=self.sources[name])
            grid.addWidget(field, *divmod(place, across))
            grid.setColumnStretch(place % across, 1)
            if isinstance(control, Dropdown):
                control.currentIndexChanged.connect(self._edited)
            else:
                control.textChanged.connect(self._edited)
        self._usual: Mapping[str, Usual] = {}
        self.show_usual(usual_options(None, {}, "default", {}))

    def show_usual(self, usual: Mapping[str, Usual]) -> None:
        if usual == self._usual:
            return
        self._usual = usual
        for name, control in self.controls.items():
            shown = _spell(name, usual[name].value)
            if isinstance(control, Dropdown):
                # The usual value stands first, and is not sent.
                others = {it: _spell(name, _read(name, it)) for it in _choices(name)}
                if control.value() != str(usual[name].value):
                    others.pop(str(usual[name].value), None)
                control.set_options({"": shown} | others)
            else:
                control.setPlaceholderText(shown)
        self._name_sources()

    def typed(self) -> dict[str, str]:
        """The text of each control that the user has set, whether or not it is valid."""
        texts = {
            name: it.value() if isinstance(it, Dropdown) else it.text().strip()
            for name, it in self.controls.items()
        }
        return {name: text for name, text in texts.items() if text}

    def set_typed(self, texts: Mapping[str, str]) -> None:
        for name, control in self.controls.items():
            text = texts.get(name, "")
            if isinstance(control, TextField):
                control.setText(text)
                continue
            if text in _choices(name) and control.findData(text) < 0:
                control.addItem(_spell(name, _read(name, text)), text)
            control.choose(text)

    def fill(self, options: Mapping[str, Any]) -> None:
        self.set_typed(
            {name: _as_typed(name, it) for name, it in options.items() if name in BY_NAME}
        )

    def values(self) -> dict[str, Any]:
        """Raises `BoxError`, naming the field."""
        found: dict[str, Any] = {}
        for name, text in self.typed().items():
            try:
                found[name] = _read(name, text)
            except BoxError as error:
                problem = words.WRONG(label=words.LABELS[name](), problem=for_window(error.message))
                raise BoxError("invalid", problem) from None
        return found

    def summary(self, *, only_typed: bool = False) -> list[str]:
        """Each setting that is not the default, with its value and where that comes from."""
        typed, lines = self.typed(), []
        for name, control in self.controls.items():
            is_unusual = self._usual[name].source not in ("default", "settings")
            if name in typed or (is_unusual and not only_typed):
                value = (
                    control.currentText()
                    if isinstance(control, Dropdown)
                    else typed.get(name, control.placeholderText())
                )
                label, source = words.LABELS[name](), self.sources[name].text()
                lines.append(words.SETTING(label=label, value=value, source=source))
        return lines

    def _edited(self) -> None:
        self._name_sources()
        self.changed.emit()

    def _name_sources(self) -> None:
        typed = self.typed()
        for name, label in self.sources.items():
            label.set(words.SOURCES["typed" if name in typed else self._usual[name].source]())


def _choices(name: str) -> Sequence[str]:
    kind = BY_NAME[name].kind
    return ("True", "False") if kind is SWITCH else kind.choices


def _read(name: str, text: str) -> Any:
    kind = BY_NAME[name].kind
    if kind is SWITCH:
        return text == "True"
    return kind.read(re.findall(r"[^\s,，]+", text) if kind is HOSTS else text)


def _as_typed(name: str, value: Any) -> str:
    kind = BY_NAME[name].kind
    return ", ".join(value) if kind.many else str(kind.spell(value))


def _spell(name: str, value: Any) -> str:
    if value in (None, "", []):
        return words.UNSET.get(name, words.NONE)()
    if isinstance(value, bool):
        return words.ON() if value else words.OFF()
    return gui.NETS[value]() if name == "net" else _as_typed(name, value)


def _control(option: Option) -> Dropdown | TextField:
    if _choices(option.name):
        return Dropdown()
    field = TextField()
    if example := words.EXAMPLES.get(option.name) or option.kind.example.partition(" ")[0]:
        set_tooltip(field, words.SUCH_AS(example=example))
    return field
