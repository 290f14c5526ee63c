"""The form for a new task. Its text stays until a worker has started on it."""

from typing import Any

from PySide6.QtCore import Signal

from agent_box.core.settings.run_options import OF_RUN
from agent_box.text import gui as words
from agent_box.text import gui_review
from agent_box.text import hosts as host_words
from agent_box.text.display.task_view import agent_name
from agent_box_protocol.errors import BoxError
from agent_box_protocol.messages import warnings_of
from agent_box_protocol.methods import UpdatedHosts

from ..model import formats
from ..model.profiles import ProfileModel
from ..model.starting import WorkerStarter
from ..model.tasks import TaskModel
from ..task.hosts_form import edit_hosts
from ..widgets import theme
from ..widgets.controls import (
    Button,
    Dropdown,
    Label,
    MessageBar,
    Panel,
    TextArea,
    captioned,
    shortcut,
)
from ..widgets.folder_field import FolderField
from ..widgets.layout import column, row
from ..widgets.option_fields import OptionFields, offered
from ..widgets.place_field import PLACE_OPTIONS, PlaceField, place_of

MAIN_OPTIONS = ("check", "retry", "model", "max_cost")


class NewTaskForm(Panel):
    closed = Signal()
    started = Signal(list)  # the ids of the new tasks

    def __init__(self, task_model: TaskModel, profile_model: ProfileModel) -> None:
        super().__init__("card")
        self._task_model, self._profile_model = task_model, profile_model
        self._worker_starter = WorkerStarter(self, task_model, self._started, self._refused)
        self._sent: str | None = None
        self.prompt = TextArea(words.PROMPT_HINT(), 104)
        self.profile = Dropdown()
        self.place = PlaceField()
        self._suggested_place = self.place.value()
        self.folder = FolderField(remote=bool(task_model.connection.via))
        self.options, self.second_profile = OptionFields(MAIN_OPTIONS, 4), Dropdown()
        self.more = OptionFields(offered(OF_RUN, but=(*MAIN_OPTIONS, *PLACE_OPTIONS)), 4)
        self.more.hide()
        self.more_button = Button(
            gui_review.MORE_OPTIONS(), lambda: self.more.setVisible(self.more.isHidden()), "plain"
        )
        self.edit_hosts = Button(host_words.EDIT(), self._edit_hosts, "plain")
        self.message_bar = MessageBar()
        self.start = Button(words.START(), self._start, "primary")
        for choice in (self.profile, self.place, self.second_profile):
            choice.setMinimumContentsLength(4)  # The row must fit the narrowest window.
        settings = row(
            (captioned(words.PROFILE(), self.profile), 3),
            (self.folder, 5),
            (captioned(words.WORK_IN(), self.place), 3),
            (captioned(gui_review.COMPARE_WITH(), self.second_profile), 3),
            gap=theme.APART,
        )
        cancel = Button(words.CANCEL(), self.closed.emit, "plain")
        keys_hint = Label(words.START_KEYS(), "small")
        buttons = row(self.more_button, self.edit_hosts, None, keys_hint, cancel, self.start)
        heading = Label(words.NEW_TASK(), "heading")
        fields = (self.prompt, settings, self.place.warning, self.options, self.more)
        parts = (heading, *fields, self.message_bar, buttons)
        self.setLayout(column(*parts, gap=theme.APART, margin=(theme.INSET, 16)))
        for keys in ("Ctrl+Return", "Ctrl+Enter"):
            shortcut(self, keys, self._start)
        self.second_profile.activated.connect(self._use_clones_to_compare)
        self.profile.currentIndexChanged.connect(self._follow_profile)
        self.place.currentIndexChanged.connect(self._follow_place)
        profile_model.changed.connect(self._offer_profiles)

    def _follow_place(self) -> None:
        for control in (self.folder, self.edit_hosts):
            control.setEnabled(self.place.value() != "scratch")

    def _edit_hosts(self) -> None:
        def failed(error: BoxError) -> None:
            self.message_bar.show_message(error.message)

        def saved(done: UpdatedHosts) -> None:
            self.message_bar.show_messages(warnings_of(done))

        def edit(folder: str) -> None:
            edit_hosts(self, self._task_model.connection, saved, failed, project=folder)

        if self.folder.text():
            self.folder.resolve(edit, failed)
        else:
            self.message_bar.show_message(words.NEED_FOLDER())
            self.folder.entry.setFocus()

    def _offer_profiles(self) -> None:
        first = not self.profile.count()
        self.profile.set_options(
            {
                name: formats.join_with_dots(name, agent_name(profile["agent_type"]))
                for name, profile in self._profile_model.profiles.items()
                if profile["agent_type"]
            }
        )
        names = [
            name for name, profile in self._profile_model.profiles.items() if profile["agent_type"]
        ]
        self.second_profile.set_options({"": gui_review.NOBODY(), **{name: name for name in names}})
        if first and (hello := self._task_model.connection.hello):
            self.profile.choose(hello["default_profile"] or "")
        self._follow_profile()

    def _use_clones_to_compare(self) -> None:
        if self.second_profile.value() and self.place.value() in ("copy", "in_place"):
            self.place.choose("clone")

    def _follow_profile(self) -> None:
        """Suggest the profile's latest folder and its place, unless the user has chosen others."""
        profile = self._profile_model.profiles.get(self.profile.value())
        self.folder.suggest(profile["latest_cwd"] if profile else None)
        suggested = place_of(profile["options"] if profile else {})
        if self.place.value() == self._suggested_place:
            self.place.choose(suggested)
        self._suggested_place = suggested
        self._use_clones_to_compare()

    def _start(self) -> None:
        if self._sent is not None:
            return
        prompt, place = self.prompt.toPlainText(), self.place.value()
        try:
            params = {"prompt": prompt, **self.options.values(), **self.more.values()}
        except BoxError as error:
            self.message_bar.show_message(error.message)
            return
        params |= self.place.options()
        profile, second_profile = self.profile.value(), self.second_profile.value()
        params |= (
            {"profiles": [profile, second_profile]} if second_profile else {"profile": profile}
        )
        method = "worker.run_each" if second_profile else "worker.run"
        if not prompt.strip():
            self.message_bar.show_message(words.NEED_TEXT())
            self.prompt.setFocus()
        elif not profile:
            self.message_bar.show_message(words.NEED_PROFILE())
        elif place != "scratch" and not self.folder.text():
            self.message_bar.show_message(words.NEED_FOLDER())
            self.folder.entry.setFocus()
        else:
            self._sent = prompt
            self.message_bar.show_message(None)
            self.start.set(words.STARTING())
            if place == "scratch":
                self._worker_starter.start(method, **params)
                return
            self.folder.resolve(
                lambda cwd: self._worker_starter.start(method, **params, cwd=cwd),
                lambda error: self._refused(error.message),
            )

    def _started(self, answer: Any) -> None:
        if self.prompt.toPlainText() == self._sent:
            self.prompt.clear()
        self.folder.entry.setModified(False)
        if self.place.value() == "in_place":  # Having no way back is chosen for one task.
            self.place.choose(self._suggested_place)
        self._refused(None)
        self._profile_model.reload()
        self.started.emit([worker["task"] for worker in answer.get("workers", [answer])])

    def _refused(self, problem: str | None) -> None:
        self._sent = None
        self.start.set(words.START())
        self.message_bar.show_message(problem)
