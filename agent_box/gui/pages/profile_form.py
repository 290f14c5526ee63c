"""Creates or edits a profile. A variable's value goes to the relay's stdin and nowhere else."""

from typing import Any

from PySide6.QtWidgets import QLayout, QWidget

from agent_box.core.agents import AGENT_TYPES
from agent_box.text import gui as words
from agent_box.text import gui_review
from agent_box.text.display.task_view import agent_name
from agent_box_protocol.errors import BoxError
from agent_box_protocol.messages import warnings_of
from agent_box_protocol.objects import ProfileInfo

from ..model.profiles import KEY_NAMES, ProfileModel, find_agent
from ..widgets import theme
from ..widgets.controls import Button, Dropdown, Label, MessageBar, TextField, captioned
from ..widgets.form import FormDialog
from ..widgets.layout import as_widget, column, row
from ..widgets.option_fields import OptionFields
from ..widgets.place_field import PLACE_OPTIONS, PlaceField, place_of

OPTIONS = ("gateway", "allow_hosts", "max_tokens", "max_cost")


def agent_dropdown(*, but: str = "") -> Dropdown:
    return Dropdown({kind: agent_name(kind) for kind in AGENT_TYPES if kind != but})


class VariableRow(QWidget):
    """A saved value is never sent to the window, so an empty field keeps the value."""

    def __init__(self, name: str, *, saved: bool) -> None:
        super().__init__()
        self.saved = saved
        self.name = TextField(words.VARIABLE_NAME())
        self.name.setText(name)
        self.name.setEnabled(not saved)
        self.name.setAccessibleName(words.VARIABLE_NAME())
        self.value = TextField((words.VALUE_KEPT if saved else words.VALUE)(), secret=True)
        self.value.setAccessibleName(words.VALUE())
        self.remove = Button(words.REMOVE(), self.hide, "plain")
        self.setLayout(row((self.name, 1), (self.value, 1), self.remove))


