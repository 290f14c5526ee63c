"""Creates or edits a profile. A variable's value goes to the relay's stdin and nowhere else."""

from typing import Any

from PySide6.QtWidgets import QLayout, QWidget

from agent_box.agents import AGENT_TYPES
from agent_box.display.task_view import agent_name
from agent_box.wording import gui as words
from agent_box_protocol.objects import ProfileInfo

from . import theme
from .dialogs import Form
from .layout import column, row
from .roster import KEY_NAMES, Roster
from .widgets import Button, Choice, Entry, Label, field


def agent_choice() -> Choice:
    return Choice({agent_type: agent_name(agent_type) for agent_type in AGENT_TYPES})


class Variable(QWidget):
    """A saved value is never sent to the window, so an empty field means "as it is"."""

    def __init__(self, name: str, *, saved: bool) -> None:
        super().__init__()
        self.saved = saved
        self.name = Entry(words.VARIABLE_NAME())
        self.name.setText(name)
        self.name.setEnabled(not saved)
        self.name.setAccessibleName(words.VARIABLE_NAME())
        self.value = Entry((words.VALUE_KEPT if saved else words.VALUE)(), secret=True)
        self.value.setAccessibleName(words.VALUE())
        self.remove = Button(words.REMOVE(), self.hide, "plain")
        self.setLayout(row((self.name, 1), (self.value, 1), self.remove))


class ProfileForm(Form):
    def __init__(self, parent: QWidget, roster: Roster, profile: ProfileInfo | None = None) -> None:
        super().__init__(parent)
        self._roster, self._profile = roster, profile
        self.name, self.agent = Entry(words.NAME_HINT()), agent_choice()
        self.description, self.model = Entry(words.OPTIONAL()), Entry(words.MODEL_HINT())
        self.net = Choice({name: label() for name, label in words.NETS.items()})
        self.variables: list[Variable] = []
        self._rows = column(gap=6)
        self.add = Button(words.ADD_VARIABLE(), self._add_blank)
        advice = Label(words.VARIABLES_HINT(), "small", wrap=True)
        self.arrange(
            words.EDIT_TITLE(name=profile["name"]) if profile else words.NEW_PROFILE(),
            words.SAVE() if profile else words.CREATE(),
            self._save,
            _pair(field(words.NAME(), self.name), field(words.AGENT(), self.agent)),
            field(words.DESCRIPTION(), self.description),
            _pair(field(words.MODEL(), self.model), field(words.NETWORK(), self.net)),
            column(
                Label(words.VARIABLES(), "caption"), advice, self._rows, row(self.add, None), gap=6
            ),
        )
        if profile:
            self._fill(profile)
        if not self.variables:
            key = self._add(KEY_NAMES.get(self.agent.value(), ""), saved=False).name
            self.agent.currentIndexChanged.connect(
                lambda: key.setText(
                    key.text() if key.isModified() else KEY_NAMES[self.agent.value()]
                )
            )

    def _fill(self, profile: ProfileInfo) -> None:
        self.name.setText(profile["name"])
        self.agent.choose(profile["agent_type"] or "")
        self.name.setEnabled(False)
        self.agent.setEnabled(False)
        self.description.setText(profile["description"] or "")
        self.model.setText(profile["options"].get("model", ""))
        self.net.choose(self._saved_net())
        for name in profile["env"]:
            self._add(name, saved=True)

    def _saved_net(self) -> str:
        options = self._profile["options"] if self._profile else {}
        return options.get("net", "allow" if options.get("allow_hosts") else "host")

    def _add(self, name: str, *, saved: bool) -> Variable:
        last: QWidget = self.variables[-1].remove if self.variables else self.net
        variable = Variable(name, saved=saved)
        self.variables.append(variable)
        self._rows.addWidget(variable)
        for control in (variable.name, variable.value, variable.remove):
            QWidget.setTabOrder(last, control)
            last = control
        return variable

    def _add_blank(self) -> None:
        self._add("", saved=False).name.setFocus()

    def _save(self) -> None:
        name = self.name.text().strip()
        env: dict[str, str | None] = {
            each.name.text(): None for each in self.variables if each.saved and each.isHidden()
        }
        for each in self.variables:
            if not each.isHidden() and (value := each.value.text().strip()):
                env[each.name.text().strip()] = value
        # The form shows only some options; the others stay as they are.
        options: dict[str, Any] = dict(self._profile["options"]) if self._profile else {}
        options.pop("model", None)
        if model := self.model.text().strip():
            options["model"] = model
        if self.net.value() != self._saved_net():
            options["net"] = self.net.value()
        params: dict[str, Any] = {"name": name, "env": env, "options": options}
        params["description"] = self.description.text().strip()
        if not self._profile:
            params["agent_type"] = self.agent.value()
        method = "profile.update" if self._profile else "profile.create"
        self._roster.link.call(self, method, self._saved, self.failed, **params)

    def _saved(self, profile: ProfileInfo) -> None:
        self._roster.learn(profile)
        self.accept()


def _pair(left: QWidget, right: QWidget) -> QLayout:
    return row((left, 1), (right, 1), gap=theme.APART)
