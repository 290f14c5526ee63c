"""A control for each of some run options, made from their table."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from PySide6.QtWidgets import QGridLayout, QWidget

from agent_box.core.settings.option_kinds import HOSTS, PATHS, SWITCH, TEXTS
from agent_box.core.settings.run_options import BY_NAME, Option
from agent_box.text import gui
from agent_box.text import options as words
from agent_box.text.messages import for_window
from agent_box_protocol.errors import BoxError

from . import theme
from .controls import Dropdown, TextField, captioned


def offered(options: Sequence[Option], *, but: Sequence[str] = ()) -> list[str]:
    """Paths and raw arguments are left to the command line and `profile.toml`."""
    return [it.name for it in options if it.kind not in (PATHS, TEXTS) and it.name not in but]


class OptionFields(QWidget):
    """An option whose control is left empty is not sent, so its default applies."""

    def __init__(self, names: Sequence[str], across: int) -> None:
        super().__init__()
        self.controls = {name: _control(BY_NAME[name]) for name in names}
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setSpacing(theme.APART)
        for place, (name, control) in enumerate(self.controls.items()):
            grid.addWidget(captioned(words.LABELS[name](), control), *divmod(place, across))
            grid.setColumnStretch(place % across, 1)

    def fill(self, options: Mapping[str, Any]) -> None:
        for name, control in self.controls.items():
            value, kind = options.get(name), BY_NAME[name].kind
            if isinstance(control, Dropdown):
                control.choose("" if value is None else str(value))
            else:
                spelt = ", ".join(value) if kind.many and value else value and kind.spell(value)
                control.setText(str(spelt or ""))

    def values(self) -> dict[str, Any]:
        """Raises `BoxError`, naming the field."""
        found: dict[str, Any] = {}
        for name, control in self.controls.items():
            kind = BY_NAME[name].kind
            text = control.value() if isinstance(control, Dropdown) else control.text().strip()
            given: object = re.findall(r"[^\s,，]+", text) if kind is HOSTS else text
            try:
                if text:
                    found[name] = text == "True" if kind is SWITCH else kind.read(given)
            except BoxError as error:
                problem = words.WRONG(label=words.LABELS[name](), problem=for_window(error.message))
                raise BoxError("invalid", problem) from None
        return found


def _control(option: Option) -> Dropdown | TextField:
    usual = {"": words.AS_USUAL()}
    if option.kind is SWITCH:
        return Dropdown(usual | {"True": words.ON(), "False": words.OFF()})
    if option.kind.choices:
        return Dropdown(
            usual | {it: gui.NETS[it]() if it in gui.NETS else it for it in option.kind.choices}
        )
    if option.name in words.HINTS:
        return TextField(words.HINTS[option.name]())
    example = option.kind.example.partition(" ")[0]
    return TextField(words.SUCH_AS(example=example) if example else words.AS_USUAL())