class ProfileForm(FormDialog):
    def __init__(
        self, parent: QWidget, profile_model: ProfileModel, profile: ProfileInfo | None = None
    ) -> None:
        super().__init__(parent)
        self._profile_model, self._profile = profile_model, profile
        self.name, self.agent = TextField(words.NAME_HINT()), agent_dropdown()
        self.description, self.model = TextField(words.OPTIONAL()), TextField(words.MODEL_HINT())
        self.net = Dropdown({name: label() for name, label in words.NETS.items()})
        self.place, self.secrets = PlaceField(but="scratch"), OptionFields(("secrets",), 1)
        self.endpoint, self.options = (
            TextField(gui_review.ENDPOINT_HINT()),
            OptionFields(OPTIONS, 2),
        )
        self.command, self.state = TextField("kimi acp"), TextField("~/.kimi-code")
        self._acp = as_widget(
            _pair(
                captioned(gui_review.COMMAND(), self.command),
                captioned(gui_review.STATE_FOLDERS(), self.state),
            )
        )
        self.no_network_warning = MessageBar()
        self.variables: list[VariableRow] = []
        self._rows = column(gap=6)
        self.add = Button(words.ADD_VARIABLE(), self._add_blank)
        advice = Label(words.VARIABLES_HINT(), "small", wrap=True)
        self.arrange(
            words.EDIT_TITLE(name=profile["name"]) if profile else words.NEW_PROFILE(),
            words.SAVE() if profile else words.CREATE(),
            self._save,
            _pair(captioned(words.NAME(), self.name), captioned(words.AGENT(), self.agent)),
            self._acp,
            _pair(
                captioned(words.DESCRIPTION(), self.description),
                captioned(words.MODEL(), self.model),
            ),
            _pair(
                captioned(gui_review.ENDPOINT(), self.endpoint),
                captioned(words.NETWORK(), self.net),
            ),
            _pair(captioned(words.WORK_IN(), self.place), self.secrets),
            self.place.warning,
            self.options,
            self.no_network_warning,
            column(
                Label(words.VARIABLES(), "caption"), advice, self._rows, row(self.add, None), gap=6
            ),
        )
        self.net.choose(self._saved_net())
        if profile:
            self._fill(profile)
        gateway = self.options.controls["gateway"]
        assert isinstance(gateway, Dropdown)
        for choice in (self.agent, self.net, gateway):
            choice.currentIndexChanged.connect(self._refresh)
        self._gateway = gateway
        self._refresh()
        if not self.variables:
            key = self._add(KEY_NAMES.get(self.agent.value(), ""), saved=False).name
            self.agent.currentIndexChanged.connect(
                lambda: key.setText(
                    key.text() if key.isModified() else KEY_NAMES[self.agent.value()]
                )
            )

    def _refresh(self) -> None:
        self._acp.setVisible(self.agent.value() == "acp")
        is_cut_off = self.net.value() == "none" and self._gateway.value() == "False"
        self.no_network_warning.show_message(
            gui_review.MODEL_UNREACHABLE() if is_cut_off else None, "warn"
        )

    def _fill(self, profile: ProfileInfo) -> None:
        self.name.setText(profile["name"])
        self.agent.choose(profile["agent_type"] or "")
        self.name.setEnabled(False)
        self.agent.setEnabled(False)
        self.description.setText(profile["description"] or "")
        self.model.setText(profile["options"].get("model", ""))
        self.endpoint.setText(profile["endpoint"] or "")
        self.place.choose(place_of(profile["options"]))
        self.secrets.fill(profile["options"])
        self.options.fill(profile["options"])
        self.command.setText(profile.get("command", ""))
        self.state.setText(", ".join(f"~/{path}" for path in profile.get("state", ())))
        for name in profile["env"]:
            self._add(name, saved=True)

    def _saved_net(self) -> str:
        options = self._profile["options"] if self._profile else {}
        return options.get("net", "allow" if options.get("allow_hosts") else "standard")

    def _add(self, name: str, *, saved: bool) -> VariableRow:
        last: QWidget = (
            self.variables[-1].remove if self.variables else self.options.controls[OPTIONS[-1]]
        )
        variable = VariableRow(name, saved=saved)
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
        for shown in ("model", "secrets", *OPTIONS):
            options.pop(shown, None)
        try:
            options |= self.options.values() | self.secrets.values()
        except BoxError as error:
            self.failed(error)
            return
        if model := self.model.text().strip():
            options["model"] = model
        if self.net.value() != self._saved_net() or options.get("allow_hosts"):
            options["net"] = self.net.value()
        if (place := self.place.value()) != place_of(options):
            # A private copy sets nothing, so that the profile's plain commands stay in place.
            options = {key: it for key, it in options.items() if key not in PLACE_OPTIONS}
            options |= {"clone": {"worktree": True}, "in_place": {"snapshot": False}}.get(place, {})
        params: dict[str, Any] = {"name": name, "env": env, "options": options}
        params["description"] = self.description.text().strip()
        params["endpoint"] = self.endpoint.text().strip()
        if self.agent.value() == "acp":
            params["command"] = self.command.text().strip()
            params["state"] = [it.strip() for it in self.state.text().split(",") if it.strip()]
        if not self._profile:
            params["agent_type"] = self.agent.value()
        method = "profile.update" if self._profile else "profile.create"
        self._profile_model.connection.call(self, method, self._saved, self.failed, **params)

    def _saved(self, profile: ProfileInfo) -> None:
        model, warnings = self._profile_model, warnings_of(profile)
        model.warned.emit(warnings)

        def warn(problem: str | None) -> None:
            if problem:
                model.warned.emit([*warnings, problem])

        find_agent(model, model.connection, profile["name"], warn)
        self._profile_model.put(profile | {"warnings": []})
        self._profile_model.reload()
        self.accept()


def _pair(left: QWidget, right: QWidget) -> QLayout:
    return row((left, 1), (right, 1), gap=theme.APART)
